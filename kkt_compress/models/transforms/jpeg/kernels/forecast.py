"""Forecasts a coefficient, and how far off that will be. Each is linear in eight taps.

The picture is mostly smooth across the border between two blocks. Each column of coefficients adds up to one
frequency along the top border, and each row to one along the left. So what a neighbour has there, less what
the coefficients so far have made of it, says what the next one must supply.

Every frequency learns its own weights by normalised least mean squares, so that they follow the picture's
sharpness and its steps. Values and errors are coefficients times their steps, in quarters.
"""

from .....native.compiler.jit import Lanes, Record, View, inline
from .....native.compiler.scalars import bit_length
from ..state import COSINE_BITS, STRIDE, WEIGHT_BITS
from .vectors import dot, taps_of

LIMIT = (1 << 14) - 1  # of a value or an error: four times what an 8-bit picture can have
FINE_BITS = 4  # a forecast has this many more fraction bits than a value
SIZE_BITS = 3  # and the spread's taps this many
# The weights take 2^-rate of the step that would remove the error.
VALUE_RATE, SPREAD_RATE = 7, 5
STEP_TAP = 48  # the spread's constant tap, in 32nds of a step

# The summaries of this block and of its neighbours, which are described in `coefficients._code_row`.
Blocks = tuple[Record, Record, Record, Record, Record]


@inline
def clamp(value: int, limit: int) -> int:
    return max(min(value, limit), -limit)


@inline
def add_to(borders: Record, cosines: Record, value: int) -> None:
    borders.near_value += cosines.near_value * value
    borders.near_slope += cosines.near_slope * value
    borders.far_value += cosines.far_value * value
    borders.far_slope += cosines.far_slope * value


@inline
def _gaps(theirs: Record, ours: Record, mask: int) -> tuple[int, int]:
    value, slope = theirs.far_value - ours.near_value, theirs.far_slope - ours.near_slope
    return value >> COSINE_BITS & mask, slope >> COSINE_BITS & mask


@inline
def _cross(errors: View, at: int) -> int:
    return abs(errors[at - 1]) + abs(errors[at + 1]) + abs(errors[at - STRIDE]) + abs(errors[at + STRIDE])


@inline
def taps_at(
    blocks: Blocks, masks: tuple[int, int], place: Record, step: int, trend: int
) -> tuple[Lanes, Lanes]:
    """The taps of the value and of the spread. `masks` are 0 if there is no block above, or to the left."""
    here, north, west, north_east, guide = blocks
    at, errors = place.at, here.errors
    top, top_slope = _gaps(north.columns[place.column], here.columns[place.column], masks[0])
    left, left_slope = _gaps(west.rows[place.row], here.rows[place.row], masks[1])
    above, beside, above_right = north.values[at], west.values[at], north_east.values[at]
    values = top, left, top_slope, left_slope, above, beside, above_right, guide.errors[at]
    farther = abs(errors[at - 2]) + abs(errors[at - 2 * STRIDE]) + abs(errors[at - STRIDE - 1])
    farther += abs(errors[at - STRIDE + 1]) + abs(errors[at + STRIDE - 1])
    # The factors bring the taps to one scale, on which they learn about equally fast.
    sizes = (
        4 * (abs(errors[at - 1]) + abs(errors[at - STRIDE])),
        2 * farther,
        4 * (abs(north.errors[at]) + abs(west.errors[at])),
        _cross(north.errors, at) + _cross(west.errors, at) + 2 * abs(north_east.errors[at]),
        4 * abs(guide.errors[at]),
        2 * (abs(top) + abs(left) if place.diagonal else abs(top - left)),
        trend * step,
        STEP_TAP * step,
    )
    return taps_of(values), taps_of(sizes)


@inline
def predict(forecast: Record, taps: tuple[Lanes, Lanes]) -> tuple[int, int]:
    """The value, and the size of its error, both with FINE_BITS more."""
    value = dot(taps[0], forecast.value) >> (WEIGHT_BITS - FINE_BITS)
    spread = dot(taps[1], forecast.spread) >> (WEIGHT_BITS + SIZE_BITS - FINE_BITS)
    return clamp(value, LIMIT << FINE_BITS), max(min(spread, LIMIT << FINE_BITS), 0)


@inline
def _change(taps: Lanes, error: int, floor: int) -> Lanes:
    """error * taps / |taps|^2, which is damped when the taps are small beside the error or `floor`."""
    power = dot(taps, taps) + error * error + floor * floor
    return taps * (error << WEIGHT_BITS >> bit_length(power))


@inline
def train(forecast: Record, taps: tuple[Lanes, Lanes], error: int, spread: int) -> None:
    forecast.value += _change(taps[0], error, spread >> 2) >> VALUE_RATE
    surprise = (abs(error) << SIZE_BITS) - (spread >> (FINE_BITS - SIZE_BITS))
    forecast.spread += _change(taps[1], surprise, spread >> 1) >> SPREAD_RATE
