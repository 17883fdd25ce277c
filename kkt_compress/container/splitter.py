"""Cutting an input into blocks, at places that depend on its bytes and not on how they arrive.

A block is cut only once a byte after it has been seen, so the last block is always known to be the last.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ..native.runtime.buffers import allocate
from .checks import checksum

LINE_FEED = b"\n"

SMALL_INPUT = 1 << 18  # bytes that gather in a bytearray, before a whole block's pages are mapped
SEARCH_STEP = 1 << 16  # bytes copied at a time in the search for a line end


class Link(NamedTuple):
    """A block's place in its stream. The fields are those of its Header."""

    offset: int
    previous: int
    checksum: int
    last: bool
    ends_line: bool


class Splitter:
    """With `lines`, a block ends after its last line feed, if it has one. `rsyncable` first shortens it."""

    def __init__(self, block_size: int, lines: bool, rsyncable: bool = False) -> None:
        self._block_size = block_size
        self._lines = lines
        self._rsyncable = rsyncable
        self._offset = 0
        self._previous = 0
        self._buffer: bytearray | memoryview = bytearray()
        self.buffered = 0

    def feed(self, data: memoryview) -> Iterator[tuple[memoryview, Link]]:
        """The blocks that `data` completes. They are copies, so the caller may reuse `data`."""
        while len(data) > (room := self._block_size - self.buffered):
            self._append(data[:room])
            data = data[room:]
            yield self._cut_buffer()
        self._append(data)

    def finish(self, last: bool) -> tuple[memoryview, Link]:
        """What is buffered, as a block. With `last` it ends the stream, and more input begins another."""
        return self._link(self._take_buffer(), last)

    def split(self, data: memoryview) -> Iterator[tuple[memoryview, Link]]:
        """All the blocks of a whole input. Use it instead of `feed` and `finish`.

        They are copies if the input could change between a block's checksum and its coding.
        """
        constant, last = isinstance(data.obj, bytes), False
        while not last:
            full, last = data[: self._block_size], len(data) <= self._block_size
            if not constant:
                full = memoryview(full.tobytes())
            size = len(full) if last else self._cut(full)
            yield self._link(full[:size], last)
            data = data[size:]

    def _append(self, data: memoryview) -> None:
        end = self.buffered + len(data)
        if end > SMALL_INPUT and isinstance(self._buffer, bytearray):
            pages = allocate(self._block_size)
            pages[: self.buffered] = self._buffer
            self._buffer = pages
        self._buffer[self.buffered : end] = data
        self.buffered = end

    def _take_buffer(self) -> memoryview:
        data = memoryview(self._buffer)[: self.buffered]
        self._buffer, self.buffered = bytearray(), 0
        return data

    def _cut_buffer(self) -> tuple[memoryview, Link]:
        data = self._take_buffer()
        size = self._cut(data)
        self._append(data[size:])
        return self._link(data[:size], last=False)

    def _cut(self, full: memoryview) -> int:
        if self._rsyncable:
            from ..encoder.linked.cuts import content_cut

            full = full[: content_cut(full)]
        if self._lines:
            for start in reversed(range(0, len(full), SEARCH_STEP)):
                if length := full[start : start + SEARCH_STEP].tobytes().rfind(LINE_FEED) + 1:
                    return start + length
        return len(full)

    def _link(self, data: memoryview, last: bool) -> tuple[memoryview, Link]:
        ends_line = self._lines and data[-1:] == LINE_FEED
        link = Link(self._offset, self._previous, checksum(data, self._previous), last, ends_line)
        self._offset, self._previous = (0, 0) if last else (self._offset + len(data), link.checksum)
        return data, link
