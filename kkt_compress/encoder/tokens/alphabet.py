"""Where one word or mark ends and the next begins, as tables for the tokeniser."""

import enum
import functools
import string
from typing import NamedTuple

from .state import BORDER, CONTINUES_LETTER, IN_WORD, JOINER_THEN_WORD, JOINS, STARTS_WORD, WORD_THEN_JOINER


class _Sort(enum.IntEnum):
    MARK = 0
    JOINER = 1
    LINE_END = 2
    IN_VALUE = 3  # a mark that belongs to a field's value
    # From here on, the decoder takes a byte for part of a word.
    DIGIT = 4
    UPPER = 5
    LOWER = 6  # and the first byte of a letter in a script that has spaces between words
    SIGN = 7  # the first byte of a character that stands alone, as Chinese ones do
    REST = 8  # of a character in UTF-8


_WORD = (_Sort.IN_VALUE, _Sort.DIGIT, _Sort.UPPER, _Sort.LOWER)
_FIRST_SIGN = 0xE2  # below it are the Latin, Greek, Cyrillic, Hebrew, Arabic and Indic scripts
SPACE = ord(" ")


class Alphabet(NamedTuple):
    """With a joiner other than the space, text is cut into whole values, such as `-1.5` or `N42UA`."""

    joiner: int
    is_utf8: bool  # otherwise every byte above 127 is a letter


def _sorts(alphabet: Alphabet) -> bytes:
    sorts = bytearray([_Sort.MARK] * 128 + [_Sort.LOWER] * 128)
    for characters, sort in (
        ("" if alphabet.joiner == SPACE else "+-.,:/", _Sort.IN_VALUE),
        (chr(alphabet.joiner), _Sort.JOINER),
        ("\r\n", _Sort.LINE_END),
        (string.digits, _Sort.DIGIT),
        (string.ascii_uppercase, _Sort.UPPER),
        (string.ascii_lowercase, _Sort.LOWER),
    ):
        for byte in characters.encode():
            sorts[byte] = sort
    if alphabet.is_utf8:
        sorts[0x80:0xC0], sorts[_FIRST_SIGN:] = [_Sort.REST] * 0x40, [_Sort.SIGN] * (256 - _FIRST_SIGN)
    return bytes(sorts)


def _is_border(before: _Sort, after: _Sort, whole_values: bool) -> bool:
    """Words end where the case rises, as in camelCase, and at digits. A line's end takes its indent along."""
    if after == _Sort.REST or _Sort.SIGN in (before, after):
        return after != _Sort.REST
    before = _Sort.LOWER if before == _Sort.REST else before
    if before in _WORD and after in _WORD:
        return not whole_values and before != after and (before, after) != (_Sort.UPPER, _Sort.LOWER)
    return before in _WORD or after in _WORD or after == _Sort.LINE_END != before


def _pair(before: _Sort, after: _Sort, whole_values: bool) -> int:
    return (
        BORDER * _is_border(before, after, whole_values)
        | WORD_THEN_JOINER * (before >= _Sort.DIGIT and after == _Sort.JOINER)
        | JOINER_THEN_WORD * (before == _Sort.JOINER and after in _WORD)
    )


@functools.cache
def pairs(alphabet: Alphabet) -> bytes:
    sorts, whole_values = _sorts(alphabet), alphabet.joiner != SPACE
    by_sort = (bytes(_pair(before, after, whole_values) for before in _Sort) for after in _Sort)
    rows = [sorts.translate(row.ljust(256)) for row in by_sort]
    return b"".join(rows[after] for after in sorts)


@functools.cache
def kinds(alphabet: Alphabet) -> bytes:
    by_sort = (
        IN_WORD * (sort >= _Sort.DIGIT)
        | STARTS_WORD * (sort in _WORD)
        | CONTINUES_LETTER * (sort == _Sort.REST)
        | JOINS * (sort == _Sort.JOINER)
        for sort in _Sort
    )
    return _sorts(alphabet).translate(bytes(by_sort).ljust(256))
