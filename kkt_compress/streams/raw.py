"""The unbuffered streams under KktFile. The `io` module's buffers make small reads and writes cheap."""

import bisect
import collections
import io
import operator
import os
from typing import IO, Any

from ..container.block import Block
from ..container.header import MAGIC
from ..container.reader import Reader, is_seekable
from ..native.runtime.buffers import Buffer, as_bytes
from .allowance import Allowance
from .jobs import Encoder, decode_task, write_all
from .options import Encoding
from .pool import Job, Pool, raise_error


class RawReader(io.RawIOBase):
    """Decodes one block at first and after each seek. Once a read runs off it, the pool reads ahead."""

    def __init__(self, file: IO[bytes], pool: Pool, output_limit: int | None) -> None:
        self._file = file
        self._pool = pool
        self._allowance = Allowance(output_limit)
        self._origin = file.tell() if is_seekable(file) else 0
        self._index: list[Block] = []  # the first blocks, as far as any seek has needed
        self._position = 0
        self._current_start = 0
        self._restart(None)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return is_seekable(self._file)

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self._pool.close()
        self._decoded.clear()
        self._current = memoryview(b"")
        super().close()

    def readinto(self, buffer: Any) -> int:
        data = self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        self._reads_ahead = True
        output = io.BytesIO()
        while output.write(self._take(None)):
            pass
        return output.getvalue()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """Reads headers only. As with `lzma`, a position outside the data moves to its nearer end."""
        if whence == os.SEEK_CUR:
            offset += self._position
        elif whence == os.SEEK_END:
            offset += self._extend_index(None)
        elif whence != os.SEEK_SET:
            raise ValueError(f"invalid value for whence: {whence}")
        offset = max(offset, 0)
        if self._job.error or not self._current_start <= offset <= self._queued_stop:
            offset = min(offset, self._extend_index(offset))
            passed = bisect.bisect(self._index, offset, key=operator.attrgetter("stop"))
            before = self._index[passed - 1] if passed else None
            self._file.seek(self._origin + (before.end_position if before else 0))
            self._restart(before)
        elif offset == self._current_start + len(self._current) == self._queued_stop:
            self._reads_ahead = False
            self._current_start, self._current = offset, memoryview(b"")
        self._position = offset
        return offset

    def _restart(self, before: Block | None) -> None:
        self._pool.close()
        self._reader: Reader | None = Reader(self._file, before)  # None once it has ended
        self._decoded: collections.deque[Buffer] = collections.deque()
        self._job = Job(self._decoded.append)
        self._reader_error: Exception | None = None
        self._reads_ahead = False
        self._current = memoryview(b"")
        self._current_start = self._queued_stop = before.stop if before else 0

    def _extend_index(self, offset: int | None) -> int:
        """Index the blocks up to `offset`, or all of them. Returns where the indexed ones stop."""
        before = self._index[-1] if self._index else None
        if offset is None or offset > (before.stop if before else 0):
            resume = self._file.tell()
            try:
                self._file.seek(self._origin + (before.end_position if before else 0))
                for block in Reader(self._file, before):
                    self._index.append(block)
                    if offset is not None and block.stop >= offset:
                        break
            finally:
                self._file.seek(resume)
        return self._index[-1].stop if self._index else 0

    def _take(self, most: int | None) -> memoryview:
        """Bytes from the current position, all from one block. Empty at the end."""
        while (skip := self._position - self._current_start) >= len(self._current):
            self._reads_ahead |= bool(self._current)
            self._current_start += len(self._current)
            self._current = memoryview(b"")
            if not self._await_block():
                return self._current
            self._current = memoryview(self._decoded.popleft())
        data = self._current[skip:][:most]
        self._position += len(data)
        return data

    def _await_block(self) -> bool:
        try:
            while not self._decoded and not self._job.error:
                if self._reader and (self._reads_ahead or self._queued_stop == self._current_start):
                    self._queue_next(self._reader)
                elif not self._pool.step():
                    break
        except BaseException:
            self._job.error = OSError("reading was interrupted; seek to go on")
            raise
        if not self._decoded:
            raise_error(self._job.error or self._reader_error)
        return bool(self._decoded)

    def _queue_next(self, reader: Reader) -> None:
        """An error here waits its turn, behind the blocks that are already queued."""
        try:
            block = next(reader)
            self._allowance.charge(block)
            self._pool.put(decode_task(reader, block, self._pool), self._job)
            self._queued_stop = block.stop
        except StopIteration:
            self._reader = None
        except Exception as error:
            self._reader, self._reader_error = None, error


class RawWriter(io.RawIOBase):
    """Writes one stream, which reads as truncated until `close` completes it.

    The magic is written at once. Otherwise a writer that died early would leave an archive that it was
    appending to looking whole.
    """

    def __init__(self, file: IO[bytes], encoding: Encoding, pool: Pool) -> None:
        self._file = file
        self._pool = pool
        self._job = Job(self._emit)
        self._encoder = Encoder(encoding, pool, self._job)
        self._position = 0
        self._written_ahead = len(MAGIC)
        self._process = os.getpid()
        self.completes = True  # whether `close` marks the last block as the last
        self.discards = True  # whether data that is not yet in the file is dropped
        write_all(file, MAGIC)
        self.flush_file()
        self.discards = False

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def flush_file(self) -> None:
        if hasattr(self._file, "flush"):
            self._file.flush()

    def write(self, data: Any) -> int:
        view = as_bytes(data)
        if not self.discards:
            raise_error(self._job.error)
            try:
                self._encoder.feed(view)
            except BaseException as error:
                # Part of the data is gone, so the stream must never be completed.
                self._job.error = (
                    error if isinstance(error, Exception) else OSError("writing was interrupted")
                )
                raise
            raise_error(self._job.error)
        self._position += len(view)
        return len(view)

    def close(self) -> None:
        if self.closed:
            return
        try:
            if not self.discards and self._process == os.getpid():  # a fork leaves the ending to its parent
                raise_error(self._job.error)
                self._encoder.finish(self.completes)
                self._pool.end(self._job)
                self._pool.drain()
        finally:
            self._pool.close()
            del self._encoder
            super().close()

    def _emit(self, data: Buffer) -> None:
        write_all(self._file, memoryview(data)[self._written_ahead :])
        self._written_ahead = 0
