"""Rescuing what is left of a damaged archive."""

import contextlib
import functools
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO, NamedTuple

from ..container.block import Block, decode_block
from ..container.header import LEAD_BYTES
from ..container.reader import READ_STEP, is_seekable, not_an_archive, resembles_archive
from ..container.recovery.repair import flip, locate_flips
from ..container.recovery.salvage import Stream, find_streams
from ..container.recovery.scan import Found, Scanner
from ..errors import CorruptError
from ..models.base import Progress, ignore_progress
from ..native.runtime.buffers import Buffer
from .jobs import write_all
from .pool import Job, Pool, Task, raise_error

# An offset or a size may be bogus, so zeros are written only up to an allowance, in bytes. It starts from the
# archive's length, and grows with each block that is verified.
FILL_AT_LEAST = 1 << 28
FILL_PER_ARCHIVE_BYTE = 16
FILL_PER_VERIFIED_BYTE = 4


class Loss(NamedTuple):
    """Original bytes that are gone, by their place in the output."""

    start: int
    size: int | None  # None if the archive no longer tells
    filled: bool  # zeros stand in for them; otherwise what follows has moved up


class Recovery(NamedTuple):
    size: int  # of the output
    losses: list[Loss]
    repairs: list[int]  # the positions in the archive of the blocks that had a bit flipped back


def recover_file(
    source: IO[bytes], target: IO[bytes], pool: Pool, progress: Progress = ignore_progress
) -> Recovery:
    """Write every block that is intact or can be repaired. A pipe is first copied to a temporary file."""
    with _seekable(source) as file:
        scanner = Scanner(file)
        streams, ends_in_gap = find_streams(scanner)
        lead = scanner.read(0, LEAD_BYTES)
        if not (streams or resembles_archive(lead) or any(scanner.scan())):
            raise not_an_archive(lead)
        rescue = _Rescue(scanner, target, pool, progress)
        for stream in streams:
            rescue.stream(stream)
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


def rescue_block(payload: Buffer, block: Block, progress: Progress) -> tuple[Buffer, ...]:
    """Decode a block, flipping back one bit of its payload if that makes the CRC and the checksum match."""
    crc = block.header.crc
    if not (syndrome := crc.of(payload) ^ block.header.payload_crc):
        return (decode_block(payload, block, progress),)
    for bit in locate_flips(crc, syndrome, len(payload)):
        with contextlib.suppress(CorruptError):
            return (decode_block(flip(payload, bit), block, progress),)
    raise CorruptError("a block's payload is beyond repair", block.position)


class _Rescue:
    """Each block and each loss is a job of its own, so that they reach the output in order."""

    def __init__(self, scanner: Scanner, target: IO[bytes], pool: Pool, progress: Progress) -> None:
        self._scanner = scanner
        self._target = target
        self._pool = pool
        self._progress = progress
        self._allowance = FILL_AT_LEAST + FILL_PER_ARCHIVE_BYTE * scanner.size
        self._size = 0
        self._owed: list[int | None] = []  # losses wait for the next verified block, which may pay for them
        self._losses: list[Loss] = []
        self._repairs: list[int] = []

    def stream(self, stream: Stream) -> None:
        end, last = 0, False
        for found in stream.blocks():
            header = found.block.header
            if header.offset > end:
                self.queue_loss(header.offset - end)
            elif header.first and stream.after_gap:
                self.queue_loss(None)
            self._queue_block(found)
            end, last = header.offset + header.size, header.last
        if not last:
            self.queue_loss(None)

    def queue_loss(self, size: int | None) -> None:
        self._pool.end(Job(self._write, done=lambda error: self._owed.append(size)))

    def finish(self) -> Recovery:
        self._settle()
        return Recovery(self._size, self._losses, self._repairs)

    def _queue_block(self, found: Found) -> None:
        block, header = found.block, found.block.header
        try:
            memory = block.memory()
        except CorruptError:
            return self.queue_loss(block.size)
        if not self._scanner.worth_reading(found):
            return self.queue_loss(block.size)
        self._pool.budget.require(memory)
        payload = self._scanner.read(block.payload_position, header.payload_size)
        damaged = header.crc.of(payload) != header.payload_crc
        done = functools.partial(self._done, block, found.repaired or damaged)
        job = Job(self._write, self._progress, done)
        self._pool.put(
            Task(rescue_block, payload, (block,), block.size, memory + damaged * len(payload)), job
        )
        self._pool.end(job)

    def _done(self, block: Block, repaired: bool, error: Exception | None) -> None:
        if isinstance(error, CorruptError):
            self._owed.append(block.size)
            return
        raise_error(error)
        if repaired:
            self._repairs.append(block.position)

    def _write(self, data: Buffer) -> None:
        self._allowance += FILL_PER_VERIFIED_BYTE * len(data)
        self._settle()
        write_all(self._target, data)
        self._size += len(data)

    def _settle(self) -> None:
        for size in self._owed:
            filled = size is not None and size <= self._allowance
            self._note(Loss(self._size, size, filled))
            if size and filled:
                self._allowance -= size
                self._size += size
                for done in range(0, size, READ_STEP):
                    write_all(self._target, bytes(min(size - done, READ_STEP)))
        self._owed.clear()

    def _note(self, loss: Loss) -> None:
        """Add a loss, joining it to a neighbour of its kind."""
        before = self._losses[-1] if self._losses else None
        if before and before.filled and loss.filled and before.start + (before.size or 0) == loss.start:
            self._losses[-1] = before._replace(size=(before.size or 0) + (loss.size or 0))
        elif loss != before or loss.size is not None:
            self._losses.append(loss)
