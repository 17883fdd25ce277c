"""How far a block is unpacked, and the memory that this takes. Neither depends on the memory at hand."""

from typing import NamedTuple

from ...models.base import MAX_BLOCK_SIZE, Settings
from .. import levels, mix

MIN_LEVEL = 3
MAX_DEPTH = 3  # as in a picture in a zip in a gzip

# The outputs of all of a block's transforms, in times its size.
EXPANSION, LOW_EXPANSION = 64, 16
# Steps for each byte of a block: for undoing its transforms, and for all that is tried to find them.
INVERSE_STEPS, SEARCH_STEPS = 384, 1024

# The mixer takes twice its input again, beside its tables.
COPIES = 3
# A section's main stream at each depth, in ROOM_UNITS to the level's block size. An inner one has more room,
# so that a few members more do not split it.
SECTION_ROOMS, ROOM_UNITS = (24, 26, 28), 16


class Limits(NamedTuple):
    rooms: tuple[int, ...]  # for a section at each depth
    pool: int  # for the main streams that are held at once, the innermost COPIES times
    payload: int  # beyond which unpacking has lost
    memory: int  # all that encoding allocates

    def room(self, depth: int, held: int) -> int:
        return min(self.rooms[depth], (self.pool - held) // COPIES)


def limits_for(settings: Settings, size: int) -> Limits:
    block_size = min(max(levels.LEVELS[settings.level].block_size, size), MAX_BLOCK_SIZE // 2)
    rooms = tuple(min(block_size * room // ROOM_UNITS, (EXPANSION + 1) * size) for room in SECTION_ROOMS)
    pool = min(sum(rooms[:-1]) + COPIES * rooms[-1], COPIES * (EXPANSION + 1) * size)
    tables = mix.ENCODER.encode_memory(settings, rooms[-1]) - (COPIES - 1) * rooms[-1]
    return Limits(rooms, pool, size, pool + tables + size)


def attempts(level: int) -> list[tuple[int, int]]:
    """Levels and expansions to try, until decoding takes no more work than a block may.

    Fewer contexts cost far less size than leaving streams packed does.
    """
    lighter = min(level, levels.DEFAULT)
    return list(dict.fromkeys([(level, EXPANSION), (lighter, EXPANSION), (lighter, LOW_EXPANSION)]))
