"""Following a deflate stream from one block of the input into the next.

Only an inflater that has read a stream from its start knows where its blocks begin and what its window holds.
So this runs over the input in order, and hands each block a way in, with which that block is coded alone. The
one deflate block that straddles two blocks of the input stays as it is.
"""

import contextlib

from ...models.base import ignore_progress
from ...models.transforms import deflate
from ...models.transforms.deflate.state import Status
from ...models.transforms.resizing import Meter, Overworked
from ...native.runtime.buffers import allocate
from .deflate import RAW, ZLIB, Entrance, after
from .limits import EXPANSION
from .opening import SITE_STEPS
from .sites import PACKED, Signature, Sites

ENTRANCES = {Signature.DEFLATE: RAW, Signature.ZLIB: ZLIB}
# The most that one deflate block may take, packed and plain. zlib's are under 128 KiB and 8.1 MiB.
MAX_STRADDLING, MAX_PLAIN = 1 << 20, 10 << 20
STRIDE_BITS = 1 << 16  # inflated at a time, so that little of MAX_PLAIN is ever touched


class Follower:
    def __init__(self) -> None:
        self._entrance: Entrance | None = None  # to the deflate block that the input so far ends in
        self._begun = b""  # what there is of that block
        self._meter = Meter(0, ignore_progress)

    @property
    def is_inside(self) -> bool:
        return self._entrance is not None

    def way_into(self, data: memoryview, last: bool) -> tuple[int, Entrance] | None:
        """Where the first whole deflate block starts, if `data` starts inside a stream."""
        entrance, begun, way = self._entrance, self._begun, None
        self._entrance, self._begun = None, b""
        self._meter.left = 2 * EXPANSION * len(data) + MAX_PLAIN  # a bomb is not followed
        with contextlib.suppress(Overworked):
            scratch = allocate(MAX_PLAIN)
            if entrance:
                joined = memoryview(begun + data[:MAX_STRADDLING])
                stop, entrance = self._advance(joined, entrance, max(8 * len(begun), 1), scratch)
                way = (stop - len(begun), entrance) if entrance else None
            if not last and not self._entrance:
                self._skim(data, way, scratch)
        return way

    def _skim(self, data: memoryview, way: tuple[int, Entrance] | None, scratch: memoryview) -> None:
        """Pass over every stream, to learn whether the last one is cut."""
        sites, (position, entrance) = Sites(data, [PACKED]), way or (0, None)
        while not self._entrance:
            if entrance:
                length, entrance = self._advance(data[position:], entrance, STRIDE_BITS, scratch)
                position += max(length, 1)
            elif site := sites.first(position):
                self._meter.spend(SITE_STEPS)
                entrance = ENTRANCES.get(site.signature)
                position = site.start + (entrance is None)
            else:
                return

    def _advance(
        self, data: memoryview, entrance: Entrance, bits: int, scratch: memoryview
    ) -> tuple[int, Entrance | None]:
        """The bytes up to the first block from `bits` on, and the way into it if the stream gets that far."""
        inflated = deflate.inflate(data, entrance.lead, entrance.window, scratch, self._meter, bits)
        stop = inflated.stop_bit // 8
        if inflated.status == Status.CUT and len(data) - stop < MAX_STRADDLING:
            self._entrance, self._begun = after(inflated), bytes(data[stop:])
        return stop, after(inflated) if inflated.status == Status.STOPPED else None
