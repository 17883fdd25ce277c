"""Comparing bytes, a rolling hash, and the list of matches."""

from ....native.compiler.comparing import common_length
from ....native.compiler.jit import Record, View, inline

MULTIPLIER = 0x2545F4914F6CDD1D
ROLLED_BYTES = 32


@inline
def roll(hashed: int, byte: int) -> int:
    """A hash of the last ROLLED_BYTES, since each step shifts two bits out. Its high bits are the best."""
    return (hashed << 2) + (byte + 1) * MULTIPLIER


@inline
def agreement(data: View, position: int, other: View, source: int, most: int) -> int:
    """How many bytes are equal from the two places on, up to `most`."""
    most = min(most, len(data) - position, len(other) - source)
    return common_length(data, position, other, source, most)


@inline
def add_match(matches: Record, start: int, length: int, source: int, edited: int) -> None:
    """One that finds no room is left out, which only costs size."""
    if matches.count < len(matches.items):
        match = matches.items[matches.count]
        match.start, match.length, match.source, match.edited = start, length, source, edited
        matches.count += 1
