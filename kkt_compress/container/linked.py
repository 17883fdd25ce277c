"""Decoding the blocks that refer to a base, to a dictionary, or to earlier blocks of their stream."""

import bisect
import contextlib
from collections.abc import Callable, Iterable, Sequence
from typing import IO

from ..errors import CorruptError
from ..models import DICTIONARY, LINKED, LONG
from ..models.base import Model, Progress, ignore_progress
from ..models.linked import long
from ..models.linked.reference import Dictionary, require
from ..native.runtime.buffers import Buffer
from .block import Block, blaming, check_payload, verified
from .reader import Reader, read_payload

PRIMING_WORK = 1 << 17  # bytes of an output limit that pay for the longest primer in the costliest way


def check_reference(block: Block, reference: Dictionary | None) -> None:
    if need := block.need():
        require(need, reference)


def priming_of(block: Block) -> tuple[int, int]:
    """The way in which a block primes with a dictionary, and what that counts as, in bytes; or zeros."""
    model, parameters = block.header.model, block.header.parameters
    if model == LONG:
        _, _, model, parameters = long.read(parameters, block.size).rest
    if model != DICTIONARY or not parameters[1]:
        return 0, 0
    return parameters[1], PRIMING_WORK


def model_given(block: Block, reference: Dictionary | None) -> Model:
    """For a linked block that copies from no other."""
    return LINKED[block.header.model].load_linked().given(reference)


def decode_parts(
    payload: Buffer, block: Block, reference: Dictionary | None, progress: Progress
) -> tuple[Buffer, ...]:
    """What `History.finish` takes. This needs no other block, so it runs on any thread."""
    header = block.header
    check_payload(block, header.crc.of(payload))
    with blaming(block):
        if header.model == LONG:
            return long.parts(header.parameters, payload, header.size, reference, progress)
        data = model_given(block, reference).decode(header.parameters, payload, header.size, progress)
    return (verified(data, block),)


def sources_of(block: Block) -> list[int]:
    """The starts of the blocks that this one copies from."""
    if block.header.model != LONG:
        return []
    return [block.start - back for back in long.read(block.header.parameters, block.size).sources]


class History:
    """The blocks that later ones may copy from, by their start. It never holds more than `Block.window()`."""

    def __init__(self) -> None:
        self.blocks: dict[int, Buffer] = {}
        self._starts: list[int] = []  # theirs, in order
        self._stream = self._reach = -1  # where the last block's stream starts, and its reach

    def finish(self, block: Block, parts: Sequence[Buffer]) -> Buffer:
        """The verified bytes of a linked block. Its sources must have been finished."""
        if block.header.model != LONG:
            return parts[0]
        self.forget(block.start - block.window())
        layout, (script, rest) = long.read(block.header.parameters, block.size), parts
        with blaming(block):
            self._check_reach(block.start - block.header.offset, layout.reach)
            if not all(start in self.blocks for start in sources_of(block)):
                raise CorruptError("a block copies from one that is not there")
            sources = [self.blocks[start] for start in sources_of(block)]
            data = long.assemble(
                layout, long.copies_of(layout, script, block.size), rest, sources, block.size
            )
        self.keep(block, verified(data, block))
        return data

    def keep(self, block: Block, data: Buffer) -> None:
        if block.start not in self.blocks:
            bisect.insort(self._starts, block.start)
        self.blocks[block.start] = data
        if block.header.last:
            self._drop(slice(None))

    def forget(self, before: int) -> None:
        self._drop(slice(bisect.bisect_left(self._starts, before)))

    def _drop(self, part: slice) -> None:
        for start in self._starts[part]:
            del self.blocks[start]
        del self._starts[part]

    def _check_reach(self, stream: int, reach: int) -> None:
        """With one reach to a stream, no block asks for what an earlier one let go."""
        if stream == self._stream and reach != self._reach:
            raise CorruptError("the blocks of a stream differ in their reach")
        self._stream, self._reach = stream, reach


class FetchingHistory(History):
    """For a reader that skips blocks of a seekable archive: it decodes those that turn out to be needed.

    `origin` is where the archive starts in `file`. `admit` may refuse a block, by raising.

    Fetching can displace what is held, so each block read may decode the same long chain again. Once that has
    cost as much as the stream so far, the whole window is fetched, and reading on needs no more.
    """

    def __init__(
        self, file: IO[bytes], origin: int, reference: Dictionary | None, admit: Callable[[Block], object]
    ) -> None:
        super().__init__()
        self._file, self._origin, self._reference, self._admit = file, origin, reference, admit
        self._index: dict[int, Block] = {}  # by start, as far as it has been needed
        self._latest = -1  # the start of the last block that was asked for
        self._fetched = 0  # bytes, since the last seek back or whole window

    def finish(self, block: Block, parts: Sequence[Buffer]) -> Buffer:
        if block.start <= self._latest:  # after a seek back
            self._drop(slice(bisect.bisect_left(self._starts, block.start), None))
            self._fetched = 0
        self._latest = block.start
        self.forget(block.start - block.window())
        if not all(start in self.blocks for start in sources_of(block)):
            resume = self._file.tell()
            try:
                self._fetch(block)
            finally:
                self._file.seek(resume)
        return super().finish(block, parts)

    def _fetch(self, wanted: Block) -> None:
        self._extend_index(wanted)
        oldest = wanted.start - wanted.window()
        needed = self._missing(sources_of(wanted))
        catches_up = self._fetched > wanted.header.offset
        if catches_up or (needed and min(needed) < oldest):
            self._drop(slice(None))  # what is held and the older blocks might not fit in one window
            needed = self._missing(sources_of(wanted))
        missing = needed
        if catches_up:
            missing = needed | self._missing(start for start in self._index if oldest <= start < wanted.start)
        self._fetched = 0 if catches_up else self._fetched + sum(block.size for block in missing.values())
        for start, block in sorted(missing.items()):
            self._admit(block)
            # Damage to a block that is only fetched in advance shows if and when it is needed.
            with contextlib.suppress(*() if start in needed else (CorruptError,)):
                payload = read_payload(self._file, block, self._origin)
                super().finish(block, decode_parts(payload, block, self._reference, ignore_progress))

    def _missing(self, starts: Iterable[int]) -> dict[int, Block]:
        """The blocks of model 16 at `starts` that are not held, and their sources likewise."""
        found: dict[int, Block] = {}
        pending = list(starts)
        while pending:
            start = pending.pop()
            block = self._index.get(start)
            if block and block.header.model == LONG and start not in found and start not in self.blocks:
                found[start] = block
                pending += sources_of(block)
        return found

    def _extend_index(self, wanted: Block) -> None:
        before = next(reversed(self._index.values()), None)
        if not before or before.stop < wanted.start:
            self._file.seek(self._origin + (before.end_position if before else 0))
            for block in Reader(self._file, before):
                if block.size:
                    self._index[block.start] = block
                if block.stop >= wanted.start:
                    break
