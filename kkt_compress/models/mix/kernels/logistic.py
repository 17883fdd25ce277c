"""From probabilities to log-odds and back, on the sixteen lanes of a slot. Both are piecewise linear."""

import ctypes

from ....native.compiler import lanes
from ....native.compiler.jit import Lanes, Record, inline
from ....native.runtime.buffers import vector
from ..state import Nodes

PROBABILITY_MASK = -16  # a counter without its count
OCTAVE_BITS = 10  # fraction bits of the log-odds that `squash` takes
MAX_LOGIT = (15 << OCTAVE_BITS) - 1
HALF = 1 << 14

Pairs = vector(ctypes.c_int32, 8)  # two nodes in each lane
as_nodes, as_pairs = (lanes.converter("bitcast", kind) for kind in (Nodes, Pairs))
to_floats = lanes.converter("sitofp", vector(ctypes.c_float, 8))


@inline
def _log_odds(ones: Lanes) -> Lanes:
    """log2(ones / (2^16 - ones)) times 2^23. An exact float's bits are a piecewise linear logarithm."""
    return as_pairs(to_floats(ones)) - as_pairs(to_floats(65536 - ones))


@inline
def stretch(counters: Lanes) -> Lanes:
    """The log2-odds of KT estimators, times 2^11."""
    ones = as_pairs((counters & PROBABILITY_MASK) ^ 0x8008)  # the middle of each step, so never 0
    even, odd = _log_odds(ones & 0xFFFF), _log_odds(ones >> 16 & 0xFFFF)
    return lanes.interleave(as_nodes(even >> 12), as_nodes(odd << 4))


@inline
def squash(logits: Lanes, constants: Record) -> Lanes:
    """2^15 / (1 + 2^-logit), from 1 to 2^15 - 1."""
    size = lanes.unsigned_minimum(lanes.times_sign(logits, logits), MAX_LOGIT)
    octave = size >> OCTAVE_BITS
    start, rise = lanes.look_up_word(constants.knots, octave), lanes.look_up_word(constants.rises, octave)
    above_half = start + lanes.unsigned_high_product(size << (16 - OCTAVE_BITS), rise)
    return HALF + lanes.times_sign(above_half, logits)
