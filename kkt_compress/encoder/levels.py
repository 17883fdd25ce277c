"""What each level spends, and the recipes that it gives to each family of data.

`library.txt` holds the tuned contexts of each family at several tiers; `benchmarks/tune.py` writes it.
"""

import functools
import os
from collections.abc import Sequence
from typing import NamedTuple

from ..models.base import Settings
from ..models.mix.features import parse
from ..models.mix.header import MIN_INDEX_BITS, MIN_TABLE_BITS
from ..models.mix.recipe import (
    Automaton,
    ByteRecipe,
    Mixing,
    Modelled,
    Piece,
    Recipe,
    SampleRecipe,
    Transform,
    contexts_of,
)
from ..models.mix.state import MAX_WINDOWS, SLOT_BYTES, WINDOW
from .analysis.forms import Form, Samples

KIB, MIB = 1 << 10, 1 << 20
LIBRARY = os.path.join(os.path.dirname(__file__), "library.txt")


class Level(NamedTuple):
    block_size: int
    tier: int  # of the library
    table_bits: int  # tables that outgrow the processor's cache cost more time than another context
    index_bits: int
    sure: int  # see ByteRecipe
    preset_size: int
    windows: int  # this and the next two: see SampleRecipe
    train_bits: int
    solve_interval: int
    cell: int = 64 * KIB  # bytes that are given one form
    code_share: int = 85  # a symbol code costs a little size, so it must cut the nibbles to this percentage


LEVELS = {
    1: Level(8 * MIB, 0, 21, 17, 600, 1, 2, 4, 256, cell=256 * KIB),
    2: Level(8 * MIB, 1, 22, 18, 400, 3, 3, 3, 128, cell=128 * KIB),
    3: Level(16 * MIB, 2, 23, 19, 200, 4, 3, 3, 128, cell=128 * KIB),
    4: Level(16 * MIB, 3, 23, 20, 128, 5, 4, 3, 128),
    5: Level(16 * MIB, 4, 23, 20, 96, 6, 4, 2, 128),
    6: Level(16 * MIB, 4, 24, 20, 40, 8, 4, 2, 64),
    7: Level(32 * MIB, 5, 26, 22, 16, 10, 6, 1, 64, code_share=75),
    8: Level(32 * MIB, 6, 27, 22, 4, 12, 8, 1, 64, code_share=70),
    9: Level(64 * MIB, 7, 29, 24, 1, 15, 8, 0, 32, code_share=64),
}

DEFAULT, SHORT_BLOCK = Settings().level, MIB
TINY_BLOCK, TINY_PRESET = 8 * KIB, 5

CODE = {
    "x86": (Transform.X86, Automaton.X86),
    "x86-64": (Transform.X86_64, Automaton.X86_64),
    "arm64": (Transform.ARM64, Automaton.TEXT),
}


class Tuning(NamedTuple):
    """One line of the library."""

    contexts: tuple[str, ...]
    selectors: tuple[str, ...]
    hit_context: str
    weight_rate: int
    bias_rate: int
    match_length: int

    def __str__(self) -> str:
        return " | ".join(" ".join(item) if isinstance(item, tuple) else str(item) for item in self)

    @classmethod
    def from_text(cls, text: str) -> "Tuning":
        contexts, selectors, hit_context, *numbers = text.split("|")
        return cls(tuple(contexts.split()), tuple(selectors.split()), hit_context.strip(), *map(int, numbers))


@functools.cache
def library() -> dict[str, list[str]]:
    """For each family, its tiers' lines."""
    tiers: dict[str, list[str]] = {}
    with open(LIBRARY, encoding="ascii") as file:
        for line in file:
            family, _, text = line.partition(" | ")
            tiers.setdefault(family, []).append(text.strip())
    return tiers


@functools.lru_cache(maxsize=64)
def recipe_for(form: Form, level: Level) -> Recipe:
    """With `form.family` as a name in the library."""
    return build(form, level, Tuning.from_text(library()[form.family][level.tier]))


def for_block(number: int, size: int) -> Level:
    """From the default up, a short block gets the next level's contexts, since start-up outweighs their time.

    Tiny ones come by the thousand, and have too few bytes to teach many contexts.
    """
    level = LEVELS[number]
    if number <= DEFAULT and size <= TINY_BLOCK:
        return level._replace(tier=max(level.tier, 1), preset_size=min(number + 1, TINY_PRESET))
    if number >= DEFAULT and size <= SHORT_BLOCK:
        return level._replace(tier=LEVELS[min(number + 1, max(LEVELS))].tier)
    return level


def for_trials(level: Level) -> Level:
    """A cheap level that ranks forms as `level` would, on the same kernels."""
    return min(level, LEVELS[3], key=lambda candidate: candidate.tier)


def table_sizes(recipes: Sequence[Recipe], pieces: Sequence[Piece], level: Level) -> tuple[int, int]:
    """Room for a slot in most contexts at every byte, up to the level's limit. Samples use few contexts."""
    slots = indexed = 0
    for piece in pieces:
        if isinstance(piece, Modelled):
            recipe = recipes[piece.recipe]
            is_samples = isinstance(recipe, SampleRecipe)
            slots += piece.length * len(contexts_of(recipe)) // (64 if is_samples else 2)
            indexed += 0 if is_samples else piece.length
    table_bits = min(max((SLOT_BYTES * slots).bit_length(), MIN_TABLE_BITS), level.table_bits)
    return table_bits, min(max(indexed.bit_length(), MIN_INDEX_BITS), level.index_bits)


def build(form: Form, level: Level, tuning: Tuning) -> Recipe:
    contexts, selectors = tuple(map(parse, tuning.contexts)), tuple(map(parse, tuning.selectors))
    mixing = Mixing(contexts, selectors, tuning.weight_rate, tuning.bias_rate)
    if form.samples:
        return _sample_recipe(mixing, form.samples, level)
    transform, automaton = CODE.get(form.family, (form.transform, Automaton.TEXT))
    hit_context = parse(tuning.hit_context)
    return ByteRecipe(
        mixing,
        hit_context,
        tuning.match_length,
        level.sure,
        transform,
        automaton,
        form.stride,
        form.separator,
    )


def _sample_recipe(mixing: Mixing, samples: Samples, level: Level) -> SampleRecipe:
    width, _, big_endian, signed, channels, row = samples
    count = min(level.windows + (channels - 1 if row else 0), MAX_WINDOWS)
    windows = _nearest_windows(channels, row, count)
    spread_rate = 80 if row else 32
    numbers = level.train_bits, level.solve_interval, 224, spread_rate
    return SampleRecipe(mixing, width, big_endian, signed, channels, row, windows, *numbers)


def _nearest_windows(channels: int, row: int, count: int) -> tuple[int, ...]:
    """Windows that tile this row and those above it, nearest first."""
    scored = [((k * WINDOW + 2.0) ** 2, (k + 1) * WINDOW) for k in range(MAX_WINDOWS)]
    for up in range(1, 5) if row else ():
        for k in range(-3, 4):
            back = up * row + k * WINDOW + 2
            scored.append(((k * WINDOW + 0.5) ** 2 + (1.5 * up * channels) ** 2, back))
    return tuple(back for _, back in sorted(scored) if back >= WINDOW)[:count]
