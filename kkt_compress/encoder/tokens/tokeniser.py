"""From ranges of text to a vocabulary, its code tree and the text's tokens."""

import ctypes
import math
import struct
from array import array
from collections.abc import Sequence

from ...models.mix.layout import Arena, Part, size_of
from ...models.mix.recipe import Lexicon, Tokenised
from ...models.mix.tokens.header import MAX_ENTRIES, MAX_LISTED, MAX_NODES
from ...models.mix.tokens.state import INNER, LEAD, MAX_LENGTH, ROOTS, SPELLING, TOKEN_BYTES, WORD_ROOT
from ...native.runtime.buffers import Span, allocate
from ...native.runtime.kernel import Kernel
from . import alphabet, ordering
from .levels import Tokens
from .state import FLAGS_SHIFT, KEY_BYTES, Clusters, Lexer, Task

LEX = Kernel(f"{__package__}.kernels.lexing", "lex")
BUILD_TREE = Kernel(f"{__package__}.kernels.clustering", "build_tree")

# Text that has more words or tokens than this share of its bytes would gain no speed, and is left as bytes.
TOKENS_SHARE = 5 / 8
LONG_TEXT_SHARE = 3 / 5  # of that, for text far longer than usual
SHORT_TEXT = 1 << 17  # bytes that may all be tokens, since most words of a trial's sample are spelled
BYTES_PER_PLACE, MIN_PLACE_BITS, MAX_PLACE_BITS = 16, 14, 20  # in the table of distinct words
LEAST_VALUE = 3  # times that a table's value must occur to join the vocabulary
MIN_NUMBERS = 40  # percent of a table's words from which their codes follow their values
UTF8_SAMPLE, UTF8_ERRORS = 1 << 12, 8  # bytes at each of a few places, and the errors that cutting them makes


def memory(size: int, level: Tokens) -> int:
    """The most that `tokenise` allocates for `size` bytes, besides its result."""
    entries = min(size, MAX_ENTRIES)
    return size_of([_lexer_part(size, level), _sorter_part(entries, level), _clusters_part(entries)])


def largest_lexicon(size: int, level: Tokens) -> Lexicon:
    entries = min(size, MAX_ENTRIES)
    tokens = int(min(size, max(level.usual_text, size * LONG_TEXT_SHARE)) * TOKENS_SHARE)
    return Lexicon(entries, MAX_NODES, MAX_LISTED * entries, max(tokens, min(size, SHORT_TEXT)) + MAX_LENGTH)


def result_memory(lexicon: Lexicon) -> int:
    return 2 * LEAD + TOKEN_BYTES * sum(lexicon)


def _lexer_part(size: int, level: Tokens) -> Part:
    place_bits = min(max((size // BYTES_PER_PLACE).bit_length(), MIN_PLACE_BITS), MAX_PLACE_BITS)
    return Lexer, {
        "words": 1 << place_bits,
        "found": largest_lexicon(size, level).tokens,
        "entries": min(size, MAX_ENTRIES),
    }


def _sorter_part(entries: int, level: Tokens) -> Part:
    samples = 2 * level.depth * entries
    return Lexer, {"counts": entries, "samples": samples, "keys": KEY_BYTES * entries, "numbers": entries}


def _clusters_part(entries: int) -> Part:
    by_entry = dict.fromkeys(("ranks", "members", "children", "homes"), entries)
    return Clusters, by_entry | {"spare": entries + 1, "nodes": min(entries + ROOTS, MAX_NODES)}


def tokenise(
    data: memoryview, ranges: Sequence[range], level: Tokens, joiner: int = alphabet.SPACE
) -> tuple[Lexicon, Tokenised] | None:
    """None if the text is too unlike words. `data` has at least 8 bytes."""
    size = sum(map(len, ranges))
    arena = Arena(size_of([_lexer_part(size, level)]))
    lexer = arena.new(*_lexer_part(size, level))
    tokens = allocate(LEAD + TOKEN_BYTES * largest_lexicon(size, level).tokens)
    script = alphabet.Alphabet(joiner, _is_utf8(data, max(ranges, key=len)))
    lexer.data.point_at(data)
    lexer.pairs.point_at(alphabet.pairs(script))
    lexer.kinds.point_at(alphabet.kinds(script))
    lexer.tokens.point_at(tokens[LEAD:])
    lexer.least, lexer.depth = level.least if joiner == alphabet.SPACE else LEAST_VALUE, level.depth
    for task in Task.COUNT, Task.SPELL:
        for text in ranges:
            lexer.start, lexer.stop = text.start, text.stop
            if LEX(lexer, task):
                return None

    entries = lexer.entry_count
    more = Arena(size_of([_sorter_part(entries, level)]))
    for name, length in _sorter_part(entries, level)[1].items():
        more.fill(getattr(lexer, name), length)
    LEX(lexer, Task.SAMPLE)
    keys, counts = (
        struct.unpack(f"{KEY_BYTES}s" * entries, _contents(lexer.keys)),
        array("I", _contents(lexer.counts)),
    )
    order = _sorted(keys)
    parents = None if joiner == alphabet.SPACE else _tree_of_numbers(lexer, keys, counts, order)
    parents = parents or _tree_of_words(lexer, counts, order, level)
    if not parents or len(parents) - entries > MAX_NODES:
        return None

    listing = allocate(LEAD + TOKEN_BYTES * MAX_LISTED * entries)
    lexer.order.point_at(order)
    lexer.listing.point_at(listing[LEAD:])
    LEX(lexer, Task.LIST)
    lexicon = Lexicon(entries, len(parents) - entries, lexer.listing_count, lexer.token_count)
    return lexicon, Tokenised(listing, parents, tokens)


def _tree_of_words(
    lexer: Lexer, counts: Sequence[int], order: memoryview, level: Tokens
) -> memoryview | None:
    """The parents of the nodes and of the listing's entries, unless there are too many nodes."""
    part, by_count = _clusters_part(len(order)), _sorted(counts, reverse=True)
    arena, parents = Arena(size_of([part])), allocate(2 * (MAX_NODES + len(order))).cast("H")
    clusters = arena.new(*part)
    for name in ("entries", "counts", "samples", "depth", "keys"):
        setattr(clusters, name, getattr(lexer, name))
    for child, lanes in enumerate(clusters.own):
        lanes.lanes[child] = -1
    clusters.rounds = level.rounds
    clusters.order.point_at(order)
    clusters.by_count.point_at(by_count)
    clusters.parents.point_at(parents)
    return None if BUILD_TREE(clusters) else parents[: clusters.node_count + len(order)]


def _tree_of_numbers(
    lexer: Lexer, keys: Sequence[bytes], counts: Sequence[int], order: memoryview
) -> memoryview | None:
    """Likewise, unless few of the words are numbers."""
    shapes = array("I", _contents(lexer.entries))[1::2]
    members: tuple[list[int], list[int]] = [], []
    for entry in order:
        members[bool(shapes[entry] >> FLAGS_SHIFT & INNER)].append(entry)
    values = [math.inf if key[0] & SPELLING else ordering.value_of(key[1:].rstrip(b"\0")) for key in keys]
    words = members[WORD_ROOT]
    numbers = sum(counts[entry] for entry in words if values[entry] < math.inf)
    if numbers * 100 < sum(counts[entry] for entry in words) * MIN_NUMBERS:
        return None
    words.sort(key=values.__getitem__)
    parents, homes = ordering.tree_by_order(members, counts)
    return memoryview(parents + array("H", (homes[entry] for entry in order)))


def _contents(field: Span) -> bytes:
    return ctypes.string_at(field.address, field.length * ctypes.sizeof(field.element))


def _sorted(keys: Sequence[bytes] | Sequence[int], reverse: bool = False) -> memoryview:
    return memoryview(array("H", sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)))


def _is_utf8(data: memoryview, text: range) -> bool:
    places = text[:: max(len(text) // 3, 1)]
    samples = (str(data[place : place + UTF8_SAMPLE], errors="replace") for place in places)
    return all(sample.count("\N{REPLACEMENT CHARACTER}") < UTF8_ERRORS for sample in samples)
