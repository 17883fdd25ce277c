"""Object code on disk, so that a warm start needs no numba.

An entry is named after what compiled it and where the package lives, and lists the source files that went
into it, so that an edit to any of them replaces it. Entries are executable code: a folder or a file that
someone else could have written is ignored. A missing, unwritable or damaged cache costs time only.
"""

import contextlib
import functools
import importlib.util
import marshal
import os
import stat
import time
from collections.abc import Iterator
from typing import NamedTuple

import llvmlite
import platformdirs

PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))

# The 64-bit hash that Python checks its own bytecode with. hashlib would load OpenSSL on every start.
_digest = importlib.util.source_hash
DIGEST_SIZE = 8

PATIENCE = 60.0  # seconds to wait for another process's compilation, which may have been suspended
POLL_INTERVAL = 0.05

_UNAVAILABLE = (OSError, RuntimeError)  # the second is from platformdirs, for a user without a home


class Entry(NamedTuple):
    code: bytes
    symbol: str
    sources: list[str]  # relative to the package


def folder() -> str:
    return os.environ.get("KKT_CACHE_DIR") or platformdirs.user_cache_dir("kkt")


def prepare() -> bool:
    """Create the folder if need be, and tell whether entries can be kept in it."""
    try:
        os.makedirs(folder(), mode=0o700, exist_ok=True)
        return _is_private(os.stat(folder())) and os.access(folder(), os.W_OK)
    except _UNAVAILABLE:
        return False


def read(key: str) -> Entry | None:
    try:
        if not _is_private(os.stat(folder())):
            return None
        with open(_path(key), "rb") as file:
            if not _is_private(os.fstat(file.fileno())):
                return None
            checksum, sources_digest, body = file.read(DIGEST_SIZE), file.read(DIGEST_SIZE), file.read()
        if checksum != _checksum(key, body):
            return None
        entry = Entry(*marshal.loads(body))
        return entry if sources_digest == _sources_digest(entry) else None
    except _UNAVAILABLE:
        return None


def write(key: str, entry: Entry) -> None:
    import tempfile

    if not prepare():
        return
    body = marshal.dumps(tuple(entry))
    with contextlib.suppress(OSError):
        descriptor, temporary = tempfile.mkstemp(dir=folder())
        try:
            with open(descriptor, "wb") as file:
                file.write(_checksum(key, body) + _sources_digest(entry) + body)
            os.replace(temporary, _path(key))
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
                lock = os.open(f"{_path(key)}.lock", os.O_WRONLY | os.O_CREAT, 0o600)
                stack.callback(os.close, lock)
                for _ in range(round(PATIENCE / POLL_INTERVAL)):
                    try:
                        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # unlike flock, no fork inherits it
                        break
                    except (BlockingIOError, PermissionError):
                        time.sleep(POLL_INTERVAL)
        yield


def _path(key: str) -> str:
    return os.path.join(folder(), f"{_digest(key.encode() + _toolchain()).hex()}.kernel")


@functools.cache
def _toolchain() -> bytes:
    # Importing numba, or its metadata, to ask its version would take longer than the whole start-up.
    numba = importlib.util.find_spec("numba")
    assert numba and numba.origin
    numba_version = _contents(os.path.dirname(numba.origin), "_version.py")
    return os.fsencode(f"{PACKAGE} {llvmlite.__version__}") + numba_version


def _checksum(key: str, body: bytes) -> bytes:
    """Covers the key too, so that an entry under another one's name is not run."""
    return _digest(key.encode() + body)


def _sources_digest(entry: Entry) -> bytes:
    return _digest(b"".join(_contents(PACKAGE, source) for source in entry.sources))


def _contents(*path: str) -> bytes:
    with open(os.path.join(*path), "rb", buffering=0) as file:
        return file.read()


def _is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
