"""Lays out a token recipe's tables, and codes its vocabulary and then its pieces, in either direction.

An encoder brings a `Tokenised`. Its listing and its tokens each have LEAD zeros, then TOKEN_BYTES for each
symbol. Its parents are 16-bit numbers of nodes: one for each node, and then one for each entry.
"""

import ctypes
import functools

from ....native.runtime.buffers import CACHE_LINE
from ....native.runtime.kernel import Kernel
from ..features import forgetting_of
from ..layout import (
    LOOK_AHEAD,
    RATE_SCALE,
    Arena,
    Part,
    context_for,
    features_used,
    hit_bits,
    key_shift,
    set_match,
    set_matching,
)
from ..recipe import Tokenised, TokenRecipe
from ..state import Core
from .state import (
    BYTE_NODES,
    FIRST_ENTRY,
    LEAD,
    MAX_LENGTH,
    STATES,
    TOKEN_BYTES,
    Stage,
    Summer,
    TokenModel,
)

KERNELS = f"{__package__}.kernels"
LOAD = Kernel(f"{KERNELS}.vocabulary", "load")
CODE = {decoding: Kernel(f"{KERNELS}.coding", "code_tokens", decoding) for decoding in (False, True)}

RATE_FLOORS = (1, 2, 3, 4, 6, 9, 14, 24)  # by a context's forgetting
MAX_HIT_BITS = 14

# A slot's state after the same nibble again, and after another. 0 has seen nothing. 1 to 6 have seen one
# nibble only, that often. 7 and 8 have just changed, after a short run and after a long one. 9 to 12 have
# repeated since a change, and 13 to 15 keep changing.
AFTER_SAME = (1, 2, 3, 4, 5, 6, 6, 9, 10, 10, 11, 12, 12, 9, 9, 9)
AFTER_OTHER = (1, 7, 7, 8, 8, 8, 8, 13, 13, 7, 7, 8, 8, 14, 15, 15)


def parts(recipe: TokenRecipe, decoding: bool) -> Part:
    """The model's structure, and the lengths of its spans."""
    entries, nodes, listing, tokens = recipe.lexicon
    lengths = {
        "summer.table": (1 << recipe.table_bits) + CACHE_LINE,
        "summer.storage": len(recipe.words + recipe.letters),
        "tree": 16 * (nodes + BYTE_NODES),
        "tokens": FIRST_ENTRY + entries,
        "texts": (MAX_LENGTH + 1) * (FIRST_ENTRY + entries),
        "branches": nodes,
        "parents": nodes + entries,
        "match.positions": 1 << recipe.index_bits,
        "hits": 1 << min(hit_bits(tokens), MAX_HIT_BITS),
        "history": decoding * (LEAD + TOKEN_BYTES * max(listing, tokens)),
    }
    return TokenModel, lengths


@functools.cache
def _next_history() -> bytes:
    """For each nibble: a history is a state above the last nibble."""
    table = bytearray()
    for nibble in range(16):
        row = bytearray(b"".join(bytes([state << 4 | nibble]) * 16 for state in AFTER_OTHER))
        row[nibble::STATES] = (state << 4 | nibble for state in AFTER_SAME)
        table += row
    return bytes(table)


@functools.cache
def _rates(first: int, forgetting: int) -> list[int]:
    """By count. Each is five sixths of the one before, down to the floor."""
    floor = RATE_FLOORS[forgetting]
    return [max((2 * first * 5**count // 6**count + 1) // 2, floor) for count in range(16)]


def _set_summer(summer: Summer, recipe: TokenRecipe) -> None:
    for place, addend in enumerate(recipe.words + recipe.letters):
        source = summer.storage.at(place)
        source.context = context_for(addend.context, place)
        source.rates.lanes[:] = _rates(addend.rate, forgetting_of(addend.context))
    ctypes.memmove(summer.next_history, _next_history(), ctypes.sizeof(summer.next_history))
    summer.key_shift = key_shift(recipe.table_bits)
    for root, (first, addends) in enumerate([(0, recipe.words), (len(recipe.words), recipe.letters)]):
        sources = summer.sources[root]
        sources.address, sources.length = ctypes.addressof(summer.storage.at(first)), len(addends)
    summer.final_trust_rate = recipe.trust_rate * RATE_SCALE


class TokenCoder:
    def __init__(self, recipe: TokenRecipe, core: Core, arena: Arena, text: Tokenised | None) -> None:
        """Without a `text`, it decodes."""
        self._recipe, self._text = recipe, text
        self._kernel = CODE[text is None]
        self._stop = 0  # of the last call
        model = self._model = arena.new(*parts(recipe, text is None))
        model.core, model.lead = ctypes.pointer(core), LOOK_AHEAD
        model.separator, model.joiner = recipe.separator, recipe.joiner
        contexts = (addend.context for addend in recipe.words + recipe.letters)
        model.used = features_used((*contexts, recipe.hit_context))
        _set_summer(model.summer, recipe)
        set_matching(model, recipe, TOKEN_BYTES)

    def code(self, start: int, stop: int) -> None:
        """Code the tokens that start from `start` to `stop`. The first call begins with the vocabulary."""
        if start != self._stop:
            self._model.position = start
        if not self._stop:
            self._code_vocabulary()
        self._stop = stop
        # A token has at least one byte. Without this limit, a damaged block's empty ones could make one call
        # run through the whole history, and nothing could cancel it.
        furthest = LEAD + TOKEN_BYTES * self._recipe.lexicon.tokens
        self._model.history.length = min(self._model.cursor + TOKEN_BYTES * (stop - start), furthest)
        self._kernel(self._model, stop)

    def _code_vocabulary(self) -> None:
        model, text, lexicon = self._model, self._text, self._recipe.lexicon
        LOAD(model, Stage.PREPARE)
        self._begin(text and text.listing, lexicon.listing)
        self._kernel(model, model.position + 1)  # byte tokens have no length, so the position stays
        if text:
            ctypes.memmove(model.parents.address, bytes(text.parents), text.parents.nbytes)
        LOAD(model, Stage.ENCODE_TREE if text else Stage.DECODE_TREE)
        self._begin(text and text.tokens, lexicon.tokens)

    def _begin(self, symbols: memoryview | None, count: int) -> None:
        model = self._model
        if symbols:
            model.history.point_at(symbols)
        model.cursor, model.history.length = LEAD, LEAD + TOKEN_BYTES * count
        set_match(model.match, model.history.length, TOKEN_BYTES)
