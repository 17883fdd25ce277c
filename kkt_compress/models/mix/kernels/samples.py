"""The sample model, for images, sound and arrays of numbers: one nibble and some raw bits for each sample.

The residual from the forecast is measured in steps, a power of two that follows the residuals nearby. The
nibble is its side and one of eight ranges: 0, 1, 2, 3, 4-5, 6-7, 8-11 and more steps. The place within the
range is close to uniform, and is sent as it is. For the last range, further nibbles give the bit length.
"""

from typing import Any

from ....coder import HALF, steps
from ....native.compiler.jit import Record, entry, inline
from ....native.compiler.records import local_copy
from ....native.compiler.scalars import bit_length, choose
from ..features import SampleFeature, shift_of
from ..state import WINDOW, Core
from . import forecast
from .nibbles import code_nibble, prepare_nibble
from .numbers import read_sample, write_sample

FORECAST, ERRORS = SampleFeature.FORECAST.value, SampleFeature.ERRORS.value
NEIGHBOURS = SampleFeature.NEIGHBOURS.value
FRACTION, SPREAD, SIZE, VALUE = map(shift_of, ("fraction", "spread", "size", "value"))
SPREAD_BITS = 6  # fraction bits of a spread, which is a running mean of the residuals' sizes
STEP_SHARE = 14  # a step is the first power of two above this many 64ths of the spread
SPREAD_FLOOR = 24  # keeps a sample's importance to the forecast finite
FURTHEST = 2.0**60  # keeps a neighbour's value within an integer
ESCAPE = 7
ESCAPE_START = 12
LONGER = 15  # a bit-length nibble that is followed by another

# One hexadecimal digit for each entry, the first lowest.
RANGE_OF_STEPS = 0x7666655443210
RANGE_STARTS = 0xC8643210
RANGE_BITS = 0x02110000


@inline
def _digit(table: int, index: int) -> int:
    return table >> 4 * index & 15


@inline
def _magnitude(residual: int) -> int:
    """Residuals 1, 2, 3... and 0, -1, -2... both count 0, 1, 2..."""
    return choose(residual > 0, residual - 1, -residual)


@inline
def _nibble_of(residual: int, shift: int) -> int:
    in_steps = min(_magnitude(residual) >> shift, ESCAPE_START)
    return _digit(RANGE_OF_STEPS, in_steps) * 2 + choose(residual > 0, 1, 0)


@inline
def quarter_octaves(value: int) -> int:
    length = bit_length(value | 4) - 3
    return 4 * length + (value >> length)


@inline
def code_residual(core: Record, coder: Record, decoding: bool, lone: bool, residual: int, shift: int) -> int:
    magnitude = _magnitude(residual)
    beyond = (magnitude >> shift) - ESCAPE_START + 1  # from 1, for an escape
    nibble, head, exponent, depth = _nibble_of(residual, shift), 0, 0, 0
    while True:
        prepare_nibble(core, lone, depth)
        nibble = code_nibble(core, coder, decoding, lone, nibble, depth, (0, 0))
        head, exponent = (head, exponent + nibble) if depth else (nibble, 0)
        if depth == 2 or (nibble != LONGER if depth else head >> 1 != ESCAPE):
            break
        nibble = min(bit_length(beyond >> 1) - exponent, LONGER)
        depth += 1
    start = (_digit(RANGE_STARTS, head >> 1) + (1 << exponent) - 1) << shift
    offset = 0
    for place in range(shift + _digit(RANGE_BITS, head >> 1) + exponent - 1, -1, -1):
        offset = 2 * offset + steps.code(coder, decoding, (magnitude - start) >> place & 1, HALF)
    return choose(head & 1 != 0, start + offset + 1, -start - offset) if decoding else residual


@inline
def places_around(model: Record) -> tuple[int, int, int, int]:
    """In the rings: this sample, and those to its west, north and north-east."""
    count, ring, channels = model.count, len(model.errors) - 1, len(model.channels)
    north = count - (model.row if model.row else 2 * channels)
    return count & ring, (count - channels) & ring, north & ring, (north + channels) & ring


@inline
def describe(
    core: Record, places: tuple[int, int, int, int], quarters: int, spread: int, scale: float
) -> int:
    """Set the features, and return log2 of the step. `scale` takes values to the units of the others."""
    model, features = core.samples, core.mixer.features
    here, west, north, north_east = places
    expected, ring = quarters >> 2, len(model.errors) - 1
    shift = bit_length(spread * STEP_SHARE >> (SPREAD_BITS + 6))
    features[FORECAST] = (
        model.channel
        | choose(shift == 0, quarters & 3, 0) << FRACTION
        | quarter_octaves(spread) << SPREAD
        | quarter_octaves(abs(expected)) << SIZE
        | (expected & 0xFFFF) << VALUE
    )
    if model.used & 1 << ERRORS:
        packed = 0
        for place in (north, west, (here - 2) & ring, (here - 1) & ring):
            packed = packed << 4 | _nibble_of(model.errors[place], shift)
        features[ERRORS] = packed
    if model.used & 1 << NEIGHBOURS:
        packed = 0
        for place in (north_east, north, west):
            neighbour = int(min(max(model.values[place] * scale, -FURTHEST), FURTHEST))
            packed = packed << 4 | _nibble_of(neighbour - expected, shift)
        features[NEIGHBOURS] = packed
    return shift


@inline
def set_value(model: Record, place: int, value: float) -> None:
    model.values[place] = value
    if place < WINDOW:
        model.values[place + len(model.errors)] = value  # so that a window never wraps


@inline
def advance(model: Record) -> None:
    model.count += 1
    model.column = choose(model.column + 1 == model.row, 0, model.column + 1)
    is_last = (model.column == 0) | (model.channel + 1 == len(model.channels))
    model.channel = choose(is_last, 0, model.channel + 1)


def code_samples(decoding: bool, lone: bool) -> Any:
    @entry(Core)
    def run(shared: Record, stop: int) -> int:
        """Code the whole samples from `core.position` to `stop`."""
        core = local_copy(shared)
        coder, data, model = core.coder, core.data, core.samples
        spreads, top = model.spreads, (1 << 8 * model.width) - 1
        for position in range(core.position, stop, model.width):
            channel, places = model.channels[model.channel], places_around(model)
            here, west, _, north_east = places
            base = model.values[west]
            quarters = int(min(max(base + forecast.predict(model, channel, base), 0.0), top) * 4.0 + 2.0)
            expected, spread = quarters >> 2, (spreads[west] + spreads[north_east]) >> 1
            shift = describe(core, places, quarters, spread, 1.0)

            residual = 0 if decoding else read_sample(data, position, model) - expected
            residual = ((residual + (top >> 1)) & top) - (top >> 1)
            value = (expected + code_residual(core, coder, decoding, lone, residual, shift)) & top
            if decoding:
                write_sample(data, position, model, value)

            error = model.errors[here] = value - expected
            spreads[here] = spread + (((abs(error) << SPREAD_BITS) - spread) * model.spread_rate >> 8)
            set_value(model, here, float(value))
            channel.seen += 1
            if channel.seen & model.train_mask == 0:
                size = float(spreads[here] + SPREAD_FLOOR)
                forecast.train(model, channel, value - base, 4096.0 / (size * size))
            advance(model)
        shared.coder = coder
        return 0

    return run
