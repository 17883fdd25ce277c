"""Deflate's symbols for lengths and distances, and its canonical codes."""

from .....native.compiler.jit import Record, inline
from .....native.compiler.scalars import bit_length
from ..state import END_OF_BLOCK, FIXED_DISTANCES, FIXED_LITERALS, LITERALS, MAX_MATCH, MIN_MATCH, SYMBOLS

FIRST_LENGTH, LONGEST = END_OF_BLOCK + 1, LITERALS - 1
# Lengths and distances are both floating-point numbers, with this many bits of mantissa in the symbol.
LENGTH_MANTISSA, DISTANCE_MANTISSA = 2, 1


@inline
def split(value: int, mantissa: int) -> tuple[int, int]:
    """The symbol of a value that counts from 0, and how many of its low bits follow the symbol."""
    extra = max(bit_length(value) - mantissa - 1, 0)
    return (extra << mantissa) + (value >> extra), extra


@inline
def base_of(symbol: int, mantissa: int) -> tuple[int, int]:
    """The least value that `split` gives this symbol, and how many bits follow it."""
    extra = max((symbol >> mantissa) - 1, 0)
    return symbol - (extra << mantissa) << extra, extra


@inline
def length_symbol(length: int) -> tuple[int, int]:
    if length == MAX_MATCH:
        return LONGEST, 0
    symbol, extra = split(length - MIN_MATCH, LENGTH_MANTISSA)
    return FIRST_LENGTH + symbol, extra


@inline
def next_code(code: int, length: int) -> int:
    """The canonical code after `code`. Both are in the stream's order of bits, so a carry runs downwards."""
    highest_zero = 1 << bit_length(~code & (1 << length) - 1) >> 1
    return code & highest_zero - 1 | highest_zero


@inline
def set_fixed_lengths(block: Record) -> None:
    block.literal_count, block.distance_count = FIXED_LITERALS, FIXED_DISTANCES
    for symbol in range(SYMBOLS):
        length = 9 if 144 <= symbol < 256 else 7 if 256 <= symbol < 280 else 8
        block.lengths[symbol] = length if symbol < FIXED_LITERALS else 5
