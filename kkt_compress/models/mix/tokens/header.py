"""A token recipe as numbers in a header, and the limits that a decoder holds it to."""

import itertools
from typing import Any

from ...transforms import Transform
from ..features import TokenFeature
from ..header import MAX_INDEX_BITS, MAX_TABLE_BITS, MIN_INDEX_BITS, MIN_TABLE_BITS, Reader
from ..recipe import Addend, Lexicon, TokenRecipe
from ..state import MAX_CONTEXTS

MAX_ENTRIES, MAX_NODES = 32_000, 16_000  # of a vocabulary, whose tree holds both as signed 16-bit numbers
MAX_LISTED = 64  # bytes of a listing for each entry
MAX_ADDEND_RATE = 127
NUMBERS = {
    "table_bits": (MIN_TABLE_BITS, MAX_TABLE_BITS),
    "index_bits": (MIN_INDEX_BITS, MAX_INDEX_BITS),
    "trust_rate": (0, 1023),
    "match_length": (2, 8),
    "sure": (0, 1023),
    "separator": (0, 255),
    "joiner": (0, 255),
}


def write(recipe: TokenRecipe) -> list[int]:
    numbers: list[int] = []
    for addends in recipe.words, recipe.letters:
        numbers += len(addends), *itertools.chain.from_iterable(addends)
    numbers += recipe.hit_context, recipe.transform
    return [*numbers, *(getattr(recipe, name) for name in NUMBERS), *recipe.lexicon]


def _read_addends(reader: Reader) -> tuple[Addend, ...]:
    return tuple(
        Addend(reader.context(len(TokenFeature)), reader.number("rate", 0, MAX_ADDEND_RATE))
        for _ in range(reader.number("context count", 1, MAX_CONTEXTS))
    )


def read(reader: Reader, size: int) -> TokenRecipe:
    words, letters = _read_addends(reader), _read_addends(reader)
    plain: dict[str, Any] = {"hit_context": reader.context(len(TokenFeature))}
    plain["transform"] = reader.choice("transform", len(Transform))
    plain |= {name: reader.number(name, *bounds) for name, bounds in NUMBERS.items()}
    entries = reader.number("vocabulary size", 1, min(MAX_ENTRIES, size))
    nodes, listing = (
        reader.number("node count", 2, MAX_NODES),
        reader.number("listing", 1, MAX_LISTED * entries),
    )
    return TokenRecipe(
        words,
        letters,
        lexicon=Lexicon(entries, nodes, listing, reader.number("token count", 1, size)),
        **plain,
    )
