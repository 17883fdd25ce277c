"""Array and tally recipes as numbers in a header, and the limits that a decoder holds them to."""

from ....errors import CorruptError
from ..header import Reader, read_samples, sample_numbers
from ..recipe import ArrayRecipe, TallyRecipe
from .state import DOUBLE_BIAS, DOUBLE_MANTISSA, MAX_OCTAVES

# The widths and exponent bits of integers, and of float16, bfloat16, float32 and float64.
FORMS = ((1, 0), (2, 0), (3, 0), (4, 0), (2, 5), (2, 8), (4, 8), (8, 11))
LEAST_STEP, GREATEST_STEP = ((DOUBLE_BIAS + n) << DOUBLE_MANTISSA for n in (-MAX_OCTAVES, MAX_OCTAVES))
MAX_WIDTH = 8
MAX_LANE_BITS = 2  # there are 1, 2 or 4 lanes, so that a slice of a piece holds whole numbers


def write_array(recipe: ArrayRecipe) -> list[int]:
    fill = (0,) if recipe.fill is None else (1, recipe.fill)
    return [*sample_numbers(recipe.samples), recipe.exponent_bits, recipe.dropped, recipe.step, *fill]


def read_array(reader: Reader) -> ArrayRecipe:
    samples = read_samples(reader, MAX_WIDTH)
    bits = 8 * samples.width
    exponent_bits = reader.number("exponent", 0, bits)
    if (samples.width, exponent_bits) not in FORMS or (exponent_bits and samples.signed):
        raise CorruptError("an array's numbers have no known form")
    dropped = reader.number("count of dropped bits", 0, bits - 1 - exponent_bits)
    step = reader.number("step", 0, GREATEST_STEP if exponent_bits else 0)
    if 0 < step < LEAST_STEP:
        raise CorruptError("an array's grid is too fine")
    fill = reader.number("fill", 0, (1 << bits) - 1) if reader.number("count of fills", 0, 1) else None
    return ArrayRecipe(samples, exponent_bits, dropped, step, fill)


def write_tally(recipe: TallyRecipe) -> list[int]:
    return [recipe.lane_width, recipe.big_endian, len(recipe.raw_bits).bit_length() - 1, *recipe.raw_bits]


def read_tally(reader: Reader) -> TallyRecipe:
    width, big_endian = reader.number("lane width", 1, 2), reader.number("byte order", 0, 1)
    lanes = 1 << reader.number("count of lanes", 0, MAX_LANE_BITS)
    return TallyRecipe(
        width, big_endian, tuple(reader.number("raw bits", 0, 8 * width) for _ in range(lanes))
    )
