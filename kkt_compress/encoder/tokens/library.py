"""The token recipe of each family of text. `benchmarks/tune.py` writes their lines in `library.txt`."""

import os
from typing import NamedTuple

from ...models.mix.features import parse
from ...models.mix.header import MIN_INDEX_BITS, MIN_TABLE_BITS
from ...models.mix.recipe import Addend, Lexicon, TokenRecipe
from ..analysis.layouts import Family, Layout
from ..library import TO_PLAIN_TEXT, Variety, as_line, digit_percent, lines
from .alphabet import SPACE
from .levels import Tokens

PATH = os.path.join(os.path.dirname(__file__), "library.txt")

# The families of text, and whose lines they use. Once it is tokens, prose is alike in every script. The lines
# for tables are for those that are cut into values.
FAMILIES = {
    Family.PROSE: Family.PROSE,
    Family.WIDE: Family.PROSE,
    Family.CODE: Family.CODE,
    Family.TABLE: Family.TABLE,
}
CACHED_BITS = 23  # of bytes of slots, past which nearly every one comes from main memory, so they are halved
VALUE_DIGITS = 40  # percent of digits from which a table is cut into values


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


def joiner_for(layout: Layout, counts: list[int]) -> int:
    if layout.family != Family.TABLE or digit_percent(counts) < VALUE_DIGITS:
        return SPACE
    # Decimal commas outnumber the separators between their values, by up to two to one.
    rivals = (
        byte for byte in b";\t|" if layout.separator == ord(",") and 3 * counts[byte] > counts[ord(",")]
    )
    return next(rivals, layout.separator)


def name_of(layout: Layout, joiner: int) -> str:
    """Whose lines the text uses. In a table that is not cut into values, each field is prose of its own."""
    is_wordy = layout.family == Family.TABLE and joiner == SPACE
    return Variety.WORDY_FIELDS if is_wordy else FAMILIES[layout.family]


def recipe_for(layout: Layout, joiner: int, level: Tokens, lexicon: Lexicon) -> TokenRecipe:
    texts = lines(PATH)[name_of(layout, joiner)]
    tuning = next(tuning for tuning in map(Tuning.from_text, texts) if len(tuning.words) == level.contexts)
    return build(layout, joiner, level, lexicon, tuning)


def build(layout: Layout, joiner: int, level: Tokens, lexicon: Lexicon, tuning: Tuning) -> TokenRecipe:
    wanted_bits = (lexicon.tokens * len(tuning.words) * level.room).bit_length()
    wanted_bits -= wanted_bits > CACHED_BITS
    recipe = TokenRecipe(
        tuple(map(_addend, tuning.words)),
        tuple(map(_addend, tuning.letters)),
        min(max(wanted_bits, MIN_TABLE_BITS), level.table_bits),
        min(max(lexicon.tokens.bit_length() - 1, MIN_INDEX_BITS), level.index_bits),
        tuning.trust_rate,
        parse(tuning.hit_context),
        tuning.match_length,
        level.sure,
        lexicon,
        TO_PLAIN_TEXT[layout.saved_as],
    )
    if layout.family != Family.TABLE:
        return recipe
    separator = layout.separator if joiner == SPACE else joiner
    return recipe._replace(separator=separator, joiner=joiner)


def _addend(text: str) -> Addend:
    context, _, rate = text.partition("*")
    return Addend(parse(context), int(rate))
