"""Comparing bytes, a rolling hash, and the list of matches."""

from ....native.compiler.jit import Record, View, inline
from ....native.compiler.records import read_u64
from ....native.compiler.scalars import trailing_zeros

MULTIPLIER = 0x2545F4914F6CDD1D
ROLLED_BYTES = 32


@inline
def roll(hashed: int, byte: int) -> int:
    """A hash of the last ROLLED_BYTES, since each step shifts two bits out. Its high bits are the best."""
    return (hashed << 2) + (byte + 1) * MULTIPLIER


@inline
def agreement(data: View, position: int, other: View, source: int, most: int) -> int:
    """How many bytes are equal from the two places on, up to `most`."""
    most, length = min(most, len(data) - position, len(other) - source), 0
    while length + 8 <= most:
        difference = read_u64(data, position + length) ^ read_u64(other, source + length)
        if difference:
            return length + (trailing_zeros(difference) >> 3)
        length += 8
    while length < most and data[position + length] == other[source + length]:
        length += 1
    return length


@inline
def add_match(matches: Record, start: int, length: int, source: int, edited: int) -> None:
    """One that finds no room is left out, which only costs size."""
    if matches.count < len(matches.items):
        match = matches.items[matches.count]
        match.start, match.length, match.source, match.edited = start, length, source, edited
        matches.count += 1
