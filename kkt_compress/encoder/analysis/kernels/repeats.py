"""Finding long repeats at about a nanosecond a byte.

Only anchors are remembered and looked up: the places whose next 8 bytes hash below a bound, so that both ends
of a repeat have the same ones. A repeat is then grown from its anchor in both directions.
"""

from ....native.compiler.comparing import common_length
from ....native.compiler.jit import Record, View, inline
from ....native.compiler.records import read_u32, read_u64
from ....native.compiler.scalars import bit_length, shift_right
from ..findings import CHUNK

MULTIPLIER = 0x2545F4914F6CDD1D
ANCHOR_BITS = 6  # one place in 64
SHORT_ANCHOR_BITS = 8  # and one in 256 is also looked up by its 8 bytes alone, to count short repeats
FAR = CHUNK  # a distance that the shortest trial cannot see across
MAX_GAP = 512  # data with little variety may have no anchors, so one is forced after this many bytes
KEY_BYTES = 32
MAX_PERIOD = 16  # of the runs that are looked for at a forced anchor


@inline
def _agreement(data: View, position: int, distance: int) -> int:
    """Where the bytes from `position` stop matching those `distance` earlier."""
    return position + common_length(data, position, data, position - distance, len(data) - position)


@inline
def _earlier_anchor(survey: Record, position: int, key_bytes: int) -> int:
    """The distance to the last anchor with the same key, or 0. Remembers this one."""
    key = MULTIPLIER  # so that it owes nothing to the hash that picked the anchor
    for offset in range(0, key_bytes, 8):
        key = (key ^ shift_right(key, 29) ^ read_u64(survey.data, position + offset)) * MULTIPLIER
    slot, check = shift_right(key, 65 - bit_length(len(survey.anchors))), (key >> 8 | 1) << 32
    earlier = survey.anchors[slot] ^ check
    survey.anchors[slot] = check | position
    return position - earlier if 0 <= earlier < position else 0


@inline
def _period(data: View, position: int) -> int:
    """The shortest distance at which the key's first and last words both recur, or 0."""
    ahead = position + KEY_BYTES - 8
    for distance in range(1, min(MAX_PERIOD, position) + 1):
        first = read_u64(data, position) ^ read_u64(data, position - distance)
        if first | (read_u64(data, ahead) ^ read_u64(data, ahead - distance)) == 0:
            return distance
    return 0


@inline
def _echo(echoes: View, start: int, stop: int, is_far: bool) -> None:
    for chunk in range(start // CHUNK, (stop - 1) // CHUNK + 1):
        length = min(stop, (chunk + 1) * CHUNK) - max(start, chunk * CHUNK)
        echoes[chunk].long += length
        echoes[chunk].far += length if is_far else 0


@inline
def _is_anchor(data: View, position: int, bits: int) -> bool:
    return shift_right((read_u64(data, position) + 1) * MULTIPLIER, 64 - bits) == 0


@inline
def count_recurring(survey: Record) -> int:
    """About how many words of 4 bytes, one in each `width`, occurred before. The anchors must be empty."""
    recurring = 0
    for position in range(survey.start, survey.stop - 3, survey.width):
        word = read_u32(survey.data, position)
        key = (~word << 32 | word) * MULTIPLIER
        if shift_right(key, 64 - ANCHOR_BITS) == 0:
            slot = shift_right(key << ANCHOR_BITS, 65 - bit_length(len(survey.anchors)))
            recurring += 1 if survey.anchors[slot] == key else 0
            survey.anchors[slot] = key
    return recurring << ANCHOR_BITS


@inline
def find_repeats(survey: Record) -> None:
    data = survey.data
    position = copied_to = 0
    last = len(data) - KEY_BYTES
    while position < last:
        forced = min(position + MAX_GAP, last)
        while position < forced and not _is_anchor(data, position, ANCHOR_BITS):
            position += 1
        distance = _period(data, position) if position == forced else 0
        if distance == 0:
            distance = _earlier_anchor(survey, position, KEY_BYTES)
        start, stop = position, _agreement(data, position, distance) if distance else position
        position += 1
        if stop - start < KEY_BYTES:
            distance = _earlier_anchor(survey, start, 8) if _is_anchor(data, start, SHORT_ANCHOR_BITS) else 0
            if distance >= FAR:
                survey.echoes[start // CHUNK].short += 1 << SHORT_ANCHOR_BITS
                survey.echoes[start // CHUNK].short_distance = distance
            continue
        earliest = max(copied_to, distance, start - survey.min_copy)
        while start > earliest and data[start - 1] == data[start - 1 - distance]:
            start -= 1
        position = stop
        if stop - start >= survey.min_copy:
            repeat = survey.repeats[survey.repeat_count]
            repeat.start, repeat.length, repeat.distance = start, stop - start, distance
            survey.repeat_count += 1
            copied_to = stop
        else:
            _echo(survey.echoes, start, stop, distance >= FAR)
            _echo(survey.echoes, start - distance, stop - distance, False)
