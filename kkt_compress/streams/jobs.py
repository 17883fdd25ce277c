"""The operations on open binary files. None of them closes a file, or needs to seek.

Call `queue_compression` or `queue_decompression` for each file with one pool, finish each file in its job's
`done`, and then drain the pool. The source has been read to its end when a `queue_` function returns.

Progress counts original bytes, in both directions.
"""

import errno
import io
import os
from collections.abc import Callable, Iterator
from sys import is_finalizing
from typing import IO, TYPE_CHECKING

from ..container.block import Block, decode_block, encode_block, store_block
from ..container.reader import READ_STEP, Reader, is_seekable
from ..container.splitter import Link, Splitter
from ..encoder import scout_for
from ..models import LONG
from ..models.base import Progress, ignore_progress
from ..native.runtime.buffers import Buffer
from .allowance import Allowance
from .budget import Budget
from .options import Encoding
from .pool import Job, Pool, Task

if TYPE_CHECKING:
    from ..models.linked.reference import Dictionary
    from .linked import LinkedTasks

FIRST_READ = 1 << 16  # bytes; small enough to come from the heap, which spares a small file a system call


def write_all(file: IO[bytes], data: Buffer) -> None:
    """Write to a file that may take fewer bytes than it is given, as an unbuffered one does."""
    view = memoryview(data)
    while view:
        written = file.write(view)
        if written is None and not isinstance(file, io.RawIOBase):
            return  # a simple file-like object, which takes everything and counts nothing
        if not written:
            raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
        view = view[written:]


class EncodeTasks:
    """Makes the tasks for the blocks of one input, which must come in order."""

    def __init__(self, encoding: Encoding, budget: Budget) -> None:
        self._settings, self._budget = encoding.settings, budget
        self._scout = scout_for(encoding.settings, budget.allows)
        self._window_memory: Callable[[int], int] | None = None
        if encoding.base or encoding.dictionary:
            from ..encoder.linked.scouts import with_reference

            self._scout = with_reference(self._scout, encoding.base, encoding.dictionary)
        if encoding.window:
            from ..encoder.linked.long import LongScout

            self._scout = scout = LongScout(self._scout, encoding.window, encoding.block_size)
            self._window_memory = scout.memory

    def make(self, data: memoryview, link: Link) -> Task:
        size = len(data)
        window = self._window_memory(size) if self._window_memory else 0
        if window:
            self._budget.require(size + window)  # before it grows
        encoder = self._scout(data, link.last)
        memory = size + encoder.encode_memory(self._settings, size) if size else 0
        return Task(encode_block, data, (link, encoder, self._settings), size, memory, window)


class Encoder:
    """Feeds a pool with one stream, or with several if it is fed again after `finish`."""

    def __init__(self, encoding: Encoding, pool: Pool, job: Job) -> None:
        self._encoding = encoding
        self._pool = pool
        self._job = job
        self._tasks = EncodeTasks(encoding, pool.budget)
        self._splitter = Splitter(encoding.block_size, encoding.lines, encoding.rsyncable)
        self._finished_one = False

    @property
    def buffered(self) -> int:
        return self._splitter.buffered

    @property
    def room(self) -> int:
        """The bytes that it takes without finishing a block."""
        return self._encoding.block_size - self.buffered

    def feed(self, data: memoryview) -> None:
        for block, link in self._splitter.feed(data):
            self._put(block, link)
            del block  # before the next one is gathered
            if self._job.error:
                return
        # Give up before gathering a block that cannot fit. A small input goes on, to learn its own need.
        if self.buffered > READ_STEP and not self._pool.budget.allows(self.buffered):
            self._pool.budget.require(self._encoding.memory(self._encoding.block_size))

    def finish(self, complete: bool = True) -> None:
        """Queue what is left. Unless it is `complete`, the stream will read as truncated.

        This is also the only way to end a block early. The format has no empty block after a full one, so a
        stream whose bytes were all written could not be ended later.
        """
        if self.buffered or (complete and not self._finished_one):
            self._put(*self._splitter.finish(complete))
        self._finished_one = True

    def _put(self, block: memoryview, link: Link) -> None:
        if is_finalizing():  # no model can be imported any more
            for buffer in store_block(block, link):
                self._job.write(buffer)
        else:
            self._pool.put(self._tasks.make(block, link), self._job)


def queue_compression(
    source: IO[bytes], encoding: Encoding, pool: Pool, job: Job, flush_due: Callable[[], bool] | None = None
) -> None:
    """Queue all of `source`. Its errors go to `job.done`.

    It becomes one stream, unless `flush_due`, which is asked after each read, ends one early.
    """

    def tasks() -> None:
        encoder = Encoder(encoding, pool, job)
        step = FIRST_READ
        while not job.error and (data := source.read(step)):
            encoder.feed(memoryview(data))
            step = READ_STEP if len(data) == step else FIRST_READ
            if flush_due and not job.error and flush_due():
                encoder.finish()
        if not job.error:
            encoder.finish()

    _queue(tasks, pool, job)


def decode_part(payload: Buffer, block: Block, part: slice, progress: Progress) -> tuple[Buffer, ...]:
    data = decode_block(payload, block, progress)
    return (data if part == slice(None) else memoryview(data)[part],)


class DecodeTasks:
    """Makes the tasks for the blocks of one archive. See `LinkedTasks` for `skips`."""

    def __init__(
        self,
        budget: Budget,
        allowance: Allowance,
        reference: "Dictionary | None",
        skips: tuple[IO[bytes], int] | None = None,
    ) -> None:
        self._budget, self._allowance, self._reference, self._skips = budget, allowance, reference, skips
        self._linked: LinkedTasks | None = None

    def make(self, payload: Callable[[], Buffer], block: Block, part: slice = slice(None)) -> Task:
        """The memory limit is applied before the payload is read."""
        if block.is_linked:
            if self._linked is None:
                from . import linked

                self._linked = linked.LinkedTasks(self._reference, self._skips, self._budget, self._allowance)
            return self._linked.make(payload, block, part)
        memory, window = block.memory(), self._linked.held if self._linked else 0
        self._budget.require(memory + window)
        return Task(decode_part, payload(), (block, part), block.size, memory, window)

    def decode(self, payload: Callable[[], Buffer], block: Block) -> Buffer:
        """A whole block, on this thread."""
        task = self.make(payload, block)
        result = task.function(task.data, *task.arguments, ignore_progress)
        return (task.finish(result) if task.finish else result)[0]


def queue_decompression(
    source: IO[bytes],
    pool: Pool,
    job: Job,
    *,
    start: int = 0,
    stop: int | None = None,
    output_limit: int | None = None,
    reference: "Dictionary | None" = None,
) -> None:
    """Queue every stream of `source`. Its errors go to `job.done`. Only verified bytes are written.

    With `start` or `stop`, only the blocks that hold those original bytes are decoded, and those that they
    copy from. Nothing after them is read.
    As in a slice, a range may reach past the end.
    """
    if start < 0 or (stop is not None and stop < start):
        raise ValueError("a range cannot start below 0 or end before its start")

    def tasks() -> None:
        reader, allowance = Reader(source), Allowance(output_limit)
        skips = (source, source.tell()) if start and is_seekable(source) else None
        decoding = DecodeTasks(pool.budget, allowance, reference, skips)
        for block in reader:
            allowance.charge(block)
            if start <= block.start and (stop is None or block.stop <= stop):
                pool.put(decoding.make(reader.payload, block), job)
            elif start < block.stop and start != stop:
                part = slice(max(start - block.start, 0), None if stop is None else stop - block.start)
                pool.put(decoding.make(reader.payload, block, part), job)
            elif block.header.model == LONG and not skips and start != stop:  # a pipe cannot go back for it
                pool.put(decoding.make(reader.payload, block, slice(0)), job)
            if job.error or (stop is not None and block.stop >= stop):
                return

    _queue(tasks, pool, job)


def _queue(tasks: Callable[[], None], pool: Pool, job: Job) -> None:
    try:
        tasks()
    except Exception as error:
        pool.end(job, error)
    else:
        pool.end(job)


def list_blocks(source: IO[bytes]) -> Iterator[Block]:
    """Each block, with the headers and their chain checked. Payloads are skipped, and no kernel is loaded."""
    return Reader(source)


def quick_check(source: IO[bytes], progress: Progress = ignore_progress) -> None:
    """Check every header, the chain and every payload's CRC, without decoding."""
    reader = Reader(source)
    for block in reader:
        block.memory()
        reader.check_payload(block)
        progress(block.size)
