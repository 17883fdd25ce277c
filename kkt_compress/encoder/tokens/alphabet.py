"""Where one word or mark ends and the next begins, as tables for the tokeniser."""

import enum
import functools
import string

from .state import BORDER, CONTINUES_LETTER, IN_WORD, SPACE_THEN_WORD, STARTS_WORD, WORD_THEN_SPACE


class _Sort(enum.IntEnum):
    MARK = 0
    SPACE = 1
    LINE_END = 2
    DIGIT = 3
    UPPER = 4
    LOWER = 5  # and the first byte of a letter in a script that has spaces between words
    SIGN = 6  # the first byte of a character that stands alone, as Chinese ones do
    REST = 7  # of a character in UTF-8


_WORD = (_Sort.DIGIT, _Sort.UPPER, _Sort.LOWER)
_FIRST_SIGN = 0xE2  # below it are the Latin, Greek, Cyrillic, Hebrew, Arabic and Indic scripts


def _sorts(is_utf8: bool) -> bytes:
    sorts = bytearray([_Sort.MARK] * 128 + [_Sort.LOWER] * 128)
    for characters, sort in (
        (" ", _Sort.SPACE),
        ("\r\n", _Sort.LINE_END),
        (string.digits, _Sort.DIGIT),
        (string.ascii_uppercase, _Sort.UPPER),
        (string.ascii_lowercase, _Sort.LOWER),
    ):
        for byte in characters.encode():
            sorts[byte] = sort
    if is_utf8:
        sorts[0x80:0xC0], sorts[_FIRST_SIGN:] = [_Sort.REST] * 0x40, [_Sort.SIGN] * (256 - _FIRST_SIGN)
    return bytes(sorts)


def _is_border(before: _Sort, after: _Sort) -> bool:
    """Words end where the case rises, as in camelCase, and at digits. A line's end takes its indent along."""
    if after == _Sort.REST or _Sort.SIGN in (before, after):
        return after != _Sort.REST
    before = _Sort.LOWER if before == _Sort.REST else before
    if before in _WORD or after in _WORD:
        return before != after and (before, after) != (_Sort.UPPER, _Sort.LOWER)
    return after == _Sort.LINE_END != before


def _pair(before: _Sort, after: _Sort) -> int:
    word_then_space = before >= _Sort.DIGIT and after == _Sort.SPACE
    space_then_word = before == _Sort.SPACE and after in _WORD
    return (
        BORDER * _is_border(before, after)
        | WORD_THEN_SPACE * word_then_space
        | SPACE_THEN_WORD * space_then_word
    )


@functools.cache
def pairs(is_utf8: bool) -> bytes:
    sorts = _sorts(is_utf8)
    rows = [sorts.translate(bytes(_pair(before, after) for before in _Sort).ljust(256)) for after in _Sort]
    return b"".join(rows[after] for after in sorts)


@functools.cache
def kinds(is_utf8: bool) -> bytes:
    by_sort = (
        IN_WORD * (sort >= _Sort.DIGIT)
        | STARTS_WORD * (sort in _WORD)
        | CONTINUES_LETTER * (sort == _Sort.REST)
        for sort in _Sort
    )
    return _sorts(is_utf8).translate(bytes(by_sort).ljust(256))
