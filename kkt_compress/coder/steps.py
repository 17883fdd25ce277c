"""The coder's kernel code. `decoding` is a compile-time constant, so one loop serves both directions."""

from ..native.compiler.jit import Record, inline
from ..native.compiler.records import read_u32, write_u32
from ..native.compiler.scalars import below, choose, divide, high_product, shift_right, swap_bytes, unlikely
from . import PROBABILITY_BITS, WORD_BYTES

WORD_BITS = 8 * WORD_BYTES
MIN_RANGE = 1 << WORD_BITS
BITS_AT_ONCE = 16  # which loses at most one part in 2^16 of the range to rounding


@inline
def start(coder: Record, decoding: bool) -> None:
    """Begin at the start of `coder.payload`."""
    coder.range = -1
    coder.low = coder.settled_low = coder.position = 0
    if decoding:
        for _ in range(2):
            coder.low = coder.low << WORD_BITS | _read_word(coder)


@inline
def code(coder: Record, decoding: bool, bit: int, probability: int) -> int:
    """Encode `bit`, or ignore it and decode one. Return the bit. A 1 takes the lower part of the range."""
    split = high_product(coder.range, probability << (64 - PROBABILITY_BITS))
    if decoding:
        is_one = below(coder.low, split)
        coder.low = choose(is_one, coder.low, coder.low - split)
    else:
        is_one = bit != 0
        coder.low = choose(is_one, coder.low, coder.low + split)
    coder.range = choose(is_one, split, coder.range - split)
    _slide(coder, decoding)
    return 1 if is_one else 0


@inline
def unit_of(coder: Record, bits: int) -> int:
    """One of 2^bits equal parts of the range, for a step with many outcomes. `bits` is from 1 to 32."""
    return shift_right(coder.range, bits)


@inline
def point_of(coder: Record, unit: int, bits: int) -> int:
    """The part that a decoder's code lies in. Only a damaged one lies past the last."""
    point = divide(coder.low, unit)
    return choose(below(point, 1 << bits), point, (1 << bits) - 1)


@inline
def narrow(coder: Record, decoding: bool, unit: int, first: int, count: int) -> None:
    """Take the outcome that has `count` parts, from part `first` on."""
    coder.low += -unit * first if decoding else unit * first
    coder.range = unit * count
    _slide(coder, decoding)


@inline
def code_bits(coder: Record, decoding: bool, value: int, count: int) -> int:
    """Code the low `count` bits of `value`, up to 64, with all outcomes equally likely. Return them."""
    result = 0
    while count > 0:
        bits = min(count, BITS_AT_ONCE)
        count -= bits
        unit = unit_of(coder, bits)
        part = point_of(coder, unit, bits) if decoding else value >> count & ((1 << bits) - 1)
        narrow(coder, decoding, unit, part, 1)
        result = result << bits | part
    return result


@inline
def _slide(coder: Record, decoding: bool) -> None:
    if unlikely(below(coder.range, MIN_RANGE)):
        if decoding:
            coder.low = coder.low << WORD_BITS | _read_word(coder)
        else:
            _write_word(coder)
        coder.range <<= WORD_BITS


@inline
def finish(coder: Record) -> int:
    """End an encoding and return its length. More than `len(coder.payload)` means that it did not fit."""
    # The point of the interval with the most trailing zero bytes. The range spans at least one word.
    for zero_bits in range(56, WORD_BITS - 1, -8):
        padding = -coder.low & ((1 << zero_bits) - 1)
        if below(padding, coder.range):
            coder.low += padding
            break
    _write_word(coder)
    length = coder.position
    while 0 < length <= len(coder.payload) and coder.payload[length - 1] == 0:
        length -= 1
    return length


@inline
def _read_word(coder: Record) -> int:
    payload, position = coder.payload, coder.position
    coder.position = position + WORD_BYTES
    if position + WORD_BYTES <= len(payload):
        return shift_right(swap_bytes(read_u32(payload, position)), WORD_BITS)
    word = 0
    while position < len(payload):
        word |= payload[position] << 8 * (coder.position - 1 - position)
        position += 1
    return word


@inline
def _write_word(coder: Record) -> None:
    payload, position = coder.payload, coder.position
    if position + WORD_BYTES <= len(payload):
        write_u32(payload, position, swap_bytes(coder.low))
        # The interval stays inside [0, 1), so a carry stops before the first byte.
        carry = below(coder.low, coder.settled_low)
        while carry:
            position -= 1
            payload[position] += 1
            carry = payload[position] == 0
    else:
        coder.position = max(position, len(payload))
    coder.position += WORD_BYTES
    coder.low = coder.settled_low = coder.low << WORD_BITS
