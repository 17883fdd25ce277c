"""One block, coded by its model. The functions here run on any thread, or in another process."""

from typing import NamedTuple

from .. import models
from ..errors import CorruptError
from ..models.base import STEPS_PER_BYTE, Coded, Encoder, Progress, Settings
from ..models.store import NUMBER as STORED
from ..native.runtime.buffers import Buffer
from .checks import checksum
from .header import Header, encode_header
from .splitter import LINE_FEED, Link

MEMORY_PER_STEP = 1 << 10  # bytes of tables whose setting up counts as one step of work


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
        return models.by_number(self.header.model).name

    def memory(self) -> int:
        """The bytes that decoding allocates, the payload included. Checks the model's parameters."""
        model = models.by_number(self.header.model).load()
        try:
            return self.header.payload_size + model.decode_memory(self.header.parameters, self.size)
        except CorruptError as error:
            raise CorruptError(error.reason, self.position) from None

    def work(self) -> int:
        """What decoding counts as against an output limit, in bytes: the size, or more if it is slow."""
        steps = self.memory() // MEMORY_PER_STEP
        steps += models.by_number(self.header.model).load().decode_work(self.header.parameters, self.size)
        return max(self.size, steps // STEPS_PER_BYTE)

    def describe(self) -> str:
        """The model's parameters in a few words."""
        self.memory()
        return models.by_number(self.header.model).load().describe(self.header.parameters, self.size)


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
    """The verified original bytes. `block.memory()` has accepted the parameters."""
    header = block.header
    check_payload(block, header.crc.of(payload))
    try:
        data = models.by_number(header.model).load().decode(header.parameters, payload, header.size, progress)
    except CorruptError as error:
        raise CorruptError(error.reason, block.position) from None
    if checksum(data, header.previous) != header.checksum:
        raise CorruptError("a block's decoded bytes do not match their checksum", block.position)
    if header.ends_line and data[-1:] != LINE_FEED:
        raise CorruptError("a block does not end a line as its header says", block.position)
    return data
