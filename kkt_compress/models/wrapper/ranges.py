"""The ranges of a section that transforms have replaced, and putting the originals back.

The main stream is the section with each range replaced in place. The side data lists the ranges in order.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...errors import CorruptError
from ...native.runtime.buffers import Buffer, allocate
from ..base import MAX_BLOCK_SIZE
from ..transforms.resizing import Kind, Meter, SideReader, load, pack_numbers
from .header import Section

MAX_STAGES = 4
STAGE_STEPS = 1 << 12  # what calling a transform costs, before it has done anything


class Stage(NamedTuple):
    """One transform of a range. The first stage takes the original, and each other the last's output."""

    kind: Kind
    length: int  # of the output
    side: Buffer


def write(gap: int, size: int, stages: Sequence[Stage]) -> bytes:
    """The side data of a range of `size` bytes, which starts `gap` bytes after the one before it."""
    parts = (pack_numbers(kind, length, len(side)) + bytes(side) for kind, length, side in stages)
    return pack_numbers(gap, size, len(stages)) + b"".join(parts)


def extents_of(size: int, stages: Sequence[Stage]) -> list[tuple[Kind, int]]:
    inputs = [size, *(stage.length for stage in stages[:-1])]
    return [(stage.kind, max(length, stage.length)) for stage, length in zip(stages, inputs, strict=True)]


def between_of(stages: Sequence[Stage]) -> int:
    return max((stage.length for stage in stages[:-1]), default=0)


def memory(extents: dict[Kind, int], between: int) -> int:
    """The most that `undo` allocates."""
    return 2 * between + max((load(kind).memory(extent) for kind, extent in extents.items()), default=0)


def undo(stages: Sequence[Stage], source: memoryview, target: memoryview, meter: Meter) -> int:
    """Rebuild a range in `target`. Return the bytes filled: all of them, unless `source` is cut short."""
    for place, (kind, length, side) in reversed(list(enumerate(stages))):
        size = stages[place - 1].length if place else len(target)
        meter.spend(STAGE_STEPS + length + size)
        original, cut = allocate(size) if place else target, len(source) < length
        source = original[: load(kind).inverse(source, memoryview(side), original, cut, meter)]
        if not cut and len(source) != size:
            raise CorruptError("a transform gives fewer bytes than its range has")
    return len(source)


class Rebuilder:
    """Fills a section. `filled` counts the bytes that are done, even after an error."""

    def __init__(self, section: Section, target: memoryview, meter: Meter) -> None:
        self._section, self._target, self._meter = section, target, meter
        self.filled = 0

    def run(self, side: Buffer, main: Buffer) -> None:
        """Go as far as `main` does, which may be only the start of the main stream."""
        reader, main, unclaimed = SideReader(side), memoryview(main), self._section.main.length
        while reader.rest:
            gap = reader.number(0, len(self._target) - self.filled)
            size = reader.number(1, len(self._target) - self.filled - gap)
            stages = self._stages(reader, size)
            stop, end = self.filled + gap + size, gap + stages[-1].length
            unclaimed -= end
            if unclaimed < 0:
                raise CorruptError("a section's ranges are longer than its main stream")
            self._copy(main[:gap])
            if len(main) < gap:
                return
            self.filled += undo(stages, main[gap:end], self._target[self.filled : stop], self._meter)
            if len(main) < end:
                return
            main = main[end:]
        if unclaimed != len(self._target) - self.filled:
            raise CorruptError("a section's main stream and ranges do not add up to its size")
        self._copy(main)

    def _copy(self, data: memoryview) -> None:
        self._target[self.filled : self.filled + len(data)] = data
        self.filled += len(data)

    def _stages(self, reader: SideReader, size: int) -> list[Stage]:
        """A range's stages, which must keep to what the header has promised."""
        extents, stages = self._section.extents, []
        for _ in range(reader.number(1, MAX_STAGES)):
            number, length = reader.number(0, MAX_BLOCK_SIZE), reader.number(0, MAX_BLOCK_SIZE)
            if number not in extents:
                raise CorruptError("a range uses a transform that its header does not list")
            stages.append(Stage(Kind(number), length, reader.take(reader.number(0, MAX_BLOCK_SIZE))))
        too_long = any(extent > extents[kind] for kind, extent in extents_of(size, stages))
        if too_long or between_of(stages) > self._section.between:
            raise CorruptError("a range is longer than its header says")
        return stages
