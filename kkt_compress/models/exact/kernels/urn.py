"""Drawing symbols from an urn, one bit at a time down its tree of weights."""

from ....native.compiler.jit import Record, inline
from ..two_part import Urn
from .estimator import quantise
from .loop import coding_loop


@inline
def predict(urn: Record, history: int, t: int) -> int:
    zero, one = urn.weights[2 * urn.node], urn.weights[2 * urn.node + 1]
    return quantise(one / max(zero + one, 1))  # only a damaged payload reaches an empty node


@inline
def update(urn: Record, history: int, t: int, bit: int) -> None:
    child = 2 * urn.node + bit
    urn.weights[child] = max(urn.weights[child] - urn.removed, 0)
    urn.node = 1 if child >> urn.width else child


run = coding_loop(Urn, predict, update)
