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
def _quarter_octaves(value: int) -> int:
    length = bit_length(value | 4) - 3
    return 4 * length + (value >> length)


@inline
def _code_residual(core: Record, coder: Record, decoding: bool, lone: bool, residual: int, shift: int) -> int:
    magnitude = _magnitude(residual)
    beyond = (magnitude >> shift) - ESCAPE_START + 1  # from 1, for an escape
    nibble, head, exponent, depth = _nibble_of(residual, shift), 0, 0, 0
    while True:
        prepare_nibble(core, lone, depth)
        nibble = code_nibble(core, coder, decoding, lone, nibble, (depth, depth), (0, 0))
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


def code_samples(decoding: bool, lone: bool) -> Any:
    @entry(Core)
    def run(shared: Record, stop: int) -> int:
        """Code the whole samples from `core.position` to `stop`."""
        core = local_copy(shared)
        coder, data, model, features = core.coder, core.data, core.samples, core.mixer.features
        values, spreads, errors = model.values, model.spreads, model.errors
        ring, channels, top = len(errors) - 1, len(model.channels), (1 << 8 * model.width) - 1
        for position in range(core.position, stop, model.width):
            count, channel = model.count, model.channels[model.channel]
            here, west = count & ring, (count - channels) & ring
            north = (count - (model.row if model.row else 2 * channels)) & ring
            north_east = (north + channels) & ring
            base = values[west]
            quarters = int(min(max(base + forecast.predict(model, channel, base), 0.0), top) * 4.0 + 2.0)
            expected = quarters >> 2
            spread = (spreads[west] + spreads[north_east]) >> 1
            shift = bit_length(spread * STEP_SHARE >> (SPREAD_BITS + 6))
            features[FORECAST] = (
                model.channel
                | choose(shift == 0, quarters & 3, 0) << FRACTION
                | _quarter_octaves(spread) << SPREAD
                | _quarter_octaves(expected) << SIZE
                | (expected & 0xFFFF) << VALUE
            )
            if model.used & 1 << ERRORS:
                packed = 0
                for place in (north, west, (count - 2) & ring, (count - 1) & ring):
                    packed = packed << 4 | _nibble_of(errors[place], shift)
                features[ERRORS] = packed
            if model.used & 1 << NEIGHBOURS:
                packed = 0
                for place in (north_east, north, west):
                    packed = packed << 4 | _nibble_of(int(values[place]) - expected, shift)
                features[NEIGHBOURS] = packed

            residual = 0 if decoding else read_sample(data, position, model) - expected
            residual = ((residual + (top >> 1)) & top) - (top >> 1)
            value = (expected + _code_residual(core, coder, decoding, lone, residual, shift)) & top
            if decoding:
                write_sample(data, position, model, value)

            error = errors[here] = value - expected
            spreads[here] = spread + (((abs(error) << SPREAD_BITS) - spread) * model.spread_rate >> 8)
            values[here] = float(value)
            if here < WINDOW:
                values[here + ring + 1] = float(value)  # so that a window never wraps
            channel.seen += 1
            if channel.seen & model.train_mask == 0:
                size = float(spreads[here] + SPREAD_FLOOR)
                forecast.train(model, channel, value - base, 4096.0 / (size * size))
            model.count = count + 1
            model.column = choose(model.column + 1 == model.row, 0, model.column + 1)
            model.channel = choose(
                (model.column == 0) | (model.channel + 1 == channels), 0, model.channel + 1
            )
        shared.coder = coder
        return 0

    return run
