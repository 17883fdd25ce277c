"""The bits of a JPEG scan. Each function writes the value that it is given, or ignores it and reads one.

Nothing here stops at a fault: it sets `failed`, and goes on harmlessly until the caller looks.
"""

from .....native.compiler.jit import Record, inline
from .....native.compiler.scalars import unlikely
from ..markers import MAX_CODE_BITS

MARKER = 0xFF
FIRST_RESTART, RESTARTS = 0xD0, 8
FULL = 32  # bits held; a byte more, and the 16 that a peek appends, still fit in an int64


@inline
def _fill(bits: Record) -> None:
    """Read ahead, up to a marker or the end."""
    data = bits.data
    while bits.count <= FULL and bits.position < len(data):
        byte = data[bits.position]
        if unlikely(byte == MARKER):
            if bits.position + 1 == len(data) or data[bits.position + 1] != 0:
                break
            bits.position += 1
        bits.position += 1
        bits.held = bits.held << 8 | byte
        bits.count += 8


@inline
def _put(bits: Record, byte: int) -> None:
    if bits.position < len(bits.data):
        bits.data[bits.position] = byte
        bits.position += 1
    else:
        bits.failed = 1


@inline
def _peek(bits: Record) -> int:
    """The next 16 bits, with zeros for those that are missing."""
    if bits.count < MAX_CODE_BITS:
        _fill(bits)
    return bits.held << MAX_CODE_BITS >> bits.count & 0xFFFF


@inline
def code_bits(bits: Record, writing: bool, value: int, count: int) -> int:
    """The low `count` bits of a value, up to 16."""
    if writing:
        value &= (1 << count) - 1
        bits.held = bits.held << count | value
        bits.count += count
        while bits.count >= 8:
            bits.count -= 8
            byte = bits.held >> bits.count & 0xFF
            _put(bits, byte)
            if unlikely(byte == MARKER):
                _put(bits, 0)
        return value
    value = _peek(bits) >> (MAX_CODE_BITS - count)
    bits.failed |= count > bits.count
    bits.count = max(bits.count - count, 0)
    return value


@inline
def code_symbol(bits: Record, writing: bool, code: Record, symbol: int) -> int:
    """Fails for bits that are no code, or are not the one that would be written for their symbol."""
    if not writing:
        symbol = code.symbols[_peek(bits)]
    word, length = code.words[symbol] >> 8, code.words[symbol] & 0xFF
    found = code_bits(bits, writing, word, length)
    bits.failed |= (found != word) | (length == 0)
    return symbol


@inline
def code_signed(bits: Record, writing: bool, value: int, size: int) -> int:
    """A value whose magnitude has `size` bits. A negative one is sent with them inverted."""
    raw = code_bits(bits, writing, value + (value >> 63), size)
    return raw + (((raw - (1 << size >> 1)) >> 63) & (1 - (1 << size)))


@inline
def whole_bytes(bits: Record, writing: bool) -> int:
    """The end of the bytes whose bits are all done."""
    position = bits.position
    if not writing:
        for shift in range(0, bits.count, 8):
            position -= 2 if bits.held >> shift & 0xFF == MARKER else 1
    return position


@inline
def code_padding(bits: Record, writing: bool) -> None:
    """Finish the byte with ones, as T.81 asks."""
    count = (-bits.count if writing else bits.count) & 7
    padding = code_bits(bits, writing, -1, count)
    bits.failed |= padding != (1 << count) - 1


@inline
def code_restart(bits: Record, writing: bool, number: int) -> None:
    for byte in (MARKER, FIRST_RESTART + number % RESTARTS):
        if writing:
            _put(bits, byte)
        elif bits.count == 0 and bits.position < len(bits.data) and bits.data[bits.position] == byte:
            bits.position += 1
        else:
            bits.failed = 1
