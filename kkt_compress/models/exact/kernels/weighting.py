"""The node that CTW and PTW share.

β can reach 2^±n, far outside a double, so it is stored with a 32-bit exponent. Past 2^±LIMIT one side has
no weight anyway, so arithmetic uses β with its exponent clamped, and the excess is added back afterwards.
"""

from ....native.compiler.jit import Record, inline
from ....native.compiler.scalars import bits_to_float, choose, float_to_bits
from .estimator import kt

FRACTION_BITS = 32
DROPPED_BITS = 52 - FRACTION_BITS
ONE_AS_BITS = 1023 << 52
LIMIT = 128


@inline
def _excess(beta: int) -> int:
    exponent = beta >> FRACTION_BITS
    return exponent - min(max(exponent, -LIMIT), LIMIT) << FRACTION_BITS


@inline
def _unpack(beta: int) -> float:
    return bits_to_float((beta - _excess(beta) << DROPPED_BITS) + ONE_AS_BITS)


@inline
def _pack(value: float) -> int:
    return float_to_bits(value) - ONE_AS_BITS + (1 << DROPPED_BITS - 1) >> DROPPED_BITS


@inline
def estimate(node: Record) -> float:
    return kt(node.counts[0], node.counts[1])


@inline
def weigh(node: Record, visit: Record, length: int, rest: float) -> float:
    """Mix the prediction of a chain of `length` nodes with that of the rest of the path."""
    own, value, excess = estimate(node), _unpack(node.beta), _excess(node.beta)
    visit.own, visit.rest, visit.beta, visit.excess = own, rest, value, excess
    odds = ((1 << length) - 1) * value
    share = 1 / (odds + 1)
    return odds * share * own + share * rest


@inline
def learn(node: Record, visit: Record, bit: int) -> None:
    offset = choose(bit != 0, 0.0, 1.0)  # two negative differences have the same ratio as 1 − p and 1 − p′
    ratio = (visit.own - offset) / (visit.rest - offset)
    node.beta = _pack(visit.beta * ratio) + visit.excess
    node.counts[bit] += 1


@inline
def lift(beta: int, length: int) -> int:
    """The β of a node whose only child is a chain of `length` nodes, the deepest of which has `beta`."""
    value = _unpack(beta)
    lifted = (1 << length) * value / (((1 << length) - 1) * value + 1)
    return _pack(lifted) + min(_excess(beta), 0)  # a tiny β is multiplied by 2^length; a huge one levels off
