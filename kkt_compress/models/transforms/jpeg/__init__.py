"""JPEG pictures as their coefficients, coded by the mixer. `docs/format-jpeg.md` has the format.

A range holds one picture or several, which share one model. Its output is the *plain* bytes, which are all
but the Huffman-coded data, and then the model's payload. The side data says where the pictures are.
"""

from collections.abc import Iterable

from ....errors import CorruptError
from ..mixers import MAX_TABLE_BITS, MIN_TABLE_BITS
from ..resizing import Meter, SideReader, pack_numbers
from . import model, pictures, planes

SIDE_SHARE = 8  # no more pictures are taken once the side data is this share of the range
PYTHON_MEMORY = 2 << 20  # a picture's parsed segments, and a scan's Huffman tables


def forward(data: memoryview, starts: Iterable[int], meter: Meter) -> tuple[int, bytearray, bytes] | None:
    """How many bytes at the start of `data` are transformed; their output; the side data.

    `starts` are where each picture's tables begin, in order. What cannot be handled stays plain, and the
    result is None if that is everything, or if the payload would be longer than `data`.
    """
    packer = pictures.Packer(data, meter)
    plain, side, size = bytearray(), bytearray(), 0
    for start in starts:
        if start >= size and (packed := packer.pack(start)):
            plain += data[size:start]
            side += pack_numbers(start - size, sum(map(len, packed.plain))) + packed.side
            for part in packed.plain:
                plain += part
            size = packed.end
            if len(side) > len(data) // SIDE_SHARE + pictures.MIN_NOTE_BYTES:
                break
    payload = packer.finish()
    if not size or payload is None:
        return None
    head = pack_numbers(packer.table_bits, len(plain))
    plain += payload
    return size, plain, head + side


def inverse(source: memoryview, side: memoryview, target: memoryview, cut: bool, meter: Meter) -> int:
    reader = SideReader(side)
    table_bits = reader.number(MIN_TABLE_BITS, MAX_TABLE_BITS)
    plain_size = reader.number(1, len(target))
    plain, payload = SideReader(source[:plain_size]), source[plain_size:]
    unpacker = pictures.Unpacker(payload, table_bits, target, cut, meter)
    try:
        while reader.rest:
            unpacker.copy(plain.take(reader.number(0, plain_size)))
            unpacker.unpack(plain.take(reader.number(1, plain_size)), reader)
        if plain.rest or unpacker.filled < len(target):
            raise CorruptError("a range's JPEG pictures do not add up to its size")
    except CorruptError:
        if not cut:
            raise
    return unpacker.filled


def memory(extent: int) -> int:
    buffers = 3 * extent  # the payload, the output, the notes, and copies of the side data
    return planes.most_memory(extent) + model.MEMORY + buffers + PYTHON_MEMORY
