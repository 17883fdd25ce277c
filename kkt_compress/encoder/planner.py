"""From the analysis of a block to a plan for it.

Every choice is made from the bytes, in integers, with work in proportion to the block's length.
"""

import functools
import itertools

from ..models.mix import presets, tables
from ..models.mix.machine import EDGE, kernels_for
from ..models.mix.recipe import ByteRecipe, Copy, Modelled, Piece, Plan, Preset, Raw, Recipe
from ..native.runtime.buffers import Buffer
from ..native.runtime.kernel import load_together
from . import levels, library, trials
from .analysis.choice import SHORT
from .analysis.findings import Repeat
from .analysis.layouts import BINARY, NOISE, Family, Layout, SavedAs
from .analysis.segments import ByLayout, analyse, by_layout, count_bytes, length_of
from .analysis.survey import MEASURE, Surveyor
from .levels import Level

MAX_PRESET = SHORT  # up to this many bytes, a preset's short name outweighs a tuned recipe
MAX_PLAIN = 1 << 11  # up to this many, no special recipe pays for being spelled out


def plan_for(data: Buffer, level: Level) -> Plan:
    # A first run compiles these side by side. A long block may be tokens alone, and need no bytes.
    likely = [library.recipe_for(BINARY, level)] if len(data) < levels.MIN_TOKENISED else []
    load_together(MEASURE, EDGE, *(kernel for recipe in likely for kernel in kernels_for(recipe, False)))
    surveyor = Surveyor(data)
    repeats, found = layouts_of(surveyor, level)
    placed: list[tuple[int, Piece]] = [
        (repeat.start, Copy(repeat.length, repeat.distance)) for repeat in repeats
    ]
    recipes: list[Recipe] = []
    for layout, ranges in found.items():
        if layout != NOISE:
            recipes.append(_recipe(surveyor, layout, ranges, level))
        for part in ranges:
            placed += cut(part, layout, len(recipes) - 1)
    pieces = tuple(piece for _, piece in sorted(placed))
    preset = recipes[0].preset if recipes else None
    if preset and pieces == (Raw(1), Modelled(len(data) - 1, 0)):
        return presets.plan(preset, len(data))
    plan = Plan(*library.table_sizes(recipes, pieces, level), tuple(recipes), pieces)
    if len(data) < levels.MIN_TOKENISED:
        return plan
    from .tokens.choice import with_tokens  # a small input starts sooner without it

    return with_tokens(plan, [layout for layout in found if layout != NOISE], surveyor, level)


def layouts_of(surveyor: Surveyor, level: Level) -> tuple[list[Repeat], ByLayout]:
    cost = functools.partial(trials.cost, surveyor.data, levels.for_trials(level))
    repeats, segments = analyse(surveyor, level.grain, cost)
    return repeats, by_layout(segments)


def cut(part: range, layout: Layout, recipe: int) -> list[tuple[int, Piece]]:
    """A range as pieces and their starts. The block's first byte is raw, as is any part of a sample."""
    start, stop = part.start, part.stop
    first, width = max(start, 1), 1
    if layout.samples:
        width = layout.samples.width * layout.samples.channels
        first += (layout.samples.phase - first) % width
    last = first + (stop - first) // width * width
    if layout == NOISE or last <= first:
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


def _recipe(surveyor: Surveyor, layout: Layout, ranges: list[range], level: Level) -> Recipe:
    size = length_of(ranges)
    family = Family.BINARY if layout.family == Family.STRINGS else layout.family
    if family not in presets.NAMES and not layout.samples and size <= MAX_PLAIN:
        family = Family.CODE if family == Family.TABLE else Family.BINARY
    if size <= (MAX_PRESET if layout.saved_as == SavedAs.PLAIN else MAX_PLAIN) and family in presets.NAMES:
        return presets.recipe(Preset(presets.NAMES.index(family), level.preset_size))
    recipe = library.recipe_for(layout, level)
    if isinstance(recipe, ByteRecipe) and size > MAX_PRESET:
        counts = count_bytes(surveyor, ranges)
        recipe = library.recipe_for(layout, level, library.variety_of(layout, counts))
        assert isinstance(recipe, ByteRecipe)
        short, medium = symbol_code(counts, level)
        return recipe._replace(short=short, medium=medium)
    return recipe
