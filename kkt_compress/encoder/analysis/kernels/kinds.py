"""Telling kinds of data apart by the byte counts of a chunk.

Smooth pictures and sound can fill any range of byte values, so a test for some bytes always asks that they
stand out from the values beside them.
"""

from ....native.compiler.jit import Record, View, inline
from ..findings import CHUNK, Kind

BLANK, BINARY, RANDOM, TEXT, WIDE_TEXT, UTF16, FEW_SYMBOLS, X86, X86_64, ARM64 = map(int, Kind)

TEXT_CONTROLS = tuple(b"\t\n\f\r\x1b")
X86_COMMON, X86_RARE = tuple(bytes.fromhex("0F 83 89 8B 8D E8")), tuple(bytes.fromhex("0E 82 87 8A 8E E7"))
X86_BRANCHES = tuple(bytes.fromhex("0F 74 75 E8 E9"))
REX_PREFIXES = tuple(bytes.fromhex("41 48 49 4C"))
ARM64_TOP_BYTES = tuple(bytes.fromhex("14 17 2A 34 35 39 52 54 71 90 91 94 97 A9 AA B4 B9 D2 D6 EB F1 F9"))
SPACE = 0x20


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
    return alphabetic * 20 > size * 9 and (spaces - 4 * beside) * 64 > size and zeros * 16 < size


@inline
def _kind(survey: Record, size: int, echoed: int) -> int:
    counts = survey.counts
    squares = roughness = controls = high = frequent = top = 0
    for byte in range(256):
        count = counts[byte]
        squares += count * count
        roughness += abs(count - counts[(byte + 1) & 255])
        controls += count if 0 < byte < SPACE else 0
        high += count if byte > 127 else 0
        frequent += count if count * 8 > size else 0
        top = max(top, count)
    controls -= _total(counts, 0, TEXT_CONTROLS)
    if top == size:
        return BLANK
    if 256 * squares - size * size < 400 * size:  # chi-squared: 255 on average, give or take 23
        return RANDOM if echoed * 64 < size else BINARY
    if frequent * 20 > size * 19 and top * 2 < size:
        return FEW_SYMBOLS
    if _is_utf16(survey.phase_counts, 0, size) or _is_utf16(survey.phase_counts, 1, size):
        return UTF16
    filled = size - counts[0]  # archives pad their text with zeros
    if controls * 128 <= filled and roughness * 2 > size and (counts[0] == 0 or high * 32 < filled):
        return WIDE_TEXT if high * 3 > size else TEXT
    if (
        _total(survey.phase_counts, 768, ARM64_TOP_BYTES) * 7 > size
        and _total(counts, 0, ARM64_TOP_BYTES) * 2 < size
    ):
        return ARM64
    moves, branches = counts[0x89] + counts[0x8B], _total(counts, 0, X86_BRANCHES)
    stands_out = (_total(counts, 0, X86_COMMON) - 3 * _total(counts, 0, X86_RARE)) * 20 > size
    if stands_out and min(moves, branches, counts[0xFF] + counts[0]) * 64 > size:
        return X86_64 if _total(counts, 0, REX_PREFIXES) * 24 > size else X86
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
            survey.kinds[chunk] = _kind(survey, (stop - start) & -4, survey.echoes[chunk])
