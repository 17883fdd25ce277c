"""The memory that the kernels of the array and tally models work in."""

from ctypes import POINTER, Structure, c_double, c_int32, c_int64, c_uint8, c_uint16, c_uint32

from ....native.runtime.buffers import span
from ..state import Core

SHARE_BITS = 16  # a lane's symbols share out this many bits of probability
SHARES = 1 << SHARE_BITS

MAX_OCTAVES = 200  # floats beyond 2^±this are not forecast, so no product of two overflows or is denormal
DOUBLE_BIAS, DOUBLE_MANTISSA = 1023, 52
OUTCOMES, GRADES = 64, 3  # which pick the estimator of a repeat
COUNT_LENGTHS = 65  # that a count of 64 bits can have


class Lane(Structure):
    """The counts of the symbols at one place in a number, and the shares that were last made of them."""

    _fields_ = (
        ("raw_bits", c_int64),
        ("escapes", c_int64),
        ("counts", span(c_uint32)),
        ("starts", span(c_uint32)),  # of each symbol's shares, and last of the escape's
        ("owners", span(c_uint16)),  # a decoder's: the symbol that has each share
    )


class TallyModel(Structure):
    _fields_ = (
        ("core", POINTER(Core)),
        ("width", c_int64),
        ("big_endian", c_int64),
        ("sign_bit", c_int64),  # always 0
        ("seen", c_int64),  # numbers
        ("due", c_int64),  # the shares are made again when so many have been seen
        ("lanes", span(Lane)),
    )


class Form(Structure):
    """How a word stands for a number. See `kernels.forms`."""

    _fields_ = (
        ("is_float", c_int64),
        ("dropped", c_int64),
        ("mantissa_bits", c_int64),  # without the dropped ones
        ("magnitude_mask", c_int64),  # likewise
        ("rebias", c_int64),  # added to a magnitude that is lined up with a double's, to make that double
        ("step", c_double),  # of the grid; 0 without one
    )


class ArrayModel(Structure):
    """What the array model keeps besides a `SampleModel`, whose spreads hold the bits of doubles here."""

    _fields_ = (
        ("core", POINTER(Core)),
        ("form", Form),
        ("has_fill", c_int64),
        ("fill", c_int64),
        ("distance", c_int64),  # in bytes, back to the word that should repeat; at least a word
        ("outcomes", c_int64),  # a bit for each of the last words that did
        ("index_shift", c_int64),
        ("index", span(c_uint32)),  # by a hash of some bytes: where they last ended
        ("gaps", span(c_uint8)),  # a ring like the samples': 1 for a word that is no number
        ("cells", span(c_int64)),  # by a cell of the grid, modulo their number: the last key in it
        # Estimators, as the match model's.
        ("fills", c_int32 * 8),
        ("repeats", c_int32 * (GRADES * OUTCOMES)),
        ("strays", c_int32 * 2),
        ("lengths", c_int32 * (2 * COUNT_LENGTHS)),
    )
