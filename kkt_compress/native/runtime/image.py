"""A compiled kernel as position-independent bytes, and putting those where they can run.

An image is code and constants, followed at the next multiple of LARGEST_PAGE by zeroed data. The code is
never patched, so no memory is ever writable and executable at once.
"""

import ctypes
import mmap
import os
import sys
from collections.abc import Callable
from typing import NamedTuple

LARGEST_PAGE = 1 << 16  # of any system that an image may be copied to

# What LLVM turns loops and copies into. Their addresses are the first words of an image's data.
IMPORTS = ("memcpy", "memmove", "memset", "strlen")

# An image's entry point takes a pointer to the result, the state and the argument, and returns a status.
Function = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)
DONE, RAISED, OUT_OF_BOUNDS = range(3)

_MAP_FIXED = 0x10  # on Linux, macOS and the BSDs
_MFD_CLOEXEC = 1
_RUNNABLE = mmap.PROT_READ | mmap.PROT_EXEC
_libc = ctypes.CDLL(None, use_errno=True)


class Image(NamedTuple):
    code: bytes
    entry: int  # an offset in the code
    data_size: int


def data_offset(code_size: int) -> int:
    return code_size + -code_size % LARGEST_PAGE


def load(image: Image, path: str | None) -> Callable[..., int]:
    """The image's entry point. `path` is a file that starts with its code, if there is one.

    The memory is never freed, since a daemon thread may be running in it while Python exits.
    """
    data, writable = data_offset(len(image.code)), mmap.PROT_READ | mmap.PROT_WRITE
    try:
        base = _map(0, data + image.data_size, writable, mmap.MAP_ANONYMOUS, -1)
    except OSError as error:
        raise MemoryError("out of memory while loading compiled code: raise the limit") from error
    table = (ctypes.c_void_p * len(IMPORTS)).from_address(base + data)
    table[:] = [ctypes.cast(_libc[name], ctypes.c_void_p) for name in IMPORTS]
    reasons = []
    for place in (_copy, _map_cached_file, _map_memory_file):
        try:
            place(base, image.code, path)
            return Function(base + image.entry)
        except OSError as error:
            reasons.append(error.strerror)
    raise RuntimeError(
        f"this system does not let compiled code run ({reasons[0]}): "
        "set KKT_CACHE_DIR to a writable folder on a mount without noexec"
    )


def _copy(base: int, code: bytes, path: str | None) -> None:
    """The usual way, and Apple's: write, make the pages read-only and executable, and tell the processor."""
    ctypes.memmove(base, code, len(code))
    span = ctypes.c_void_p(base), ctypes.c_size_t(len(code))
    if _libc.mprotect(*span, _RUNNABLE):
        raise _last_error()
    if sys.platform == "darwin":  # Linux does this itself, when a page first becomes executable
        _libc.sys_icache_invalidate(*span)


def _map_cached_file(base: int, code: bytes, path: str | None) -> None:
    """For where written memory may not become executable, as under systemd's MemoryDenyWriteExecute."""
    with open(path or os.devnull, "rb") as file:
        if file.read(len(code)) != code:
            raise OSError("the code is not in the cache")
        _map(base, len(code), _RUNNABLE, _MAP_FIXED, file.fileno())


def _map_memory_file(base: int, code: bytes, path: str | None) -> None:
    """The same without a cache, or with one on a noexec mount. Last, as a filter of system calls may kill."""
    if not hasattr(_libc, "memfd_create"):  # a Python that was built for an old glibc lacks os.memfd_create
        raise OSError("there are no files in memory")
    if (descriptor := _libc.memfd_create(b"kkt", _MFD_CLOEXEC)) < 0:
        raise _last_error()
    with open(descriptor, "wb") as file:
        file.write(code)
        file.flush()
        _map(base, len(code), _RUNNABLE, _MAP_FIXED, file.fileno())


def _map(address: int, size: int, protection: int, flags: int, descriptor: int) -> int:
    """Python's own mmap cannot choose the address."""
    call = _libc.mmap
    call.restype = ctypes.c_ssize_t
    span = ctypes.c_void_p(address), ctypes.c_size_t(size)
    mapped = call(*span, protection, flags | mmap.MAP_PRIVATE, descriptor, ctypes.c_int64(0))
    if mapped == -1:
        raise _last_error()
    return mapped


def _last_error() -> OSError:
    return OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
