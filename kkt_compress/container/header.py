"""A block's header: magic, the body's length, the body, and a CRC over those three.

That frame is the same in every version of the format, so damage is never mistaken for a newer version. It
has a short form with 16-bit CRCs, which keeps a small input's overhead within 24 bytes, and a long form
with 32-bit CRCs.
"""

import itertools
from typing import NamedTuple

from ..errors import CorruptError, UnsupportedError
from ..models.base import MAX_BLOCK_SIZE, MAX_PARAMETERS, Parameters
from ..native.runtime.buffers import Buffer
from .checks import CHECKSUM_BYTES, CRC16, CRC32, Crc
from .integers import decode_integers, encode_integers

MAGIC = b"\x8fKT"  # starts every block, so it is the sync marker too
VERSION = 1

LAST = 1  # the block ends its stream
CONTINUES = 2  # the block is not its stream's first, and has an offset and a previous checksum
ENDS_LINE = 4  # the block's last byte is a line feed
KNOWN_FLAGS = LAST | CONTINUES | ENDS_LINE

LONG_FORM = 0x80  # set in the first byte of a three-byte length
LONG_LENGTH_BYTES = 3
LEAD_BYTES = len(MAGIC) + LONG_LENGTH_BYTES  # enough to tell a header's length; no header is shorter

MAX_BODY_BYTES = 1 << 20  # holds MAX_PARAMETERS of the longest integers
MAX_SHORT_PAYLOAD = 1 << 13  # a 16-bit CRC narrows a flipped bit in so many bytes down to three places
MAX_PAYLOAD = 1 << 36  # a model may spend 32 bits on each bit of the largest block
MAX_STREAM_SIZE = (1 << 63) - 1


class Header(NamedTuple):
    model: int
    parameters: Parameters
    offset: int  # of the block's first original byte, within its stream
    size: int  # of the original bytes
    payload_size: int
    previous: int  # the previous block's checksum, or 0 in a stream's first block
    checksum: int
    payload_crc: int
    last: bool
    ends_line: bool
    short: bool

    @property
    def first(self) -> bool:
        return self.offset == 0

    @property
    def crc(self) -> Crc:
        return CRC16 if self.short else CRC32

    def follows(self, before: "Header | None") -> bool:
        """Whether this block may come straight after `before`, which is None at an archive's start."""
        if before is None or before.last:
            return self.first
        return self.offset == before.offset + before.size and self.previous == before.checksum


def encode_header(header: Header, payload: Buffer) -> bytes:
    """The bytes of `header`. Its form, and what it says of the payload, are worked out here."""
    flags = LAST * header.last | CONTINUES * (not header.first) | ENDS_LINE * header.ends_line
    link = () if header.first else (header.offset, header.previous)
    fields = encode_integers(
        (VERSION, flags, *link, header.size, len(payload), header.model, *header.parameters)
    )
    short = (
        header.first
        and header.last
        and len(payload) <= MAX_SHORT_PAYLOAD
        and len(fields) + CHECKSUM_BYTES + CRC16.nbytes < LONG_FORM
    )
    crc = CRC16 if short else CRC32
    body = fields + header.checksum.to_bytes(CHECKSUM_BYTES) + crc.of(payload).to_bytes(crc.nbytes)
    length = len(body).to_bytes(1) if short else (LONG_FORM << 16 | len(body)).to_bytes(LONG_LENGTH_BYTES)
    framed = MAGIC + length + body
    return framed + crc.of(framed).to_bytes(crc.nbytes)


class Frame(NamedTuple):
    """Where the parts of a header lie, in bytes from its start."""

    body_start: int
    body_end: int
    crc: Crc

    @property
    def nbytes(self) -> int:
        return self.body_end + self.crc.nbytes

    def syndrome(self, header: bytes) -> int:
        """Zero if the header's CRC matches."""
        return self.crc.of(header[: self.body_end]) ^ int.from_bytes(header[self.body_end : self.nbytes])


def decode_frame(lead: bytes) -> Frame:
    """The frame of the header that starts with these LEAD_BYTES or more."""
    if not lead.startswith(MAGIC):
        raise CorruptError("no block starts here")
    if lead[len(MAGIC)] < LONG_FORM:
        start, length, crc = len(MAGIC) + 1, lead[len(MAGIC)], CRC16
    else:
        start, length, crc = (
            LEAD_BYTES,
            int.from_bytes(lead[len(MAGIC) : LEAD_BYTES]) ^ LONG_FORM << 16,
            CRC32,
        )
    if not CHECKSUM_BYTES + crc.nbytes < length <= MAX_BODY_BYTES:
        raise CorruptError("a header's length is out of range")
    return Frame(start, start + length, crc)


def decode_header(data: bytes) -> Header:
    """Parse one whole header, and check every field's range."""
    frame = decode_frame(data)
    if frame.syndrome(data):
        raise CorruptError("a header does not match its CRC")
    crc_start = frame.body_end - frame.crc.nbytes
    checksum_start = crc_start - CHECKSUM_BYTES
    fields = decode_integers(data[frame.body_start : checksum_start])
    try:
        if (version := next(fields)) != VERSION:
            raise UnsupportedError(f"format version {version} needs a newer kkt")
        if (flags := next(fields)) & ~KNOWN_FLAGS:
            raise UnsupportedError(f"block flag {flags & ~KNOWN_FLAGS:#x} needs a newer kkt")
        offset, previous = (next(fields), next(fields)) if flags & CONTINUES else (0, 0)
        size, payload_size, model = next(fields), next(fields), next(fields)
    except StopIteration:
        raise CorruptError("a header lacks a field") from None
    header = Header(
        model,
        tuple(itertools.islice(fields, MAX_PARAMETERS + 1)),
        offset,
        size,
        payload_size,
        previous,
        checksum=int.from_bytes(data[checksum_start:crc_start]),
        payload_crc=int.from_bytes(data[crc_start : frame.body_end]),
        last=bool(flags & LAST),
        ends_line=bool(flags & ENDS_LINE),
        short=frame.crc is CRC16,
    )
    _check_ranges(header, flags)
    return header


def _check_ranges(header: Header, flags: int) -> None:
    for name, value, least, most in (
        ("size", header.size, int(flags != LAST), MAX_BLOCK_SIZE),
        ("offset", header.offset, int(bool(flags & CONTINUES)), MAX_STREAM_SIZE - header.size),
        ("previous checksum", header.previous, 0, (1 << 8 * CHECKSUM_BYTES) - 1),
        ("payload size", header.payload_size, 0, MAX_SHORT_PAYLOAD if header.short else MAX_PAYLOAD),
        ("number of parameters", len(header.parameters), 0, MAX_PARAMETERS),
    ):
        if not least <= value <= most:
            raise CorruptError(f"a block's {name} is outside the range from {least} to {most}")
