"""The memory that the encoder's survey of a block works in. None of this is part of the format."""

import enum
from ctypes import Structure, c_int64, c_uint8, c_uint32, c_uint64

from ...native.runtime.buffers import span

CHUNK = 4096  # bytes that are given one kind
PROBE = 32  # neighbouring bytes that are compared at each place
MAX_PLACES = 256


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


class Survey(Structure):
    _fields_ = (
        ("data", span(c_uint8)),
        ("anchors", span(c_uint64)),  # a check above a position
        ("repeats", span(Repeat)),
        ("repeat_count", c_int64),
        ("min_copy", c_int64),
        ("echoes", span(c_uint32)),  # for each chunk: its bytes that take part in repeats too short to copy
        ("kinds", span(c_uint8)),
        ("start", c_int64),
        ("stop", c_int64),
        ("counts", c_uint32 * 256),
        ("phase_counts", c_uint32 * (4 * 256)),  # by position modulo 4
        ("places", c_int64 * MAX_PLACES),
        ("place_count", c_int64),
        ("first_lag", c_int64),
        ("last_lag", c_int64),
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
