"""Model 16: copies from earlier blocks of the stream, and another model for the rest.

A block decodes in two steps. `parts` needs no other block, so it runs on any thread. `assemble` then makes
the copies, in the stream's order.
"""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

from ...errors import CorruptError
from ...native.runtime.buffers import Buffer, allocate
from .. import LINKED, LONG, by_number
from ..base import Linked, Model, Need, Parameters, Partial, Progress
from ..transforms.resizing import SideReader
from . import copies
from .copies import Copy
from .nested import Nested, Numbers
from .reference import Dictionary

MAX_REACH = 1 << 40


class Layout(NamedTuple):
    reach: int  # blocks that start up to so many bytes before the next one are kept for it
    sources: tuple[int, ...]  # how far back each block that is copied from starts, the furthest first
    copy_count: int
    script: Nested
    rest: Nested

    def numbers(self) -> Parameters:
        streams = *self.script.numbers(), *self.rest.numbers()
        return self.reach, len(self.sources), *self.sources, self.copy_count, *streams


def read(parameters: Parameters, size: int) -> Layout:
    numbers = Numbers(parameters)
    reach = numbers.take("reach", 1, MAX_REACH)
    sources = [reach + 1]
    for _ in range(numbers.take("number of sources", 0, len(parameters))):
        sources.append(numbers.take("source", 1, sources[-1] - 1))
    count = numbers.take("number of copies", 0, size // copies.MIN_LENGTH)
    script, rest = numbers.nested(count * copies.SCRIPT_PER_COPY), numbers.nested(size)
    numbers.finish()
    return Layout(reach, tuple(sources[1:]), count, script, rest)


def _linked(rest: Nested) -> Linked | None:
    """The model of the rest, if it is one that takes a reference."""
    return LINKED[rest.number].load_linked() if rest.number in LINKED and rest.number != LONG else None


def _model(rest: Nested, reference: Dictionary | None = None) -> Model:
    linked = _linked(rest)
    return linked.given(reference) if linked else by_number(rest.number).load()


def parts(
    parameters: Parameters, payload: Buffer, size: int, reference: Dictionary | None, progress: Progress
) -> tuple[Buffer, Buffer]:
    """The script of the copies, and the rest of the block."""
    layout, payload = read(parameters, size), memoryview(payload)
    script = layout.script.decode(payload[: layout.script.payload_size], progress, 0)
    model = _model(layout.rest, reference)
    return script, layout.rest.decode(payload[layout.script.payload_size :], progress, size, model)


def partial_rest(
    layout: Layout, payload: Buffer, reference: Dictionary | None, progress: Progress
) -> Partial:
    model = _model(layout.rest, reference)
    return layout.rest.decode_partial(memoryview(payload)[layout.script.payload_size :], progress, model)


def copies_of(layout: Layout, script: Buffer, size: int) -> list[Copy]:
    """Their sources count from the block's start."""
    reader = SideReader(script)
    listed = copies.read(reader, layout.copy_count, size)
    copies.check_ended(reader)
    return listed


def assemble(
    layout: Layout, listed: Sequence[Copy], rest: Buffer, sources: Sequence[Buffer | int], size: int
) -> Buffer:
    """The block, given the bytes of the layout's sources. A number stands for a block of that byte.

    It is always new memory: the window keeps it, and `rest` may be a small part of a large buffer.
    """
    data = allocate(size)
    copies.scatter(rest, data, listed)
    starts = [*(-back for back in layout.sources), 0]
    views = [*(source if isinstance(source, int) else memoryview(source) for source in sources), data]
    for start, length, source, edited in listed:
        index = bisect.bisect(starts, source) - 1
        view, first = views[index], source - starts[index]
        copied = bytes([view]) * length if isinstance(view, int) else view[first : first + length]
        if edited or index < 0 or source + length > start or len(copied) < length:
            raise CorruptError("a copy lies outside its source")
        data[start : start + length] = copied
    return data


class Long:
    """What the header tells. The container decodes these blocks, since it holds the earlier ones."""

    def need(self, parameters: Parameters, size: int) -> Need | None:
        rest = read(parameters, size).rest
        linked = _linked(rest)
        return linked.need(rest.parameters, rest.length) if linked else None

    def decode_memory(self, parameters: Parameters, size: int) -> int:
        _, _, count, script, rest = read(parameters, size)
        return script.memory() + count * copies.MEMORY_PER_COPY + rest.memory(_model(rest)) + size

    def decode_work(self, parameters: Parameters, size: int) -> int:
        _, _, count, script, rest = read(parameters, size)
        return size + count * copies.STEPS_PER_COPY + script.work() + rest.work(_model(rest))

    def describe(self, parameters: Parameters, size: int) -> str:
        _, sources, count, _, rest = read(parameters, size)
        copied = f"{size - rest.length} bytes in {count} copies, from {len(sources)} earlier blocks"
        return "; ".join(filter(None, [copied * bool(count), rest.describe(_model(rest))]))


MODEL = Long()
