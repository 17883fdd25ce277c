"""From ranges of text to a vocabulary, its code tree and the text's tokens."""

import ctypes
import struct
from array import array
from collections.abc import Sequence

from ...models.mix.layout import Arena, Part, size_of
from ...models.mix.recipe import Lexicon, Tokenised
from ...models.mix.tokens.header import MAX_ENTRIES, MAX_LISTED, MAX_NODES
from ...models.mix.tokens.state import LEAD, MAX_LENGTH, ROOTS, TOKEN_BYTES
from ...native.runtime.buffers import Span, allocate
from ...native.runtime.kernel import Kernel
from . import alphabet
from .levels import Tokens
from .state import KEY_BYTES, Clusters, Lexer, Task

LEX = Kernel(f"{__package__}.kernels.lexing", "lex")
BUILD_TREE = Kernel(f"{__package__}.kernels.clustering", "build_tree")

# Text that has more words or tokens than these shares of its bytes would gain no speed, and is left as bytes.
WORDS_SHARE, TOKENS_SHARE = 5 / 8, 3 / 4
BYTES_PER_PLACE, MIN_PLACE_BITS, MAX_PLACE_BITS = 16, 14, 20  # in the table of distinct words
UTF8_SAMPLE, UTF8_ERRORS = 1 << 12, 8  # bytes at each of a few places, and the errors that cutting them makes


def memory(size: int, level: Tokens) -> int:
    """The most that `tokenise` allocates for `size` bytes, besides its result."""
    entries = min(size, MAX_ENTRIES)
    return size_of([_lexer_part(size), _sorter_part(entries, level), _clusters_part(entries)])


def largest_lexicon(size: int) -> Lexicon:
    entries = min(size, MAX_ENTRIES)
    return Lexicon(entries, MAX_NODES, MAX_LISTED * entries, int(size * TOKENS_SHARE) + MAX_LENGTH)


def result_memory(lexicon: Lexicon) -> int:
    return 2 * LEAD + TOKEN_BYTES * sum(lexicon)


def _lexer_part(size: int) -> Part:
    place_bits = min(max((size // BYTES_PER_PLACE).bit_length(), MIN_PLACE_BITS), MAX_PLACE_BITS)
    return Lexer, {
        "words": 1 << place_bits,
        "found": int(size * WORDS_SHARE),
        "entries": min(size, MAX_ENTRIES),
    }


def _sorter_part(entries: int, level: Tokens) -> Part:
    samples = 2 * level.depth * entries
    return Lexer, {"counts": entries, "samples": samples, "keys": KEY_BYTES * entries, "numbers": entries}


def _clusters_part(entries: int) -> Part:
    by_entry = dict.fromkeys(("ranks", "members", "children", "homes"), entries)
    return Clusters, by_entry | {"spare": entries + 1, "nodes": min(entries + ROOTS, MAX_NODES)}


def tokenise(data: memoryview, ranges: Sequence[range], level: Tokens) -> tuple[Lexicon, Tokenised] | None:
    """None if the text is too unlike words. `data` has at least 8 bytes."""
    size = sum(map(len, ranges))
    arena = Arena(size_of([_lexer_part(size)]))
    lexer = arena.new(*_lexer_part(size))
    tokens = allocate(LEAD + TOKEN_BYTES * largest_lexicon(size).tokens)
    is_utf8 = _is_utf8(data, max(ranges, key=len))
    lexer.data.point_at(data)
    lexer.pairs.point_at(alphabet.pairs(is_utf8))
    lexer.kinds.point_at(alphabet.kinds(is_utf8))
    lexer.tokens.point_at(tokens[LEAD:])
    lexer.least, lexer.depth = level.least, level.depth
    for task in Task.COUNT, Task.SPELL:
        for text in ranges:
            lexer.start, lexer.stop = text.start, text.stop
            if LEX(lexer, task):
                return None
    entries = lexer.entry_count
    parts = _sorter_part(entries, level), _clusters_part(entries)
    more = Arena(size_of(parts))
    for name, length in parts[0][1].items():
        more.fill(getattr(lexer, name), length)
    LEX(lexer, Task.SAMPLE)

    order = _sorted(struct.unpack(f"{KEY_BYTES}s" * entries, _contents(lexer.keys)))
    by_count = _sorted(memoryview(_contents(lexer.counts)).cast("I").tolist(), reverse=True)
    clusters, parents = more.new(*parts[1]), allocate(2 * (MAX_NODES + entries))
    for name in ("entries", "counts", "samples", "depth", "keys"):
        setattr(clusters, name, getattr(lexer, name))
    for child, lanes in enumerate(clusters.own):
        lanes.lanes[child] = -1
    clusters.rounds = level.rounds
    clusters.order.point_at(order)
    clusters.by_count.point_at(by_count)
    clusters.parents.point_at(parents)
    if BUILD_TREE(clusters):
        return None

    listing = allocate(LEAD + TOKEN_BYTES * MAX_LISTED * entries)
    lexer.order.point_at(order)
    lexer.listing.point_at(listing[LEAD:])
    LEX(lexer, Task.LIST)
    lexicon = Lexicon(entries, clusters.node_count, lexer.listing_count, lexer.token_count)
    return lexicon, Tokenised(listing, parents[: 2 * (lexicon.nodes + entries)], tokens)


def _contents(field: Span) -> bytes:
    return ctypes.string_at(field.address, field.length * ctypes.sizeof(field.element))


def _sorted(keys: Sequence[bytes] | Sequence[int], reverse: bool = False) -> memoryview:
    return memoryview(array("H", sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)))


def _is_utf8(data: memoryview, text: range) -> bool:
    """Otherwise every byte above 127 is taken for a letter."""
    places = text[:: max(len(text) // 3, 1)]
    samples = (str(data[place : place + UTF8_SAMPLE], errors="replace") for place in places)
    return all(sample.count("\N{REPLACEMENT CHARACTER}") < UTF8_ERRORS for sample in samples)
