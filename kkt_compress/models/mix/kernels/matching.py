"""The match model: it expects the byte that followed the same bytes last time.

The distance survives a miss, since an edit or a changed field is usually followed by more of the same. A
table maps a hash of the last few bytes to where they last ended. It is read one byte late, once it is in the
cache.
"""

from ....native.jit import Record, inline
from ....native.records import prefetch, read_u64
from ....native.scalars import bit_length, choose, shift_right, swap_bytes, trailing_zeros
from .nibbles import HASH_A, HASH_B
from .tracking import OLDER, RECENT

MAX_LENGTH = 255
COMPARED = 16  # bytes of a candidate that are checked

# An estimator of hits: 22 bits of P(hit) - 1/2 above a 10-bit count.
HIT_COUNT_MASK = 1023
HIT_COUNT_LIMIT = 1023
HIT_HALF = 1 << 31


@inline
def hit_probability(estimator: int) -> int:
    """In the coder's units."""
    return (estimator ^ HIT_HALF) & ~HIT_COUNT_MASK | 512


@inline
def count_hit(job: Record, estimator: int, hit: bool) -> int:
    count = estimator & HIT_COUNT_MASK
    probability = (estimator ^ HIT_HALF) >> 10
    probability += (choose(hit, (1 << 22) - 1, 0) - probability) * job.constants.reciprocals[count] >> 16
    return (probability << 10 ^ HIT_HALF) | min(count + 1, HIT_COUNT_LIMIT)


@inline
def confidence_of(probability: int) -> int:
    """About the log-odds against a miss, from 0 to 11."""
    return 12 - bit_length(((1 << 32) - probability) >> 20 | 1)


@inline
def follow(job: Record, match: Record, position: int, hit: bool) -> None:
    """Move past the byte before `position`, and take a candidate that agrees for longer."""
    data, model, features, positions = job.data, job.bytes, job.mixer.features, match.positions
    recent, older = features[RECENT], features[OLDER]
    match.length = choose(hit, min(match.length + 1, MAX_LENGTH), 0)
    match.misses = (match.misses << 1 | choose(hit, 0, 1)) & 255
    candidate = positions[match.bucket] ^ match.check
    positions[match.bucket] = position | match.check
    if match.length < COMPARED and COMPARED <= candidate < position:
        length = trailing_zeros(swap_bytes(read_u64(data, candidate - 8)) ^ recent) >> 3
        further = trailing_zeros(swap_bytes(read_u64(data, candidate - 16)) ^ older) >> 3
        length += choose(length == 8, further, 0)
        better = (length > match.length) & (length >= model.match_length)
        match.distance = choose(better, position - candidate, match.distance)
        match.length = choose(better, length, match.length)
        match.misses = choose(better, 0, match.misses)
    hashed = (recent & model.match_masks[0]) * HASH_A + (older & model.match_masks[1]) * HASH_B
    match.bucket = shift_right(hashed, 64 - match.index_bits)
    match.check = hashed >> 10 & 0xFFFFFFFF & ~match.position_mask
    prefetch(positions, match.bucket)
