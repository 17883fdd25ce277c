"""Telling kinds of data apart by the byte counts of a chunk.

Smooth pictures and sound can fill any range of byte values, so a test for some bytes always asks that they
stand out from the values beside them.
"""

from ....native.compiler.jit import Record, View, inline
from ..findings import CHUNK, Kind

BLANK, BINARY, RANDOM = Kind.BLANK.value, Kind.BINARY.value, Kind.RANDOM.value
TEXT, WIDE_TEXT, UTF16 = Kind.TEXT.value, Kind.WIDE_TEXT.value, Kind.UTF16.value
FEW_SYMBOLS = Kind.FEW_SYMBOLS.value
X86, X86_64, ARM64 = Kind.X86.value, Kind.X86_64.value, Kind.ARM64.value

TEXT_CONTROLS = tuple(b"\t\n\f\r\x1b")
X86_COMMON, X86_RARE = tuple(bytes.fromhex("0F 83 89 8B 8D E8")), tuple(bytes.fromhex("0E 82 87 8A 8E E7"))
X86_BRANCHES = tuple(bytes.fromhex("0F 74 75 E8 E9"))
REX_PREFIXES = tuple(bytes.fromhex("41 48 49 4C"))
ARM64_TOP_BYTES = tuple(bytes.fromhex("14 17 2A 34 35 39 52 54 71 90 91 94 97 A9 AA B4 B9 D2 D6 EB F1 F9"))
SPACE = 0x20

MAX_CHI_SQUARED = 400  # of noise, which has 255 on average, give or take 23
FEW_SYMBOLS_PERCENT = 95  # of a chunk that its frequent bytes make up
ALPHABETIC_PERCENT = 45  # of a chunk of UTF-16 that is high bytes below 16; at most half are high bytes
# The rest are shares of a chunk, as one byte in so many.
ECHOED = 64  # in short repeats, from which noise is worth a model
FREQUENT = 8
FILLED = 5  # that one byte has at one place in four, from which the bytes are those of a fill
UTF16_SPACES, UTF16_ZEROS = 64, 16  # at least and at most, among its low bytes
TEXT_STRAYS = 128  # control bytes, at most
PADDED_HIGH, WIDE_HIGH = 32, 3  # bytes above 127: at most beside padding, and at least in wide text
ARM64_TOPS = 7  # the usual top bytes of instructions, in their place
ARM64_OTHER_TOPS = 16  # without the commonest
X86_EXCESS, X86_EACH, X86_64_PREFIXES = 20, 64, 24


@inline
def count_bytes(survey: Record, start: int, stop: int) -> None:
    """Fill in the counts. Counting by phase also keeps a run from waiting on one counter."""
    data, counts, by_phase = survey.data, survey.counts, survey.phase_counts
    for index in range(len(by_phase)):
        by_phase[index] = 0
    for position in range(start, stop - 3, 4):
        by_phase[data[position]] += 1
        by_phase[256 + data[position + 1]] += 1
        by_phase[512 + data[position + 2]] += 1
        by_phase[768 + data[position + 3]] += 1
    for byte in range(256):
        counts[byte] = by_phase[byte] + by_phase[256 + byte] + by_phase[512 + byte] + by_phase[768 + byte]


@inline
def _total(counts: View, base: int, values: tuple[int, ...]) -> int:
    total = 0
    for value in values:
        total += counts[base + value]
    return total


@inline
def _is_utf16(by_phase: View, low: int, size: int) -> bool:
    """Whether the bytes of parity `low` are letters and spaces, and the others name few scripts."""
    high = 1 - low
    alphabetic = 0
    for byte in range(16):
        alphabetic += by_phase[256 * high + byte] + by_phase[256 * (high + 2) + byte]
    spaces = by_phase[256 * low + SPACE] + by_phase[256 * (low + 2) + SPACE]
    beside = by_phase[256 * low + SPACE - 1] + by_phase[256 * (low + 2) + SPACE - 1]
    zeros = by_phase[256 * low] + by_phase[256 * (low + 2)]
    is_alphabetic = alphabetic * 100 > size * ALPHABETIC_PERCENT
    return is_alphabetic and (spaces - 4 * beside) * UTF16_SPACES > size and zeros * UTF16_ZEROS < size


@inline
def _is_arm64(survey: Record, size: int) -> bool:
    """Code has many kinds of instruction. In an array of floats, one fill can end in such a byte."""
    tops = commonest = 0
    for byte in ARM64_TOP_BYTES:
        tops += survey.phase_counts[768 + byte]
        commonest = max(commonest, survey.phase_counts[768 + byte])
    is_varied = (tops - commonest) * ARM64_OTHER_TOPS > size
    return tops * ARM64_TOPS > size and is_varied and _total(survey.counts, 0, ARM64_TOP_BYTES) * 2 < size


@inline
def _kind(survey: Record, size: int, echoed: int) -> int:
    counts = survey.counts
    squares = roughness = controls = high = frequent = top = top_in_phase = 0
    for byte in range(256):
        count = counts[byte]
        squares += count * count
        roughness += abs(count - counts[(byte + 1) & 255])
        controls += count if 0 < byte < SPACE else 0
        high += count if byte > 127 else 0
        frequent += count if count * FREQUENT > size else 0
        top = max(top, count)
        top_in_phase = max(top_in_phase, survey.phase_counts[byte])
    controls -= _total(counts, 0, TEXT_CONTROLS)
    if top == size:
        return BLANK
    if 256 * squares - size * size < MAX_CHI_SQUARED * size:
        return RANDOM if echoed * ECHOED < size else BINARY
    if frequent * 100 > size * FEW_SYMBOLS_PERCENT and top * 2 < size and top_in_phase * FILLED < size:
        return FEW_SYMBOLS
    if _is_utf16(survey.phase_counts, 0, size) or _is_utf16(survey.phase_counts, 1, size):
        return UTF16
    filled = size - counts[0]  # archives pad their text with zeros
    if (
        controls * TEXT_STRAYS <= filled
        and roughness * 2 > size
        and (counts[0] == 0 or high * PADDED_HIGH < filled)
    ):
        return WIDE_TEXT if high * WIDE_HIGH > size else TEXT
    if _is_arm64(survey, size):
        return ARM64
    moves, branches = counts[0x89] + counts[0x8B], _total(counts, 0, X86_BRANCHES)
    stands_out = (_total(counts, 0, X86_COMMON) - 3 * _total(counts, 0, X86_RARE)) * X86_EXCESS > size
    if stands_out and min(moves, branches, counts[0xFF] + counts[0]) * X86_EACH > size:
        return X86_64 if _total(counts, 0, REX_PREFIXES) * X86_64_PREFIXES > size else X86
    return BINARY


@inline
def classify(survey: Record) -> None:
    next_repeat = 0
    for chunk in range(len(survey.kinds)):
        start, stop = chunk * CHUNK, min((chunk + 1) * CHUNK, len(survey.data))
        while next_repeat < survey.repeat_count:
            repeat = survey.repeats[next_repeat]
            if repeat.start <= start < repeat.start + repeat.length:
                start = repeat.start + repeat.length
            elif start < repeat.start < stop:
                stop = repeat.start
            if repeat.start + repeat.length > (chunk + 1) * CHUNK:
                break
            next_repeat += 1
        start += -start & 3
        if stop - start >= 4:
            count_bytes(survey, start, stop)
            survey.kinds[chunk] = _kind(survey, (stop - start) & -4, survey.echoes[chunk].long)
