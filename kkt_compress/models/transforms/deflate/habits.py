"""The habits of a stream's compressor: the numbers with which its search for matches is replayed."""

from typing import NamedTuple

from ..resizing import SideReader
from .state import MAX_HASH_BITS, MAX_MATCH, MIN_MATCH, WINDOW, Matcher


class Effort(NamedTuple):
    good: int  # a search that must beat a match this long takes a quarter of the chain
    lazy: int  # a shorter match gives way to a longer one at the next byte
    nice: int  # a match this long ends a search
    chain: int  # candidates that a search looks at
    indexed: int = MAX_MATCH  # the positions inside a longer match are left out of the chains


# The levels of zlib and of gzip.
EFFORTS = (
    Effort(0, 0, 0, 0),
    Effort(4, 0, 8, 4, indexed=4),
    Effort(4, 0, 16, 8, indexed=5),
    Effort(4, 0, 32, 32, indexed=6),
    Effort(4, 4, 16, 16),
    Effort(8, 16, 32, 32),
    Effort(8, 16, 128, 128),
    Effort(8, 32, 128, 256),
    Effort(32, 128, MAX_MATCH, 1024),
    Effort(32, MAX_MATCH, MAX_MATCH, 4096),
)
NO_SEARCH = 0

MARGIN = MAX_MATCH + MIN_MATCH + 1  # the part of zlib's window that it does not reach into
REACHES = (1, *((1 << bits) - MARGIN for bits in range(9, 16)), WINDOW)
MIN_HASH_BITS = 8
FOUR_BYTES = MAX_HASH_BITS + 1
MAX_SHORTEST = 6
NEAR = 1 << 12


class Habits(NamedTuple):
    effort: int  # a place in EFFORTS
    reach: int  # a place in REACHES
    hash_bits: int  # of zlib's hash of three bytes, or FOUR_BYTES
    shortest: int  # match that is taken
    only_near: int  # 1 if a match of just that length is taken only within NEAR

    @classmethod
    def read(cls, reader: SideReader) -> "Habits":
        return cls(
            reader.number(0, len(EFFORTS) - 1),
            reader.number(0, len(REACHES) - 1),
            reader.number(MIN_HASH_BITS, FOUR_BYTES),
            reader.number(MIN_MATCH, MAX_SHORTEST),
            reader.number(0, 1),
        )

    def matcher(self) -> Matcher:
        return Matcher(
            *EFFORTS[self.effort],
            reach=REACHES[self.reach],
            hash_bits=min(self.hash_bits, MAX_HASH_BITS),
            hash_bytes=4 if self.hash_bits == FOUR_BYTES else MIN_MATCH,
            shortest=self.shortest,
            near=NEAR if self.only_near else WINDOW,
        )
