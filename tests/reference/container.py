"""A plain reader of the container, written from docs/format.md. It shares no code with the package.

`read_blocks(archive)` yields each block's model, parameters, payload and size. `decode(archive, models)` also
decodes the blocks and checks their checksums.
"""

from typing import NamedTuple

import xxhash

MAGIC = bytes([0x8F, 0x4B, 0x54])
LAST, CONTINUES, ENDS_LINE = 1, 2, 4


class Invalid(Exception):
    pass


def require(condition, what):
    if not condition:
        raise Invalid(what)


def crc16(data):
    crc = 0xFFFF
    for byte in data:
        crc ^= byte << 8
        for _ in range(8):
            crc = (crc << 1 ^ 0x1021 if crc & 0x8000 else crc << 1) & 0xFFFF
    return crc


def crc32(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xEDB88320 if crc & 1 else crc >> 1  # the polynomial, low bit first
    return crc ^ 0xFFFFFFFF


class Cursor:
    """Takes items from the front of a sequence."""

    def __init__(self, items):
        self.items = items
        self.position = 0

    def left(self):
        return len(self.items) - self.position

    def peek(self, count):
        return self.items[self.position : self.position + count]

    def take(self, count):
        require(count <= self.left(), "ends early")
        self.position += count
        return self.items[self.position - count : self.position]


def read_integers(data):
    bits = Cursor("".join(f"{byte:08b}" for byte in data))
    integers = []
    while bits.peek(2) == "11":
        length = 0
        while (pair := bits.take(2)) != "01":
            require(pair in ("00", "11"), "doubled bits")
            length = 2 * length + int(pair[0])
        require(length <= 64, "integer length")
        digits = bits.take(length)
        require(length == 1 or digits[0] == "1", "leading zero")
        integers.append(int(digits, 2))
    require(bits.left() < 8 and "1" not in bits.peek(8), "padding")
    return integers


class Block(NamedTuple):
    flags: int
    offset: int
    previous: int
    size: int
    model: int
    parameters: tuple
    checksum: int
    payload: bytes


def read_block(source):
    start = source.position
    require(source.take(3) == MAGIC, "magic")
    short = int.from_bytes(source.peek(1)) < 0x80
    crc, crc_bytes = (crc16, 2) if short else (crc32, 4)
    length = int.from_bytes(source.take(1)) if short else int.from_bytes(source.take(3)) - 2**23
    require(4 + crc_bytes < length <= 2**20, "body length")
    field_bytes = source.take(length - 4 - crc_bytes)
    checksum = int.from_bytes(source.take(4))
    payload_crc = int.from_bytes(source.take(crc_bytes))
    covered = source.items[start : source.position]
    require(int.from_bytes(source.take(crc_bytes)) == crc(covered), "header CRC")

    fields = Cursor(read_integers(field_bytes))
    version, flags = fields.take(2)
    require(version == 1 and flags <= 7, "newer")
    offset, previous = fields.take(2) if flags & CONTINUES else (0, 0)
    size, payload_size, model = fields.take(3)
    parameters = tuple(fields.take(fields.left()))
    require(offset >= 1 or not flags & CONTINUES, "offset")
    require(offset + size < 2**63 and previous < 2**32, "link")
    require(1 <= size <= 2**30 or (size == 0 and flags == LAST), "size")
    require(payload_size <= (8192 if short else 2**36) and len(parameters) <= 65536, "limits")

    payload = source.take(payload_size)
    require(crc(payload) == payload_crc, "payload CRC")
    return Block(flags, offset, previous, size, model, parameters, checksum, payload)


def read_chain(archive):
    source = Cursor(bytes(archive))
    while True:
        block = read_block(source)
        require(not block.flags & CONTINUES, "a stream's first block")
        yield block
        while not block.flags & LAST:
            before, block = block, read_block(source)
            require(block.flags & CONTINUES, "a stream's later block")
            require((block.offset, block.previous) == (before.offset + before.size, before.checksum), "chain")
            yield block
        while source.peek(1) == b"\0":
            source.take(1)
        if not source.left():
            return


def read_blocks(archive):
    for block in read_chain(archive):
        yield block.model, block.parameters, block.payload, block.size


def decode_stored(parameters, payload, size):
    require(not parameters and len(payload) == size, "stored block")
    return payload


def decode(archive, models=None):
    """`models` maps a model's number to a function of (parameters, payload, size) that gives the original."""
    models = {0: decode_stored} | (models or {})
    original = b""
    for block in read_chain(archive):
        require(block.model in models, "newer")
        data = bytes(models[block.model](block.parameters, block.payload, block.size))
        require(len(data) == block.size, "decoded size")
        require(xxhash.xxh64_intdigest(data, block.previous) % 2**32 == block.checksum, "checksum")
        require(data.endswith(b"\n") or not block.flags & ENDS_LINE, "line end")
        original += data
    return original
