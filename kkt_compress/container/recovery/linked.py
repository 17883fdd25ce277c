"""Rescuing linked blocks. Damage spreads only along copies, so each byte of a damaged block has a mark.

A block's marks are assembled from those of its sources, exactly as its bytes are.
"""

import contextlib
import re
from collections.abc import Iterator

from ...errors import CorruptError
from ...models import LONG
from ...models.base import Partial, Progress
from ...models.linked import copies, long
from ...models.linked.reference import Dictionary
from ...native.runtime.buffers import Buffer
from ..block import Block, verified
from ..linked import History, check_reference, decode_parts, model_given, sources_of
from .mend import before_blank, repairs

LOST, UNVERIFIED, SOUND = range(3)  # a lost byte is a zero too, so one number stands for a lost block in both


def marked_runs(marks: Buffer) -> Iterator[tuple[range, int]]:
    for run in re.finditer(rb"\x00+|\x01+|\x02+", marks):
        yield range(*run.span()), marks[run.start()]


def _marks_of(partial: Partial, length: int) -> bytearray:
    return copies.padded(partial._replace(data=memoryview(bytes([UNVERIFIED]) * length)), length)


class LinkedRescue:
    """For the linked blocks of one archive, in order."""

    def __init__(self, reference: Dictionary | None) -> None:
        self._reference = reference
        self._data, self._marks = History(), History()  # a verified block has no marks

    def remains(self, payload: bytes, block: Block, progress: Progress) -> Partial:
        """What a damaged payload gives by itself: of a block with copies, the bytes between them."""
        header, payload = block.header, before_blank(payload, block)
        if header.model == LONG:
            return long.partial_rest(
                long.read(header.parameters, block.size), payload, self._reference, progress
            )
        return model_given(block, self._reference).decode_partial(
            header.parameters, payload, block.size, progress
        )

    def decode(self, payload: bytes, block: Block, progress: Progress) -> tuple[Buffer, Buffer | None]:
        """The block's bytes, and their marks unless its checksum matches."""
        check_reference(block, self._reference)
        for history in (self._data, self._marks):
            history.forget(block.start - block.window())
        data, marks = self._decode(payload, block, progress)
        if block.header.model == LONG:
            self._data.keep(block, data)
            if marks is not None:
                self._marks.keep(block, marks)
        return data, marks

    def _decode(self, payload: bytes, block: Block, progress: Progress) -> tuple[Buffer, Buffer | None]:
        for candidate in repairs(payload, block):
            with contextlib.suppress(CorruptError):
                parts = decode_parts(candidate, block, self._reference, progress)
                if block.header.model != LONG:
                    return parts[0], None
                script, rest = parts
                data, marks = self._assemble(
                    block, script, rest, SOUND if candidate is payload else UNVERIFIED
                )
                if marks is None or any(self._source_marks(start) != SOUND for start in sources_of(block)):
                    return data, marks
        remains = self.remains(payload, block, progress)
        if block.header.model != LONG:
            return copies.padded(remains, block.size), _marks_of(remains, block.size)
        layout = long.read(block.header.parameters, block.size)
        with contextlib.suppress(CorruptError):
            script, length = (
                layout.script.decode(payload[: layout.script.payload_size], progress, 0),
                layout.rest.length,
            )
            data, marks = self._assemble(
                block, script, copies.padded(remains, length), _marks_of(remains, length)
            )
            return data, marks and bytes(marks).replace(bytes([SOUND]), bytes([UNVERIFIED]))
        return bytes(block.size), bytes(block.size)

    def _source_marks(self, start: int) -> Buffer | int:
        return self._marks.blocks.get(start, SOUND if start in self._data.blocks else LOST)

    def _assemble(
        self, block: Block, script: Buffer, rest: Buffer, rest_marks: Buffer | int
    ) -> tuple[Buffer, Buffer | None]:
        layout, starts = long.read(block.header.parameters, block.size), sources_of(block)
        listed = long.copies_of(layout, script, block.size)
        data = long.assemble(
            layout, listed, rest, [self._data.blocks.get(s, LOST) for s in starts], block.size
        )
        with contextlib.suppress(CorruptError):
            return verified(data, block), None
        if isinstance(rest_marks, int):
            rest_marks = bytes([rest_marks]) * len(rest)
        return data, long.assemble(layout, listed, rest_marks, [*map(self._source_marks, starts)], block.size)
