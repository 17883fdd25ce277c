"""How alike bytes are at a given distance, at a few places: the clue to records, rows and samples."""

import ctypes

from ....models.mix.kernels.numbers import read_sample
from ....native.compiler import lanes
from ....native.compiler.jit import Record, inline
from ....native.compiler.records import read_u64, reader
from ....native.compiler.scalars import bit_length
from ....native.runtime.buffers import vector
from ..findings import PROBE, WORD

Bytes, Words = vector(ctypes.c_int8, PROBE), vector(ctypes.c_uint16, PROBE // 2)
read_probe, as_words, all_words = reader(Bytes), lanes.converter("bitcast", Words), lanes.filler(Words)

# Bytes that differ cost a little at once, to find records, and more with the difference, to find rows.
COST_OF_DIFFERING, MAX_DIFFERENCE = 8, 32
TRIES = 8  # for a place that is not blank


@inline
def pick_places(survey: Record) -> None:
    """Spread places from `start` to `stop`, at multiples of 12 so that samples of up to 4 bytes line up."""
    data, room = survey.data, survey.stop - survey.start - 2 * PROBE - 12
    for k in range(survey.place_count):
        for attempt in range(TRIES):
            # Fibonacci hashing, because even steps could fall in step with the rows.
            place = survey.start + 12 + ((k * TRIES + attempt) * 40503 & 0xFFFF) * room // 65536
            place = survey.places[k] = place - place % 12
            if read_u64(data, place) != read_u64(data, place + 12):
                break


@inline
def best_lag(survey: Record) -> int:
    """The first lag with the lowest score, which is the mean cost of a byte times 256."""
    data, best, best_total = survey.data, 0, 1 << 62
    for lag in range(survey.first_lag, survey.last_lag + 1, survey.lag_step):
        totals = all_words(0)
        for k in range(survey.place_count):
            difference = read_probe(data, survey.places[k]) - read_probe(data, survey.places[k] - lag)
            difference -= difference & read_probe(survey.ignored, survey.places[k] & (WORD - 1))
            size = lanes.unsigned_minimum(lanes.unsigned_minimum(difference, 0 - difference), MAX_DIFFERENCE)
            costs = as_words(size + (lanes.greater(size, 0) & COST_OF_DIFFERING))
            totals += (costs & 255) + (costs >> 8)
        total = lanes.total(totals)
        if total < best_total:
            best, best_total = lag, total
    survey.score = best_total * 256 // (survey.place_count * PROBE)
    return best


@inline
def sample_cost(survey: Record, phase: int) -> int:
    """About the bits for each byte, times 256, of samples at `phase` less those `first_lag` bytes earlier."""
    bits = 0
    for k in range(survey.place_count):
        first = survey.places[k] - survey.places[k] % survey.width + phase
        for position in range(first, first + 24, survey.width):
            earlier = read_sample(survey.data, position - survey.first_lag, survey)
            bits += bit_length(4 * abs(read_sample(survey.data, position, survey) - earlier))
    return bits * 256 // (survey.place_count * 24)
