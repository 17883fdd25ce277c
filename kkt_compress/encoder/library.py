"""The recipe that each family of data gets at each level.

`library.txt` holds the tuned contexts of each family at several tiers; `benchmarks/tune.py` writes it.
"""

import enum
import functools
import os
import struct
from collections.abc import Sequence
from typing import NamedTuple

from ..models.mix.features import parse
from ..models.mix.header import MIN_INDEX_BITS, MIN_TABLE_BITS
from ..models.mix.recipe import (
    ArrayRecipe,
    Automaton,
    ByteRecipe,
    Mixing,
    Modelled,
    Piece,
    Recipe,
    SampleRecipe,
    TallyRecipe,
    TokenRecipe,
)
from ..models.mix.state import MAX_WINDOWS, SLOT_BYTES, WINDOW
from ..models.transforms import Transform
from .analysis.layouts import Family, Layout, Samples, SavedAs
from .levels import Level

PATH = os.path.join(os.path.dirname(__file__), "library.txt")

MACHINE_CODE = {
    Family.X86: (Transform.X86, Automaton.X86),
    Family.X86_64: (Transform.X86_64, Automaton.X86_64),
    Family.ARM64: (Transform.ARM64, Automaton.TEXT),
}
TEXT = Family.PROSE, Family.CODE, Family.WIDE, Family.UTF16, Family.TABLE
TO_PLAIN_TEXT = {
    SavedAs.PLAIN: Transform.NONE,
    SavedAs.CARRIAGE_RETURNS: Transform.CARRIAGE_RETURNS,
    SavedAs.LATIN_UTF16: Transform.SPLIT,
}
IMAGE_SPREAD_RATE, SOUND_SPREAD_RATE = 80, 32  # see SampleRecipe
GRID_SPREAD_RATE = 144  # fields of rounded floats change their roughness faster than pictures do
BYTES_PER_SLOT, SAMPLE_BYTES_PER_SLOT = 2, 64  # in each context. Samples have few distinct contexts
DIGITS, LOG_DIGITS = b"0123456789", 12  # percent of digits from which text is taken for a log
LONG_FIELD = 12  # bytes, on average


class Variety(enum.StrEnum):
    """Parts of a family that have lines of their own."""

    LOGS = "logs"  # text with many numbers, in lines of several kinds
    LONG_FIELDS = "long-fields"  # tables whose fields seldom recur whole
    WORDY_FIELDS = "wordy-fields"  # likewise, as tokens


def digit_percent(counts: list[int]) -> int:
    """Of bytes with these counts. Zeros are padding, or the high bytes of UTF-16."""
    return 100 * sum(counts[digit] for digit in DIGITS) // max(sum(counts[1:]), 1)


def variety_of(layout: Layout, counts: list[int]) -> Variety | None:
    if layout.family == Family.TABLE and counts[layout.separator] * LONG_FIELD < sum(counts[1:]):
        return Variety.LONG_FIELDS
    if layout.family in (Family.PROSE, Family.CODE) and digit_percent(counts) >= LOG_DIGITS:
        return Variety.LOGS
    return None


def as_line(fields: tuple) -> str:
    return " | ".join(" ".join(field) if isinstance(field, tuple) else str(field) for field in fields)


class Tuning(NamedTuple):
    """One line of the library."""

    contexts: tuple[str, ...]
    selectors: tuple[str, ...]
    hit_context: str
    weight_rate: int
    bias_rate: int
    match_length: int

    def __str__(self) -> str:
        return as_line(self)

    @classmethod
    def from_text(cls, text: str) -> "Tuning":
        contexts, selectors, hit_context, *numbers = text.split("|")
        return cls(tuple(contexts.split()), tuple(selectors.split()), hit_context.strip(), *map(int, numbers))


@functools.cache
def lines(path: str = PATH) -> dict[str, list[str]]:
    """For each family and variety, its tiers' lines."""
    tiers: dict[str, list[str]] = {}
    with open(path, encoding="ascii") as file:
        for line in file:
            family, _, text = line.partition(" | ")
            tiers.setdefault(family, []).append(text.strip())
    return tiers


@functools.lru_cache(maxsize=64)
def recipe_for(layout: Layout, level: Level, variety: Variety | None = None) -> Recipe:
    if layout.samples and layout.raw_bits:
        lane_width = layout.samples.width // len(layout.raw_bits)
        return TallyRecipe(lane_width, layout.samples.big_endian, layout.raw_bits)
    return build(layout, level, Tuning.from_text(lines()[variety or layout.family][level.tier]))


def table_sizes(recipes: Sequence[Recipe], pieces: Sequence[Piece], level: Level) -> tuple[int, int]:
    """Room for a slot in most contexts at every byte, up to the level's limit. Tokens add their own."""
    slots = indexed = 0
    for piece in pieces:
        if isinstance(piece, Modelled) and not isinstance(
            recipe := recipes[piece.recipe], TokenRecipe | TallyRecipe
        ):
            recipe = recipe.samples if isinstance(recipe, ArrayRecipe) else recipe
            is_samples = isinstance(recipe, SampleRecipe)
            slots += (
                piece.length
                * len(recipe.mixing.contexts)
                // (SAMPLE_BYTES_PER_SLOT if is_samples else BYTES_PER_SLOT)
            )
            indexed += 0 if is_samples else piece.length
    table_bits = min(max((SLOT_BYTES * slots).bit_length(), MIN_TABLE_BITS), level.table_bits)
    return table_bits, min(max(indexed.bit_length(), MIN_INDEX_BITS), level.index_bits)


def build(layout: Layout, level: Level, tuning: Tuning) -> Recipe:
    contexts, selectors = tuple(map(parse, tuning.contexts)), tuple(map(parse, tuning.selectors))
    mixing = Mixing(contexts, selectors, tuning.weight_rate, tuning.bias_rate)
    if layout.samples:
        samples = _sample_recipe(mixing, layout.samples, level)
        if layout.array is None:
            return samples
        exponent_bits, dropped, step, fill = layout.array
        if step and samples.row:
            samples = samples._replace(spread_rate=GRID_SPREAD_RATE)
        # The model sees a signed word with its top bit flipped.
        fill = fill if fill is None else fill ^ samples.signed << 8 * samples.width - 1
        return ArrayRecipe(samples, exponent_bits, dropped, int.from_bytes(struct.pack(">d", step)), fill)
    transform, automaton = MACHINE_CODE.get(layout.family, (TO_PLAIN_TEXT[layout.saved_as], Automaton.TEXT))
    hit_context = parse(tuning.hit_context)
    return ByteRecipe(
        mixing,
        hit_context,
        tuning.match_length,
        level.sure if layout.family in TEXT else max(level.sure, level.binary_sure),
        transform,
        automaton,
        layout.stride,
        layout.separator,
    )


def _sample_recipe(mixing: Mixing, samples: Samples, level: Level) -> SampleRecipe:
    width, _, big_endian, signed, channels, row = samples
    count = min(level.windows + (channels - 1 if row else 0), MAX_WINDOWS)
    windows = _nearest_windows(channels, row, count)
    spread_rate = IMAGE_SPREAD_RATE if row else SOUND_SPREAD_RATE
    numbers = level.train_bits, level.solve_interval, level.retention, spread_rate
    return SampleRecipe(mixing, width, big_endian, signed, channels, row, windows, *numbers)


def _nearest_windows(channels: int, row: int, count: int) -> tuple[int, ...]:
    """Windows that tile this row and those above it, nearest first."""
    scored = [((k * WINDOW + 2.0) ** 2, (k + 1) * WINDOW) for k in range(MAX_WINDOWS)]
    for up in range(1, 5) if row else ():
        for k in range(-3, 4):
            back = up * row + k * WINDOW + 2
            scored.append(((k * WINDOW + 0.5) ** 2 + (1.5 * up * channels) ** 2, back))
    return tuple(back for _, back in sorted(scored) if back >= WINDOW)[:count]
