"""Building archives for tests, valid or not."""

import io
import random
import zlib

import xxhash

from kkt_compress import compress
from kkt_compress.container.integers import encode_integers
from kkt_compress.streams.jobs import list_blocks


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def text(size):
    rng = random.Random(size)
    words = [b"block", b"stream", b"of", b"the", b"context", b"mixer", b"and", b"a\n"]
    return b" ".join(rng.choices(words, k=size))[:size]


def stored(data, block_size=1024, **options):
    return compress(data, model="store", block_size=block_size, **options)


def pieces(archive):
    """The bytes of each block."""
    return [archive[block.position : block.end_position] for block in list_blocks(io.BytesIO(archive))]


def flipped(data, bit):
    return data[: bit // 8] + bytes([data[bit // 8] ^ 1 << bit % 8]) + data[bit // 8 + 1 :]


def frame(body):
    """A long-form header round any body."""
    framed = b"\x8fKT" + (1 << 23 | len(body)).to_bytes(3) + body
    return framed + zlib.crc32(framed).to_bytes(4)


def forge(payload, *, version=1, flags=1, offset=None, previous=0, model=0, parameters=(), **lies):
    """A block with valid CRCs, whatever its fields say. `lies` may set size, payload_size and checksum."""
    link = () if offset is None else (offset, previous)
    sizes = lies.get("size", len(payload)), lies.get("payload_size", len(payload))
    fields = encode_integers((version, flags | 2 * bool(link), *link, *sizes, model, *parameters))
    checksum = lies.get("checksum", xxhash.xxh64_intdigest(payload, previous) % 2**32)
    return frame(fields + checksum.to_bytes(4) + zlib.crc32(payload).to_bytes(4)) + payload


class Pipe(io.RawIOBase):
    """A file that cannot seek, and moves a random number of bytes in each call."""

    def __init__(self, data=b"", most=3000):
        self.content = io.BytesIO(data)
        self._rng = random.Random(most)
        self._most = most

    def readable(self):
        return True

    def writable(self):
        return True

    def readinto(self, buffer):
        return self.content.readinto(memoryview(buffer)[: self._rng.randint(1, self._most)])

    def write(self, data):
        return self.content.write(memoryview(data)[: self._rng.randint(1, self._most)])
