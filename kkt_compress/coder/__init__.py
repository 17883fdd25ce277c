"""The binary arithmetic coder that every model drives: its state here, its kernel code in `steps`.

The coder sees a bit and the probability that it is 1, in units of 2^-32, and nothing else. Its interval is
[low, low + range) in a window of 64 bits. The window slides by 32 bits whenever the range falls below 2^32,
so both outcomes always keep part of the range, and rounding costs under 2^-31 bits a step.

The decoder reads zeros past the end of the payload, so the encoder leaves trailing zeros out.
"""

import ctypes

from ..native.runtime.buffers import span

WORD_BYTES = 4  # that the window slides by
PROBABILITY_BITS = 32
ONE = 1 << PROBABILITY_BITS  # probabilities lie from 1 to ONE - 1
HALF = ONE // 2


class Coder(ctypes.Structure):
    _fields_ = (
        ("range", ctypes.c_uint64),
        ("low", ctypes.c_uint64),  # when decoding: the code's distance above the interval's low end
        ("settled_low", ctypes.c_uint64),  # low after the last slide; a smaller low has carried since
        ("position", ctypes.c_int64),  # in the payload; an encoder that runs out of room keeps counting
        ("payload", span(ctypes.c_uint8)),
    )
