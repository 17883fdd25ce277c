"""Finding where something packed may start. Every block pays for this, so it is quick."""

import enum
from collections.abc import Iterable
from ctypes import Structure, c_int64
from typing import NamedTuple

from ...models.transforms.deflate.state import Reader
from ...models.transforms.digits.state import MIN_LINE, Run
from ...native.runtime.buffers import Buffer
from ...native.runtime.kernel import Kernel

FIND = Kernel(f"{__package__}.kernels.sites", "find")

MIN_PACKED = 48  # bytes of a stream that pay for its place in the side data

# Sorts of search. The second finds sequences and digits, and the third only sequences.
PACKED, TEXTS, SEQUENCES = range(3)
EVERYTHING = PACKED, TEXTS

GLIMPSES, GLIMPSE = 32, 512  # how many, and their bytes
BASES_AS_ZEROS = bytes(byte not in b"ACGTUacgtu" for byte in range(256))


class Signature(enum.IntEnum):
    NONE = 0
    DEFLATE = 1  # the site is after the header of a gzip or zip member
    ZLIB = 2
    PNG = 3
    JPEG = 4
    SEQUENCES = 5
    DIGITS = 6  # base64 or hex
    BEGUN_DIGITS = 7  # where the search began, and so perhaps inside a group of them


class Site(NamedTuple):
    start: int
    signature: Signature


class Search(Structure):
    _fields_ = (("reader", Reader), ("run", Run), ("sort", c_int64), ("start", c_int64))


class Sites:
    def __init__(self, data: Buffer, sorts: Iterable[int] = EVERYTHING) -> None:
        self._data, self._search = data, Search()
        self._search.reader.packed.point_at(data)
        self._ahead = dict.fromkeys(sorts, Site(-1, Signature.NONE))  # the next site of each sort

    def first(self, position: int = 0) -> Site | None:
        """The first site at or after `position`, which never goes back."""
        if len(self._data) - position < MIN_PACKED:
            return None
        for sort, site in self._ahead.items():
            if site.start < position:
                self._search.sort = sort
                signature = Signature(FIND(self._search, position))
                self._ahead[sort] = Site(self._search.start if signature else len(self._data), signature)
        site = min(self._ahead.values())
        return site if site.signature else None


def may_hold_bases(data: Buffer) -> bool:
    """A look at a few places, which needs no kernel."""
    view = memoryview(data)
    glimpses = (
        view[start : start + GLIMPSE] for start in range(0, len(view), len(view) // GLIMPSES + GLIMPSE)
    )
    return bytes(MIN_LINE) in b"\n".join(glimpses).translate(BASES_AS_ZEROS)
