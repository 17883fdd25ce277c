"""The copies that fill part of a block, and the gaps between them.

Their script is three columns of numbers: gaps, lengths, and changes of shift. A copy's shift is its source
minus its start, so one that resumes after an edit has a small change, or none.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...errors import CorruptError
from ...native.runtime.buffers import Buffer
from ..base import Partial
from ..transforms.resizing import MAX_NUMBER_BYTES, SideReader, pack_numbers
from ..wrapper.header import MAX_NUMBER

MIN_LENGTH = 8  # of a copy, which bounds their number
COLUMNS = 3
SCRIPT_PER_COPY = COLUMNS * MAX_NUMBER_BYTES  # bytes, at most
MEMORY_PER_COPY = 512  # bytes of Python objects, its gap's included
STEPS_PER_COPY = 1 << 11


class Copy(NamedTuple):
    start: int  # in the block
    length: int
    source: int
    edited: int = 0  # 1 if some of its bytes differ from the source's

    @property
    def stop(self) -> int:
        return self.start + self.length


def write(copies: Sequence[Copy]) -> bytes:
    skips, lengths, changes = [], [], []
    position = shift = 0
    for start, length, source, edited in copies:
        change = source - start - shift
        skips.append(start - position)
        lengths.append(2 * length + edited)
        changes.append(2 * change if change >= 0 else -2 * change - 1)
        position, shift = start + length, source - start
    return pack_numbers(*skips, *lengths, *changes)


def read(script: SideReader, count: int, size: int) -> list[Copy]:
    """Copies in order that lie inside a block of `size` bytes. Their sources are not checked."""
    columns = [[script.number(0, MAX_NUMBER) for _ in range(count)] for _ in range(COLUMNS)]
    copies = []
    position = shift = 0
    for skip, marked_length, change in zip(*columns, strict=True):
        start, length = position + skip, marked_length >> 1
        position, shift = start + length, shift + (change >> 1 ^ -(change & 1))
        if length < MIN_LENGTH or position > size:
            raise CorruptError("a copy is too short, or runs past its block")
        copies.append(Copy(start, length, start + shift, marked_length & 1))
    return copies


def check_ended(script: SideReader) -> None:
    if script.rest:
        raise CorruptError("a linked block's script is too long")


def gaps(copies: Sequence[Copy], size: int) -> Iterator[tuple[int, int, Copy | None]]:
    """The start and the stop of each stretch that no copy fills, and the copy before it."""
    position, before = 0, None
    for copy in itertools.chain(copies, [Copy(size, 0, 0)]):
        if copy.start > position:
            yield position, copy.start, before
        position, before = copy.stop, copy


def gather(data: memoryview, copies: Sequence[Copy]) -> Buffer:
    """The bytes of the gaps, joined."""
    return b"".join([data[start:stop] for start, stop, _ in gaps(copies, len(data))]) if copies else data


def scatter(rest: Buffer, data: memoryview, copies: Sequence[Copy]) -> None:
    """Undo `gather`."""
    if len(rest) + sum(copy.length for copy in copies) != len(data):
        raise CorruptError("a block's copies and its other bytes do not add up to its size")
    rest, taken = memoryview(rest), 0
    for start, stop, _ in gaps(copies, len(data)):
        data[start:stop] = rest[taken : taken + stop - start]
        taken += stop - start


def padded(partial: Partial, length: int) -> bytearray:
    """The known bytes in their places, and zeros elsewhere."""
    data = bytearray(length)
    for part in partial.known:
        data[part.start : part.stop] = partial.data[part.start : part.stop]
    return data
