"""Lays out a picture's coefficients in memory, within the limits on memory and work."""

import ctypes
from collections.abc import Sequence

from ....native.runtime.buffers import allocate
from .markers import COEFFICIENTS, Component, Scan
from .state import RECIPROCAL_BITS, Block, Plane, Summary

MAX_MEMORY = 92 << 20  # holds a progressive picture of 30 megapixels at 4:2:0, or 15 at 4:4:4
MIN_MEMORY, MEMORY_PER_BYTE = 4 << 20, 160  # so that a small range asks for little
BAND_BLOCKS = 4096  # coded in one call, unless a row of MCUs has more: a few milliseconds
MAX_STEP = 1 << 12  # no 8-bit picture has a coefficient that large
# A picture in several scans is held whole, so its stated size must be in proportion to its bytes.
MAX_BLOCKS_PER_BYTE = 8  # each block has a bit of DC at least
MAX_VISITS_PER_BYTE = 64  # to a block, by any scan


def most_memory(size: int) -> int:
    """The most that the planes of a picture of `size` bytes may take."""
    return min(MIN_MEMORY + MEMORY_PER_BYTE * size, MAX_MEMORY)


class Layout:
    """A picture in one scan is held a band of MCU rows at a time, and any other whole."""

    def __init__(self, scans: Sequence[Scan]) -> None:
        self.scans, self.components = scans, scans[0].frame.components
        self.columns, self.rows = scans[0].frame.grid()
        row_blocks = [self.columns * component.across * component.down for component in self.components]
        self.row_blocks = sum(row_blocks)
        self.band = min(max(BAND_BLOCKS // self.row_blocks, 1), self.rows)
        self.streamed = scans[0].is_whole
        self.memory = sum(sum(self.lengths(component)) for component in self.components)
        self._visits = self.rows * sum(
            row_blocks[member.component] for scan in scans for member in scan.members
        )

    def lengths(self, component: Component) -> tuple[int, int]:
        """The bytes of a component's blocks, and of its summaries."""
        columns, rows = self.columns * component.across, self.band if self.streamed else self.rows
        return (
            columns * rows * component.down * ctypes.sizeof(Block),
            columns * (component.down + 1) * ctypes.sizeof(Summary),
        )

    def bands(self, rows: int) -> list[int]:
        """The row at which each band of the first `rows` stops."""
        return [*range(self.band, rows, self.band), rows]

    def is_allowed(self, size: int) -> bool:
        """Whether the picture may be coded as `size` bytes of JPEG."""
        blocks = self.rows * self.row_blocks
        in_proportion = blocks <= MAX_BLOCKS_PER_BYTE * size and self._visits <= MAX_VISITS_PER_BYTE * size
        return self.memory <= most_memory(size) and (self.streamed or in_proportion)


class Planes:
    """The zeroed memory of a layout."""

    def __init__(self, layout: Layout) -> None:
        self.array = (Plane * len(layout.components))()
        self._memory, taken = allocate(layout.memory), 0
        for plane, component in zip(self.array, layout.components, strict=True):
            plane.across, plane.down = component.across, component.down
            plane.columns = layout.columns * component.across
            plane.steps[:] = [1] * COEFFICIENTS
            for field, length in zip((plane.blocks, plane.summaries), layout.lengths(component), strict=True):
                field.point_at(self._memory[taken : taken + length])
                taken += length
        for scan in layout.scans:
            for member in scan.members:
                plane, band = self.array[member.component], slice(scan.first, scan.last + 1)
                plane.steps[band] = [
                    min(max(step, 1) << scan.low_bit, MAX_STEP) for step in member.steps[band]
                ]
                plane.unsent[band] = [scan.low_bit] * (band.stop - band.start)
        for plane in self.array:
            plane.reciprocals[:] = [(1 << RECIPROCAL_BITS) // step for step in plane.steps]

    def clear(self) -> None:
        """Zero the blocks, for the next band."""
        for plane in self.array:
            ctypes.memset(plane.blocks.address, 0, plane.blocks.length * ctypes.sizeof(Block))
