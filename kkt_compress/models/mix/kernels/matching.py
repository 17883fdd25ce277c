"""The match model: it expects the byte that followed the same bytes last time.

The distance survives a miss, since an edit or a changed field is usually followed by more of the same. A
table maps a hash of the last few bytes to where they last ended. That candidate is compared one byte later,
and the look-up is spread over that byte's coding, so that neither of its cache misses is waited for.

How often the expected byte is right is counted by KT estimators of 32 bits: a signed P(hit) - 1/2 in the top
22, and a count in the low 10.
"""

from ....coder import HALF
from ....native.compiler.jit import Record, inline
from ....native.compiler.records import prefetch, read_u64
from ....native.compiler.scalars import bit_length, choose, shift_right, swap_bytes, trailing_zeros
from ..state import HIT_COUNTS, MISS_CLASSES
from .nibbles import hash_pair

COMPARED = 16  # bytes of a candidate that are checked
FORESEEN = 16  # bytes; no fewer than are hashed
HIT_TARGET = HALF - 2 * HIT_COUNTS


@inline
def count_hit(constants: Record, estimator: int, hit: int) -> int:
    rate = constants.hit_rates[estimator & (HIT_COUNTS - 1)]
    move = (choose(hit != 0, HIT_TARGET, -HIT_TARGET) - estimator) * rate.reciprocal >> 16
    return estimator + (move & -HIT_COUNTS) + rate.increment


@inline
def confidence_of(estimator: int) -> int:
    """About the log-odds against a miss, from 0 to 11."""
    return 12 - bit_length((HALF - estimator) >> 20 | 1)


@inline
def compare(core: Record, model: Record, position: int, recent: int, older: int, width_bits: int) -> None:
    """Take the candidate if it agrees for longer than the match has. Symbols have 2^width_bits bytes."""
    data, match, candidate = core.data, core.match, core.match.candidate
    if (match.state < (COMPARED >> width_bits) * MISS_CLASSES) & (candidate != 0):
        length = trailing_zeros(swap_bytes(read_u64(data, position - candidate - 8)) ^ recent) >> 3
        further = trailing_zeros(swap_bytes(read_u64(data, position - candidate - 16)) ^ older) >> 3
        length = (length + choose(length == 8, further, 0)) >> width_bits
        better = (length * MISS_CLASSES > match.state) & (length >= model.match_length)
        match.distance = choose(better, candidate, match.distance)
        match.state = choose(better, length * MISS_CLASSES, match.state)


@inline
def _hash(model: Record, recent: int, older: int) -> int:
    return hash_pair(recent & model.match_masks[0], older & model.match_masks[1])


@inline
def locate(core: Record, model: Record, recent: int, older: int) -> None:
    """Find the index's entry for the last bytes, and start to fetch it."""
    match, hashed = core.match, _hash(model, recent, older)
    match.bucket, match.check = shift_right(hashed, match.index_shift), hashed >> 10 & match.check_mask
    prefetch(match.positions, match.bucket)


@inline
def foresee(core: Record, model: Record, position: int) -> None:
    """For an encoder: start to fetch an entry that will be needed soon, so that `look_up` need not wait."""
    data, ahead = core.data, position + FORESEEN
    if ahead <= len(data):
        hashed = _hash(model, swap_bytes(read_u64(data, ahead - 8)), swap_bytes(read_u64(data, ahead - 16)))
        prefetch(core.match.positions, shift_right(hashed, core.match.index_shift))


@inline
def look_up(core: Record, position: int) -> None:
    """Swap `position` for the index's entry, which becomes the candidate."""
    match = core.match
    earlier = match.positions[match.bucket] ^ match.check  # too large, if the checks differ
    match.positions[match.bucket] = position | match.check
    match.candidate = choose((earlier >= COMPARED) & (earlier < position), position - earlier, 0)
    prefetch(core.data, position - match.candidate)
