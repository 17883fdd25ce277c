"""The memory that the encoder's survey of a block works in. None of this is part of the format."""

import enum
from ctypes import Structure, c_int64, c_uint8, c_uint32, c_uint64

from ...native.runtime.buffers import span

CHUNK = 4096  # bytes that are given one kind
PROBE = 32  # neighbouring bytes that are compared at each place
MAX_PLACES = 256
WORD = 8  # bytes; the period of the mask of compared bytes


class Kind(enum.IntEnum):
    """What a chunk looks like, from its byte counts."""

    BLANK = 0  # one byte over and over, or inside a copy: it goes with its neighbours
    BINARY = 1
    RANDOM = 2
    TEXT = 3
    WIDE_TEXT = 4  # mostly bytes above 127
    UTF16 = 5
    FEW_SYMBOLS = 6
    X86 = 7
    X86_64 = 8
    ARM64 = 9


class Repeat(Structure):
    _fields_ = (("start", c_int64), ("length", c_int64), ("distance", c_int64))


class Echoes(Structure):
    """Bytes of a chunk in repeats that are too short to copy."""

    _fields_ = (
        ("long", c_uint32),  # at either end of one of 32 bytes or more
        ("far", c_uint32),  # at the later end of such a one, from further back than a trial sees
        ("short", c_uint32),  # likewise for one of 8 to 31 bytes; an estimate
        ("short_distance", c_uint32),  # of the last of those, or 0
    )


class Survey(Structure):
    _fields_ = (
        ("data", span(c_uint8)),
        ("anchors", span(c_uint64)),  # a check above a position
        ("repeats", span(Repeat)),
        ("repeat_count", c_int64),
        ("min_copy", c_int64),
        ("echoes", span(Echoes)),  # for each chunk
        ("kinds", span(c_uint8)),
        ("start", c_int64),
        ("stop", c_int64),
        ("counts", c_uint32 * 256),
        ("phase_counts", c_uint32 * (4 * 256)),  # by position modulo 4
        ("places", c_int64 * MAX_PLACES),
        ("place_count", c_int64),
        ("first_lag", c_int64),
        ("last_lag", c_int64),
        ("lag_step", c_int64),
        ("ignored", c_uint8 * (PROBE + WORD)),  # 255 for each byte that lags do not compare
        ("score", c_int64),
        ("width", c_int64),
        ("phase", c_int64),
        ("big_endian", c_int64),
        ("sign_bit", c_int64),
    )


class Task(enum.IntEnum):
    SURVEY = 0
    COUNT = 1
    PICK_PLACES = 2
    BEST_LAG = 3
    SAMPLE_COST = 4
    COUNT_RECURRING = 5
