"""Dirichlet estimators over bits or bytes. Slots hold their whole keys, so contexts never share one."""

from ....native.compiler.jit import Record, inline
from ....native.compiler.scalars import high_product
from ..contexts import Contexts
from .estimator import dirichlet, quantise
from .loop import coding_loop

GOLDEN_RATIO = 0x9E3779B97F4A7C15 - (1 << 64)  # as a fraction of 2^64, which spreads similar keys evenly


@inline
def _find(model: Record, key: int) -> int:
    if not model.hashed:
        return key
    slots = model.slots
    index = high_product(key * GOLDEN_RATIO, len(slots))
    while slots[index].key != key and slots[index].key != 0:
        index = index + 1 if index + 1 < len(slots) else 0
    slots[index].key = key
    return index


@inline
def predict(model: Record, history: int, t: int) -> int:
    known = t & (model.width - 1)  # bits of the current symbol
    node = 1 << known | history & ((1 << known) - 1)
    model.current = _find(model, (history >> known & model.mask) << model.width | node)
    counts = model.slots[model.current].counts
    prior = model.alpha_numerator << (model.width - 1 - known)
    return quantise(dirichlet(counts[0], counts[1], prior, model.alpha_denominator))


@inline
def update(model: Record, history: int, t: int, bit: int) -> None:
    model.slots[model.current].counts[bit] += 1


run = coding_loop(Contexts, predict, update)
