"""The mixer's constant tables, built with integers alone."""

import bisect
import ctypes
import functools
import itertools
from array import array
from collections.abc import Iterable

from .features import shift_of
from .state import (
    CONFIDENCES,
    DITHER_BITS,
    HIT_COUNTS,
    MAX_MATCH,
    MAX_NODES,
    MISS_CLASSES,
    ByteModel,
    Constants,
)

# 256 / (count + 2), the KT rate, while every bit is counted. Past 8, for the count that a value stands for.
RATES = (128, 85, 64, 51, 43, 37, 32, 28, 26, 22, 18, 12, 8, 5, 2, 1)
RATE_FLOORS = (1, 2, 5, 8, 12, 18, 28, 51)  # by a context's forgetting
RUN_SHIFT, MAX_RUN = 5, 7  # in a slot's history byte, above its last nibble
SURE_COUNT = 9  # counts below this always grow; each further one is half as likely to

LENGTH_STEPS = (1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 28, 48, 96, 255)
FORGIVEN = 8  # a match this long has no recent misses
LENGTH, MISSES = shift_of("length"), shift_of("misses")


def _fill(structures: ctypes.Array, fields: Iterable[int]) -> None:
    """Set 16-bit fields all at once. One at a time, these tables would add milliseconds to every start."""
    memoryview(structures).cast("B")[:] = array("H", fields).tobytes()


def _standings(length: int) -> list[int]:
    length_class, longer = bisect.bisect_right(LENGTH_STEPS, length), min(length + 1, MAX_MATCH)
    fields: list[int] = []
    for misses in range(MISS_CLASSES):
        after_miss, after_hit = (
            misses + (misses + 1 < MISS_CLASSES),
            longer * MISS_CLASSES + misses * (longer < FORGIVEN),
        )
        hint = (length_class * MISS_CLASSES + misses) * CONFIDENCES
        fields += after_miss, after_hit, length_class << LENGTH | misses << MISSES, hint
    return fields


@functools.cache
def constants() -> Constants:
    tables = Constants()
    for nibble, path in enumerate(tables.paths):
        for level in range(4):
            node, bit = (16 + nibble) >> (4 - level), nibble >> (3 - level) & 1
            path.mask.lanes[node] = -1
            tables.signs[nibble].lanes[node] = 1 if bit else -1
            path.flip.lanes[node] = 0x7FF0 if bit else -0x8000
            path.target.lanes[node] = 0x7FFF if bit else 0
        histories = bytearray([1 << RUN_SHIFT | nibble]) * 256
        for run in range(MAX_RUN + 1):
            histories[run << RUN_SHIFT | nibble] = min(run + 1, MAX_RUN) << RUN_SHIFT | nibble
        ctypes.memmove(path.next_history, bytes(histories), 256)
    knots = [16384 - -(-32768 // (2**octave + 1)) for octave in range(17)]
    rises = [after - before for before, after in itertools.pairwise(knots)]
    for table, words in (tables.knots, knots[:16]), (tables.rises, rises):
        table.lanes[:] = [word & 255 for word in words] + [word >> 8 for word in words]
    for number, dither in enumerate(tables.dithers):
        dither.rounding.lanes[:] = [number & 15] * 16
        dither.count_limit.lanes[:] = [SURE_COUNT + DITHER_BITS - number.bit_length()] * 16
    _fill(tables.standings, itertools.chain.from_iterable(map(_standings, range(MAX_MATCH + 1))))
    tables.letters[:] = [byte * (byte > 127 or chr(byte).isalpha()) for byte in bytes(range(256)).lower()]
    hit_rates = [1] * 2 * HIT_COUNTS
    hit_rates[::2], hit_rates[-1] = (65536 // (count + 2) for count in range(HIT_COUNTS)), 0
    _fill(tables.hit_rates, hit_rates)
    return tables


@functools.cache
def rates(forgetting: int) -> bytes:
    return bytes(max(rate, RATE_FLOORS[forgetting]) for rate in RATES)


def max_medium(short: int) -> int:
    """How many bytes can have two nibbles, when `short` have one and the rest must fit in three."""
    return min(256 - short, (256 * (16 - short) - (256 - short)) // 15)


@functools.lru_cache(maxsize=16)
def symbol_code(short: bytes, medium: bytes) -> tuple[bytes, bytes]:
    """A `ByteModel`'s codes and tree. Each level gives its places to its bytes in order, then to nodes."""
    model = ByteModel()
    rest = bytes(range(256)).translate(None, short + medium)
    levels = (short, medium, rest) if short or medium else (b"", rest, b"")
    model.tree[:] = [~0] * (MAX_NODES * 16)  # only a damaged payload reaches a place that is not given out
    places, nodes = [(nibble, nibble) for nibble in range(16)], 1
    for depth, symbols in enumerate(levels, 1):
        for (place, code), byte in zip(places, symbols, strict=False):
            model.tree[place], model.codes[byte] = ~byte, code
        free, places = places[len(symbols) :], []
        for place, code in free[: (16, -(-len(levels[2]) // 16), 0)[depth - 1]]:
            model.tree[place] = nodes
            places += [(nodes * 16 + nibble, code | nibble << 4 * depth) for nibble in range(16)]
            nodes += 1
    return bytes(model.codes), bytes(model.tree)
