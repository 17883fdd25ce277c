"""How far a block is unpacked, and the memory that this takes."""

from collections.abc import Iterator
from typing import NamedTuple

from ...models.base import MAX_BLOCK_SIZE, Settings
from ...models.transforms import resizing
from .. import levels, mix
from .sites import EVERYTHING, SEQUENCES

MIN_LEVEL = 3  # below it, only sequences are looked for
MAX_DEPTH = 3  # as in a picture in a zip in a gzip

# The outputs of all of a block's transforms, in times its size.
EXPANSION, LOW_EXPANSION = 64, 16
# Steps for each byte of a block: for undoing its transforms, and for all that is tried to find them.
INVERSE_STEPS, SEARCH_STEPS = 384, 1024

# A section's main stream at each depth, in ROOM_UNITS to the level's block size. An inner one may have more
# room, so that a few members more do not split it.
SECTION_ROOMS, ROOM_UNITS = (24, 26, 28), 16
SEQUENCE_ROOM = 2  # in times the block's size, where nothing is unpacked
MIN_ROOM = 1 << 20  # a transform's own model takes the mixer's memory, so that must be for a longer stream
SPARE_SHARE = 8  # of a room, which outer sections may hold before an inner room shrinks
ROOM_STEPS = 16  # by which a room shrinks to fit


class Limits(NamedTuple):
    settings: Settings
    rooms: tuple[int, ...]  # for a section at each depth
    pool: int  # for the main streams that are held at once, and for coding the innermost
    payload: int  # beyond which unpacking has lost
    memory: int  # all that encoding allocates

    def room(self, depth: int, held: int) -> int:
        rooms = (self.rooms[depth] * step // ROOM_STEPS for step in range(ROOM_STEPS, 0, -1))
        return next((room for room in rooms if held + _section_memory(self.settings, room) <= self.pool), 0)


def _section_memory(settings: Settings, room: int) -> int:
    return room + mix.ENCODER.encode_memory(settings, room)


def limits_for(settings: Settings, size: int) -> Limits:
    block_size = min(max(levels.LEVELS[settings.level].block_size, size), MAX_BLOCK_SIZE // 2)
    most = max((EXPANSION + 1 if settings.level >= MIN_LEVEL else SEQUENCE_ROOM) * size, MIN_ROOM)
    rooms = tuple(min(block_size * room // ROOM_UNITS, most) for room in SECTION_ROOMS)
    limits = _limits(settings, size, rooms)
    if settings.level < MIN_LEVEL:
        return limits
    # A picture's own model runs while its section is gathered, before the mixer does.
    picture = rooms[0] + resizing.load(resizing.Kind.JPEG).memory(size)
    return limits._replace(memory=max(limits.memory, picture + size))


def ever_tighter(settings: Settings, size: int) -> Iterator[Limits]:
    """The usual limits, and then others for when memory is short.

    Those have shorter sections, and leave packed whatever needs more for a model of its own.
    """
    yield (limits := limits_for(settings, size))
    rooms = limits.rooms
    while rooms[0] >= MIN_ROOM:
        yield _limits(settings, size, rooms)
        rooms = tuple(room // 2 for room in rooms)


def _limits(settings: Settings, size: int, rooms: tuple[int, ...]) -> Limits:
    pool = _section_memory(settings, rooms[0]) + rooms[0] // SPARE_SHARE
    return Limits(settings, rooms, pool, size, pool + size)


def sorts_for(level: int) -> tuple[int, ...]:
    return EVERYTHING if level >= MIN_LEVEL else (SEQUENCES,)


def attempts(level: int) -> list[tuple[int, int]]:
    """Levels and expansions to try, until decoding takes no more work than a block may.

    Fewer contexts cost far less size than leaving streams packed does.
    """
    lighter = min(level, levels.DEFAULT)
    return list(dict.fromkeys([(level, EXPANSION), (lighter, EXPANSION), (lighter, LOW_EXPANSION)]))
