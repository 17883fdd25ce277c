"""The match model for bases: an alignment with earlier bases, on either strand, that outlives substitutions.

The history also holds the reverse complement of all that has been seen, so a match on the other strand runs
forwards like any other. A word and its reverse complement share a slot of the index. Each slot is read one
step after it is asked for, which hides its cache miss.
"""

from .....native.compiler.jit import Record, inline
from .....native.compiler.records import prefetch, read_u64
from .....native.compiler.scalars import (
    bit_length,
    choose,
    count_ones,
    shift_right,
    swap_bytes,
    trailing_zeros,
)
from ....mix.kernels.nibbles import HASH_A
from ..state import IDLE_PENALTY, MARGIN, PLACE_BITS

WINDOW = 28  # bases that one load always holds
ALL_MISSED = (1 << 2 * WINDOW) // 3
LAST_8, LAST_16 = (1 << 2 * 8) - 1, (1 << 2 * 16) - 1
MAX_MISSES = 9  # among the last 16, beyond which a match is dropped
MAX_LENGTH = (1 << 12) - 1
PLACE_MASK, STRAND = (1 << PLACE_BITS) - 1, 1 << PLACE_BITS
CHECK_SHIFT, CHECK_BITS = PLACE_BITS + 1, 31 - PLACE_BITS
SAMPLING_SHIFT = 32  # the bits of a hash from here up decide whether its word is indexed
PHASE_UNIT, PHASE_RATE = 1 << 9, 5  # a count fades over 2^5 codons, and stays below 2^15
PHASE_MASK = 0x0001000100010001 * (0xFFFF >> PHASE_RATE)
PHASE_TOPS = ~0x7FFF7FFF7FFF7FFF


@inline
def _before(strands: Record, place: int) -> int:
    """At least WINDOW bases before `place`, the last lowest."""
    return shift_right(swap_bytes(read_u64(strands.history, ((place + 3) >> 2) - 8)), 2 * (-place & 3))


@inline
def _misses(difference: int) -> int:
    return (difference | difference >> 1) & ALL_MISSED


@inline
def _agreed(misses: int) -> int:
    return min(trailing_zeros(misses) >> 1, WINDOW)


@inline
def _penalty(misses: int, length: int) -> int:
    weight = count_ones(misses & LAST_8) + count_ones(misses & LAST_16) + count_ones(misses)
    return 4 * weight - bit_length(length)


@inline
def _is_known(strands: Record, place: int) -> bool:
    """Whether the history has the bases at `place`."""
    ahead = strands.end - strands.place
    return MARGIN <= place < strands.place - 1 or ahead <= place < strands.end - MARGIN


@inline
def _follow(strands: Record, match: Record, count: int) -> None:
    difference = (match.expected >> 2 * (2 - count) ^ strands.recent) & (1 << 2 * count) - 1
    match.misses = (match.misses << 2 * count | _misses(difference)) & ALL_MISSED
    match.length = choose(difference == 0, min(match.length + count, MAX_LENGTH), 0)
    match.place += count
    match.penalty = _penalty(match.misses, match.length)
    if count_ones(match.misses & LAST_16) > MAX_MISSES or not _is_known(strands, match.place):
        match.place, match.misses, match.length, match.penalty = 0, 0, 0, IDLE_PENALTY


@inline
def _look_up(strands: Record, lookup: Record) -> None:
    """Enter a word in the index. Its last occurrence may replace the match."""
    entry, old = lookup.entry, strands.index[lookup.slot]
    strands.index[lookup.slot], lookup.entry = entry, 0
    if (old ^ entry) >> CHECK_SHIFT or old == 0:
        return
    place = old & PLACE_MASK
    place = choose((old ^ entry) & STRAND != 0, strands.end - place + strands.word_length, place)
    place += strands.place - (entry & PLACE_MASK)
    match = strands.match
    if place != match.place and _is_known(strands, place):
        misses = _misses(strands.recent ^ _before(strands, place))
        length = _agreed(misses)
        penalty = _penalty(misses, length)
        if length >= strands.word_length and penalty < match.penalty:
            match.place, match.misses, match.length, match.penalty = place, misses, length, penalty


@inline
def _append(strands: Record, base: int) -> tuple[int, int]:
    """Return the slot and the entry of the word that this ends."""
    history, place, word_bits = strands.history, strands.place, 2 * strands.word_length
    history[place >> 2] |= base << 2 * (~place & 3)
    history[(strands.end - 1 - place) >> 2] |= (3 - base) << 2 * (place & 3)
    strands.place, strands.recent = place + 1, strands.recent << 2 | base
    strands.mirrored = strands.mirrored >> 2 | (3 - base) << word_bits - 2
    phases = strands.phases
    counts = phases[0] - (phases[0] >> PHASE_RATE & PHASE_MASK) + (PHASE_UNIT << 16 * base)
    phases[0], phases[1], phases[2] = phases[1], phases[2], counts
    word = strands.recent & (1 << word_bits) - 1
    mixed = (min(word, strands.mirrored) + 1) * HASH_A
    key = shift_right(mixed, 64 - strands.index_bits - CHECK_BITS)
    entry = (key << CHECK_SHIFT | choose(strands.mirrored < word, STRAND, 0) | place + 1) & 0xFFFFFFFF
    return key >> CHECK_BITS, choose(mixed >> SAMPLING_SHIFT & (1 << strands.sparseness) - 1 == 0, entry, 0)


@inline
def advance(strands: Record, nibble: int, count: int) -> None:
    """Take the first `count` of a nibble's two bases."""
    first = _append(strands, nibble >> 2)
    second = _append(strands, nibble & 3) if count == 2 else (0, 0)
    prefetch(strands.index, choose(first[1] != 0, first[0], 0))
    prefetch(strands.index, choose(second[1] != 0, second[0], 0))
    match, lookups = strands.match, strands.lookups
    if match.place:
        _follow(strands, match, count)
    for number in range(2):
        if lookups[number].entry:
            _look_up(strands, lookups[number])
    (lookups[0].slot, lookups[0].entry), (lookups[1].slot, lookups[1].entry) = first, second
    match.expected = _before(strands, match.place + 2) & 15 if match.place else 0


@inline
def frame(strands: Record) -> int:
    """For each base, how its counts at the three phases are ordered. In a gene that tells the frame."""
    phases, tops = strands.phases, PHASE_TOPS
    first, second, third = phases[0], phases[1], phases[2]
    return (
        shift_right((first | tops) - second & tops, 15)
        | shift_right((second | tops) - third & tops, 14)
        | shift_right((third | tops) - first & tops, 13)
    )
