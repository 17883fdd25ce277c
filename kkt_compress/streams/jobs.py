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
from typing import IO

from ..container.block import Block, decode_block, encode_block, store_block
from ..container.reader import READ_STEP, Reader
from ..container.splitter import Link, Splitter
from ..encoder import scout_for
from ..models.base import Progress, ignore_progress
from ..native.runtime.buffers import Buffer
from .allowance import Allowance
from .options import Encoding
from .pool import Job, Pool, Task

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

    def __init__(self, encoding: Encoding) -> None:
        self._settings = encoding.settings
        self._scout = scout_for(encoding.settings)

    def make(self, data: memoryview, link: Link) -> Task:
        encoder, size = self._scout(data, link.last), len(data)
        memory = size + encoder.encode_memory(self._settings, size) if size else 0
        return Task(encode_block, data, (link, encoder, self._settings), size, memory)


class Encoder:
    """Feeds a pool with one stream, or with several if it is fed again after `finish`."""

    def __init__(self, encoding: Encoding, pool: Pool, job: Job) -> None:
        self._encoding = encoding
        self._pool = pool
        self._job = job
        self._tasks = EncodeTasks(encoding)
        self._splitter = Splitter(encoding.block_size, encoding.lines)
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


def decode_task(reader: Reader, block: Block, pool: Pool, part: slice = slice(None)) -> Task:
    """The task for the reader's current block. The memory limit is applied before the payload is read."""
    memory = block.memory()
    pool.budget.require(memory)
    return Task(decode_part, reader.payload(), (block, part), block.size, memory)


def queue_decompression(
    source: IO[bytes],
    pool: Pool,
    job: Job,
    *,
    start: int = 0,
    stop: int | None = None,
    output_limit: int | None = None,
) -> None:
    """Queue every stream of `source`. Its errors go to `job.done`. Only verified bytes are written.

    With `start` or `stop`, only the blocks that hold those original bytes are decoded, and nothing after
    them is read. As in a slice, a range may reach past the end.
    """
    if start < 0 or (stop is not None and stop < start):
        raise ValueError("a range cannot start below 0 or end before its start")

    def tasks() -> None:
        reader, allowance = Reader(source), Allowance(output_limit)
        for block in reader:
            allowance.charge(block)
            if start <= block.start and (stop is None or block.stop <= stop):
                pool.put(decode_task(reader, block, pool), job)
            elif start < block.stop and start != stop:
                part = slice(max(start - block.start, 0), None if stop is None else stop - block.start)
                pool.put(decode_task(reader, block, pool, part), job)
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
