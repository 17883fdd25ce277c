"""Finding where something packed may start. Every block pays for this, so it is quick."""

import enum
from ctypes import Structure, c_int64
from typing import NamedTuple

from ...models.transforms.deflate.state import Reader
from ...native.runtime.buffers import Buffer
from ...native.runtime.kernel import Kernel

FIND = Kernel(f"{__package__}.kernels.sites", "find")

MIN_PACKED = 48  # bytes of a stream that pay for its place in the side data


class Signature(enum.IntEnum):
    NONE = 0
    DEFLATE = 1  # the site is after the header of a gzip or zip member
    ZLIB = 2
    PNG = 3
    JPEG = 4


class Site(NamedTuple):
    start: int
    signature: Signature


class Search(Structure):
    _fields_ = (("reader", Reader), ("start", c_int64))


class Sites:
    def __init__(self, data: Buffer) -> None:
        self._data, self._search = data, Search()
        self._search.reader.packed.point_at(data)

    def first(self, position: int = 0) -> Site | None:
        """The site of the first signature at or after `position`."""
        if len(self._data) - position < MIN_PACKED:
            return None
        signature = FIND(self._search, position)
        return Site(self._search.start, Signature(signature)) if signature else None
