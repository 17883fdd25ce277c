"""The file under a writer. No byte waits in a buffer here, where a forked child would write it again."""

import contextlib
import fcntl
import io
import os
import stat
from collections.abc import Callable
from typing import IO

from ..container.ending import check_ending
from ..container.reader import is_seekable
from ..native.runtime.buffers import Buffer
from .jobs import write_all

# For each file that this process has locked, by device and inode: how to make its writer let go.
_holders: dict[tuple[int, int], Callable[[], None]] = {}
os.register_at_fork(after_in_child=_holders.clear)


class Sink:
    def __init__(self, file: IO[bytes], owned: bool) -> None:
        self.file = file
        self.owned = owned
        self.in_stream = False  # part of a stream has been written
        # Other objects may be tied to the caller's thread, or be read by it while the writer is idle.
        self.takes_any_thread = isinstance(file, io.FileIO | io.BufferedWriter | io.BufferedRandom)
        self.interrupt: Callable[[], None] | None = None  # makes the writer end its stream

    def write(self, data: Buffer) -> None:
        if not self.in_stream:
            self._begin_stream()
            self.in_stream = True
        write_all(self.file, data)
        if hasattr(self.file, "flush"):
            self.file.flush()

    def end_stream(self, whole: bool) -> None:
        if whole:
            self.in_stream = False

    def close(self) -> None:
        self.interrupt = None
        if self.owned:
            self.file.close()

    __del__ = close

    def _begin_stream(self) -> None:
        """A plain sink has nothing to prepare."""


class Appender(Sink):
    """Adds streams to a whole archive. It locks the file from a stream's first byte to its last."""

    def __init__(self, file: IO[bytes], owned: bool) -> None:
        super().__init__(file, owned)
        self._identity = _identity(file)
        self._whole = 0  # a size at which the archive is known to be whole
        self._locked = False
        if self._lock(wait=False):  # otherwise its end is being written, and is checked in our turn
            try:
                self._check()
            finally:
                self._unlock()

    def end_stream(self, whole: bool) -> None:
        if whole and self._locked:
            self._whole = self.file.tell()
        super().end_stream(whole)
        self._unlock()

    def _begin_stream(self) -> None:
        if self._identity and (interrupt := _holders.get(self._identity)):
            # Waiting could be for ever, if this thread is the one that would close the other writer.
            with contextlib.suppress(Exception):  # that writer reports its own failure
                interrupt()
        self._lock(wait=True)
        self._check()

    def _lock(self, wait: bool) -> bool:
        """Whether it is our turn. On a file system without locks, it always is."""
        if self._identity:
            try:
                fcntl.flock(self.file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except OSError as error:
                return not isinstance(error, BlockingIOError)
            self._locked = True
            if self.interrupt:
                _holders[self._identity] = self.interrupt
        return True

    def _unlock(self) -> None:
        if self._identity and self._locked:
            self._locked = False
            _holders.pop(self._identity, None)
            fcntl.flock(self.file, fcntl.LOCK_UN)

    def _check(self) -> None:
        """Raise a KktError unless a stream can follow what the file holds, and move to its end."""
        file = self.file
        if not is_seekable(file) or (size := file.seek(0, os.SEEK_END)) == self._whole:
            return
        try:
            check_ending(file)
        except io.UnsupportedOperation:  # it is write-only, whatever its `readable` may say
            if isinstance(name := getattr(file, "name", None), str | bytes | os.PathLike):
                with contextlib.suppress(FileNotFoundError), io.BufferedReader(io.FileIO(name)) as same:
                    if self._identity in (None, _identity(same)):  # a log may have been rotated
                        check_ending(same)
        finally:
            file.seek(0, os.SEEK_END)
        self._whole = size


def _identity(file: IO[bytes]) -> tuple[int, int] | None:
    """The device and the inode, if `file` is a regular file of this machine."""
    try:
        status = os.fstat(file.fileno())
    except (AttributeError, OSError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
