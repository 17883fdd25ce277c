"""Sets up the coefficient model: its two mixers, their table, and the forecasts' first weights."""

import ctypes
import functools
from typing import Any

from ....native.runtime.buffers import CACHE_LINE, Buffer, allocate
from ....native.runtime.kernel import Kernel
from ...mix import tables
from ...mix.features import FEATURE_BITS, FORGETTING_BITS, NIBBLES
from ...mix.machine import EDGE, _row_bits, _set_mixer
from ...mix.recipe import Mixing
from ...mix.state import SLOT_STATES, Edge, Input, Mixer, Nodes
from .markers import COEFFICIENTS
from .planes import Planes
from .state import MARGIN, STRIDE, WEIGHT_BITS, Borders, Picture, Place

KERNEL = f"{__package__}.kernels.coefficients"
CODE_ROWS = {decoding: Kernel(KERNEL, "code_rows", decoding) for decoding in (False, True)}

MIN_TABLE_BITS, MAX_TABLE_BITS = 16, 22  # log2 of the bytes of context slots
MEMORY = (1 << MAX_TABLE_BITS) + (1 << 20)  # the table, and all else rounded up


def _words(*numbers: int) -> tuple[int, ...]:
    """Contexts that are each one whole feature word, and forget as slowly as any can."""
    return tuple((((1 << NIBBLES) - 1) << FEATURE_BITS | number) << FORGETTING_BITS for number in numbers)


EXTENTS = Mixing(_words(0, 1), _words(2), weight_rate=60, bias_rate=16)
VALUES = Mixing(_words(0, 1, 2), _words(3), weight_rate=90, bias_rate=10)
FULL_SIZE = 1 << 22  # a size at which a mixer has all its rows of weights

# For each frequency f, with b(x) = 256 cos((2x + 1) f pi / 16), times the root of 2 if f is above 0:
# b extended to the border, 1.5 b(0) - 0.5 b(1), and its slope there, b(1) - b(0).
BORDER_VALUES = (256, 382, 432, 487, 512, 479, 375, 207)
BORDER_SLOPES = (0, -54, -196, -372, -512, -556, -473, -272)

# The forecasts' first weights, in 256ths: about what they learn on photos.
FIRST_GAP, LATER_GAP, SLOPE_GAP = 44, 20, -10  # the last two are divided by the frequency across the border
SPREAD_WEIGHTS = (66, 80, 13, 33, 13, 40, 13, 26)


def table_bits_for(size: int) -> int:
    return min(max(size.bit_length() + 4, MIN_TABLE_BITS), MAX_TABLE_BITS)


def kernels(decoding: bool) -> tuple[Kernel, ...]:
    return CODE_ROWS[decoding], EDGE


def _gap_weights(frequency: int) -> tuple[int, int]:
    """Of the gaps in value and in slope at a border, for a frequency across it."""
    return (LATER_GAP // frequency, -(-SLOPE_GAP // frequency)) if frequency else (FIRST_GAP, 0)


@functools.cache
def _untrained() -> bytes:
    picture = Picture()
    frequencies = [divmod(index, 8) for index in range(COEFFICIENTS)]
    zigzag = sorted(frequencies, key=lambda pair: (sum(pair), pair[1 - sum(pair) % 2]))
    for k, (row, column) in enumerate(zigzag):
        at = (row + MARGIN) * STRIDE + column + MARGIN
        picture.places[k] = Place(row, column, row + column, (row > 0) + (column > 0), at)
        picture.diagonal_ends[row + column] = k + 1
        (top, top_slope), (left, left_slope) = _gap_weights(row), _gap_weights(column)
        forecast = picture.forecasts[k]
        forecast.value.lanes[:4] = [
            weight << WEIGHT_BITS - 8 for weight in (top, left, top_slope, left_slope)
        ]
        forecast.spread.lanes[:] = [weight << WEIGHT_BITS - 8 for weight in SPREAD_WEIGHTS]
    picture.diagonal_ends[-1] = COEFFICIENTS  # only a damaged payload has this extent
    for k in range(COEFFICIENTS, len(picture.forecasts)):
        picture.forecasts[k] = picture.forecasts[k % COEFFICIENTS]
    for frequency, (value, slope) in enumerate(zip(BORDER_VALUES, BORDER_SLOPES, strict=True)):
        mirror = -1 if frequency % 2 else 1
        picture.cosines[frequency] = Borders(value, slope, mirror * value, -mirror * slope)
    return bytes(picture)


class Model:
    def __init__(self, payload: Buffer, table_bits: int, decoding: bool) -> None:
        """`payload` must outlive the model."""
        self._kernel = CODE_ROWS[decoding]
        self._buffers: list[memoryview] = []
        state = self._allocate(Picture)
        state[:] = _untrained()
        picture = self._picture = Picture.from_buffer(state)
        core = picture.core
        core.coder.payload.point_at(payload)
        core.constants = ctypes.pointer(tables.constants())
        core.table.point_at(self._allocate(ctypes.c_uint8, (1 << table_bits) + CACHE_LINE))
        core.key_shift = 64 - 8 - (table_bits - 6)
        picture.extent_mixer, picture.value_mixer = self._mixer(EXTENTS, 0), self._mixer(VALUES, 1)
        EDGE(core, Edge.START_DECODING if decoding else Edge.START_ENCODING)

    def start(self, planes: Planes) -> None:
        """Begin a picture, whose planes must outlive its coding."""
        self._picture.planes.point_at(memoryview(planes.array))
        self._picture.row = 0

    def code(self, stop: int) -> int:
        """Go on to the row of MCUs `stop`. Return how many nibbles that took."""
        return self._kernel(self._picture, stop)

    @property
    def row(self) -> int:
        return self._picture.row

    @property
    def is_past_end(self) -> bool:
        """Whether the decoder has read beyond its payload."""
        coder = self._picture.core.coder
        return coder.position > coder.payload.length

    def finish(self) -> int:
        """End an encoding. The length is more than the payload's if it did not fit."""
        return EDGE(self._picture.core, Edge.FINISH)

    def _allocate(self, kind: Any, count: int = 1) -> memoryview:
        self._buffers.append(allocate(ctypes.sizeof(kind) * count))
        return self._buffers[-1]

    def _mixer(self, mixing: Mixing, number: int) -> Any:
        mixer, inputs, core = (
            Mixer.from_buffer(self._allocate(Mixer)),
            len(mixing.contexts),
            self._picture.core,
        )
        mixer.inputs.point_at(self._allocate(Input, inputs))
        mixer.rows.point_at(self._allocate(Nodes, (inputs + 1) << _row_bits(mixing, FULL_SIZE)))
        _set_mixer(mixer, mixing, number, FULL_SIZE)
        core.mixer = ctypes.pointer(mixer)
        EDGE(core, Edge.PREPARE_MIXER)
        # In text a context's last nibble tends to come again. A residual does not.
        for place in range(inputs):
            for cell in mixer.inputs.at(place).cells[:SLOT_STATES]:
                cell.trust = Nodes()
        return ctypes.pointer(mixer)
