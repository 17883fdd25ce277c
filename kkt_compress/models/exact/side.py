"""Side information: the first part of a two-part code, sent through the same coder as the data.

Each function takes the value to send and returns it. When decoding, it ignores the one and returns the other.
"""

from collections.abc import Callable

from ...coder import HALF, ONE
from ...errors import CorruptError
from .channel import Channel, kernel

MAX_LENGTH_BITS = 5  # of an integer's length, so integers have at most 31 bits
RARE_BITS = 20
RARE = 2.0**-RARE_BITS


def send_bit(channel: Channel, bit: int, probability: int = HALF) -> int:
    return kernel("loop", "side_bit")(channel.stream, probability << 1 | bit)


def send_integer(channel: Channel, value: int) -> int:
    """The integer prefix code: the length's bits, each doubled, then 01, then the value's bits."""
    length = max(value.bit_length(), 1)
    pairs = [(int(digit),) * 2 for digit in f"{length:b}"] + [(0, 1)] * (MAX_LENGTH_BITS + 1)
    received = 0
    for first, second in pairs[: MAX_LENGTH_BITS + 1]:
        first, second = send_bit(channel, first), send_bit(channel, second)
        if first != second:
            return sum(send_bit(channel, value >> i & 1) << i for i in reversed(range(received)))
        received = received << 1 | first
    raise CorruptError("a count is too long")


def send_choice(channel: Channel, value: int, count: int, mass: Callable[[int, int], float]) -> int:
    """One of range(count), by halving. `mass(start, stop)` is in proportion to that range's probability."""
    start, stop = 0, count
    while stop - start > 1:
        middle = (start + stop) // 2
        if _send_half(channel, value >= middle, mass(start, middle), mass(middle, stop)):
            start = middle
        else:
            stop = middle
    return start


def _send_half(channel: Channel, is_upper: bool, lower: float, upper: float) -> bool:
    """The lighter half may be too unlikely for the coder, so its probability is spent in instalments."""
    upper_is_lighter = upper <= lower
    is_lighter = is_upper == upper_is_lighter
    probability = min(lower, upper) / (lower + upper)
    while probability < RARE:
        if not send_bit(channel, is_lighter, ONE >> RARE_BITS):
            return not upper_is_lighter
        probability /= RARE
    return send_bit(channel, is_lighter, int(probability * ONE)) == upper_is_lighter
