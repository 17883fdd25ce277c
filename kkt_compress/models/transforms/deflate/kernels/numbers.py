"""Coding corrections. What is expected is always a 1, so a stream that holds no surprise costs no bytes.

An estimator is an int32: the probability of a 1 less a half, in units of 2^-23, above 8 bits of count.
"""

from .....coder import HALF, PROBABILITY_BITS, steps
from .....native.compiler.jit import Record, inline
from .....native.compiler.scalars import bit_length
from ..state import SLOT

SCALE_BITS = 23
SCALE = 1 << SCALE_BITS
MAX_COUNT = 126  # so the slowest rate is 2^-7
MAX_DIGITS = 21
MODELLED_DIGITS = 2  # after a number's leading 1; the rest cost a bit each

# Places in a slot.
AS_EXPECTED, IS_ABOVE, DIGIT_COUNT, DIGITS = 0, 1, 2, 24


@inline
def code_flag(replay: Record, decoding: bool, slot: int, place: int, flag: bool) -> bool:
    estimators, index = replay.tables.estimators, slot * SLOT + place
    one, count = (estimators[index] >> 8) + SCALE // 2, estimators[index] & 0xFF
    bit = steps.code(replay.stream.coder, decoding, 1 if flag else 0, one << PROBABILITY_BITS - SCALE_BITS)
    rate = bit_length(count + 1)
    one += SCALE - one >> rate if bit else -(one >> rate)
    estimators[index] = one - SCALE // 2 << 8 | min(count + 1, MAX_COUNT)
    return bit != 0


@inline
def code_number(replay: Record, decoding: bool, slot: int, value: int) -> int:
    """A value from 0 to 2^MAX_DIGITS - 2: how many digits `value + 1` has, and then those digits."""
    value += 1
    count = 1
    while count < MAX_DIGITS and not code_flag(
        replay, decoding, slot, DIGIT_COUNT + count, value >> count == 0
    ):
        count += 1
    known = 1
    for shift in range(count - 2, -1, -1):
        digit = value >> shift & 1
        if known >> MODELLED_DIGITS:
            digit = steps.code(replay.stream.coder, decoding, digit, HALF)
        else:
            place = DIGITS + (count << MODELLED_DIGITS) + known
            digit = 1 if code_flag(replay, decoding, slot, place, digit != 0) else 0
        known = 2 * known + digit
    return known - 1


@inline
def code_near(replay: Record, decoding: bool, slot: int, value: int, expected: int) -> int:
    """A value that is probably `expected`, or else close to it. The caller checks its range."""
    if code_flag(replay, decoding, slot, AS_EXPECTED, value == expected):
        return expected
    is_above = code_flag(replay, decoding, slot, IS_ABOVE, value > expected)
    difference = 1 + code_number(replay, decoding, slot, abs(value - expected) - 1)
    return expected + difference if is_above else expected - difference
