"""The token recipe of each family of text. `benchmarks/tune.py` writes their lines in `library.txt`."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ...models.mix.features import parse
from ...models.mix.recipe import Addend, Lexicon, Piece, Recipe, TokenRecipe
from ..analysis.layouts import Family, Layout
from ..levels import Level
from ..library import TO_PLAIN_TEXT, as_line, lines
from ..library import table_sizes as sizes_without_tokens
from .levels import LEVELS, Tokens

PATH = os.path.join(os.path.dirname(__file__), "library.txt")


class Tuning(NamedTuple):
    """One line of the library. A context ends in `*RATE`."""

    words: tuple[str, ...]
    letters: tuple[str, ...]
    hit_context: str
    trust_rate: int
    match_length: int

    def __str__(self) -> str:
        return as_line(self)

    @classmethod
    def from_text(cls, text: str) -> "Tuning":
        words, letters, hit_context, *numbers = text.split("|")
        return cls(tuple(words.split()), tuple(letters.split()), hit_context.strip(), *map(int, numbers))


def recipe_for(layout: Layout, level: Tokens, lexicon: Lexicon) -> TokenRecipe:
    tunings = map(Tuning.from_text, lines(PATH)[layout.family])
    return build(layout, level, lexicon, next(t for t in tunings if len(t.words) == level.contexts))


def build(layout: Layout, level: Tokens, lexicon: Lexicon, tuning: Tuning) -> TokenRecipe:
    return TokenRecipe(
        tuple(map(_addend, tuning.words)),
        tuple(map(_addend, tuning.letters)),
        tuning.trust_rate,
        parse(tuning.hit_context),
        tuning.match_length,
        level.sure,
        lexicon,
        TO_PLAIN_TEXT[layout.saved_as],
        layout.separator if layout.family == Family.TABLE else ord("\t"),
    )


def table_sizes(recipes: Sequence[Recipe], pieces: Sequence[Piece], level: Level) -> tuple[int, int]:
    """Those that the other recipes want, with more slots if a token recipe does."""
    table_bits, index_bits = sizes_without_tokens(recipes, pieces, level)
    spending = LEVELS[level.token_level]
    room = sum(r.lexicon.tokens * len(r.words) * spending.room for r in recipes if isinstance(r, TokenRecipe))
    return max(table_bits, min(room.bit_length(), level.table_bits)), index_bits


def _addend(text: str) -> Addend:
    context, _, rate = text.partition("*")
    return Addend(parse(context), int(rate))
