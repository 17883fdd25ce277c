"""kKT over bits, with a table that has a place for every context.

A decoder learns a context only from the bit before it, and would then wait for a load and a division. So it
divides when it leaves a context, and keeps the probability for its return. It reads those of both contexts
that can come next while the current bit is still being decoded.
"""

from ....coder import HALF
from ....native.compiler.jit import Entry, Record, inline
from ....native.compiler.records import prefetch
from ....native.compiler.scalars import choose, shift_right, unlikely
from ..channel import DECODE
from ..contexts import DenseBits
from .estimator import quantised_kt
from .loop import coding_loop

A_ZERO, A_ONE = 1, 1 + (1 << 32)  # what each bit adds to a context's counts
AHEAD = 4  # the 16 contexts that can occur this many bits later are adjacent, in two cache lines
PER_LINE = 8
PROBABILITIES_AHEAD, PROBABILITIES_PER_LINE = 5, 16  # likewise


@inline
def _probability(counts: int) -> int:
    total, ones = counts & 0xFFFFFFFF, shift_right(counts, 32)
    return quantised_kt(total - ones, ones)


@inline
def predict(model: Record, history: int, t: int) -> int:
    return _probability(model.counts[history & model.mask])


@inline
def update(model: Record, history: int, t: int, bit: int) -> None:
    later = history << AHEAD & model.mask
    prefetch(model.counts, later)
    prefetch(model.counts, later + PER_LINE)
    model.counts[history & model.mask] += choose(bit != 0, A_ONE, A_ZERO)


@inline
def predict_ahead(model: Record, history: int, t: int) -> int:
    return model.coming


@inline
def update_ahead(model: Record, history: int, t: int, bit: int) -> None:
    counts, probabilities, mask = model.counts, model.probabilities, model.mask
    context, after_zero, later = history & mask, history << 1 & mask, history << PROBABILITIES_AHEAD & mask
    prefetch(probabilities, later)
    prefetch(probabilities, later + PROBABILITIES_PER_LINE)
    before = counts[context]
    if unlikely((context + 1) & mask <= 1):
        # A context of equal bits can follow itself. Dividing for that case need not wait for the bit.
        probabilities[context] = _probability(before + choose(context == 0, A_ZERO, A_ONE)) ^ HALF
    model.coming = choose(bit != 0, probabilities[(after_zero | 1) & mask], probabilities[after_zero]) ^ HALF
    update(model, history, t, bit)
    probabilities[context] = _probability(counts[context]) ^ HALF
    if unlikely(mask == 0):  # the empty context follows itself after either bit
        model.coming = probabilities[0] ^ HALF


def run(mode: int) -> Entry:
    if mode == DECODE:
        return coding_loop(DenseBits, predict_ahead, update_ahead, mode)
    return coding_loop(DenseBits, predict, update, mode)
