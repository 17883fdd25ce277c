"""Guessing the habits of a deflate stream's compressor.

The last stream's habits are tried first, so an archive from one tool takes one pass for each member. If they
fail, others race them over the part that they got through, and a loser drops out at its first miss too many.
"""

from collections.abc import Iterator

from ...models.transforms import deflate
from ...models.transforms.deflate import UNLIMITED, Inflated, Trial
from ...models.transforms.deflate.habits import (
    EFFORTS,
    FOUR_BYTES,
    MAX_SHORTEST,
    MIN_HASH_BITS,
    NO_SEARCH,
    REACHES,
    Habits,
)
from ...models.transforms.deflate.state import MAX_HASH_BITS, MIN_MATCH
from ...models.transforms.resizing import Meter

ZLIB_REACH = len(REACHES) - 2
USUAL = Habits(effort=6, reach=ZLIB_REACH, hash_bits=15, shortest=MIN_MATCH, only_near=1)
LIKELIEST_EFFORTS = (6, 9, 1, 5, 4, 7, 8, 2, 3)
BYTES_PER_MISS = 1 << 11  # habits that miss no more often cost about 0.1%, and are not bettered
MIN_RACE, MAX_RACE = 48, 256  # misses that the leader is allowed, which set the length of a race
ROUNDS = 3


def guess(inflated: Inflated, last: Habits | None, meter: Meter) -> tuple[Habits, bytes | None]:
    """Habits and their corrections, unless those are hopelessly long."""
    tolerated = inflated.stop_bit // 8 // BYTES_PER_MISS
    habits = _fitted(last or USUAL, inflated)
    for _ in range(ROUNDS):
        trial = deflate.try_habits(
            inflated, habits, UNLIMITED, min(max(tolerated, MIN_RACE), MAX_RACE), meter
        )
        if trial.corrections is not None and trial.misses <= tolerated:
            return habits, trial.corrections
        leader, (habits, trial) = habits, _race(inflated, habits, trial, meter)
        if trial.corrections is not None:
            return habits, trial.corrections
        if habits == leader:
            break
    return habits, deflate.try_habits(inflated, habits, UNLIMITED, UNLIMITED, meter).corrections


def _fitted(habits: Habits, inflated: Inflated) -> Habits:
    """With what the stream's tokens rule out changed."""
    reach = next(place for place, reach in enumerate(REACHES) if reach >= inflated.farthest)
    if inflated.farthest == 0:
        return habits._replace(effort=NO_SEARCH)
    # A short stream says little about the window.
    if reach < ZLIB_REACH and len(inflated.plain) < max(4 * REACHES[reach], REACHES[3]):
        reach = ZLIB_REACH
    # Runs of one byte need every position in the chains, which the lowest efforts do not give.
    habits = habits._replace(reach=reach, effort=habits.effort if reach and habits.effort else USUAL.effort)
    if inflated.shortest < habits.shortest:
        habits = _with_shortest(habits, MIN_MATCH)
    # zlib sizes its hash and its blocks by one setting.
    bits = inflated.most_tokens.bit_length() + 1
    if inflated.most_tokens + 1 == 1 << bits - 1 and MIN_HASH_BITS <= bits < MAX_HASH_BITS:
        return habits if habits.hash_bits == FOUR_BYTES else habits._replace(hash_bits=bits)
    return habits


def _with_effort(habits: Habits, effort: int) -> Habits:
    """zlib drops short matches that are far only at the levels that are lazy."""
    is_zlib = habits.shortest == MIN_MATCH
    return habits._replace(effort=effort, only_near=int(is_zlib and EFFORTS[effort].lazy > 0))


def _with_shortest(habits: Habits, shortest: int) -> Habits:
    hash_bits = USUAL.hash_bits if habits.hash_bits == FOUR_BYTES else habits.hash_bits
    habits = habits._replace(shortest=shortest, hash_bits=FOUR_BYTES if shortest == 4 else hash_bits)
    return _with_effort(habits, habits.effort)


def _race(inflated: Inflated, best: Habits, trial: Trial, meter: Meter) -> tuple[Habits, Trial]:
    """Change one habit at a time, and keep each change that misses less."""
    horizon, tried = UNLIMITED if trial.corrections is not None else trial.position, {best}

    def rivals() -> Iterator[Habits]:
        for shortest in (MAX_SHORTEST, 4, MIN_MATCH):
            if shortest <= inflated.shortest:
                yield _with_shortest(best, shortest)
        for effort in LIKELIEST_EFFORTS:
            yield _with_effort(best, effort)
        for hash_bits in (USUAL.hash_bits, MAX_HASH_BITS, FOUR_BYTES):
            yield best._replace(hash_bits=hash_bits)
        yield best._replace(reach=max(best.reach, ZLIB_REACH))
        yield best._replace(only_near=1 - best.only_near)

    for rival in rivals():
        if trial.misses and rival not in tried:
            tried.add(rival)
            result = deflate.try_habits(inflated, rival, horizon, trial.misses - 1, meter)
            finished = result.corrections is not None or result.position >= horizon
            if finished and result.misses < trial.misses:
                best, trial = rival, result
    return best, trial
