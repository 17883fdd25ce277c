"""What a context can look at: 64-bit words, of which it picks nibbles.

Each word is a row of named fields, lowest first. A context is written as text, such as `word,c1` or `c1-3`;
a field may be followed by `:N`, to keep its top N nibbles. A context reads at most two words.
A final `@N`, from 0 to 7, says how fast its estimators forget.
"""

import enum
from typing import NamedTuple

NIBBLES = 16
FEATURE_BITS = 4
TERM_BITS = FEATURE_BITS + NIBBLES
FORGETTING_BITS = 3
CONTEXT_BITS = 2 * TERM_BITS + FORGETTING_BITS


class Feature(enum.IntEnum):
    """The words that the byte model keeps."""

    RECENT = 0  # the last 8 bytes
    OLDER = 1  # the 8 before those
    WORDS = 2
    MATCH = 3
    SHAPE = 4  # what the recipe's automaton has made of the bytes
    FOLLOWERS = 5  # the bytes that came after the last byte, and after the last two, on earlier occasions
    COLUMN = 6
    ABOVE = 7  # around the same place in the last record or line
    FAR_ABOVE = 8  # likewise, two records back
    LINE = 9  # the place in a table's row, and how it compares with the row above
    FIELDS = 10  # hashes of this field of a table, so far, and of the three before it
    OLDER_FIELDS = 11
    OUTLINE = 12  # the indent, and hashes of the first words of this line and of the lines it belongs with
    NUMBERS = 13  # how this number compares with the last one that came after the same text


class SampleFeature(enum.IntEnum):
    """The words that the sample model keeps."""

    FORECAST = 0
    ERRORS = 1  # the neighbours' residuals, in units of this sample's step
    NEIGHBOURS = 2  # their distances from the forecast, likewise


class TokenFeature(enum.IntEnum):
    """The words that the token model keeps. A word of the text is one token, or is spelled as several."""

    RECENT = 0  # the last bytes, with a space before each token that may have one
    WORDS = 1  # the last four words, or hashes of their spelling so far
    CLASSES = 2  # the first two nibbles of the codes of the last eight words
    MATCH = 3
    PLACE = 4  # in the line


# Kept by the mixer for its selectors: how many contexts had a slot, and a bit for each, the last lowest.
SLOTS = 15


def _row(prefix: str, numbers: range, nibbles: int) -> dict[str, int]:
    return {f"{prefix}{number}": nibbles for number in numbers}


# Field widths, in nibbles.
_LAYOUTS: list[tuple[int, dict[str, int]]] = [
    (Feature.RECENT, _row("c", range(1, 9), 2)),
    (Feature.OLDER, _row("c", range(9, 17), 2)),
    (Feature.WORDS, {"word": 6, "word1": 5, "word2": 5}),
    (Feature.MATCH, {"expected": 2, "length": 1, "misses": 1, "roots": 1, "guess": 4}),
    (Feature.SHAPE, {"state": 2, **_row("s", range(1, 8), 2)}),
    (Feature.FOLLOWERS, _row("f", range(1, 5), 2) | _row("g", range(1, 5), 2)),
    (Feature.COLUMN, {"column": 6}),
    (Feature.ABOVE, {"nee": 2, "ne": 2, "n": 2, "nw": 2, "nww": 2}),
    (Feature.FAR_ABOVE, {"nnee": 2, "nne": 2, "nn": 2, "nnw": 2, "nnww": 2}),
    (Feature.LINE, {"offset": 2, "field": 2, "agrees": 1, "changed": 1}),
    (Feature.FIELDS, _row("h", range(4), 4)),
    (Feature.OLDER_FIELDS, _row("h", range(4, 8), 4)),
    (Feature.OUTLINE, {"head": 4, "sibling": 4, "parent": 4, "first": 2, "indent": 2}),
    (Feature.NUMBERS, {"digit": 1, "gap": 1, "place": 1, "setting": 3}),
    (TokenFeature.WORDS, _row("t", range(1, 5), 4)),
    (TokenFeature.CLASSES, _row("k", range(1, 9), 2)),
    (TokenFeature.PLACE, {"width": 2, "separators": 2, "break": 4}),
    (SLOTS, {"known": 2, "found": 2}),
    (SampleFeature.FORECAST, {"channel": 1, "fraction": 1, "spread": 2, "size": 2, "value": 4}),
    (SampleFeature.ERRORS, {"e1": 1, "e2": 1, "ew": 1, "en": 1}),
    (SampleFeature.NEIGHBOURS, {"dw": 1, "dn": 1, "dne": 1}),
]


class Field(NamedTuple):
    feature: int
    first: int  # nibble
    nibbles: int


def _fields() -> dict[str, Field]:
    fields = {}
    for feature, widths in _LAYOUTS:
        first = 0
        for name, nibbles in widths.items():
            fields[name] = Field(feature, first, nibbles)
            first += nibbles
    return fields


FIELDS = _fields()


def shift_of(name: str) -> int:
    """The bit at which a field starts in its word."""
    return 4 * FIELDS[name].first


def parse(text: str) -> int:
    """A context as the header holds it: its forgetting, then two terms, each a feature and a nibble mask."""
    masks: dict[int, int] = {}
    text, _, forgetting = text.partition("@")
    for item in text.split(",") if text != "none" else ():
        name, _, kept = item.partition(":")
        start, _, last = name.partition("-")
        stem = start.rstrip("0123456789")
        names = [f"{stem}{n}" for n in range(int(start[len(stem) :]), int(last) + 1)] if last else [name]
        for feature, first, nibbles in map(FIELDS.__getitem__, names):
            width = int(kept or nibbles)
            masks[feature] = masks.get(feature, 0) | ((1 << width) - 1) << (first + nibbles - width)
    if len(masks) > 2:
        raise ValueError(f"context {text} reads more than two words")
    terms = sorted((mask << FEATURE_BITS | feature for feature, mask in masks.items()), reverse=True)
    return sum(term << TERM_BITS * place for place, term in enumerate(terms)) << FORGETTING_BITS | int(
        forgetting or 0
    )


def forgetting_of(context: int) -> int:
    return context & ((1 << FORGETTING_BITS) - 1)


def terms_of(context: int) -> list[tuple[int, int]]:
    """The feature and the 64-bit mask of each of a context's two terms."""
    terms = []
    context >>= FORGETTING_BITS
    for term in (context & ((1 << TERM_BITS) - 1), context >> TERM_BITS):
        nibbles, feature = divmod(term, 1 << FEATURE_BITS)
        terms.append((feature, int(f"{nibbles:b}", 16) * 0xF))
    return terms
