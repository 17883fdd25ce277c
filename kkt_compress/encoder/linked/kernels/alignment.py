"""Aligning a block with a base, in the manner of bsdiff: a match goes on across bytes that differ.

The index holds every stride of the base, and each place that no match covers is looked up in it. A match
scores 1 for an equal byte and loses for any other, and ends where its score was best.
"""

from ....native.compiler.jit import Record, View, entry, inline
from ....native.compiler.records import read_u32, read_u64
from ....native.compiler.scalars import bit_length, shift_right
from ..state import KEY_BYTES, Alignment
from .common import MULTIPLIER, add_match, agreement

NUMBER_MASK = (1 << 24) - 1
MISS_COST = 2  # so a match goes on while two bytes in three are equal
MAX_DROP = 48  # below its best score, at which it is given up
MIN_SCORE, MIN_RESUMED_SCORE = 160, 32  # of a match at a new shift, and at the last one
LOOK_AHEAD = 24  # places whose candidates compete
TRIAL = 1 << 10  # bytes over which they are compared
MIN_EXACT = 1 << 11  # equal bytes inside a match that become a copy of their own, which is far quicker
MARGIN = 4  # equal bytes that stay with an edit, as it may be to a word


@inline
def _key(state: Record, data: View, position: int) -> tuple[int, int]:
    """A slot of the index, and a check."""
    hashed = read_u64(data, position) * MULTIPLIER
    hashed = (hashed ^ shift_right(hashed, 32) ^ read_u32(data, position + 8)) * MULTIPLIER
    return shift_right(hashed, 65 - bit_length(len(state.index))), hashed & 0xFF000000


@entry(Alignment)
def index_base(state: Record, stop: int) -> int:
    """Index the strides that start from `position` to `stop`."""
    first, last = state.position, min(stop, len(state.base) - KEY_BYTES + 1)
    for number in range(
        (first + state.stride - 1) // state.stride, (last + state.stride - 1) // state.stride
    ):
        slot, check = _key(state, state.base, number * state.stride)
        state.index[slot] = check | number
    return 0


@inline
def _forward(state: Record, position: int, shift: int, most: int) -> tuple[int, int]:
    """The best score of a match from `position`, and where that is reached."""
    data, base = state.data, state.base
    stop = min(position + most, len(data), len(base) - shift)
    score, best, end = 0, 0, position
    while position + shift >= 0 and position < stop and score > best - MAX_DROP:
        length = agreement(data, position, base, position + shift, stop - position)
        position, score = position + length, score + length
        if score > best:
            best, end = score, position
        position, score = position + 1, score - MISS_COST
    return best, end


@inline
def _backward(state: Record, position: int, shift: int, floor: int) -> tuple[int, int]:
    score, best, start = 0, 0, position
    while position > max(floor, -shift) and score > best - MAX_DROP:
        position -= 1
        score += 1 if state.data[position] == state.base[position + shift] else -MISS_COST
        if score > best:
            best, start = score, position
    return best, start


@inline
def _candidate(state: Record, position: int) -> int:
    """Where the base has the key at `position`, or -1."""
    slot, check = _key(state, state.data, position)
    number = state.index[slot] ^ check
    source = number * state.stride
    if number <= NUMBER_MASK and agreement(state.data, position, state.base, source, KEY_BYTES) == KEY_BYTES:
        return source
    return -1


@inline
def _end_of_matches(matches: Record) -> int:
    if matches.count == 0:
        return 0
    return matches.items[matches.count - 1].start + matches.items[matches.count - 1].length


@inline
def _absorb(state: Record, start: int, shift: int) -> int:
    """Drop the short matches before `start` that are exact at `shift` too. Return the new start."""
    matches = state.matches
    while matches.count and _end_of_matches(matches) == start:
        last = matches.items[matches.count - 1]
        if last.length > TRIAL or last.start + shift < 0:
            break
        if agreement(state.data, last.start, state.base, last.start + shift, last.length) < last.length:
            break
        matches.count -= 1
        start = _backward(state, last.start, shift, _end_of_matches(matches))[1]
    return start


@inline
def _add(state: Record, start: int, stop: int, shift: int) -> None:
    """A match as copies: its long equal runs, and the edited stretches between them."""
    position = start
    while position < stop:
        end = position + agreement(state.data, position, state.base, position + shift, stop - position)
        if end - position >= MIN_EXACT or (position == start and end == stop):
            first = position if position == start else position + MARGIN
            last = end if end == stop else end - MARGIN
            if first > start:
                add_match(state.matches, start, first - start, start + shift, 1)
            add_match(state.matches, first, last - first, first + shift, 0)
            start = last
        position = end + 1
    if start < stop:
        add_match(state.matches, start, stop - start, start + shift, 1)


@entry(Alignment)
def align(state: Record, stop: int) -> int:
    """Search from `position` until it is at `stop` or beyond."""
    data, position = state.data, state.position
    last = len(data) - KEY_BYTES
    while position < min(stop, last):
        source = position + state.shift
        resumes = source >= 0 and agreement(data, position, state.base, source, 8) == 8
        if not resumes and _candidate(state, position) < 0:
            position += 1
            continue
        floor = _end_of_matches(state.matches)
        seed, shift, best, tried = position, state.shift, -1, state.shift
        if resumes:
            best = _forward(state, position, shift, TRIAL)[0] + MIN_SCORE - MIN_RESUMED_SCORE
            best += _backward(state, position, shift, max(floor, position - TRIAL))[0]
        for ahead in range(position, min(position + LOOK_AHEAD, last)):
            source = _candidate(state, ahead)
            if source >= 0 and source - ahead != tried:
                tried = source - ahead
                score = _forward(state, ahead, tried, position + TRIAL - ahead)[0]
                score += _backward(state, ahead, tried, max(floor, position - TRIAL))[0]
                if score > best:
                    seed, shift, best = ahead, tried, score
        position += LOOK_AHEAD
        if best >= MIN_SCORE:
            start = _absorb(state, _backward(state, seed, shift, floor)[1], shift)
            position = _forward(state, seed, shift, len(data))[1]
            _add(state, start, position, shift)
            state.shift = shift
    state.position = position
    return 0
