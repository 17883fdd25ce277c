"""Putting the blocks found in a damaged archive back into streams.

A run is a series of blocks that follow each other both in the file and in their chain. The hard question is
whether a run after a gap belongs to the archive, or to an archive that was stored inside the block whose
header the gap destroyed. The bytes cannot always tell; `_Sorter._is_nested` weighs the evidence.
"""

import bisect
import re
from collections.abc import Callable, Iterable, Iterator

from ...models import store
from ...models.base import MAX_BLOCK_SIZE, MIN_BLOCK_SIZE, SHORTEST_SHARE
from ...native.runtime.buffers import Buffer, allocate
from ..header import MAGIC, Header, encode_header
from ..reader import resembles_archive
from .scan import Found, Scanner

SHORTEST_HEADER = 16  # bytes; a smaller gap cannot have held the header of an enclosing block
STORED_HEADER = 64  # bytes; more than a stored block's header takes
GROWTH = 16  # a block that hides an archive is taken to outgrow its original by at most one part in so many
LOOKAHEAD = 16  # runs that are tried as the far side of a gap

Run = list[Found]
Decode = Callable[[Found], Buffer]  # gives what remains of a damaged block


class Stream:
    def __init__(self, after_gap: bool) -> None:
        self.after_gap = after_gap  # unreadable bytes come before it, and may have held whole streams
        self.runs: list[Run] = []
        self.furthest: Header | None = None
        self._checksums: set[int] = set()
        self._previous: set[int] = set()

    def add(self, run: Run) -> None:
        self.runs.append(run)
        for found in run:
            header = found.block.header
            self._checksums.add(header.checksum)
            self._previous.add(header.previous)
            if self.furthest is None or header.offset > self.furthest.offset:
                self.furthest = header

    def lacks_or_repeats(self, run: Run) -> bool:
        """Whether the checksums tie `run` to this stream, other than as a second copy of all of it."""
        head, tail = run[0].block.header, run[-1].block.header
        if head.first and self.furthest and self.furthest.last and (len(run) > 1 or 0 in self._previous):
            return False
        return bool({head.previous, head.checksum} & self._checksums) or tail.checksum in self._previous

    def blocks(self) -> Iterator[Found]:
        """In order of offset, each offset once."""
        end = 0
        for found in sorted((found for run in self.runs for found in run), key=_offset):
            if _offset(found) >= end:
                end = _end(found.block.header)
                yield found


def _offset(found: Found) -> int:
    return found.block.header.offset


def _end(header: Header) -> int:
    return header.offset + header.size


def _length(run: Run) -> int:
    return run[-1].block.end_position - run[0].block.position


def _may_continue(before: Header, after: Header) -> bool:
    """Whether both could be in one stream, in this order, with any number of blocks between them."""
    if before.last or after.offset < _end(before):
        return False
    if after.offset == _end(before):
        return after.previous == before.checksum
    if before.ends_line or after.ends_line:
        return True
    if before.size % MIN_BLOCK_SIZE:  # probably cut by content, which leaves at least a share of a block
        shortest = 1 if after.last else before.size // SHORTEST_SHARE
        return shortest <= after.size <= before.size * SHORTEST_SHARE
    return after.size <= before.size if after.last else after.size == before.size


def _runs(blocks: Iterable[Found]) -> list[Run]:
    runs: list[Run] = []
    for found in blocks:
        before = runs[-1][-1] if runs else None
        if (
            before
            and not found.block.header.first
            and before.resumes == found.block.position
            and found.block.header.follows(before.block.header)
        ):
            runs[-1].append(found)
        else:
            runs.append([found])
    return runs


class _Sorter:
    def __init__(self, scanner: Scanner, decode: Decode) -> None:
        self._scanner = scanner
        self._decode = decode
        self._remains: memoryview | None = None  # of `_before`, after the last nested header seen in them
        self._nested_end = -1  # of the latest run that checksums tie to a nested archive
        # The last of some runs that touch, and the position up to which they are sound.
        self._unbroken = -1, 0
        self._runs = _runs(scanner.scan())
        self._continuations = [i for i, run in enumerate(self._runs) if not run[0].block.header.first]
        self._nested: set[int] = set()  # the checksums of blocks known to be nested
        self._before: Found | None = None  # the latest block that was accepted
        self._unsearched: Found | None = None  # the latest whose payload is all its own
        self.streams: list[Stream] = []

    @property
    def position(self) -> int:
        """Where the next block should start."""
        return self._before.resumes if self._before else 0

    def sort(self) -> None:
        for index, run in enumerate(self._runs):
            after_gap = run[0].block.position != self.position
            if after_gap and self._is_nested(index):
                self._nested.update(found.block.header.checksum for found in run)
            else:
                self._place(run, after_gap)
                self._before, self._remains = run[-1], None
                self._unsearched = next((found for found in reversed(run) if found.sound_end), None)

    def _place(self, run: Run, after_gap: bool) -> None:
        head = run[0].block.header
        stream = self.streams[-1] if self.streams else None
        if stream and (furthest := stream.furthest):
            if (
                not after_gap
                and not furthest.last
                and head.offset == _end(furthest)
                and not head.follows(furthest)
            ):
                # One of two neighbours is from another archive. The longer run is believed.
                if len(run) > len(stream.runs[-1]):
                    stream.runs.pop()
                    stream.add(run)
                return
            continues = _may_continue(furthest, head) or (not furthest.last and head.offset > _end(furthest))
            if continues or (not after_gap and stream.lacks_or_repeats(run)):
                stream.add(run)
                return
        self.streams.append(Stream(after_gap))
        self.streams[-1].add(run)

    def _is_nested(self, index: int) -> bool:
        run, before = self._runs[index], self._before
        head = run[0].block.header
        if 0 < run[0].block.position - self.position < SHORTEST_HEADER and (not before or before.sound_end):
            return False
        if before and not head.first:
            if head.follows(before.block.header):
                return False
            if run[0].block.position < self.position and not _may_continue(before.block.header, head):
                return True
        if (
            before
            and head.first
            and run[0].block.position < self.position
            and self._is_content(index, before)
        ):
            return True
        if self._unsearched:
            # A nested archive may have begun in the block before the gap.
            self._nested.update(self._scanner.checksums_inside(self._unsearched.block))
            self._unsearched = None
        if (not head.first and head.previous in self._nested) or self._follows_nested(run):
            self._nested_end = run[-1].resumes
            return True
        if self._nested and not head.first and run[-1].block.position < self.position:
            return True  # all inside a damaged block; the header that would link it may be split by an edge
        first_later = bisect.bisect(self._continuations, index)
        for later in self._continuations[first_later : first_later + LOOKAHEAD]:
            if self._bridges(self._runs[later], run):
                return True
        open_end = self._open_end()
        begins_stream = head.first or (open_end is not None and not _may_continue(open_end, head))
        return begins_stream and not self._stands_alone(index)

    def _is_content(self, index: int, outer: Found) -> bool:
        """Whether a run inside the payload that `outer` claims is part of what that block holds.

        If it is not, the archive was cut there and then appended to.
        """
        if self._crosses(index, outer.block.end_position):
            return False
        if self._remains is None:
            self._remains = memoryview(self._decode(outer))
        block = self._runs[index][0].block
        match = re.search(re.escape(self._scanner.read(block.position, block.header_size)), self._remains)
        if match:
            self._remains = self._remains[match.end() :]
        return bool(match)

    def _crosses(self, index: int, edge: int) -> bool:
        """Whether blocks run on unbroken from this run past `edge`, where an outer header would part them."""
        if index > self._unbroken[0]:
            last = index
            while (
                (tail := self._runs[last][-1]).sound_end
                and last + 1 < len(self._runs)
                and tail.resumes == self._runs[last + 1][0].block.position
            ):
                last += 1
            self._unbroken = last, tail.block.end_position if tail.sound_end else tail.block.position
        return self._unbroken[1] > edge

    def _follows_nested(self, run: Run) -> bool:
        """Whether `run` starts where a nested one ended, within reach of the outer block that was lost."""
        open_end, start = self._open_end(), run[0].block.position
        if not (open_end and run[0].block.header.first and start == self._nested_end):
            return False
        return start < self.position + open_end.size

    def _open_end(self) -> Header | None:
        """The latest accepted block, unless that ended its stream."""
        return self._before.block.header if self._before and not self._before.block.header.last else None

    def _bridges(self, later: Run, run: Run) -> bool:
        """Whether `later` continues the archive so well that `run` must lie in the blocks lost before it."""
        before, far = self._open_end(), later[0].block
        if before and not _may_continue(before, far.header):
            return False
        lost = far.header.offset - (_end(before) if before else 0)
        gap = far.position - self.position
        if gap > lost + lost // GROWTH + STORED_HEADER:
            return False
        head, tail = run[0].block.header, run[-1].block.header
        if head.first:
            return gap > lost or not _may_continue(tail, far.header)
        if _may_continue(tail, far.header):
            return False
        if 0 < gap - lost < STORED_HEADER:
            return True  # the gap is exactly one stored block
        return bool(before and not _may_continue(before, head)) or _length(later) > _length(run)

    def _stands_alone(self, index: int) -> bool:
        """Whether a stream that starts after a gap ends as one that was appended to the archive would."""
        start, tail = self._runs[index][0].block.position, self._runs[index][-1].block
        if self._is_stored_rest(start):
            return False
        if not tail.header.last or tail.end_position > self._scanner.size:
            # Inside a block whose header is intact, only a stream that is seen to end is believed.
            return start > self.position or self.position < tail.position
        return resembles_archive(self._scanner.read(tail.end_position, len(MAGIC)))

    def _is_stored_rest(self, start: int) -> bool:
        """Whether the gap before `start` is just the header that storing the rest of the file would take."""
        gap, size, before = start - self.position, self._scanner.size - start, self._open_end()
        if self._before and start == self._before.block.payload_position:
            return True
        if not 0 < gap < STORED_HEADER or size > MAX_BLOCK_SIZE:
            return False
        offset, previous = (_end(before), before.checksum) if before else (0, 0)
        header = Header(store.NUMBER, (), offset, size, size, previous, 0, 0, True, False, False)
        return gap == len(encode_header(header, allocate(size)))


def find_streams(scanner: Scanner, decode: Decode) -> tuple[list[Stream], bool]:
    """The archive's streams, and whether unreadable bytes follow the last of them."""
    sorter = _Sorter(scanner, decode)
    sorter.sort()
    return sorter.streams, sorter.position < scanner.size
