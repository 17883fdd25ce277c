"""Writing bytes as base64 or hex again, from any side data."""

import numpy as np

from .....native.compiler.jit import Record, entry, inline
from ..state import ALPHABETS, BASE64, ESCAPES, MAX_SEPARATOR, Conversion

DIGITS = np.array([*b"".join(alphabet.ljust(64) for alphabet in ALPHABETS)])
ESCAPE_BYTES = np.array([*b"".join(ESCAPES)])
ESCAPE_STARTS = np.array([0, len(ESCAPES[0]), len(ESCAPE_BYTES)])
FIRST_ESCAPED = 62
MAX_FORM = len(ALPHABETS) << len(ESCAPES)
NUMBER_BITS = 28


@inline
def bits_of(alphabet: int) -> int:
    return 4 if alphabet < BASE64 else 6


@inline
def _take_number(conversion: Record) -> int:
    """Negative if it is cut or too long."""
    number = shift = 0
    while shift < NUMBER_BITS and conversion.side_at < len(conversion.side):
        byte = conversion.side[conversion.side_at]
        conversion.side_at += 1
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte <= 0x7F:
            return number
    return -1


@inline
def _take_style(conversion: Record) -> bool:
    style, form = conversion.style, _take_number(conversion)
    if form == 0:
        return True
    style.alphabet, style.escapes = form - 1 & 3, form - 1 >> 2
    style.width, style.indent = _take_number(conversion), _take_number(conversion)
    style.separator_length = _take_number(conversion)
    style.separator = conversion.side_at
    conversion.side_at += style.separator_length
    is_inside = 0 <= style.separator_length <= MAX_SEPARATOR and conversion.side_at <= len(conversion.side)
    return is_inside and 0 < form <= MAX_FORM and style.width >= 0 and 0 <= style.indent < max(style.width, 1)


@inline
def _put(conversion: Record, position: int, byte: int) -> int:
    """Past the end, bytes are only counted."""
    if position < len(conversion.text):
        conversion.text[position] = byte
    return position + 1


@inline
def _write_run(conversion: Record, length: int) -> None:
    """If the plain bytes end early, write only the digits that they decide."""
    style, plain, source, position = (
        conversion.style,
        conversion.plain,
        conversion.plain_at,
        conversion.text_at,
    )
    bits, stop, column = bits_of(style.alphabet), min(source + length, len(plain)), style.indent
    held = held_bits = 0
    for _ in range((8 * (stop - source) + (bits - 1) * (stop == source + length)) // bits):
        if held_bits < bits:
            held, held_bits = held << 8 | (plain[source] if source < stop else 0), held_bits + 8
            source += 1
        held_bits -= bits
        value = held >> held_bits & (1 << bits) - 1
        if column == style.width != 0:
            for offset in range(style.separator_length):
                position = _put(conversion, position, conversion.side[style.separator + offset])
            column = 0
        column += 1
        if value >= FIRST_ESCAPED and style.escapes >> value - FIRST_ESCAPED & 1:
            for place in range(
                ESCAPE_STARTS[value - FIRST_ESCAPED], ESCAPE_STARTS[value - FIRST_ESCAPED + 1]
            ):
                position = _put(conversion, position, ESCAPE_BYTES[place])
        else:
            position = _put(conversion, position, DIGITS[64 * style.alphabet + value])
        if position > len(conversion.text):
            break
    conversion.text_at = position
    conversion.plain_at += length


@entry(Conversion)
def write_runs(conversion: Record, _: int) -> int:
    """1 unless the side data is damaged. `plain_at` goes past the end if the plain bytes are too few."""
    plain = conversion.plain
    while conversion.side_at < len(conversion.side) and conversion.plain_at <= len(plain):
        gap, length = _take_number(conversion), _take_number(conversion)
        if gap < 0 or length <= 0 or not _take_style(conversion):
            return 0
        for source in range(conversion.plain_at, min(conversion.plain_at + gap, len(plain))):
            conversion.text_at = _put(conversion, conversion.text_at, plain[source])
        conversion.plain_at += gap
        _write_run(conversion, length)
        if conversion.text_at > len(conversion.text):
            return 0
    return 1
