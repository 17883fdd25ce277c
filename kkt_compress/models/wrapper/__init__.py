"""The wrapper: transforms replace ranges of a block by bytes of other lengths, and other models code those.

A block is cut into sections, so that memory stays flat however much it expands. Each section has a main
stream, in the original's order, and side data. The model of a main stream may be the wrapper again, which is
how a picture in a zip in a gzip is reached. `docs/format-wrapper.md` has the format.
"""

import contextlib
from collections.abc import Iterator

from ...errors import CorruptError
from ...native.runtime.buffers import Buffer, allocate
from ..base import MEMORY_PER_STEP, Parameters, Partial, Progress, scaled
from ..transforms.resizing import Meter
from . import header, ranges
from .header import Section, Stream


class Wrapper:
    def decode_memory(self, parameters: Parameters, size: int) -> int:
        header.check_limits(parameters, size)
        return _memory(Stream(size, 0, header.NUMBER, parameters))

    def decode_work(self, parameters: Parameters, size: int) -> int:
        header.check_limits(parameters, size)
        return _work(Stream(size, 0, header.NUMBER, parameters))

    def decode(self, parameters: Parameters, payload: Buffer, size: int, progress: Progress) -> Buffer:
        sections, data = header.read(parameters, size), allocate(size)
        if sum(section.side.payload_size + section.main.payload_size for section in sections) != len(payload):
            raise CorruptError("a wrapper's streams do not add up to its payload")
        for section, target, side, main in _placed(sections, data, payload):
            ranges.Rebuilder(section, target, Meter(section.steps, progress)).run(
                _decode(section.side, side, 0, progress), _decode(section.main, main, section.size, progress)
            )
        return data

    def decode_partial(
        self, parameters: Parameters, payload: Buffer, size: int, progress: Progress
    ) -> Partial:
        data, filled = allocate(size), 0
        for section, target, side, main in _placed(header.read(parameters, size), data, payload):
            rebuilder = ranges.Rebuilder(section, target, Meter(section.steps, progress))
            with contextlib.suppress(CorruptError):
                if len(side) == section.side.payload_size:
                    rebuilder.run(
                        _decode(section.side, side, 0, progress),
                        _decode(section.main, main, section.size, progress),
                    )
            filled += rebuilder.filled
            if rebuilder.filled < section.size:
                break
        return Partial.of_start(data[:filled])

    def describe(self, parameters: Parameters, size: int) -> str:
        sections = header.read(parameters, size)
        kinds = dict.fromkeys(kind for section in sections for kind in section.extents)
        names = ", ".join(kind.name.lower().replace("_", "-") for kind in kinds)
        mains = [section.main for section in sections]
        inner = "; ".join(main.model.describe(main.parameters, main.length) or "raw" for main in mains)
        parts = dict.fromkeys(inner.split("; "))
        return "; ".join([f"{names or 'copied'} to {sum(main.length for main in mains)} bytes", *parts])


MODEL = Wrapper()


def _memory(stream: Stream) -> int:
    """An inner wrapper is not asked itself, since it would take its own length for the block's."""
    if stream.number != header.NUMBER:
        return stream.model.decode_memory(stream.parameters, stream.length)
    sections = header.read(stream.parameters, stream.length)
    return stream.length + max(map(_section_memory, sections), default=0)


def _section_memory(section: Section) -> int:
    """The side data is decoded first and then the main stream. Both are held while the ranges are undone."""
    side, main = section.side, section.main
    return max(
        _memory(side),
        side.length + _memory(main),
        side.length + main.length + ranges.memory(section.extents, section.between),
    )


def _work(stream: Stream) -> int:
    """Every stream inside a wrapper sets up its own tables."""
    if stream.number != header.NUMBER:
        return stream.model.decode_work(stream.parameters, stream.length)
    sections = header.read(stream.parameters, stream.length)
    streams = (inner for section in sections for inner in (section.side, section.main))
    inside = sum(_memory(inner) // MEMORY_PER_STEP + _work(inner) for inner in streams)
    return stream.length + sum(section.steps for section in sections) + inside


def _placed(
    sections: list[Section], data: memoryview, payload: Buffer
) -> Iterator[tuple[Section, memoryview, memoryview, memoryview]]:
    """Each section with its part of the block, and what there is of its two payloads."""
    rest = memoryview(payload)
    for section in sections:
        middle = section.side.payload_size
        end = middle + section.main.payload_size
        yield section, data[: section.size], rest[:middle], rest[middle:end]
        data, rest = data[section.size :], rest[end:]


def _decode(stream: Stream, payload: memoryview, size: int, progress: Progress) -> Buffer:
    """The stream, or its start if the payload is cut. Its progress counts as `size` bytes."""
    if stream.length == 0:
        return b""
    arguments = stream.parameters, payload, stream.length, scaled(progress, stream.length, size)
    if len(payload) < stream.payload_size:
        return stream.model.decode_partial(*arguments).start
    return stream.model.decode(*arguments)
