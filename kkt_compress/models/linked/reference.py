"""A file that archives are coded against: a base or a dictionary."""

import mmap
import os
import stat
import threading
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

import xxhash

from ...errors import MissingReferenceError
from ...native.runtime.buffers import Buffer, as_bytes
from ..base import Need

MAX_READ = 32 << 20  # bytes of a file that are read into memory. A longer one is mapped
SLICE = 8 << 20  # bytes of a mapped file that a pass over it keeps resident

Derived = TypeVar("Derived")


class Dictionary:
    """The bytes of a buffer, or of the file at a path, for `dictionary=` or `patch_from=`.

    It keeps what is learned from them, so pass the same object to every call. It is safe to share between
    threads, and can be pickled.
    """

    def __init__(self, source: "Buffer | str | os.PathLike[str]") -> None:
        self._path = ""  # of a mapped file
        self._status: os.stat_result | None = None  # of any file
        self._mapping: mmap.mmap | None = None
        self._derived: dict[Hashable, tuple[Hashable, Any]] = {}  # a variant and its value
        self._locks: dict[int, threading.RLock] = {}  # by process: a fork may inherit a held lock
        if isinstance(source, str | os.PathLike):
            self.data = self._load(source)
        else:
            self.data = memoryview(source if isinstance(source, bytes) else bytes(as_bytes(source)))
        hasher = xxhash.xxh64()
        for part in self.slices():
            hasher.update(self.data[part.start : part.stop])
        self.fingerprint = hasher.intdigest()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._path or self.data.obj, self.fingerprint)

    def _load(self, path: "str | os.PathLike[str]") -> memoryview:
        with open(path, "rb") as file:
            status = self._status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode) or status.st_size <= MAX_READ:
                return memoryview(file.read())
            self._mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._path = os.path.abspath(path)
        return memoryview(self._mapping)

    def is_file(self, path: "str | bytes | os.PathLike[str] | os.PathLike[bytes]") -> bool:
        """Whether it was read from the regular file that `path` now names."""
        return bool(self._status and os.path.isfile(path) and os.path.samestat(self._status, os.stat(path)))

    @property
    def lock(self) -> "threading.RLock":
        """Held by whoever uses something `derived` that changes."""
        return self._locks.setdefault(os.getpid(), threading.RLock())

    def derived(self, key: Hashable, make: Callable[[], Derived], variant: Hashable = None) -> Derived:
        """What `make` gives, worked out once. A key keeps only its latest variant."""
        with self.lock:
            if key not in self._derived or self._derived[key][0] != variant:
                self._derived.pop(key, None)  # first, so that the two are never in memory together
                self._derived[key] = variant, make()
            return self._derived[key][1]

    def slices(self) -> Iterator[range]:
        """For one pass over the bytes."""
        for start in range(0, len(self.data), SLICE):
            yield range(start, min(start + SLICE, len(self.data)))
            self.release()

    def release(self) -> None:
        """Give back a mapped file's pages. Raises if it has changed, as what was read may then be wrong."""
        if self._mapping and self._status:
            self._mapping.madvise(mmap.MADV_DONTNEED)
            then, now = self._status, os.stat(self._path)
            differs = then.st_size != now.st_size or then.st_mtime_ns != now.st_mtime_ns
            if differs and os.path.samestat(then, now):
                raise _changed(self._path)


def _changed(path: object) -> OSError:
    return OSError(f"{path} changed while it was being read")


def _unpickle(source: bytes | str, fingerprint: int) -> Dictionary:
    reference = Dictionary(source)
    if reference.fingerprint != fingerprint:
        raise _changed(source)
    return reference


def require(need: Need, given: Dictionary | None) -> Dictionary:
    """`given`, if it is the one."""
    if given is None or not need.is_met_by(given.fingerprint, len(given.data)):
        raise MissingReferenceError(str(need), wrong=given is not None)
    return given
