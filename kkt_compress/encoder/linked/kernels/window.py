"""Finding a block's long repeats in the window.

Anchors are the places whose rolling hash is small, so both ends of a repeat have the same ones. A candidate
is only a hint: every byte of a copy is compared. From it a chain of copies is followed across edits, and is
kept as far as its best score, if that is high enough to beat the models.
"""

from ....native.compiler.jit import Record, View, entry, inline
from ....native.compiler.records import read_u64
from ....native.compiler.scalars import shift_right, unlikely
from ..state import ANCHOR_BITS, Window
from .common import MULTIPLIER, add_match, agreement, roll

OFFSET_MASK = (1 << 40) - 1
MIN_DISTANCE = 1 << 17  # inside a block. The models do better with what is nearer
MIN_COPY = 24
MAX_EDIT = 128  # bytes that are searched for the end of an edit, in the block and in the source
COPY_COST, SKIP_COST = 40, 2  # in copied bytes: of a copy, and of each byte between two
MIN_SCORE, MAX_DROP = 1024, 512


@inline
def _holder(blocks: View, offset: int) -> Record:
    """The last block that starts at `offset` or before."""
    low, high = 0, len(blocks)
    while high - low > 1:
        middle = (low + high) >> 1
        if blocks[middle].offset <= offset:
            low = middle
        else:
            high = middle
    return blocks[low]


@inline
def _resume(data: View, position: int, other: View, source: int) -> tuple[int, int]:
    """The bytes to skip in each for a copy after a replacement, an insertion or a deletion. -1 if none."""
    room, other_room = len(data) - position - MIN_COPY, len(other) - source - MIN_COPY
    for skip in range(1, min(MAX_EDIT, room, other_room)):
        if agreement(data, position + skip, other, source + skip, MIN_COPY) == MIN_COPY:
            return skip, skip
        if agreement(data, position + skip, other, source, MIN_COPY) == MIN_COPY:
            return skip, 0
        if agreement(data, position, other, source + skip, MIN_COPY) == MIN_COPY:
            return 0, skip
    for skip in range(0, min(MAX_EDIT, room), 4):
        word = read_u64(data, position + skip)
        for other_skip in range(min(MAX_EDIT, other_room)):
            if word == read_u64(other, source + other_skip) and (
                agreement(data, position + skip, other, source + other_skip, MIN_COPY) == MIN_COPY
            ):
                return skip, other_skip
    return -1, -1


@inline
def _follow(window: Record, position: int, offset: int, floor: int) -> tuple[int, int]:
    """Add the chain through `position` and `offset`. Return where copies now end, and how far it looked."""
    matches, block, holder = (
        window.matches,
        window.blocks[len(window.blocks) - 1],
        _holder(window.blocks, offset),
    )
    data, other, source = block.data, holder.data, offset - holder.offset
    origin = holder.offset - block.offset
    before = kept = matches.count
    score, best, end = 0, 0, floor
    while score > best - MAX_DROP:
        floor_now = floor if matches.count == before else end if matches.count == kept else position
        while position > floor_now and source > 0 and data[position - 1] == other[source - 1]:
            position, source = position - 1, source - 1
        length = agreement(data, position, other, source, position - source - origin)
        if length < MIN_COPY or matches.count == len(matches.items):
            break
        add_match(matches, position, length, origin + source, 0)
        position, source, score = position + length, source + length, score + length - COPY_COST
        if score > best:
            best, kept, end = score, matches.count, position
        skip, other_skip = _resume(data, position, other, source)
        if skip < 0:
            break
        position, source, score = position + skip, source + other_skip, score - SKIP_COST * skip
    # A chain that starts where another broke off is probably more of the same repeat.
    continues = before > 0 and kept > before and matches.items[before].start - floor < MIN_SCORE
    if best < (MAX_EDIT if continues else MIN_SCORE):
        kept, end = before, floor
    matches.count = kept
    return end, position


@entry(Window)
def find_repeats(window: Record, _: int) -> int:
    """Search the last block, and remember its anchors."""
    anchors, block = window.anchors, window.blocks[len(window.blocks) - 1]
    data, oldest = block.data, window.blocks[0].offset
    hashed = last_key = copied_to = searched_to = 0
    for position in range(len(data)):
        hashed = roll(hashed, data[position])
        if unlikely(shift_right(hashed, 64 - ANCHOR_BITS) == 0):
            key = (hashed ^ shift_right(hashed, 29)) * MULTIPLIER
            slot, here = (key >> 8 ^ key >> 36) & (len(anchors) - 1), block.offset + position
            earlier = anchors[slot] ^ key & ~OFFSET_MASK
            anchors[slot] = key & ~OFFSET_MASK | here & OFFSET_MASK
            if position >= searched_to and key != last_key and 0 <= earlier <= OFFSET_MASK:
                distance = (here - earlier) & OFFSET_MASK
                if min(position, MIN_DISTANCE) < distance <= here - oldest:
                    copied_to, searched_to = _follow(window, position, here - distance, copied_to)
            last_key = key
    return 0
