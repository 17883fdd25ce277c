"""Recognising arrays of floats, and what their values have in common: a grid, zero bits, a fill.

Python's floats are IEEE doubles, and only their basic operations are used, so every machine finds the same.
"""

import bisect
import collections
import itertools
import math
import struct
from typing import NamedTuple

from .survey import Surveyor

WIDEST = 8  # bytes of a number
PLACES, PLACE_BYTES = 32, 56  # of a sample
NO_SIGN = bytes(byte & 0x7F for byte in range(256))
INTEGER_TOPS = b"\x00\x7f"  # without the sign: also those of zeros and NaNs
# The top bytes of floats of everyday sizes, and how many neighbouring ones an array's mostly keep to.
TOPS, TOP_SPAN = range(0x28, 0x58), 6
HALF_TOPS, HALF_TOP_SPAN = range(0x08, 0x70), 24  # float16's hold two bits of mantissa
TOP_PERCENT = 88
SPARSE = 6  # a place in the words says nothing if fewer than one in so many have a byte there
EXPONENT_BITS, HALF_EXPONENT_BITS = {2: 8, 4: 8, 8: 11}, 5
ORDER_TIE = 97  # percent of one byte order's cost above which the other is no better
MIN_DROPPED = 4  # fewer zero bits may be chance
FILL_SHARE = 32  # a fill is one word in so many, at least

MIN_DISTINCT, GRID_VALUES, MAX_DECIMALS = 8, 40, 12
MIN_STEP = 4  # in units of a float's last place
ON_GRID, ON_GRID_PERCENT = 0.1, 90  # how far from its points, in steps, and how many values
GAP_WORDS = 4096  # neighbouring words among which some are one step apart
LEAST, GREATEST = 1e-30, 1e30  # of the values that say anything of a grid
MAX_LANE_RAW, TOP_LANE_RAW = 16, 4


class Samples(NamedTuple):
    width: int
    phase: int  # of a sample's first byte, in the block
    big_endian: int
    signed: int
    channels: int
    row: int  # in samples


class Array(NamedTuple):
    """What samples need the array model for. See `ArrayRecipe`."""

    exponent_bits: int = 0
    dropped: int = 0
    step: float = 0.0
    fill: int | None = None


def find_floats(surveyor: Surveyor, start: int, stop: int) -> tuple[Samples, Array] | None:
    """Floats show by their top bytes, which keep to a few neighbouring values. `start` is at least WIDEST."""
    surveyor.pick_places(start, stop, PLACES)
    starts = [place - place % WIDEST for place in surveyor.places()]
    sample = b"".join(surveyor.data[first : first + PLACE_BYTES] for first in starts).translate(NO_SIGN)
    columns = [sorted(sample[phase::WIDEST].translate(None, INTEGER_TOPS)) for phase in range(WIDEST)]
    spans = [_span(column, len(sample) // WIDEST) for column in columns]
    narrow = [len(span) <= TOP_SPAN and span.start in TOPS for span in spans]
    halves = [len(span) <= HALF_TOP_SPAN and span.start in HALF_TOPS for span in spans]
    for width, fits in (2, narrow), (2, halves), (4, narrow), (8, narrow):
        tops = [top for top in range(width) if all(fits[top::width])]
        if 0 < len(tops) <= width // 2:
            top = min(tops, key=lambda top: (len(spans[top]), top not in (0, width - 1)))
            big_endian = int(_is_big_endian(surveyor, columns, width, top))
            samples = Samples(width, (top + 1 - big_endian) % width, big_endian, 0, 1, 0)
            exponent_bits = EXPONENT_BITS[width] if fits is narrow else HALF_EXPONENT_BITS
            words = [word for first in starts for word in _words(surveyor, samples, first, PLACE_BYTES)]
            step = _decimal_step(_values(words[:: max(len(words) // GRID_VALUES, 1)], width), width)
            return samples, Array(exponent_bits, 0 if step else _dropped(words, width, exponent_bits), step)
    return None


def _span(tops: list[int], count: int) -> range:
    """The values that most of the sorted `tops` lie among, leaving out a fill's. All, if there are few."""
    if len(tops) * SPARSE < count:
        return range(256)
    ends = _middle(tops)[0], _middle(tops)[-1]
    parts = tops, tops[bisect.bisect_right(tops, ends[0]) :], tops[: bisect.bisect_left(tops, ends[1])]
    return min((_middle(part) for part in parts if len(part) * SPARSE >= count), key=len)


def _middle(tops: list[int]) -> range:
    left_out = len(tops) * (100 - TOP_PERCENT) // 200
    return range(tops[left_out], tops[-1 - left_out] + 1)


def _is_big_endian(surveyor: Surveyor, columns: list[list[int]], width: int, top: int) -> bool:
    """Beside the top byte, the significant one changes less, but is not blank. Else trust the alignment."""
    before, after = (len(columns[(top + side) % width]) for side in (-1, 1))
    if min(before, after) * SPARSE < max(before, after):
        return after > before
    little, big = (
        surveyor.sample_cost(width, width, (top + 1 - order) % width, order, 0) for order in (0, 1)
    )
    return top == 0 if min(little, big) * 100 > max(little, big) * ORDER_TIE else big < little


def _words(surveyor: Surveyor, samples: Samples, start: int, length: int) -> list[int]:
    width = samples.width
    start += (samples.phase - start) % width
    data = surveyor.data[start : start + length]
    if width == 3:
        triples = (data[k : k + 3] for k in range(0, len(data) - 2, 3))
        return [int.from_bytes(triple, "big" if samples.big_endian else "little") for triple in triples]
    code = f"{'<>'[samples.big_endian]}{len(data) // width}{'BHIQ'[width.bit_length() - 1]}"
    return list(struct.unpack_from(code, data))


def _spread_words(surveyor: Surveyor, samples: Samples, where: range) -> list[int]:
    step = max(len(where) // PLACES, PLACE_BYTES)
    return [word for start in where[::step] for word in _words(surveyor, samples, start, PLACE_BYTES)]


def _values(words: list[int], width: int) -> list[float]:
    """The distinct ones, in order. Floats of 16 bits are too coarse to have a grid."""
    if width == 2:
        return []
    word, value = ("I", "f") if width == 4 else ("Q", "d")
    values = struct.unpack(f"{len(words)}{value}", struct.pack(f"{len(words)}{word}", *words))
    return sorted({value for value in values if LEAST < abs(value) < GREATEST})


def _finest_step(values: list[float], width: int) -> float:
    usual = sorted(map(abs, values))[len(values) * 3 // 4]
    return MIN_STEP * math.ulp(usual) * (1 << 29 if width == 4 else 1)


def _decimal_step(values: list[float], width: int) -> float:
    """The step of values that were written with few decimals, or 0."""
    if len(values) < MIN_DISTINCT:
        return 0.0
    finest = _finest_step(values, width)
    for scale in (10**decimals for decimals in range(MAX_DECIMALS + 1)):
        if finest * scale > 1:
            break
        points = {round(x) for value in values if abs((x := value * scale) - round(x)) < ON_GRID}
        if len(points) * 100 >= len(values) * ON_GRID_PERCENT:
            return math.gcd(*points) / scale
    return 0.0


def _any_step(values: list[float], width: int) -> float:
    """The step of values that are dense on their grid, such as integers that were scaled, or 0."""
    if len(values) < MIN_DISTINCT:
        return 0.0
    finest = _finest_step(values, width)
    gaps = sorted(after - before for before, after in itertools.pairwise(values) if after - before > finest)
    if len(gaps) * 2 < len(values):
        return 0.0
    step, length, steps, fitting = gaps[len(gaps) // 16], 0.0, 0, 0
    for gap in gaps:  # each that fits makes the step more exact for the longer ones
        count = round(gap / step)
        if count and abs(gap / step - count) < ON_GRID:
            length, steps, fitting = length + gap, steps + count, fitting + 1
            step = length / steps
    return step if fitting * 100 >= len(gaps) * ON_GRID_PERCENT else 0.0


def _dropped(words: list[int], width: int, exponent_bits: int) -> int:
    """The low bits that are zero in all the words, but for the commonest, which may be a fill."""
    commonest = collections.Counter(words).most_common(1)[0][0]
    ones = 1 << 8 * width - 1 - exponent_bits
    for word in words:
        ones |= word if word != commonest else 0
    zeros = (ones & -ones).bit_length() - 1
    return zeros if zeros >= MIN_DROPPED else 0


def completed(surveyor: Surveyor, samples: Samples, array: Array, where: range) -> Array:
    """With what only a longer look shows: the fill, and a step that is not decimal."""
    words = _spread_words(surveyor, samples, where)
    word, count = collections.Counter(words).most_common(1)[0]
    array = array._replace(fill=word if count * FILL_SHARE > len(words) else None)
    if array.step or not array.exponent_bits:
        return array
    length = min(GAP_WORDS * samples.width, len(where))
    words = _words(surveyor, samples, where.start + (len(where) - length) // 2, length)
    step = _any_step(_values(words, samples.width), samples.width)
    return array._replace(step=step, dropped=0) if step else array


def raw_bits(samples: Samples, array: Array) -> tuple[int, ...]:
    """For each 16 bits of a float, in the order of the bytes: the low ones that are not worth counting."""
    lanes = [MAX_LANE_RAW if array.dropped <= low else 0 for low in range(0, 8 * samples.width - 16, 16)]
    lanes.append(TOP_LANE_RAW if array.dropped <= 8 * samples.width - 16 else 0)
    return tuple(reversed(lanes) if samples.big_endian else lanes)
