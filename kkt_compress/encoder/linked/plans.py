"""Which recipes code the gaps of a patch. They are a small part of a block, so they get a higher level's."""

import itertools

from ...models.linked.gaps import TRANSFORMS_TAKEN
from ...models.mix import machine, presets
from ...models.mix.features import parse
from ...models.mix.recipe import ByteRecipe, Modelled, Plan, Preset, Raw
from ...models.mix.state import MAX_CONTEXTS, MAX_SELECTORS
from ...models.transforms import Transform
from ...native.runtime.buffers import Buffer
from .. import levels, library, planner
from .. import memory as ordinary
from ..analysis.layouts import BINARY, NOISE, Layout
from ..analysis.survey import Surveyor
from .nested import best_preset, sample_of

LEVELS_UP = 2
MAX_PRESET = 1 << 16  # bytes of gaps; for more, tuned recipes pay for being spelled out
PRESET_SAMPLE = 1 << 14

# With an old version to follow, what the match model expects says more than the library was tuned for.
MATCH_CONTEXTS = tuple(map(parse, ("expected,length,misses,state", "state,s1-7", "expected,c1")))
MATCH_SELECTORS = tuple(map(parse, ("expected", "found")))
MATCH_LENGTH = 8


def _level(number: int) -> levels.Level:
    return levels.LEVELS[min(number + LEVELS_UP, max(levels.LEVELS))]


def memory(length: int, number: int) -> int:
    """For a buffer of `length` bytes, which it includes, and its survey."""
    return 2 * length + machine.memory(ordinary.costliest_plan(length, _level(number)), length)


def plan_for(buffer: memoryview, primer: int, rest: Buffer, number: int) -> Plan:
    level = _level(number)
    starts: dict[int, ByteRecipe] = {}
    if len(rest) > MAX_PRESET:
        for layout, ranges in planner.layouts_of(Surveyor(buffer), level)[1].items():
            starts |= dict.fromkeys((max(part.start, 1) for part in ranges), _recipe(layout, level))
    if 1 not in starts:
        starts[1] = presets.recipe(Preset(best_preset(sample_of(rest, PRESET_SAMPLE)), level.preset_size))
    recipes = tuple(dict.fromkeys(starts.values()))
    edges = [next(run) for _, run in itertools.groupby(sorted(starts), starts.get)]
    pieces = [
        Modelled(stop - start, recipes.index(starts[start]))
        for start, stop in itertools.pairwise([*edges, len(buffer)])
    ]
    costliest = max(recipes, key=lambda recipe: len(recipe.mixing.contexts))
    sizes = library.table_sizes([costliest], [Modelled(primer + len(rest), 0)], level)
    return Plan(*sizes, recipes, (Raw(1), *pieces))


def _recipe(layout: Layout, level: levels.Level) -> ByteRecipe:
    recipe = library.recipe_for(BINARY if layout == NOISE else layout, level)
    if not isinstance(recipe, ByteRecipe):
        return _recipe(BINARY, level)
    contexts, selectors = recipe.mixing[:2]
    mixing = recipe.mixing._replace(
        contexts=(*contexts, *MATCH_CONTEXTS)[:MAX_CONTEXTS],
        selectors=(*selectors, *MATCH_SELECTORS)[:MAX_SELECTORS],
    )
    transform = recipe.transform if recipe.transform in TRANSFORMS_TAKEN else Transform.NONE
    return recipe._replace(
        mixing=mixing, transform=transform, match_length=max(recipe.match_length, MATCH_LENGTH)
    )
