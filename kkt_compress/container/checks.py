"""The CRCs over an archive's bytes, and the checksum over the original's.

The checksum must not be a CRC too. A stored block's payload is its original, so a wrong repair that
satisfied the payload's CRC would then satisfy the checksum as well.
"""

import binascii
import zlib
from collections.abc import Callable
from typing import NamedTuple

import xxhash

from ..native.runtime.buffers import Buffer

CHECKSUM_BYTES = 4


class Crc(NamedTuple):
    nbytes: int
    update: Callable[[Buffer, int], int]
    initial: int

    def of(self, data: Buffer) -> int:
        return self.update(data, self.initial)


CRC16 = Crc(2, binascii.crc_hqx, 0xFFFF)
CRC32 = Crc(4, zlib.crc32, 0)


def checksum(original: Buffer, previous: int) -> int:
    """Seeded with the previous block's checksum, so it stands for the whole stream up to here."""
    return xxhash.xxh64_intdigest(original, previous) & 0xFFFF_FFFF
