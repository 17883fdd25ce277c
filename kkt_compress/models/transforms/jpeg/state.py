"""The memory that the JPEG kernels work in."""

from ctypes import POINTER, Structure, c_int16, c_int32, c_int64, c_uint8, c_uint32

from ....native.runtime.buffers import span, vector
from ...mix.state import Core, Mixer
from .markers import COEFFICIENTS, MAX_CODE_BITS, MAX_COMPONENTS

Block = c_int16 * COEFFICIENTS  # quantised coefficients, in zigzag order

# A block's frequencies in rows, with a margin of zeros so that a coefficient's neighbours need no checks.
MARGIN = 2
STRIDE = 8 + MARGIN
Grid = c_int16 * 112  # a row more below, and one entry more, rounded up to whole vectors

# Fraction bits.
COSINE_BITS = 8
RECIPROCAL_BITS = 20
WEIGHT_BITS = 24

TAPS = 8
Taps = vector(c_int32, TAPS)


class Borders(Structure):
    """What a row or column of coefficients adds up to, at the block's first and last pixels along it."""

    _fields_ = (
        ("near_value", c_int32),
        ("near_slope", c_int32),
        ("far_value", c_int32),
        ("far_slope", c_int32),
    )


class Summary(Structure):
    """What later blocks read of a block. Coefficients are multiplied by their steps, in quarters."""

    _fields_ = (
        ("values", Grid),
        ("errors", Grid),  # from the forecast
        ("columns", Borders * 8),
        ("rows", Borders * 8),
        ("dc", c_int64),  # quantised; `values` holds its difference from the neighbours'
        ("extent", c_int64),  # the last diagonal of frequencies with a coefficient that is not zero
        ("energy", c_int64),  # the sum of the errors' sizes, in quarters of a step
        ("padding", c_int64 * 5),
    )


class Plane(Structure):
    """One component of the picture."""

    _fields_ = (
        ("blocks", span(Block)),  # a ring of whole rows
        ("summaries", span(Summary)),  # a ring of `down` + 1 rows
        ("columns", c_int64),
        ("across", c_int64),  # blocks in an MCU
        ("down", c_int64),
        ("steps", c_int32 * COEFFICIENTS),  # from 1 to MAX_STEP
        ("reciprocals", c_int32 * COEFFICIENTS),
        ("unsent", c_uint8 * COEFFICIENTS),  # low bits that no scan holds
    )


class Code(Structure):
    """A Huffman table."""

    _fields_ = (
        ("words", c_uint32 * 256),  # each symbol's code, above a byte with its length; 0 if it has none
        ("symbols", c_uint8 * (1 << MAX_CODE_BITS)),  # by the next 16 bits
    )


class Bits(Structure):
    """Coded data, in which a zero byte follows each 0xFF."""

    _fields_ = (
        ("data", span(c_uint8)),
        ("position", c_int64),
        ("held", c_int64),  # its low `count` bits are read ahead, or not yet written
        ("count", c_int64),
        ("failed", c_int64),
    )


class Track(Structure):
    """A component in a scan."""

    _fields_ = (
        ("plane", POINTER(Plane)),
        ("dc_code", POINTER(Code)),
        ("ac_code", POINTER(Code)),
        ("across", c_int64),  # blocks in a unit
        ("down", c_int64),
        ("last_dc", c_int64),
    )


class Notes(Structure):
    """The one choice of a picture's writer that its coefficients do not determine."""

    _fields_ = (
        ("breaks", span(c_uint32)),  # the units between places where a run of empty bands ends early
        ("break_count", c_int64),
        ("units", c_int64),  # since the last break
    )


class Pass(Structure):
    """A scan being read or written. A unit is an MCU, or one block if the scan has one component."""

    _fields_ = (
        ("bits", Bits),
        ("notes", POINTER(Notes)),
        ("tracks", Track * MAX_COMPONENTS),
        ("track_count", c_int64),
        ("first", c_int64),
        ("last", c_int64),
        ("refining", c_int64),
        ("low_bit", c_int64),
        ("interval", c_int64),  # above 0
        ("columns", c_int64),  # of units
        ("rows", c_int64),
        ("longest_run", c_int64),  # of empty bands that the Huffman table has a code for
        ("run", c_int64),  # empty bands still to come
        ("could_go_on", c_int64),  # 1 if the last block ended a run that was shorter than it could be
        ("row", c_int64),  # the rows that are complete
        ("end", c_int64),  # of the whole bytes that those rows fill
    )


class Forecast(Structure):
    """Weights for one frequency of one component."""

    _fields_ = (("value", Taps), ("spread", Taps))


class Place(Structure):
    """A coefficient's frequencies."""

    _fields_ = (
        ("row", c_uint8),
        ("column", c_uint8),
        ("diagonal", c_uint8),  # their sum
        ("inner", c_uint8),  # how many of the two are above 0
        ("at", c_uint32),  # in a Grid
    )


class Picture(Structure):
    """The coefficient model. All but the planes carries over from one picture to the next."""

    _fields_ = (
        ("forecasts", Forecast * (MAX_COMPONENTS * COEFFICIENTS)),
        ("blank", Summary),
        ("cosines", Borders * 8),  # of each frequency
        ("places", Place * COEFFICIENTS),  # in zigzag order
        ("diagonal_ends", c_uint8 * 16),  # how many places there are up to the end of each
        ("core", Core),
        ("extent_mixer", POINTER(Mixer)),
        ("value_mixer", POINTER(Mixer)),
        ("planes", span(Plane)),
        ("row", c_int64),  # of MCUs
    )
