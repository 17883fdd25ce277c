"""Unbuffered reading and writing on descriptors, with errors that name the file as the user did."""

import contextlib
import io
import os
import stat
import time
from collections.abc import Callable, Iterator
from typing import IO, cast

STDIN, STDOUT, STDERR = 0, 1, 2
STDOUT_NAME = "(stdout)"
STANDARD = "-"  # on the command line, standard input or output

MAX_LINKS = 40  # in a chain of symbolic links, as in Linux
IDLE_POLL = 0.02  # seconds between looks at other work, while an input keeps us waiting
LONGEST_POLL = 3600.0  # seconds; the system call has a limit


def occupy_standard_descriptors() -> None:
    """Stop a file from taking the number of a closed stream. Using that stream still fails."""
    for descriptor, wrong_way in ((STDIN, os.O_WRONLY), (STDOUT, os.O_RDONLY), (STDERR, os.O_RDONLY)):
        try:
            os.fstat(descriptor)
        except OSError:
            os.open(os.devnull, wrong_way)  # takes the lowest free number


def descriptor_named(path: str) -> int | None:
    """The open descriptor that a name such as /dev/stdout or /dev/fd/63 stands for."""
    descriptors = os.path.realpath("/dev/fd")
    for _ in range(MAX_LINKS):
        directory, name = os.path.split(path)
        if name.isascii() and name.isdigit() and os.path.realpath(directory) == descriptors:
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(directory, os.readlink(path))
    return None


@contextlib.contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        error.filename = name
        raise


def write_all(descriptor: int, data: bytes | bytearray | memoryview) -> int:
    rest = memoryview(data).cast("B") if data else memoryview(b"")
    size = len(rest)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            _wait(descriptor, writing=True)  # another program has left it non-blocking
    return size


def _wait(descriptor: int, writing: bool, seconds: float | None = None) -> bool:
    """Whether a pipe or a terminal became ready in time."""
    import select

    ends = ([], [descriptor]) if writing else ([descriptor], [])
    return any(select.select(*ends, [], seconds))


class Source(io.RawIOBase):
    """An input. Positions count from where reading began, which for standard input may be past the start."""

    def __init__(self, path: str) -> None:
        self._descriptor = -1
        self._descriptor = os.dup(STDIN) if path == STANDARD else os.open(path, os.O_RDONLY | os.O_NOCTTY)
        self.status = os.fstat(self._descriptor)
        self._origin = os.lseek(self._descriptor, 0, os.SEEK_CUR) if self.seekable() else 0
        self._position = 0
        self._peeked = b""
        self.is_named_file = path != STANDARD and stat.S_ISREG(self.status.st_mode)
        self.shrank = False  # a regular file did, by the time that its end was read
        self.idle: Callable[[], object] | None = None  # other work; true while there is more of it

    def as_file(self) -> IO[bytes]:
        return cast(IO[bytes], self)  # to the type checker, no raw file is one

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return stat.S_ISREG(self.status.st_mode) or stat.S_ISBLK(self.status.st_mode)

    def isatty(self) -> bool:
        return stat.S_ISCHR(self.status.st_mode) and os.isatty(self._descriptor)

    def fileno(self) -> int:
        return self._descriptor

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence != os.SEEK_END:
            offset += self._origin + (self._position if whence == os.SEEK_CUR else 0)
            whence = os.SEEK_SET
        self._peeked = b""
        self._position = os.lseek(self._descriptor, offset, whence) - self._origin
        return self._position

    def peek(self, size: int) -> bytes:
        """The next `size` bytes, or all that are left, without consuming them."""
        while len(self._peeked) < size and (more := self._read(size - len(self._peeked))):
            self._peeked += more
        return self._peeked

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return self.readall()
        if self._peeked:
            data, self._peeked = self._peeked[:size], self._peeked[size:]
        else:
            data = self._read(size)
        self._position += len(data)
        return data

    def wait(self, deadline: float = float("inf")) -> bool:
        """Whether there is input by `deadline`, on the monotonic clock. `idle` runs in the meantime."""
        pause = 0.0
        while not (self.seekable() or _wait(self._descriptor, writing=False, seconds=pause)):
            busy, left = self.idle and self.idle(), deadline - time.monotonic()
            if left <= 0:
                return False
            pause = min(IDLE_POLL if busy else LONGEST_POLL, left)
        return True

    def _read(self, size: int) -> bytes:
        while True:
            self.wait()
            with contextlib.suppress(BlockingIOError):  # another reader was quicker
                data = os.read(self._descriptor, size)
                break
        if size and not data and stat.S_ISREG(self.status.st_mode):
            self.shrank |= self._has_shrunk()
        return data

    def _has_shrunk(self) -> bool:
        """At the end of the file. Those in /proc and /sys claim any size, but keep their claim."""
        then, now, end = self.status, os.fstat(self._descriptor), os.lseek(self._descriptor, 0, os.SEEK_CUR)
        changed = (now.st_size, now.st_mtime_ns) != (then.st_size, then.st_mtime_ns)
        return changed and (end < then.st_size or (then.st_size > 0 and now.st_size < end))

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1
        super().close()
