"""The life of a file that is being written.

    open --- close ---> closed
      '----- settle --> settled --- close ---> closed

While it is open, each full block goes to the file as soon as it is coded. A writer that nobody closed is
settled when it is collected, or after the last exit handler. That completes its stream but still takes
writes, each as a stream of its own, because a wrapper above it may be flushed later still.

After any failure the stream is never completed, and every call raises.
"""

import contextlib
import threading
from collections.abc import Iterator
from os import getpid
from sys import is_finalizing
from typing import Any

from ..container.header import MAGIC
from ..native.runtime.buffers import as_bytes
from . import lifetime
from .jobs import Encoder
from .options import Encoding
from .pool import Job, Pool, raise_error
from .sink import Sink

GATHERED = 1 << 16  # bytes of small writes that are handed to the encoder at once


class Writer:
    """Safe to call from several threads."""

    def __init__(self, sink: Sink, encoding: Encoding, pool: Pool) -> None:
        self.position = 0
        self._sink = sink
        self._pool = pool
        self._job = Job(sink.write)
        self._encoder = Encoder(encoding, pool, self._job)
        self._gathered = bytearray()
        self._room = 0  # for gathering: bytes that cannot yet finish a block
        self._lock = threading.RLock()
        self._busy = self._delivering = self._settled = self._closed = False
        self._process = getpid()
        sink.interrupt = self.end_stream

    def write(self, data: Any) -> int:
        if type(data) is bytes and len(data) < self._room:
            with self._lock:
                if (size := len(data)) < self._room:
                    self._gathered += data
                    self._room -= size
                    self.position += size
                    return size
        view = as_bytes(data)
        if self._is_inherited() and is_finalizing():
            return len(view)  # the parent's bytes, from the child's copy of a wrapper
        with self._exclusive(), self._guard():
            self._encoder.feed(view)
            self.position += len(view)
            self._deliver()
        if self._settled:
            self.end_stream()
        return len(view)

    def flush(self) -> None:
        """Write the blocks that are coded."""
        if not (self._settled or self._is_inherited()):
            with self._exclusive(), self._guard():
                self._deliver()

    def end_stream(self) -> None:
        """Write everything, and leave the archive whole."""
        with self._exclusive():
            if not self._closed:  # another appender may ask too late
                self._end_stream(complete=True)

    def close(self, complete: bool) -> None:
        """Write everything. Unless it is `complete`, the archive is left to read as truncated."""
        if self._is_inherited():
            return
        if self._settled:  # all is written, and the modules below may be gone
            self._sink.close()
            return
        with self._exclusive():
            try:
                self._end_stream(complete)
            finally:
                self._closed, self._room = True, 0
                self._job.error = ValueError("I/O operation on closed file")
                lifetime.unregister(self)
                self._pool.close()
                self._sink.close()

    def settle(self, exiting: bool) -> None:
        if self._is_inherited() or self._settled:
            return
        lifetime.unregister(self)
        if exiting and self._sink.owned:
            lifetime.keep(self._sink)
        self._settled, self._sink.interrupt = True, None
        try:
            self.end_stream()
        finally:
            self._pool.close()

    def disown(self) -> None:
        self._room, self._sink.interrupt = 0, None

    def _is_inherited(self) -> bool:
        return self._process != getpid()

    @contextlib.contextmanager
    def _exclusive(self) -> Iterator[None]:
        if self._is_inherited():
            raise OSError("this file belongs to the parent process: open it again after a fork")
        # At the very end, a daemon thread that holds the lock has been stopped for good.
        if not self._lock.acquire(blocking=not is_finalizing()):
            raise OSError("writing was interrupted")
        reentered, self._busy, self._room = self._busy, True, 0
        try:
            if reentered:
                raise RuntimeError(
                    "reentrant call, as from a signal handler, while the file is being written"
                )
            yield
        finally:
            self._busy = reentered
            self._lock.release()

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        """Surrounds work on the encoder. If that fails, data is gone, so the failure is kept."""
        raise_error(self._job.error)
        try:
            if self._gathered:
                gathered, self._gathered = self._gathered, bytearray()
                self._encoder.feed(memoryview(gathered))
            yield
        except BaseException as error:
            self._job.error = error if isinstance(error, Exception) else OSError("writing was interrupted")
            raise
        raise_error(self._job.error)
        self._room = 0 if self._settled else min(self._encoder.room, GATHERED)

    def _end_stream(self, complete: bool) -> None:
        whole = False
        try:
            with self._guard():
                self._encoder.finish(complete)
                self._pool.drain()
            whole = complete
        finally:
            if not whole:
                self._pool.clear()
                self._mark_truncated()
            self._sink.end_stream(whole)

    def _mark_truncated(self) -> None:
        """Between streams, the archive would look whole."""
        if not self._sink.in_stream:
            with contextlib.suppress(Exception):  # the first error is the one to report
                self._sink.write(MAGIC)

    def _deliver(self) -> None:
        """Write the blocks that are coded, and have a thread write the others as they are."""
        if self._pool.advance() and self._sink.takes_any_thread and not self._delivering:
            with contextlib.suppress(RuntimeError):  # no thread can start, so they wait for the next call
                threading.Thread(target=self._deliver_until_idle, name="kkt-writer").start()
                self._delivering = True

    def _deliver_until_idle(self) -> None:
        while True:
            with self._exclusive():
                oldest = self._pool.advance()
                if not oldest:
                    self._delivering = False
                    return
            with contextlib.suppress(Exception):  # it was cancelled
                oldest.exception()
