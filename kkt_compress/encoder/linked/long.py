"""The encoder of --long. Repeats are found in the input's order, and the rest is coded on any thread."""

import bisect
import ctypes

from ...models import LONG
from ...models.base import Coded, Encoder, Progress, Settings, scaled
from ...models.linked import copies
from ...models.linked.copies import Copy
from ...models.linked.long import Layout
from ...models.linked.nested import Nested
from ...native.runtime.buffers import Buffer, allocate
from ...native.runtime.kernel import Kernel
from .. import Scout
from .nested import Delegate, encode_nested, encode_script, script_memory
from .state import ANCHOR_BITS, KERNELS, Held, Match, Window

FIND_REPEATS = Kernel(f"{KERNELS}.window", "find_repeats")

BYTES_PER_COPY = 64  # a block has room for one copy in so many bytes
ANCHOR_BYTES, MIN_ANCHORS = 8, 1 << 10
MAX_SOURCES = 1 << 12  # earlier blocks that one header lists


class WithCopies(Delegate):
    """For one block, whose copies have been found. `inner` codes the `rest`, which is None if that is all."""

    def __init__(self, inner: Encoder, layout: Layout, script: bytes, rest: bytes | None) -> None:
        super().__init__(inner)
        self._layout, self._script, self._rest = layout, script, rest

    def encode_memory(self, settings: Settings, size: int) -> int:
        rest = size if self._rest is None else len(self._rest)
        coding = self._inner.encode_memory(settings, rest) if rest else 0
        return max(coding, script_memory(len(self._script), settings)) + rest + len(self._rest or b"")

    def encode(self, data: Buffer, settings: Settings, progress: Progress) -> Coded:
        rest = data if self._rest is None else self._rest
        script, script_payload = encode_script(self._script, settings, progress)
        if not rest:
            progress(len(data))
        nested, payload = encode_nested(rest, self._inner, settings, scaled(progress, len(rest), len(data)))
        layout = self._layout._replace(script=script, rest=nested)
        return Coded(LONG, layout.numbers(), b"".join([script_payload, payload]))


class LongScout:
    """Holds the window. `inner` sees what the copies leave, as if that were the input."""

    def __init__(self, inner: Scout, window: int, block_size: int) -> None:
        self._inner = inner
        self._reach = window + block_size  # so that a block which only ends in the window is kept
        self._restart()

    def _restart(self) -> None:
        self._blocks: list[memoryview] = []
        self._offsets: list[int] = []
        self._table = bytearray()  # a Held for each block
        self._offset = 0
        self._anchors = allocate(ANCHOR_BYTES * MIN_ANCHORS)

    def memory(self, size: int) -> int:
        """What it holds once it has seen another block of `size` bytes."""
        held = min(self._offset, self._reach) + size
        anchors = self._anchor_bytes(held)
        growing = len(self._anchors) if anchors > len(self._anchors) else 0
        return held + anchors + growing + size // BYTES_PER_COPY * ctypes.sizeof(Match)

    def __call__(self, data: Buffer, last: bool) -> Encoder:
        if not data:
            return self._inner(data, last)
        alone = last and not self._offset
        found = self._search(data)
        used = sorted(
            {bisect.bisect(self._offsets, self._offset + c.source) - 1 for c in found if c.source < 0}
        )
        sources = tuple(self._offset - self._offsets[index] for index in used[-MAX_SOURCES:])
        found = [copy for copy in found if copy.source >= -max(sources, default=0)]
        self._offset += len(data)
        if last:
            self._restart()
        if alone and not found:
            return self._inner(data, last)
        rest = bytes(copies.gather(memoryview(data), found)) if found else None
        layout = Layout(self._reach, sources, len(found), Nested(0), Nested(0))
        return WithCopies(
            self._inner(data if rest is None else rest, last), layout, copies.write(found), rest
        )

    def _anchor_bytes(self, held: int) -> int:
        return max(len(self._anchors), ANCHOR_BYTES << (held >> ANCHOR_BITS).bit_length())

    def _search(self, data: Buffer) -> list[Copy]:
        self._hold(data)
        nbytes = self._anchor_bytes(self._offset + len(data) - self._offsets[0])
        if nbytes > len(self._anchors):  # a slot is a key's low bits, so each anchor may be in any copy
            old, self._anchors = self._anchors, allocate(nbytes)
            for start in range(0, nbytes if self._offset else 0, len(old)):
                self._anchors[start : start + len(old)] = old
        window = Window()
        window.blocks.point_at(self._table)
        window.anchors.point_at(self._anchors)
        matches = window.matches
        matches.reserve(len(data) // BYTES_PER_COPY)
        FIND_REPEATS(window)
        return matches.copies()

    def _hold(self, data: Buffer) -> None:
        expired = bisect.bisect_left(self._offsets, self._offset - self._reach)
        del self._blocks[:expired], self._offsets[:expired], self._table[: expired * ctypes.sizeof(Held)]
        block, held = allocate(len(data)), Held(self._offset)  # a copy: `data` may pin a larger buffer
        block[:] = data
        held.data.point_at(block)
        self._blocks.append(block)
        self._offsets.append(self._offset)
        self._table += bytes(held)
