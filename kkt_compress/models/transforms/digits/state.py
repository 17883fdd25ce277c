"""The memory that the kernels for base64 and hex work in."""

from ctypes import Structure, c_int64, c_uint8, c_uint16

from ....native.runtime.buffers import span

_LETTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_SHARED = _LETTERS + _LETTERS.lower() + b"0123456789"
ALPHABETS = b"0123456789abcdef", b"0123456789ABCDEF", _SHARED + b"+/", _SHARED + b"-_"
BASE64, URL_SAFE = 2, 3  # the alphabets with 6 bits to a digit
ESCAPES = rb"\u002B", rb"\/"  # of the digits 62 and 63, as some writers of JSON have them

MAX_SIZE = 1 << 27  # of a range, which is undone without a chance to cancel
MAX_SEPARATOR = 32
MIN_LINE, MAX_WIDTH = 32, 256  # digits on a first line, and on a wrapped one
PROBE = 1 << 10  # bytes of a run that decide what it is


class Style(Structure):
    _fields_ = (
        ("alphabet", c_int64),
        ("escapes", c_int64),  # a bit for each of ESCAPES
        ("width", c_int64),  # digits on a line; 0 if there is only one
        ("indent", c_int64),  # how many fewer the first line has
        ("separator", c_int64),  # where the bytes between lines are
        ("separator_length", c_int64),
    )


class Run(Structure):
    """Digits that stand for whole bytes."""

    _fields_ = (
        ("style", Style),
        ("start", c_int64),
        ("stop", c_int64),
        ("length", c_int64),  # of what it encodes
        ("counts", c_int64 * 5),  # of its digits, by their sort
        ("sample", c_uint8 * PROBE),  # the start of what it encodes
        ("seen", c_uint16 * 256),  # how often each byte is in the sample
    )


class Conversion(Structure):
    _fields_ = (
        ("text", span(c_uint8)),
        ("plain", span(c_uint8)),
        ("side", span(c_uint8)),
        ("text_at", c_int64),
        ("plain_at", c_int64),
        ("side_at", c_int64),
        ("run", Run),
        ("style", Style),  # of the run before
    )
