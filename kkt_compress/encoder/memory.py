"""The most memory that encoding a block takes: that of the costliest plan which the planner could make."""

import functools

from ..models.mix import machine, pieces, presets
from ..models.mix.features import parse
from ..models.mix.recipe import ByteRecipe, Modelled, Plan, Preset, Recipe
from . import library
from .analysis.choice import LONG_ROW, MAX_LONG_ROWS
from .analysis.layouts import LAG_SLACK, MAX_CHANNELS, MAX_LAG, MIN_ROWS, Family, Layout, Samples
from .analysis.numbers import Array
from .analysis.segments import MAX_LAYOUTS, MIN_LAYOUT
from .levels import MIN_TOKENISED, Level, beside_tokens
from .planner import MAX_PRESET

COSTLIEST_CONTEXT = "f1,setting"  # the features that have tables


def for_block(size: int, level: Level) -> int:
    """The machine, a transformed copy of the block, and the payload."""
    buffers = 2 * size + pieces.SLACK
    coding = _machine_memory(size.bit_length(), level) + buffers
    if size < MIN_TOKENISED:
        return coding
    from .tokens.choice import memory_with_tokens

    beside = _machine_memory(size.bit_length(), beside_tokens(level)) + buffers
    return max(coding, memory_with_tokens(beside, size, level))


@functools.cache
def _machine_memory(size_bits: int, level: Level) -> int:
    """Tables grow only when the size gains a bit, so this is for the largest block with so many."""
    size = (1 << size_bits) - 1
    whole = presets.plan(Preset(0, level.preset_size), min(size, MAX_PRESET))  # the format sizes its tables
    return max(machine.memory(plan, size) for plan in (costliest_plan(size, level), whole))


def costliest_plan(size: int, level: Level) -> Plan:
    @functools.cache
    def cost(recipe: Recipe) -> int:
        return machine.memory(Plan(0, 0, (recipe,), ()), size)

    def picture(row: int) -> Recipe:
        samples = Samples(1, 0, 0, 0, MAX_CHANNELS, max(min(row, size // MIN_ROWS), 2 * MAX_CHANNELS))
        return library.recipe_for(Layout(Family.IMAGE, samples=samples, array=Array(step=1.0)), level)

    # At one tier, no family has more contexts or selectors than code. Presets of one size are alike in that.
    tuned, preset = (
        library.recipe_for(Layout(Family.CODE), level),
        presets.recipe(Preset(0, level.preset_size)),
    )
    assert isinstance(tuned, ByteRecipe)
    tuned, preset = (recipe._replace(hit_context=parse(COSTLIEST_CONTEXT)) for recipe in (tuned, preset))
    usual = max(tuned, picture(LONG_ROW), key=cost)
    unusual = [max(usual, picture(MAX_LAG + LAG_SLACK), key=cost)] * MAX_LONG_ROWS
    unusual += [max(usual, preset, key=cost)] * len(presets.NAMES)
    count = min(MAX_LAYOUTS, 3 + size // MIN_LAYOUT)  # the largest layout, and two plain ones, may be short
    recipes = sorted([*unusual, *[usual] * count], key=cost, reverse=True)
    hungriest = max(tuned, preset, key=lambda recipe: len(recipe.mixing.contexts))
    return Plan(*library.table_sizes([hungriest], [Modelled(size, 0)], level), tuple(recipes[:count]), ())
