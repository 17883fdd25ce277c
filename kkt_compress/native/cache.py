"""Object code on disk, so that a warm start needs no numba.

An entry is named after what compiled it and where the package lives, and lists the source files that went
into it, so that an edit to any of them replaces it. Entries are executable code: a folder or a file that
someone else could have written is ignored. A missing, unwritable or damaged cache costs time only.
"""

import contextlib
import hashlib
import importlib.util
import marshal
import os
import stat
from pathlib import Path
from typing import NamedTuple

import llvmlite
import platformdirs

PACKAGE = Path(__file__).resolve().parent.parent
DIGEST_SIZE = 32


class Entry(NamedTuple):
    code: bytes
    symbol: str
    sources: list[str]  # relative to the package


def folder() -> Path:
    return Path(os.environ.get("KKT_CACHE_DIR") or platformdirs.user_cache_dir("kkt"))


def read(key: str) -> Entry | None:
    try:
        with open(_path(key), "rb") as file:
            if not (_is_private(folder().stat()) and _is_private(os.fstat(file.fileno()))):
                return None
            checksum, sources_digest, body = file.read(DIGEST_SIZE), file.read(DIGEST_SIZE), file.read()
        if checksum != _digest(body):
            return None
        entry = Entry(*marshal.loads(body))
        return entry if sources_digest == _sources_digest(entry) else None
    except OSError:
        return None


def write(key: str, entry: Entry) -> None:
    import tempfile

    with contextlib.suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        if not _is_private(folder().stat()):
            return
        body = marshal.dumps(tuple(entry))
        descriptor, temporary = tempfile.mkstemp(dir=folder())
        try:
            with open(descriptor, "wb") as file:
                file.write(_digest(body) + _sources_digest(entry) + body)
            os.replace(temporary, _path(key))
        finally:
            Path(temporary).unlink(missing_ok=True)


def _path(key: str) -> Path:
    # Importing numba, or its metadata, to ask its version would take longer than the whole start-up.
    numba = importlib.util.find_spec("numba")
    assert numba and numba.origin
    numba_version = Path(numba.origin).with_name("_version.py").read_bytes()
    identity = os.fsencode(f"{key} {PACKAGE} {llvmlite.__version__}") + numba_version
    return folder() / f"{_digest(identity).hex()[:32]}.kernel"


def _sources_digest(entry: Entry) -> bytes:
    return _digest(b"".join((PACKAGE / source).read_bytes() for source in entry.sources))


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=DIGEST_SIZE).digest()


def _is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
