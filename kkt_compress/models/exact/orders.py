"""kKT's code length at every order, from one counting pass.

The code length depends only on how often each context was followed by each bit. Counting at the highest order
is enough, since adding the two halves of that table gives the table of the order below.
"""

import ctypes

from ...native.runtime.buffers import Buffer, allocate, span
from ..base import Progress, ignore_progress
from .channel import Bits, kernel

MAX_ORDER = 28
MAX_BITS = 1 << 31  # counts have 32 bits
TABULATED = 512  # log Γ(i/2) comes from a table below this i, and from Stirling's series above
STEP = 1 << 22  # bits counted, or contexts summed, in one call


class Census(ctypes.Structure):
    _fields_ = (
        ("data", span(ctypes.c_uint8)),
        ("counts", span(ctypes.c_uint32)),  # indexed by a context and, lowest, the bit after it
        ("order", ctypes.c_int64),
        ("start", ctypes.c_int64),  # this call's range of bits or of contexts
        ("stop", ctypes.c_int64),
        ("code_length", ctypes.c_double),
        ("log_gamma", ctypes.c_double * TABULATED),
    )


TABULATE, COUNT, SUM_AND_FOLD = range(3)


def code_lengths(bits: Bits, max_order: int, progress: Progress = ignore_progress) -> list[float]:
    """kKT's code length in bits for k = 0 to `max_order`. `progress` is told 0, as a chance to cancel."""
    if not 0 <= max_order <= MAX_ORDER or bits.length > MAX_BITS:
        raise ValueError(f"counting takes orders up to {MAX_ORDER} and at most {MAX_BITS >> 23} MiB")
    top = min(max_order, bits.length)
    table, census = allocate(8 << top), Census(order=top)
    census.data.point_at(bits.data)
    census.counts.point_at(table)

    def sweep(task: int, start: int, stop: int) -> None:
        for census.start in range(start, stop, STEP):
            census.stop = min(census.start + STEP, stop)
            kernel("orders")(census, task)
            progress(0)

    sweep(TABULATE, 0, 1)
    sweep(COUNT, top, bits.length)
    lengths = [float(bits.length)] * (max_order + 1)
    for k in range(top, -1, -1):
        census.order = census.code_length = k
        if k < top:
            sweep(COUNT, k, k + 1)  # the one bit that this order predicts and the order above does not
        sweep(SUM_AND_FOLD, 0, 1 << k)
        lengths[k] = census.code_length
    return lengths


def shortest(lengths: list[float]) -> int:
    return lengths.index(min(lengths))


def best_order(data: Buffer, max_order: int, progress: Progress = ignore_progress) -> tuple[int, float]:
    """The k up to `max_order` at which kKT codes `data` shortest, and that length in bits.

    The same on every machine. Takes time in proportion to len(data) + 2^max_order, and 8·2^max_order bytes.
    """
    lengths = code_lengths(Bits.of(data), max_order, progress)
    k = shortest(lengths)
    return k, lengths[k]
