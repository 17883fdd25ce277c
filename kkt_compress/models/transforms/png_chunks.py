"""A run of PNG's IDAT chunks as their contents alone. The lengths, names and CRCs between them are rebuilt.

The side data is the chunks' lengths, as runs: a length, then how many chunks have it.
"""

import binascii
import itertools
import struct
from collections.abc import Iterator

from ...errors import CorruptError
from .resizing import Meter, SideReader, pack_numbers

NAME = b"IDAT"
HEAD = struct.Struct(">I4s")  # the length of the contents, and the name
CRC_BYTES = 4
FRAME_BYTES = HEAD.size + CRC_BYTES
CHUNK_STEPS = 512


def _crc(contents: memoryview) -> bytes:
    return binascii.crc32(contents, binascii.crc32(NAME)).to_bytes(CRC_BYTES)


def intact_chunks(data: memoryview, meter: Meter) -> Iterator[memoryview]:
    """The contents of the IDAT chunks that `data` starts with, up to the first that is cut or damaged."""
    while len(data) >= FRAME_BYTES:
        length, name = HEAD.unpack_from(data)
        end = HEAD.size + length
        if name != NAME or end + CRC_BYTES > len(data):
            return
        meter.spend(CHUNK_STEPS + length)
        if data[end : end + CRC_BYTES] != _crc(data[HEAD.size : end]):
            return
        yield data[HEAD.size : end]
        data = data[end + CRC_BYTES :]


def forward(data: memoryview, most: int, meter: Meter) -> tuple[int, bytearray, bytes]:
    """The size of the intact chunks that `data` starts with, up to `most`; their contents; the side data."""
    joined, side, size = bytearray(), bytearray(), 0
    for length, run in itertools.groupby(intact_chunks(data[:most], meter), len):
        count = 0
        for contents in run:
            joined += contents
            count += 1
        side += pack_numbers(length, count)
        size += count * (length + FRAME_BYTES)
    return size, joined, bytes(side)


def inverse(source: memoryview, side: memoryview, target: memoryview, cut: bool, meter: Meter) -> int:
    reader, filled = SideReader(side), 0
    while reader.rest:
        length = reader.number(0, len(target))
        for _ in range(reader.number(1, (len(target) - filled) // (length + FRAME_BYTES))):
            meter.spend(CHUNK_STEPS)
            contents, source = source[:length], source[length:]
            HEAD.pack_into(target, filled, length, NAME)
            start, filled = filled + HEAD.size, filled + HEAD.size + len(contents)
            target[start:filled] = contents
            if len(contents) < length:
                return filled
            target[filled : filled + CRC_BYTES] = _crc(contents)
            filled += CRC_BYTES
    if source:
        raise CorruptError("a PNG's chunks are shorter than their contents")
    return filled


def memory(extent: int) -> int:
    return 0
