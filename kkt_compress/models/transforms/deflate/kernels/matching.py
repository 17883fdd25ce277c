"""Predicting a compressor's next token, by searching as it did: down chains of positions with one hash.

With the right habits this makes exactly the choices of zlib and GNU gzip. Like them it never finds position
0, which stands for the end of a chain.
"""

from .....native.compiler.comparing import common_length
from .....native.compiler.jit import Record, View, inline
from .....native.compiler.records import read_u16, read_u32
from ..state import MAX_MATCH, MIN_MATCH, WINDOW

MULTIPLIER = 0x1E35A7BD
MAX_LINK = (1 << 16) - 1
MAX_RANKED = 1 << 12  # candidates that a correction may pass over


@inline
def _insert_through(matcher: Record, tables: Record, plain: View, last: int) -> None:
    shift, mask = (matcher.hash_bits + 2) // 3, (1 << matcher.hash_bits) - 1
    for position in range(matcher.inserted, last + 1):
        if matcher.hash_bytes == MIN_MATCH:
            key = ((plain[position] << shift ^ plain[position + 1]) << shift ^ plain[position + 2]) & mask
        else:
            key = read_u32(plain, position) * MULTIPLIER >> 16 & mask
        tables.links[position & WINDOW - 1] = min(position - tables.heads[key], MAX_LINK)
        tables.heads[key] = position
    matcher.inserted = max(matcher.inserted, last + 1)


@inline
def _earlier(tables: Record, position: int) -> int:
    return position - tables.links[position & WINDOW - 1]


@inline
def _search(matcher: Record, tables: Record, plain: View, position: int, best: int) -> int:
    """The longest match that beats the length `best`, and the nearest of those, or 0."""
    most = min(len(plain) - position, MAX_MATCH)
    if most < matcher.hash_bytes:
        return 0
    _insert_through(matcher, tables, plain, position)
    candidate, limit = _earlier(tables, position), max(position - matcher.reach, 0)
    if candidate < max(limit, 1) or best >= most:
        return 0
    chain = matcher.chain >> 2 if best >= matcher.good else matcher.chain
    found, left, nice, ending = 0, chain, min(matcher.nice, most), read_u16(plain, position + best - 1)
    while left:
        left -= 1
        if read_u16(plain, candidate + best - 1) == ending:
            length = common_length(plain, candidate, plain, position, most)
            matcher.hops += length >> 3
            if length > best:
                best, found = length, length << 16 | position - candidate
                if length >= nice:
                    break
                ending = read_u16(plain, position + best - 1)
        candidate = _earlier(tables, candidate)
        if candidate <= limit:
            break
    matcher.hops += chain - left
    return found


@inline
def _is_worthwhile(matcher: Record, match: int) -> bool:
    length = match >> 16
    return length > matcher.shortest or (length == matcher.shortest and match & 0xFFFF <= matcher.near)


@inline
def predict(matcher: Record, tables: Record, plain: View, position: int) -> int:
    match = matcher.pending or _search(matcher, tables, plain, position, MIN_MATCH - 1)
    matcher.found, matcher.pending = match, 0
    if not _is_worthwhile(matcher, match):
        return plain[position]
    if match >> 16 < matcher.lazy:
        matcher.pending = _search(matcher, tables, plain, position + 1, match >> 16)
    return plain[position] if matcher.pending else match


@inline
def advance(matcher: Record, position: int, length: int, was_predicted: bool) -> None:
    """Follow the token at `position`, which covers `length` bytes."""
    if not was_predicted:
        matcher.pending = 0
    if length > matcher.indexed:
        matcher.inserted = position + length


@inline
def walk(
    matcher: Record, tables: Record, plain: View, position: int, length: int, rank: int, distance: int
) -> tuple[int, int]:
    """Among the matches of at least `length`, nearest first, the one with `rank` or with `distance`.

    Return its rank and its distance, which is 0 if the chain does not hold it.
    """
    candidate, passed = position, 0
    for _ in range(MAX_RANKED if position + matcher.hash_bytes <= len(plain) else 0):
        candidate = _earlier(tables, candidate)
        if candidate < max(position - (distance or WINDOW), 1):
            break
        matcher.hops += 1
        if plain[candidate + length - 1] == plain[position + length - 1]:
            agreed = common_length(plain, candidate, plain, position, length)
            matcher.hops += agreed >> 3
            if agreed == length:
                if passed == rank or position - candidate == distance:
                    return passed, position - candidate
                passed += 1
    return 0, 0
