"""Decoding the blocks that refer to a base, to a dictionary, or to earlier blocks of their stream."""

from collections.abc import Callable, Sequence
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
        self.blocks: dict[int, Buffer] = {}  # in order

    def finish(self, block: Block, parts: Sequence[Buffer]) -> Buffer:
        """The verified bytes of a linked block. Its sources must have been finished."""
        if block.header.model != LONG:
            return parts[0]
        self.forget(block.start - block.window())
        layout, (script, rest) = long.read(block.header.parameters, block.size), parts
        with blaming(block):
            if not all(start in self.blocks for start in sources_of(block)):
                raise CorruptError("a block copies from one that is not there")
            sources = [self.blocks[start] for start in sources_of(block)]
            data = long.assemble(
                layout, long.copies_of(layout, script, block.size), rest, sources, block.size
            )
        self.keep(block, verified(data, block))
        return data

    def keep(self, block: Block, data: Buffer) -> None:
        in_order = block.start > next(reversed(self.blocks), -1)
        self.blocks[block.start] = data
        if not in_order:
            self.blocks = dict(sorted(self.blocks.items()))
        if block.header.last:
            self.blocks.clear()

    def forget(self, before: int) -> None:
        while (oldest := next(iter(self.blocks), before)) < before:
            del self.blocks[oldest]


class FetchingHistory(History):
    """For a reader that skips blocks of a seekable archive: it decodes those that turn out to be needed.

    `origin` is where the archive starts in `file`. `admit` may refuse a block, by raising.
    """

    def __init__(
        self, file: IO[bytes], origin: int, reference: Dictionary | None, admit: Callable[[Block], object]
    ) -> None:
        super().__init__()
        self._file, self._origin, self._reference, self._admit = file, origin, reference, admit
        self._index: dict[int, Block] = {}  # by start, as far as it has been needed

    def finish(self, block: Block, parts: Sequence[Buffer]) -> Buffer:
        while next(reversed(self.blocks), -1) >= block.start:  # after a seek back
            self.blocks.popitem()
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
        missing = self._missing(wanted)
        if missing and missing[0].start < wanted.start - wanted.window():
            self.blocks.clear()  # what is held and the older blocks might not fit in one window
            missing = self._missing(wanted)
        for block in missing:
            self._admit(block)
            payload = read_payload(self._file, block, self._origin)
            super().finish(block, decode_parts(payload, block, self._reference, ignore_progress))

    def _missing(self, wanted: Block) -> list[Block]:
        """Its sources that are not held, and theirs, in order."""
        found: dict[int, Block] = {}
        pending = [wanted]
        while pending:
            for start in sources_of(pending.pop()):
                source = self._index.get(start)
                if source and source.header.model == LONG and start not in found and start not in self.blocks:
                    found[start] = source
                    pending.append(source)
        return [found[start] for start in sorted(found)]

    def _extend_index(self, wanted: Block) -> None:
        before = next(reversed(self._index.values()), None)
        if not before or before.stop < wanted.start:
            self._file.seek(self._origin + (before.end_position if before else 0))
            for block in Reader(self._file, before):
                if block.size:
                    self._index[block.start] = block
                if block.stop >= wanted.start:
                    break
