"""What a sample of a block costs in a layout, which is how the analysis chooses between layouts."""

from ..models.mix.machine import Machine
from ..models.mix.recipe import Modelled, Plan
from ..native.runtime.buffers import allocate
from . import library
from .analysis.choice import TRIAL_UNIT
from .analysis.layouts import NOISE, Layout
from .levels import Level

NOISE_COST = 99  # percent of its length: modelling must gain 1% to be worth its time


def cost(data: memoryview, level: Level, where: range, layout: Layout) -> int:
    """With its first two arguments given, a `choice.Cost`."""
    length = len(where)
    if layout == NOISE:
        return length // 2 * NOISE_COST // 100
    recipes = (library.recipe_for(layout, level),)
    first = 1 + (layout.samples.phase - where.start - 1) % layout.samples.width if layout.samples else 1
    sample, payload = data[where.start : where.stop], allocate(length)
    plan = Plan(*library.table_sizes(recipes, (Modelled(length, 0),), level), recipes, ())
    machine = Machine(plan, sample, payload, decoding=False)
    middle = first + (length - TRIAL_UNIT) // 2
    machine.code(0, first, middle)
    learning = machine.written
    machine.code(0, middle, middle + length // 2)
    return machine.written - learning
