"""Finding runs of base64 and hex in text, and decoding them.

A *word* is at least MIN_LINE bytes that could be digits. Words are found 32 bytes at a time, and nearly all
that are not digits are dismissed the same way, since every block pays for this.
"""

import numpy as np

from .....native.compiler.jit import Record, View, entry, inline
from .....native.compiler.scalars import bit_length, trailing_zeros
from ...kernels.lanes import ALL, LANES, between, read_lanes, where
from ..state import ALPHABETS, BASE64, MAX_SEPARATOR, MAX_WIDTH, MIN_LINE, PROBE, URL_SAFE, Conversion
from .writing import ESCAPE_BYTES, ESCAPE_STARTS, FIRST_ESCAPED, bits_of

# Shorter runs are mostly hashes, which the mixer codes about as well.
MIN_BASE64, MIN_HEX = 96, 160
# Noise in the midst of text costs more as bytes than as digits, unless it is long enough to be stored.
MIN_NOISE = 1 << 15
UNEVEN_PERCENT, CHANCE_PAIRS = 125, 16  # noise has fewer equal pairs than this share of the mean, plus these
# The first two bytes of gzip, zip, PNG, JPEG and zlib.
PACKED_STARTS = 0x1F8B, 0x504B, 0x8950, 0xFFD8, 0x7801, 0x785E, 0x789C, 0x78DA
MAX_SYMBOL = 1000  # a shorter word after a zero byte is taken for a name in a program
MAX_GAP = 1 << 15  # between two runs of a range
CAPITAL_SHARE, UNDERSCORE_SHARE = 4, 12  # base64 has over one capital in 4, and under one underscore in 12

OTHER, NUMERAL, CAPITAL, SMALL, UNDERSCORE = range(5)
SORTS = np.array(
    [
        NUMERAL * byte.isdigit()
        + CAPITAL * byte.isupper()
        + SMALL * byte.islower()
        + UNDERSCORE * (byte == b"_")
        for byte in (bytes([number]) for number in range(256))
    ]
)
VALUES = np.array([alphabet.find(byte) for alphabet in ALPHABETS for byte in range(256)])
IS_BLANK = np.array([byte in b" \t\r\n" for byte in range(256)])
BACKSLASH, AMPERSAND, HASH, SEMICOLON, N, R, T, ZERO, NINE, A, X, Z = b"\\&#;nrt09axz"
PLUS, MINUS, SLASH, LOW_LINE = b"+-/_"
LOWER_CASE = 0x20
MAX_PREFIX = 2
MAX_REFERENCE = 6  # bytes of one such as &#xD; or &#13;


@inline
def _letters(data: View, position: int) -> int:
    return between(read_lanes(data, position) | LOWER_CASE, A, Z)


@inline
def _word_bytes(data: View, position: int) -> int:
    lanes = read_lanes(data, position)
    marks = where(lanes, 0xFF, PLUS) | where(lanes, 0xFF, MINUS) | where(lanes, 0xFF, LOW_LINE)
    return _letters(data, position) | between(lanes, SLASH, NINE) | marks | where(lanes, 0xFF, BACKSLASH)


@inline
def next_word(data: View, position: int) -> tuple[int, int]:
    """Where it starts and stops, or the end twice. One that reaches the last 32 bytes may stop early."""
    start = position
    while position + LANES <= len(data):
        others = _word_bytes(data, position) ^ ALL
        if others:
            stop = position + trailing_zeros(others)
            if stop - start >= MIN_LINE:
                return start, stop
            start = position + bit_length(others)
        position += LANES
    return (start, position) if position - start >= MIN_LINE else (len(data), len(data))


@inline
def _separator_length(data: View, start: int) -> int:
    """Of the white space there, which may be escaped as in JSON or XML."""
    position, stop = start, min(start + MAX_SEPARATOR, len(data))
    while position < stop:
        byte, after = data[position], data[min(position + 1, stop - 1)]
        step = 1 if IS_BLANK[byte] else 2 if byte == BACKSLASH and after in (N, R, T) else 0
        if byte == AMPERSAND and after == HASH:
            for end in range(position, min(position + MAX_REFERENCE, stop)):
                if step == 0 and data[end] == SEMICOLON:
                    step = end + 1 - position
        if step == 0:
            break
        position += step
    return position - start


@inline
def _is_repeated(data: View, position: int, source: int, length: int) -> bool:
    """Whether the `length` bytes at `source` are also at `position`."""
    count = 0
    while count < length and position + count < len(data) and data[position + count] == data[source + count]:
        count += 1
    return count == length


@inline
def _digit(data: View, position: int, alphabet: int) -> tuple[int, int]:
    """Its value, or -1, and its bytes."""
    if data[position] != BACKSLASH or alphabet != BASE64:
        return VALUES[256 * alphabet + data[position]], 1
    for number in range(2):
        start, stop, count = ESCAPE_STARTS[number], ESCAPE_STARTS[number + 1], 0
        while start + count < stop and position + count < len(data):
            if data[position + count] != ESCAPE_BYTES[start + count]:
                break
            count += 1
        if start + count == stop:
            return FIRST_ESCAPED + number, count
    return -1, 1


@inline
def _read_run(run: Record, data: View, stop: int, plain: View, written: int) -> None:
    """Read from `run.start` in the run's alphabet. The bytes go to `plain`, unless `written` is negative."""
    style, position = run.style, run.start
    alphabet, bits = style.alphabet, bits_of(style.alphabet)
    style.escapes = style.width = style.indent = style.separator_length = run.length = 0
    run.stop = position
    for sort in range(len(run.counts)):
        run.counts[sort] = 0
    held = held_bits = length = column = line = first = decided = 0
    width = len(data)
    while position < stop:
        value, used = _digit(data, position, alphabet)
        if value >= FIRST_ESCAPED:
            flag = 1 << value - FIRST_ESCAPED
            escape = flag if used > 1 else 0
            if decided & flag and style.escapes & flag != escape:
                break
            decided, style.escapes = decided | flag, style.escapes | escape
        if value >= 0 and column < width:
            run.counts[SORTS[data[position]]] += 1
            held, held_bits, position, column = (
                held << bits | value,
                held_bits + bits,
                position + used,
                column + 1,
            )
            if written >= 0:
                plain[written + length] = held >> max(held_bits - 8, 0)
            length, held_bits = length + (held_bits >> 3), held_bits & 7
            if held_bits < bits and held & (1 << held_bits) - 1 == 0:
                run.stop, run.length = position, length
            continue
        if line == 0:
            style.separator, style.separator_length = position, _separator_length(data, position)
            if style.separator_length == 0 or not MIN_LINE <= column <= MAX_WIDTH:
                break
            first, width = column, MAX_WIDTH
        else:
            width = max(first, column) if line == 1 else width
            if column < width or not _is_repeated(data, position, style.separator, style.separator_length):
                break
        position, column, line = position + style.separator_length, 0, line + 1
    if line:
        style.width = max(first, column) if line == 1 else width
        style.indent = style.width - first
    else:
        style.separator_length = 0


@inline
def _is_plausible(run: Record, data: View) -> bool:
    """Long paths and the names in a symbol table have the same alphabet."""
    counts, digits = run.counts, 8 * run.length // bits_of(run.style.alphabet)
    if run.style.alphabet < BASE64:
        return digits >= MIN_HEX and 0 < counts[NUMERAL] < digits
    is_in_text = run.start == 0 or data[run.start - 1] != 0 or run.stop - run.start > MAX_SYMBOL
    is_mixed = min(counts[NUMERAL], counts[SMALL]) > 0 and counts[CAPITAL] * CAPITAL_SHARE > digits
    return digits >= MIN_BASE64 and is_in_text and is_mixed and counts[UNDERSCORE] * UNDERSCORE_SHARE < digits


@inline
def _may_be_digits(data: View, start: int, stop: int) -> bool:
    """Whether a word is long or goes on after white space, and has both letters and numerals."""
    if stop - start < MIN_BASE64:
        after = stop + _separator_length(data, stop)
        if after == stop or after + LANES > len(data) or _word_bytes(data, after) != ALL:
            return False
    letters = numerals = 0
    for position in range(start, stop, LANES):
        letters |= _letters(data, min(position, stop - LANES))
        numerals |= between(read_lanes(data, min(position, stop - LANES)), ZERO, NINE)
    return letters != 0 and numerals != 0


@inline
def _is_worth_decoding(run: Record, data: View, stop: int) -> bool:
    """Judged by its bytes up to `stop` and, if those are noise, by its length."""
    _read_run(run, data, stop, run.sample, 0)
    sample, seen, length, pairs = run.sample, run.seen, run.length, 0
    for byte in range(len(seen)):
        seen[byte] = 0
    for place in range(length):
        pairs += seen[sample[place]]
        seen[sample[place]] += 1
    most = length * length // (2 * len(seen)) * UNEVEN_PERCENT // 100 + CHANCE_PAIRS
    if pairs > most or sample[0] << 8 | sample[1] in PACKED_STARTS:
        return True
    _read_run(run, data, len(data), data, -1)
    return run.length >= MIN_NOISE


@inline
def _aim(run: Record, data: View, start: int, alphabet: int) -> None:
    """Hex may follow a prefix that ends in x."""
    run.start, run.style.alphabet = start, alphabet
    for position in range(start, start + MAX_PREFIX):
        if alphabet < BASE64 and data[position] == X:
            run.start = position + 1


@inline
def run_in_word(run: Record, data: View, start: int, stop: int) -> tuple[bool, int]:
    """Whether a run starts in a word, and where to search on. `run` gets its start and its alphabet."""
    if not _may_be_digits(data, start, stop):
        return False, stop
    while start + MIN_LINE <= stop:
        reached, longest, best = start, 0, -1
        for alphabet in range(len(ALPHABETS)):
            _aim(run, data, start, alphabet)
            _read_run(run, data, min(start + PROBE, len(data)), data, -1)
            reached = max(reached, run.stop)
            if run.stop > longest and not 0 <= best < BASE64 and _is_plausible(run, data):
                longest, best = run.stop, alphabet
        if best >= 0:
            _aim(run, data, start, best)
            return _is_worth_decoding(run, data, min(start + PROBE, len(data))), max(run.stop, longest)
        while reached < min(stop, start + PROBE) and SORTS[data[reached]] != OTHER:
            reached += 1
        start = max(reached + _separator_length(data, reached), start + 1)
    return False, max(start, stop)


@inline
def _decode_run(run: Record, data: View, plain: View, written: int) -> None:
    """A probe may hold neither of the digits in which the alphabets of base64 differ, so the run decides."""
    url_safe_stop = 0
    if run.style.alphabet == BASE64:
        run.style.alphabet = URL_SAFE
        _read_run(run, data, len(data), data, -1)
        url_safe_stop, run.style.alphabet = run.stop, BASE64
    while True:
        _read_run(run, data, len(data), plain, written)
        if run.stop + MIN_LINE > url_safe_stop:  # a few more are only the dashes of what follows
            return
        run.style.alphabet = URL_SAFE


@inline
def _put_number(conversion: Record, number: int) -> None:
    while True:
        conversion.side[conversion.side_at] = number & 0x7F | (0x80 if number > 0x7F else 0)
        conversion.side_at += 1
        number >>= 7
        if number == 0:
            return


@inline
def _put_style(conversion: Record) -> None:
    text, style, last = conversion.text, conversion.run.style, conversion.style
    is_same = style.alphabet == last.alphabet and style.escapes == last.escapes and style.width == last.width
    is_same &= style.indent == last.indent and style.separator_length == last.separator_length
    if is_same and _is_repeated(text, style.separator, last.separator, style.separator_length):
        _put_number(conversion, 0)
        return
    for number in (1 + style.alphabet + 4 * style.escapes, style.width, style.indent, style.separator_length):
        _put_number(conversion, number)
    for offset in range(style.separator_length):
        conversion.side[conversion.side_at] = text[style.separator + offset]
        conversion.side_at += 1
    conversion.style = style


@entry(Conversion)
def read_runs(conversion: Record, _: int) -> int:
    """Decode the runs that the text starts with. `plain` is as long as the text, and `side` half as long."""
    text, plain, run, position = conversion.text, conversion.plain, conversion.run, 0
    while True:
        start, stop = next_word(text, position)
        if start == stop or start - conversion.text_at > MAX_GAP:
            return 0
        is_found, position = run_in_word(run, text, start, stop)
        if is_found:
            gap = run.start - conversion.text_at
            for offset in range(gap):
                plain[conversion.plain_at + offset] = text[conversion.text_at + offset]
            _decode_run(run, text, plain, conversion.plain_at + gap)
            _put_number(conversion, gap)
            _put_number(conversion, run.length)
            _put_style(conversion)
            position = conversion.text_at = run.stop
            conversion.plain_at += gap + run.length
