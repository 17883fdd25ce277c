"""Recipes that a header names in two small numbers, for inputs too short to spell one out.

These are part of the format: never edit one. A preset of size n takes the first n of its contexts, and a
selector for every three of them.
"""

import functools
from typing import NamedTuple

from .features import parse
from .recipe import Automaton, ByteRecipe, Mixing, Modelled, Plan, Preset, Raw, Recipe, Transform

MAX_SIZE = 15
MAX_TABLE_BITS = 24


class Menu(NamedTuple):
    contexts: str
    selectors: str
    hit_context: str
    match_length: int
    weight_rate: int  # with no selector
    bias_rate: int
    transform: int = Transform.NONE
    automaton: int = Automaton.TEXT


PRESETS = (Menu("c1-2 c1-4 c1 c1-3 word,c1 c1-6", "found c1", "expected,length,misses", 6, 100, 30),)
FAMILIES = ("prose",)


@functools.cache
def recipe(preset: Preset) -> ByteRecipe:
    menu = PRESETS[preset.number]
    contexts = tuple(map(parse, menu.contexts.split()[: preset.size]))
    selectors = tuple(map(parse, menu.selectors.split()[: preset.size // 3]))
    rates = (2 * rate // (2 + len(selectors)) for rate in (menu.weight_rate, menu.bias_rate))
    mixing = Mixing(contexts, selectors, *rates)
    sure = 32 // preset.size
    return ByteRecipe(
        mixing,
        parse(menu.hit_context),
        menu.match_length,
        sure,
        menu.transform,
        menu.automaton,
        preset=preset,
    )


def number_of(candidate: Recipe) -> Preset | None:
    return candidate.preset if isinstance(candidate, ByteRecipe) else None


def plan(preset: Preset, size: int) -> Plan:
    """The whole of a block, of two bytes or more, in one preset."""
    table_bits = min((size * preset.size).bit_length() + 5, MAX_TABLE_BITS)
    index_bits = min(size.bit_length() + 1, 20)
    return Plan(max(table_bits, 12), max(index_bits, 8), (recipe(preset),), (Raw(1), Modelled(size - 1, 0)))
