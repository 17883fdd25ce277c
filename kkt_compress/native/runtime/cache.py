"""Images on disk, so that a warm start needs neither numba nor LLVM.

An entry is named after its key and kkt's release, and lists the source files that went into it, so that an
edit to any of them replaces it. Entries are executable code: a folder or a file that anyone but this user or
root could have written is ignored. A missing, unwritable or damaged cache costs time only.

An entry's file is the code, first so that it can be mapped, then the other fields, the code's length and a
checksum.
"""

import contextlib
import functools
import marshal
import os
import stat
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

import xxhash

from ... import __version__
from .image import Image

PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
SYSTEM_FOLDER = "/var/cache/kkt"  # read, and never written, unless KKT_CACHE_DIR names a folder

WORD = 8  # the bytes in a length or a checksum
ROOT = 0

PATIENCE = 60.0  # seconds to wait for another process's compilation, which may have been suspended
POLL_INTERVAL = 0.05


class Entry(NamedTuple):
    image: Image
    sources: dict[str, int]  # `source_digest`, by path within the package
    path: str | None = None  # where it was read from


def folder() -> str:
    """Where new entries go. platformdirs would say the same, and add a dozen imports to every start."""
    if chosen := os.environ.get("KKT_CACHE_DIR"):
        return chosen
    usual = os.path.expanduser("~/Library/Caches" if sys.platform == "darwin" else "~/.cache")
    for caches in (os.environ.get("XDG_CACHE_HOME", ""), usual):
        if os.path.isabs(caches):
            return os.path.join(caches, "kkt")
    raise FileNotFoundError("there is no home folder")


def prepare(mode: int = 0o700) -> bool:
    """Create the folder if need be, and tell whether entries can be kept in it."""
    try:
        os.makedirs(folder(), mode=mode, exist_ok=True)
        return _is_trusted(os.stat(folder())) and os.access(folder(), os.W_OK)
    except OSError:
        return False


def read(key: str) -> Entry | None:
    with contextlib.suppress(OSError):
        if entry := _read_from(folder(), key):
            return entry
    if not os.environ.get("KKT_CACHE_DIR"):
        with contextlib.suppress(OSError):
            return _read_from(SYSTEM_FOLDER, key)
    return None


def _read_from(place: str, key: str) -> Entry | None:
    if not _is_trusted(os.stat(place)):
        return None
    with open(path := _path(place, key), "rb", buffering=0) as file:
        if not _is_trusted(os.fstat(file.fileno())):
            return None
        contents = file.read()
    body, checksum = contents[:-WORD], contents[-WORD:]
    if checksum != _checksum(key, body):
        return None
    code_size = int.from_bytes(body[-WORD:])
    fields, sources = marshal.loads(body[code_size:-WORD])
    if any(source_digest(source) != digest for source, digest in sources.items()):
        return None
    return Entry(Image(body[:code_size], *fields), sources, path)


def write(key: str, entry: Entry) -> None:
    import tempfile

    if not prepare():
        return
    code, *fields = entry.image
    body = code + marshal.dumps((fields, entry.sources)) + len(code).to_bytes(WORD)
    with contextlib.suppress(OSError):
        descriptor, temporary = tempfile.mkstemp(dir=folder())
        try:
            with open(descriptor, "wb") as file:
                os.fchmod(descriptor, 0o644)  # the folder's mode decides who may read
                file.write(body + _checksum(key, body))
            os.replace(temporary, _path(folder(), key))
        except BaseException:
            os.unlink(temporary)
            raise


@contextlib.contextmanager
def turn_to_compile(key: str) -> Iterator[None]:
    """Wait until no other process is compiling `key`. The lock only saves work, so its failure is ignored."""
    import fcntl

    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            if prepare():
                lock = os.open(f"{_path(folder(), key)}.lock", os.O_WRONLY | os.O_CREAT, 0o600)
                stack.callback(os.close, lock)
                for _ in range(round(PATIENCE / POLL_INTERVAL)):
                    try:
                        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # unlike flock, no fork inherits it
                        break
                    except (BlockingIOError, PermissionError):
                        time.sleep(POLL_INTERVAL)
        yield


@functools.cache
def source_digest(source: str) -> int:
    """Kernels share most of their sources, so a process reads each only once."""
    with open(os.path.join(PACKAGE, source), "rb", buffering=0) as file:
        return xxhash.xxh3_64_intdigest(file.read())


def _path(place: str, key: str) -> str:
    return os.path.join(place, f"{xxhash.xxh3_64_hexdigest(f'{__version__} {key}'.encode())}.kernel")


def _checksum(key: str, body: bytes) -> bytes:
    """Covers the key too, so that an entry under another one's name is not run."""
    return xxhash.xxh3_64_digest(key.encode() + body)


def _is_trusted(status: os.stat_result) -> bool:
    return status.st_uid in (os.geteuid(), ROOT) and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
