"""Codes blocks of coefficients with the mixer: a nibble for each block, and one for most coefficients.

A block's first nibble is its *extent*, the last diagonal of frequencies with a coefficient that is not zero.
The coefficients up to there follow in zigzag order, each as a residual from its forecast, in the sample
model's code. A residual is mirrored when the forecast is negative, so that both signs share their contexts.

Each context is one whole feature word. A *step* is the coefficient's quantisation step.
"""

from typing import Any

from .....native.compiler.jit import Record, View, entry, inline
from .....native.compiler.records import local_copy
from .....native.compiler.scalars import bit_length, choose, shift_right
from ....mix.kernels.nibbles import code_nibble, prepare_nibble
from ....mix.kernels.samples import code_residual, quarter_octaves
from ..markers import COEFFICIENTS
from ..state import RECIPROCAL_BITS, Picture
from . import forecast
from .blocks import reaching, row_start
from .forecast import FINE_BITS, LIMIT, Blocks, add_to, clamp

QUARTER_BITS = 2
STEP_BITS = QUARTER_BITS + FINE_BITS  # a forecast that is divided by the step is in 64ths
ROUNDING = (1 << STEP_BITS - 1) - 1  # a half rounds towards zero
FINE_HALF = 1 << FINE_BITS - 1
SMALL_EIGHTHS = 12  # of a step: a forecast below this is a context as it is
UNIT_SHARE = 11  # a residual's unit is the first power of two above this many 64ths of its spread
TREND_BITS = 3  # the trend follows the last 2^3 errors or so


@inline
def _half_octaves(value: int) -> int:
    return min(quarter_octaves(value) >> 1, 15)


@inline
def _code_extent(
    picture: Record, core: Record, decoding: bool, number: int, block: View, blocks: Blocks
) -> int:
    _, north, west, north_east, guide = blocks
    core.mixer = picture.extent_mixer
    features = core.mixer.features
    features[0] = north.extent | west.extent << 4 | _half_octaves(abs(north.dc - west.dc)) << 8 | number << 12
    features[1] = number | guide.extent << 4 | _half_octaves((north.energy + west.energy) >> 4) << 8
    features[2] = number | (north.extent + west.extent + north_east.extent + 1) // 3 << 4
    extent = 0 if decoding else picture.places[bit_length(shift_right(reaching(block, 0), 1))].diagonal
    prepare_nibble(core, False, 0)
    return code_nibble(core, core.coder, decoding, False, extent, 0, (0, 0))


@inline
def _leaning(lean: int, shift: int) -> int:
    """Where a forecast of `lean` 64ths lies among the values or, if the unit is wider, how far from zero."""
    eighths = lean >> 3
    fine = choose(eighths < SMALL_EIGHTHS, eighths, SMALL_EIGHTHS + ((lean + ROUNDING) >> 4 & 3))
    return choose(shift == 0, fine, min(lean >> (STEP_BITS + shift), 3))


@inline
def _ending(diagonals_left: int, places_left: int, found: int) -> int:
    """How near the block's end is. Below 3, the last diagonal has yet to show its coefficient."""
    return diagonals_left + 3 if diagonals_left or found else min(places_left, 2)


@inline
def _code_block(
    picture: Record,
    core: Record,
    decoding: bool,
    number: int,
    block: View,
    blocks: Blocks,
    masks: tuple[int, int],
) -> None:
    here, north, west, _, _ = blocks
    extent = _code_extent(picture, core, decoding, number, block, blocks)
    core.mixer = picture.value_mixer
    plane, features, count = picture.planes[number], core.mixer.features, picture.diagonal_ends[extent]
    # The DC is coded as a difference from `base`, which counts towards the borders from the start.
    base = (north.dc + west.dc) >> 1
    for borders in (here.columns[0], here.rows[0]):
        add_to(borders, picture.cosines[0], clamp(base * plane.steps[0] << QUARTER_BITS, LIMIT))
    energy = found = diagonal = 0
    trend = 4 * extent
    for k in range(count):
        place, step, reciprocal = picture.places[k], plane.steps[k], plane.reciprocals[k]
        weights = picture.forecasts[number * COEFFICIENTS + k]
        taps = forecast.taps_at(blocks, masks, place, step, trend)
        expected, spread = forecast.predict(weights, taps)
        sign, lean = expected >> 63 | 1, abs(expected) * reciprocal >> RECIPROCAL_BITS
        centre, width = (lean + ROUNDING) >> STEP_BITS, spread * reciprocal >> RECIPROCAL_BITS
        shift = bit_length(width * UNIT_SHARE >> (STEP_BITS + 6))

        found, diagonal = choose(place.diagonal == diagonal, found, 0), place.diagonal
        ending = _ending(extent - diagonal, count - 1 - k, found)
        beside = west.values[place.at] * sign * reciprocal >> (RECIPROCAL_BITS + QUARTER_BITS)
        beside = clamp((beside - centre) >> shift, 2) + 2
        size, side, soon = width >> shift, min(centre >> shift, 2), min(ending, 5)
        features[0] = (
            _leaning(lean, shift) | shift << 4 | _half_octaves(size >> 2) << 8 | min(centre, 15) << 12
        )
        features[1] = k | ending << 6 | shift << 11 | min(number, 1) << 15
        features[1] |= beside << 16 | side << 19 | min(found, 3) << 21
        features[2] = soon | place.inner << 4 | quarter_octaves(size >> 1) << 8
        features[3] = soon | place.inner << 4 | diagonal << 8 | side << 12

        residual = ((block[k] >> plane.unsent[k]) - base) * sign - centre
        quantised = (code_residual(core, core.coder, decoding, False, residual, shift) + centre) * sign
        if decoding:
            block[k] = (quantised + base) << plane.unsent[k]

        value = here.values[place.at] = clamp(quantised * step << QUARTER_BITS, LIMIT)
        error = here.errors[place.at] = clamp(value - ((expected + FINE_HALF) >> FINE_BITS), LIMIT)
        add_to(here.columns[place.column], picture.cosines[place.row], value)
        add_to(here.rows[place.row], picture.cosines[place.column], value)
        forecast.train(weights, taps, error, spread)
        miss = abs(error) * reciprocal >> RECIPROCAL_BITS
        trend += miss - (trend >> TREND_BITS)
        energy, found, base = energy + miss, found + (quantised != 0), 0
    here.dc, here.extent, here.energy = block[0] >> plane.unsent[0], extent, energy


@inline
def _summaries(plane: Record, row: int) -> int:
    """Where a row starts in the plane's ring."""
    return row % (plane.down + 1) * plane.columns


@inline
def _code_row(picture: Record, core: Record, decoding: bool, number: int, row: int) -> None:
    """At the picture's edge, the block above and the block to the left stand in for each other.

    The guide is the block at the same place in the component before or, in the first, the one above left.
    """
    plane, before = picture.planes[number], picture.planes[max(number - 1, 0)]
    start, summaries = row_start(plane, row), plane.summaries
    this_row, last_row = _summaries(plane, row), _summaries(plane, row + plane.down)
    guide_row = _summaries(before, row * before.down // plane.down)
    for column in range(plane.columns):
        north = west = north_east = guide = summaries[this_row + column] = picture.blank
        if column:
            north = west = north_east = summaries[this_row + column - 1]
        if row:
            north = summaries[last_row + column]
            north_east = summaries[last_row + min(column + 1, plane.columns - 1)]
            west = west if column else north
        if number:
            guide = before.summaries[guide_row + column * before.across // plane.across]
        elif row and column:
            guide = summaries[last_row + column - 1]
        blocks = summaries[this_row + column], north, west, north_east, guide
        masks = -min(row, 1), -min(column, 1)
        _code_block(picture, core, decoding, number, plane.blocks[start + column], blocks, masks)


@inline
def _nibbles(picture: Record) -> int:
    return picture.extent_mixer.steps + picture.value_mixer.steps


def code_rows(decoding: bool) -> Any:
    @entry(Picture)
    def run(picture: Record, stop: int) -> int:
        """Code the rows of MCUs from `picture.row` to `stop`, and count the nibbles.

        A decoder needs blocks of zeros.
        """
        core, before = local_copy(picture.core), _nibbles(picture)
        for mcu_row in range(picture.row, stop):
            for number in range(len(picture.planes)):
                down = picture.planes[number].down
                for row in range(mcu_row * down, (mcu_row + 1) * down):
                    _code_row(picture, core, decoding, number, row)
        picture.core.coder, picture.row = core.coder, stop
        return _nibbles(picture) - before

    return run
