"""The encoder's policy: from a survey of a block to a plan for it.

Every choice is made from the bytes, in integers, with work in proportion to the block's length.
"""

import itertools

from ..models.mix import presets, tables
from ..models.mix.machine import EDGE, kernels_for
from ..models.mix.recipe import ByteRecipe, Copy, Modelled, Piece, Plan, Preset, Raw, Recipe
from ..native.runtime.buffers import Buffer
from ..native.runtime.kernel import load_together
from . import grouping, levels
from .analysis.forms import BINARY, STORE, Form
from .analysis.survey import MEASURE, Surveyor
from .grouping import MAX_PRESET, Stretch
from .levels import Level

MAX_PLAIN = 1 << 11  # up to this many bytes, no special recipe pays for being spelled out
RECIPE_MEMORY, CONTEXT_MEMORY = 1 << 20, 11 << 14  # the most that each takes
LONG_ROWS_MEMORY = 9 << 18  # what a recipe takes beyond that, if it has long rows


def plan_for(data: Buffer, level: Level) -> Plan:
    load_together(MEASURE, EDGE, *kernels_for(levels.recipe_for(BINARY, level), decoding=False))
    surveyor = Surveyor(data)
    repeats, groups = grouping.groups_of(surveyor, level)
    placed: list[tuple[int, Piece]] = [
        (repeat.start, Copy(repeat.length, repeat.distance)) for repeat in repeats
    ]
    recipes: list[Recipe] = []
    for form, stretches in groups.items():
        if form != STORE:
            recipes.append(_recipe(surveyor, form, stretches, level))
        for start, stop in stretches:
            placed += cut(start, stop, form, len(recipes) - 1)
    pieces = tuple(piece for _, piece in sorted(placed))
    preset = recipes[0].preset if recipes else None
    if preset and pieces == (Raw(1), Modelled(len(data) - 1, 0)):
        return presets.plan(preset, len(data))
    return Plan(*levels.table_sizes(recipes, pieces, level), tuple(recipes), pieces)


def memory(size: int, level: Level) -> int:
    """The most that encoding allocates: the tables, a transformed copy, the payload and the recipes."""
    contexts = len(levels.recipe_for(BINARY, level).mixing.contexts)
    most = max(contexts, level.preset_size)
    whole = presets.plan(Preset(0, level.preset_size), min(size, MAX_PRESET))  # the format sizes its tables
    tables_size = max(
        min(128 * size * most, 1 << level.table_bits) + min(16 * size, 4 << level.index_bits),
        (1 << whole.table_bits) + (4 << whole.index_bits),
    )
    recipes = min(grouping.MAX_GROUPS, 2 + size // grouping.MIN_FORM)
    all_contexts = recipes * contexts + min(recipes, len(presets.PRESETS)) * (most - contexts)
    long_rows = min(grouping.MAX_LONG_ROWS, size // (8 * grouping.LONG_ROW))  # a cell holds 8 rows or more
    recipes_size = recipes * RECIPE_MEMORY + all_contexts * CONTEXT_MEMORY + long_rows * LONG_ROWS_MEMORY
    return tables_size + 2 * size + recipes_size


def cut(start: int, stop: int, form: Form, recipe: int) -> list[tuple[int, Piece]]:
    """A stretch as pieces and their starts. The block's first byte is raw, as is any part of a sample."""
    first, width = max(start, 1), 1
    if form.samples:
        width = form.samples.width * form.samples.channels
        first += (form.samples.phase - first) % width
    last = first + (stop - first) // width * width
    if form == STORE or last <= first:
        return [(start, Raw(stop - start))]
    pieces: list[tuple[int, Piece]] = [
        (start, Raw(first - start)),
        (first, Modelled(last - first, recipe)),
        (last, Raw(stop - last)),
    ]
    return [(position, piece) for position, piece in pieces if piece.length]


def symbol_code(counts: list[int], level: Level) -> tuple[bytes, bytes]:
    """The bytes that get one nibble and two, for the fewest nibbles in all."""
    ranked = bytes(sorted(range(256), key=lambda byte: -counts[byte]))
    beyond = [*itertools.accumulate((counts[byte] for byte in reversed(ranked)), initial=0)][::-1]
    extra, short = min((beyond[n] + beyond[n + tables.max_medium(n)], n) for n in range(16))
    if (beyond[0] + extra) * 100 > 2 * beyond[0] * level.code_share:
        return b"", b""
    seen = 256 - counts.count(0)
    medium = ranked[short : min(short + tables.max_medium(short), seen)]
    return bytes(sorted(ranked[:short])), bytes(sorted(medium))


def _recipe(surveyor: Surveyor, form: Form, stretches: list[Stretch], level: Level) -> Recipe:
    size = grouping.length_of(stretches)
    family = form.family
    if family not in presets.FAMILIES and not form.samples and size <= MAX_PLAIN:
        family = "code" if family == "table" else "binary"
    family = "binary" if family == "strings" else family
    if size <= (MAX_PLAIN if form.transform else MAX_PRESET) and family in presets.FAMILIES:
        return presets.recipe(Preset(presets.FAMILIES.index(family), level.preset_size))
    recipe = levels.recipe_for(form, level)
    if isinstance(recipe, ByteRecipe) and size > MAX_PRESET:
        short, medium = symbol_code(grouping.count_bytes(surveyor, stretches), level)
        return recipe._replace(short=short, medium=medium)
    return recipe
