"""One block, coded by its model. The functions here run on any thread, or in another process."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from .. import models
from ..errors import CorruptError
from ..models.base import MEMORY_PER_STEP, STEPS_PER_BYTE, Coded, Encoder, Need, Progress, Settings
from ..models.store import NUMBER as STORED
from ..native.runtime.buffers import Buffer
from .checks import checksum
from .header import Header, encode_header
from .splitter import LINE_FEED, Link


class Block(NamedTuple):
    """Where a block is and what its header says. It holds no data and no file, and can be pickled."""

    position: int  # of the header, in the archive
    header_size: int
    start: int  # of the block's bytes, in the original of the whole archive
    header: Header

    @property
    def size(self) -> int:
        """The number of original bytes."""
        return self.header.size

    @property
    def stop(self) -> int:
        return self.start + self.size

    @property
    def compressed_size(self) -> int:
        """The bytes of header and payload."""
        return self.header_size + self.header.payload_size

    @property
    def payload_position(self) -> int:
        return self.position + self.header_size

    @property
    def end_position(self) -> int:
        return self.position + self.compressed_size

    @property
    def model(self) -> str:
        return self._registration.name

    @property
    def is_linked(self) -> bool:
        """Whether it refers to bytes outside it."""
        return self.header.model in models.LINKED

    @property
    def _registration(self) -> models.Registration:
        return models.LINKED.get(self.header.model) or models.by_number(self.header.model)

    def need(self) -> Need | None:
        """The base or the dictionary that it is coded against."""
        if not self.is_linked:
            return None
        self.memory()
        return self._registration.load_linked().need(self.header.parameters, self.size)

    def window(self) -> int:
        """The most bytes of earlier blocks that are held while it is decoded."""
        header = self.header
        return (
            min(header.offset, *header.parameters[:1])
            if header.model == models.LONG and header.parameters
            else 0
        )

    def memory(self) -> int:
        """The bytes that decoding allocates, with the payload and the window. Checks the parameters."""
        with blaming(self):
            model = self._registration.load().decode_memory(self.header.parameters, self.size)
        return self.header.payload_size + model + self.window()

    def work(self) -> int:
        """What decoding counts as against an output limit, in bytes: the size, or more if it is slow."""
        steps = (self.memory() - self.window()) // MEMORY_PER_STEP
        steps += self._registration.load().decode_work(self.header.parameters, self.size)
        return max(self.size, steps // STEPS_PER_BYTE)

    def describe(self) -> str:
        """The model's parameters in a few words."""
        self.memory()
        return self._registration.load().describe(self.header.parameters, self.size)


@contextlib.contextmanager
def blaming(block: Block) -> Iterator[None]:
    """Give a model's CorruptError the block's position."""
    try:
        yield
    except CorruptError as error:
        raise CorruptError(error.reason, block.position) from None


def encode_block(
    data: Buffer, link: Link, encoder: Encoder, settings: Settings, progress: Progress
) -> tuple[Buffer, ...]:
    """The header and the payload for `data`."""
    if not data:
        return store_block(data, link)
    return _frame(encoder.encode(data, settings, progress), data, link)


def store_block(data: Buffer, link: Link) -> tuple[Buffer, ...]:
    """As `encode_block`, with nothing to import or to load."""
    return _frame(Coded(STORED, (), data), data, link)


def _frame(coded: Coded, data: Buffer, link: Link) -> tuple[Buffer, ...]:
    header = Header(
        coded.model,
        coded.parameters,
        size=len(data),
        payload_size=0,
        payload_crc=0,
        short=False,
        **link._asdict(),
    )
    return encode_header(header, coded.payload), coded.payload


def check_payload(block: Block, payload_crc: int) -> None:
    if payload_crc != block.header.payload_crc:
        raise CorruptError("a block's payload does not match its CRC", block.position)


def decode_block(payload: Buffer, block: Block, progress: Progress) -> Buffer:
    """The verified bytes of a block that is not linked. `block.memory()` has accepted the parameters."""
    header = block.header
    check_payload(block, header.crc.of(payload))
    with blaming(block):
        data = models.by_number(header.model).load().decode(header.parameters, payload, header.size, progress)
    return verified(data, block)


def verified(data: Buffer, block: Block) -> Buffer:
    header = block.header
    if checksum(data, header.previous) != header.checksum:
        raise CorruptError("a block's decoded bytes do not match their checksum", block.position)
    if header.ends_line and data[-1:] != LINE_FEED:
        raise CorruptError("a block does not end a line as its header says", block.position)
    return data
