"""Sets up the coefficient model: its two mixers, their table, and the forecasts' first weights."""

import functools

from ....native.runtime.buffers import Buffer, allocate
from ....native.runtime.kernel import Kernel
from ...mix.machine import EDGE
from ...mix.recipe import Mixing
from ..mixers import MAX_TABLE_BITS, Mixers, words
from .markers import COEFFICIENTS
from .planes import Planes
from .state import MARGIN, STRIDE, WEIGHT_BITS, Borders, Picture, Place

KERNEL = f"{__package__}.kernels.coefficients"
CODE_ROWS = {decoding: Kernel(KERNEL, "code_rows", decoding) for decoding in (False, True)}

MEMORY = (1 << MAX_TABLE_BITS) + (1 << 20)  # the table, and all else rounded up

EXTENTS = Mixing(words(0, 1), words(2), weight_rate=60, bias_rate=16)
VALUES = Mixing(words(0, 1, 2), words(3), weight_rate=90, bias_rate=10)

# For each frequency f, with b(x) = 256 cos((2x + 1) f pi / 16), times the root of 2 if f is above 0:
# b extended to the border, 1.5 b(0) - 0.5 b(1), and its slope there, b(1) - b(0).
BORDER_VALUES = (256, 382, 432, 487, 512, 479, 375, 207)
BORDER_SLOPES = (0, -54, -196, -372, -512, -556, -473, -272)

# The forecasts' first weights, in 256ths: about what they learn on photos.
FIRST_GAP, LATER_GAP, SLOPE_GAP = 44, 20, -10  # the last two are divided by the frequency across the border
SPREAD_WEIGHTS = (66, 80, 13, 33, 13, 40, 13, 26)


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


class Model(Mixers):
    def __init__(self, payload: Buffer, table_bits: int, decoding: bool) -> None:
        self._kernel = CODE_ROWS[decoding]
        state = allocate(len(_untrained()))
        state[:] = _untrained()
        picture = self._picture = Picture.from_buffer(state)
        super().__init__(picture.core, payload, table_bits, decoding)
        picture.extent_mixer, picture.value_mixer = self.new_mixer(EXTENTS, 0), self.new_mixer(VALUES, 1)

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
