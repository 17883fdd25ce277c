"""Signatures, 32 places at a time.

Two bytes are too few to go by: one of zlib's headers is also the commonest instruction of x86-64. So a stream
counts only if its first block starts well, and data without streams never loads the kernels that unpack.
"""

from ....models.transforms.deflate.kernels.reading import END, INVALID, peek, read_header, read_token
from ....models.transforms.deflate.state import DYNAMIC, FIXED
from ....models.transforms.kernels.lanes import LANES, read_lanes, where
from ....native.compiler.jit import Record, View, entry, inline
from ....native.compiler.records import read_u16, read_u32, read_u64
from ....native.compiler.scalars import trailing_zeros
from ..sites import MIN_PACKED, PACKED, Search, Signature
from .texts import find_text

NONE, DEFLATE, ZLIB, PNG, JPEG, *_ = map(int, Signature)
GZIP_MAGIC, ZIP_MAGIC, PNG_MAGIC, JPEG_MAGIC = (
    int.from_bytes(magic, "little")
    for magic in (b"\x1f\x8b\x08", b"PK\3\4", b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff")
)
GZIP_HEADER, HEADER_CRC, EXTRA, NAME, COMMENT, RESERVED = 10, 2, 4, 8, 16, 0xE0
MAX_NAME = 1 << 8
ZIP_HEADER, ZIP_METHOD, ZIP_LENGTHS, DEFLATED = 30, 8, 26, 8
USUAL_ZLIB = 0x78  # a header's first byte. After the others, a fixed block is more likely chance
PROBE = 512  # bytes of fixed blocks that are read
MAX_SEGMENTS, FIRST_MARKER, TABLES = 64, 0xC0, 0xDB
# One to four tables, each of 8-bit or of 16-bit numbers.
TABLES_BYTES = tuple(65 * count + 64 * wide for count in range(1, 5) for wide in range(count + 1))


@inline
def _candidates(data: View, position: int) -> int:
    """A bit for each place whose two bytes could start a zlib, gzip, zip, PNG or JPEG header."""
    first, second = read_lanes(data, position), read_lanes(data, position + 1)
    return (
        where(first, 0x8F, 0x08) & where(second, 0x20, 0x00)
        | where(first, 0xFF, 0x1F) & where(second, 0xFF, 0x8B)
        | where(first, 0xFF, 0x50) & where(second, 0xFF, 0x4B)
        | where(first, 0xFF, 0x89) & where(second, 0xFF, 0x50)
        | where(first, 0xFF, 0xFF) & where(second, 0xFF, 0xD8)
    )


@inline
def _after_gzip_header(data: View, position: int) -> int:
    flags, position = data[position + 3], position + GZIP_HEADER
    if flags & EXTRA:
        position += 2 + read_u16(data, position)
    for _ in range((flags & NAME) // NAME + (flags & COMMENT) // COMMENT):
        stop = min(position + MAX_NAME, len(data))
        while position < stop and data[position]:
            position += 1
        position += 1
    return len(data) if flags & RESERVED else position + (flags & HEADER_CRC)


@inline
def _starts_well(reader: Record, start: int, may_be_fixed: bool) -> bool:
    """Any bits can follow a fixed block's header, so its tokens must make sense, and so must its end."""
    reader.bit, block, produced = 8 * start, reader.block, 0
    if start + MIN_PACKED > len(reader.packed):
        return False
    while read_header(reader):
        if block.kind != FIXED:
            return block.kind == DYNAMIC or block.padding == 0
        token = 0
        while token != END:
            if reader.bit > 8 * (start + PROBE):
                return True
            token, used = read_token(reader, peek(reader.packed, reader.bit))
            if not may_be_fixed or token == INVALID or (token >> 16 > 0 and token & 0xFFFF > produced):
                return False
            reader.bit += used
            produced += max(token >> 16, 1)
        if block.final:
            padding = peek(reader.packed, reader.bit) & (1 << (-reader.bit & 7)) - 1
            return reader.bit >= 8 * (start + MIN_PACKED) and padding == 0
    return False


@inline
def _leads_to_tables(data: View, position: int) -> bool:
    """Whether JPEG segments run from here to quantisation tables. Quiet sound is full of their markers."""
    for _ in range(MAX_SEGMENTS):
        if position + 4 > len(data) or data[position] != 0xFF or data[position + 1] < FIRST_MARKER:
            return False
        length = data[position + 2] << 8 | data[position + 3]
        if data[position + 1] == TABLES:
            return length - 2 in TABLES_BYTES
        position += 2 + length
    return True


@inline
def _signature(search: Record, position: int) -> int:
    data, signature = search.reader.packed, DEFLATE
    word, search.start = read_u64(data, position), position
    if word & 0x8F == 0x08:
        if ((word & 0xFF) << 8 | word >> 8 & 0xFF) % 31:
            return NONE
        signature = ZLIB
    elif word & 0xFFFFFF == GZIP_MAGIC:
        search.start = _after_gzip_header(data, position)
    elif word & 0xFFFFFFFF == ZIP_MAGIC and read_u16(data, position + ZIP_METHOD) == DEFLATED:
        lengths = read_u32(data, position + ZIP_LENGTHS)
        search.start = position + ZIP_HEADER + (lengths & 0xFFFF) + (lengths >> 16)
    elif word & 0xFFFFFF == JPEG_MAGIC:
        return JPEG if _leads_to_tables(data, position + 2) else NONE
    else:
        return PNG if word == PNG_MAGIC else NONE
    may_be_fixed = signature != ZLIB or word & 0xFF == USUAL_ZLIB
    start = search.start + (2 if signature == ZLIB else 0)
    return signature if _starts_well(search.reader, start, may_be_fixed) else NONE


@inline
def _find_packed(search: Record, first: int) -> int:
    data = search.reader.packed
    last = len(data) - MIN_PACKED
    for position in range(first, last + 1, LANES):
        candidates = _candidates(data, position)
        while candidates:
            place = position + trailing_zeros(candidates)
            candidates &= candidates - 1
            signature = _signature(search, place) if place <= last else NONE
            if signature != NONE:
                return signature
    return NONE


@entry(Search)
def find(search: Record, first: int) -> int:
    """The first signature of one sort from `first` on, with its site in `search.start`."""
    return _find_packed(search, first) if search.sort == PACKED else find_text(search, first)
