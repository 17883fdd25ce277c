"""Comparing runs of bytes, eight at a time."""

from .jit import View, inline
from .records import read_u64
from .scalars import trailing_zeros


@inline
def common_length(first: View, start: int, second: View, other_start: int, most: int) -> int:
    """How many bytes are equal from the two places on, up to `most`. Both views have that many there."""
    length = 0
    while length + 8 <= most:
        difference = read_u64(first, start + length) ^ read_u64(second, other_start + length)
        if difference:
            return length + (trailing_zeros(difference) >> 3)
        length += 8
    while length < most and first[start + length] == second[other_start + length]:
        length += 1
    return length
