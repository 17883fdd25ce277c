"""kKT over bits, with a table that has a place for every context.

A decoder learns a context only from the bit before it, and would then wait for a load and a division. So it
works out the next probability for both values of the current bit, while that bit is still being decoded.
"""

from ....native.compiler.jit import Entry, Record, inline
from ....native.compiler.records import prefetch
from ....native.compiler.scalars import choose, shift_right
from ..channel import DECODE
from ..contexts import DenseBits
from .estimator import quantised_kt
from .loop import coding_loop

A_ZERO, A_ONE = 1, 1 + (1 << 32)  # what each bit adds to a context's counts
AHEAD = 4  # the 16 contexts that can occur this many bits later are adjacent, in two cache lines
PER_LINE = 8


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
    # Choosing any earlier lets the compiler merge the two divisions into one that waits for the bit.
    return choose(history & 1 != 0, model.after_one, model.after_zero)


@inline
def update_ahead(model: Record, history: int, t: int, bit: int) -> None:
    counts, mask = model.counts, model.mask
    context = history & mask
    # A context of equal bits can follow itself, and then its counts include the current bit.
    model.after_zero = _probability(counts[history << 1 & mask] + choose(context == 0, A_ZERO, 0))
    model.after_one = _probability(counts[(history << 1 | 1) & mask] + choose(context == mask, A_ONE, 0))
    update(model, history, t, bit)


def run(mode: int) -> Entry:
    if mode == DECODE:
        return coding_loop(DenseBits, predict_ahead, update_ahead, mode)
    return coding_loop(DenseBits, predict, update, mode)
