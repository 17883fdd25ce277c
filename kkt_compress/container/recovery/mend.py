"""Decoding a block whose payload may be damaged: all of it if one bit will mend it, or else what remains."""

import contextlib
from collections.abc import Iterator

from ... import models
from ...errors import CorruptError
from ...models.base import Partial, Progress
from ...native.runtime.buffers import Buffer
from ..block import Block, decode_block
from .repair import flip, locate_flips
from .scan import SECTOR

# A payload above this share of its block is mostly bytes as they were, which outlive damage.
CODED_SHARE = 0.75


class Mending:
    def __init__(self, block: Block) -> None:
        self.block = block
        self.remains = Partial.of_start(b"")  # once `decode` has failed

    def decode(self, payload: bytes, progress: Progress) -> tuple[Buffer, ...]:
        """The verified bytes, or CorruptError. A bit is flipped back if CRC and checksum then match."""
        block = self.block
        for candidate in repairs(payload, block):
            if candidate is payload:
                return (decode_block(payload, block, progress),)
            with contextlib.suppress(CorruptError):
                return (decode_block(candidate, block, progress),)
        self.remains = decode_remains(payload, block, progress)
        raise CorruptError("a block's payload is beyond repair", block.position)


def repairs(payload: bytes, block: Block) -> Iterator[Buffer]:
    """The payload itself if it matches its CRC, or else each version that does with one bit flipped."""
    header = block.header
    if len(payload) == header.payload_size:
        if syndrome := header.crc.of(payload) ^ header.payload_crc:
            yield from (flip(payload, bit) for bit in locate_flips(header.crc, syndrome, len(payload)))
        else:
            yield payload


def before_blank(payload: bytes, block: Block) -> bytes:
    """A code gives nonsense after damage, so it is cut at a blank sector, the one kind that shows."""
    if block.header.payload_size < CODED_SHARE * block.size and (blank := payload.find(bytes(SECTOR))) >= 0:
        return payload[:blank]
    return payload


def decode_remains(payload: bytes, block: Block, progress: Progress) -> Partial:
    model = models.by_number(block.header.model).load()
    return model.decode_partial(block.header.parameters, before_blank(payload, block), block.size, progress)
