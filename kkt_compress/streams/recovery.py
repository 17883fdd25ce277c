"""Rescuing what is left of a damaged archive."""

import bisect
import contextlib
import functools
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, NamedTuple

from ..container.block import Block
from ..container.header import LEAD_BYTES
from ..container.reader import READ_STEP, is_seekable, not_an_archive, resembles_archive
from ..container.recovery.mend import Mending, decode_remains
from ..container.recovery.salvage import Stream, find_streams
from ..container.recovery.scan import Found, Scanner
from ..errors import CorruptError, MissingReferenceError
from ..models.base import Partial, Progress, ignore_progress, uncounted
from ..native.runtime.buffers import Buffer
from .allowance import Allowance
from .jobs import write_all
from .pool import Job, Pool, Task, raise_error

if TYPE_CHECKING:
    from ..container.recovery.linked import LinkedRescue
    from ..models.linked.reference import Dictionary

# An offset or a size may be bogus, so zeros are written only up to a number of bytes. That starts from the
# archive's length, and grows with each block that is verified.
FILL_AT_LEAST = 1 << 28
FILL_PER_ARCHIVE_BYTE = 16
FILL_PER_VERIFIED_BYTE = 4


class Loss(NamedTuple):
    """Original bytes that are gone, or that may be wrong, by their place in the output."""

    start: int
    size: int | None  # None if the archive no longer tells
    filled: bool  # something stands in for them; otherwise what follows has moved up
    unverified: bool = False  # that is what a damaged block decoded to, and not zeros


class Recovery(NamedTuple):
    size: int  # of the output
    losses: list[Loss]
    repairs: list[int]  # the positions in the archive of the blocks that had a bit flipped back
    unreadable: int  # bytes of the archive, which were taken as zeros


def recover_file(
    source: IO[bytes],
    target: IO[bytes],
    pool: Pool,
    progress: Progress = ignore_progress,
    output_limit: int | None = None,
    reference: "Dictionary | None" = None,
) -> Recovery:
    """Write all that the archive still tells. A pipe is first copied to a temporary file."""
    with _seekable(source) as file:
        scanner = Scanner(file)
        rescue = _Rescue(scanner, target, pool, progress, output_limit, reference)
        streams, ends_in_gap = find_streams(scanner, rescue.decoded)
        lead = scanner.read(0, LEAD_BYTES)
        if not (streams or resembles_archive(lead) or any(scanner.scan())):
            raise not_an_archive(lead)
        starts = sorted(run[0].block.position for stream in streams for run in stream.runs)
        for stream in streams:
            rescue.stream(stream, starts)
        if ends_in_gap or not streams:
            rescue.queue_loss(None)
        pool.drain()
        return rescue.finish()


@contextlib.contextmanager
def _seekable(source: IO[bytes]) -> Iterator[IO[bytes]]:
    if is_seekable(source):
        yield source
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(source, copy, READ_STEP)
        copy.seek(0)
        yield copy


class _Rescue:
    """Each block and each loss is a job of its own, so that they reach the output in order."""

    def __init__(
        self,
        scanner: Scanner,
        target: IO[bytes],
        pool: Pool,
        progress: Progress,
        output_limit: int | None,
        reference: "Dictionary | None",
    ) -> None:
        self._reference = reference
        self._scanner = scanner
        self._target = target
        self._pool = pool
        self._progress = progress
        self._allowance = Allowance(output_limit)
        self._fillable = FILL_AT_LEAST + FILL_PER_ARCHIVE_BYTE * scanner.size
        self._planned = 0  # the output's size once the queue is done, with every loss filled
        self._size = 0
        self._owed: list[int | None] = []  # losses wait for the next verified block, which may pay for them
        self._losses: list[Loss] = []
        self._repairs: list[int] = []

    @functools.cached_property
    def _linked(self) -> "LinkedRescue":
        from ..container.recovery.linked import LinkedRescue

        return LinkedRescue(self._reference)

    def stream(self, stream: Stream, starts: list[int]) -> None:
        """`starts` are the positions of all the runs of blocks, in order. A payload ends at the next one."""
        end, last = 0, False
        for found in stream.blocks():
            header = found.block.header
            if header.offset > end:
                self.queue_loss(header.offset - end)
            elif header.first and stream.after_gap:
                self.queue_loss(None)
            later = bisect.bisect(starts, found.block.position)
            self._queue_block(found, starts[later] if later < len(starts) else self._scanner.size)
            end, last = header.offset + header.size, header.last
        if not last:
            self.queue_loss(None)

    def decoded(self, found: Found) -> Buffer:
        """What a damaged block decodes to, gaps and all, ahead of its turn."""
        block = found.block
        with contextlib.suppress(CorruptError, MissingReferenceError):
            self._allowance.charge(block)
            if self._pool.budget.allows(block.memory()) and (payload := self._scanner.payload(found)):
                remains = self._linked.remains if block.is_linked else decode_remains
                return remains(payload, block, uncounted(self._progress)).data
        return b""

    def queue_loss(self, size: int | None) -> None:
        self._planned += size or 0
        self._allowance.check(self._planned)
        self._pool.end(Job(self._write, done=lambda error: self._owed.append(size)))

    def finish(self) -> Recovery:
        self._settle()
        return Recovery(self._size, self._losses, self._repairs, self._scanner.unreadable)

    def _queue_block(self, found: Found, next_start: int) -> None:
        block, header = found.block._replace(start=self._planned), found.block.header
        try:
            memory = block.memory()
        except CorruptError:
            return self.queue_loss(block.size)
        if not (found.sound_end or self._pool.budget.allows(memory)):
            return self.queue_loss(block.size)  # its sizes may be bogus, and must not end the rescue
        self._pool.budget.require(memory)
        self._allowance.charge(block)
        self._planned = block.stop
        payload = self._scanner.payload(found, next_start)
        damaged = header.crc.of(payload) != header.payload_crc
        if block.is_linked:
            return self._rescue_linked(payload, block, found.repaired or damaged)
        mending = Mending(block)
        job = Job(
            self._write, self._progress, functools.partial(self._done, mending, found.repaired or damaged)
        )
        self._pool.put(Task(mending.decode, payload, (), block.size, memory + damaged * len(payload)), job)
        self._pool.end(job)

    def _rescue_linked(self, payload: bytes, block: Block, repaired: bool) -> None:
        """On this thread, since what is left of it may depend on what was left of the blocks before."""
        from ..container.recovery.linked import LOST, SOUND, marked_runs

        self._pool.drain()
        data, marks = self._linked.decode(payload, block, self._progress)
        if marks is None:
            self._write(data)
            self._repairs += [block.position] * repaired
            return
        for part, mark in marked_runs(marks):
            if mark == LOST:
                self._owed.append(len(part))
            elif mark == SOUND:
                self._write(data[part.start : part.stop])
            else:
                self._write_unverified(data[part.start : part.stop])

    def _done(self, mending: Mending, repaired: bool, error: Exception | None) -> None:
        block = mending.block
        if isinstance(error, CorruptError):
            self._write_remains(mending.remains, block.size)
            return
        raise_error(error)
        if repaired:
            self._repairs.append(block.position)

    def _write_remains(self, remains: Partial, size: int) -> None:
        end = 0
        for part in remains.known:
            if part.start > end:
                self._owed.append(part.start - end)
            self._write_unverified(remains.data[part.start : part.stop])
            end = part.stop
        if end < size:
            self._owed.append(size - end)

    def _write_unverified(self, data: Buffer) -> None:
        self._settle()
        self._note(Loss(self._size, len(data), filled=True, unverified=True))
        self._emit(data)

    def _write(self, data: Buffer) -> None:
        self._fillable += FILL_PER_VERIFIED_BYTE * len(data)
        self._settle()
        self._emit(data)

    def _emit(self, data: Buffer) -> None:
        write_all(self._target, data)
        self._size += len(data)

    def _settle(self) -> None:
        for size in self._owed:
            filled = size is not None and size <= self._fillable
            self._note(Loss(self._size, size, filled))
            if size and filled:
                self._fillable -= size
                self._size += size
                for done in range(0, size, READ_STEP):
                    write_all(self._target, bytes(min(size - done, READ_STEP)))
        self._owed.clear()

    def _note(self, loss: Loss) -> None:
        """Add a loss, joining it to a neighbour of its kind."""
        before = self._losses[-1] if self._losses else None
        alike = before and before.filled and loss.filled and before.unverified == loss.unverified
        if before and alike and before.start + (before.size or 0) == loss.start:
            self._losses[-1] = before._replace(size=(before.size or 0) + (loss.size or 0))
        elif loss != before or loss.size is not None:
            self._losses.append(loss)
