"""The unbuffered stream under a KktFile that reads. The `io` module's buffer makes small reads cheap."""

import bisect
import collections
import io
import operator
import os
from typing import IO, TYPE_CHECKING, Any

from ..container.block import Block
from ..container.reader import Reader, is_seekable
from ..native.runtime.buffers import Buffer
from .allowance import Allowance
from .jobs import DecodeTasks
from .pool import Job, Pool, raise_error

if TYPE_CHECKING:
    from ..models.linked.reference import Dictionary


class RawReader(io.RawIOBase):
    """Decodes one block at first and after each seek. Once a read runs off it, the pool reads ahead."""

    def __init__(
        self, file: IO[bytes], pool: Pool, output_limit: int | None, reference: "Dictionary | None" = None
    ) -> None:
        self._file = file
        self._pool = pool
        self._allowance = Allowance(output_limit)
        self._origin = file.tell() if is_seekable(file) else 0
        self._reference = reference
        self._tasks: DecodeTasks | None = None  # its window outlives a seek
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
        self._current, self._tasks = memoryview(b""), None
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
            if not self._next_block():
                raise_error(self._job.error or self._reader_error)
                return self._current
        data = self._current[skip:][:most]
        self._position += len(data)
        return data

    def _next_block(self) -> bool:
        try:
            self._reads_ahead |= bool(self._current)
            self._current_start += len(self._current)
            self._current = memoryview(b"")
            while not self._decoded and not self._job.error:
                if self._reader and (self._reads_ahead or self._queued_stop == self._current_start):
                    self._queue_next(self._reader)
                elif not self._pool.step():
                    break
            if not self._decoded:
                return False
            self._current = memoryview(self._decoded.popleft())
            return True
        except BaseException:
            self._job.error = OSError("reading was interrupted; seek to go on")
            self._decoded.clear()
            self._current = memoryview(b"")
            raise

    def _queue_next(self, reader: Reader) -> None:
        """An error here waits its turn, behind the blocks that are already queued."""
        try:
            block = next(reader)
            self._allowance.charge(block)
            if self._tasks is None:
                skips = (self._file, self._origin) if self.seekable() else None
                self._tasks = DecodeTasks(self._pool.budget, self._allowance, self._reference, skips)
            self._pool.put(self._tasks.make(reader.payload, block), self._job)
            self._queued_stop = block.stop
        except StopIteration:
            self._reader = None
        except Exception as error:
            self._reader, self._reader_error = None, error
