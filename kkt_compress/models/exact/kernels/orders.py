"""Counting contexts, and KT's closed form: −log2 of Γ(zeros + ½)Γ(ones + ½)/(π Γ(zeros + ones + 1))."""

from ....native.compiler.jit import Record, View, entry, inline
from ....native.compiler.records import prefetch, read_u64
from ....native.compiler.scalars import bits_to_float, float_to_bits, swap_bytes
from ..orders import COUNT, TABULATE, TABULATED, Census

LOG2_E = 1.4426950408889634
LOG2_PI = 1.6514961294723187
FRACTION_BITS = 52
SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
LEAD = 8  # bytes between prefetching a count and adding to it
CACHED_ORDER = 16  # tables up to this order need no prefetch


@inline
def _log2(x: float) -> float:
    """From the series for artanh, on a mantissa between √½ and √2."""
    exponent = (float_to_bits(x) - SQRT_HALF_BITS) >> FRACTION_BITS
    mantissa = bits_to_float(float_to_bits(x) - (exponent << FRACTION_BITS))
    z = (mantissa - 1) / (mantissa + 1)
    series = 0.0
    for odd in range(19, 0, -2):
        series = series * (z * z) + 1 / odd
    return exponent + 2 * LOG2_E * z * series


@inline
def _log_gamma(table: View, doubled: int) -> float:
    """log2 Γ(doubled/2)."""
    if doubled < TABULATED:
        return table[doubled]
    x = doubled / 2
    return (x - 0.5) * _log2(x) + (1 / (12 * x) - 1 / (360 * x * x * x) - x) * LOG2_E + (1 + LOG2_PI) / 2


@inline
def _tabulate(table: View) -> None:
    table[1], table[2] = LOG2_PI / 2, 0.0
    for doubled in range(3, TABULATED):
        table[doubled] = table[doubled - 2] + _log2(doubled / 2 - 1)


@inline
def _count(census: Record) -> None:
    data, counts, mask = census.data, census.counts, (2 << census.order) - 1
    t, stop, far = census.start, census.stop, census.order > CACHED_ORDER
    history = 0
    for earlier in range(t - census.order, t):
        history = history << 1 | data[earlier >> 3] >> (~earlier & 7) & 1
    while t < stop:
        if t & 7 or t + 8 * (LEAD + 1) > stop:
            history = history << 1 | data[t >> 3] >> (~t & 7) & 1
            counts[history & mask] += 1
            t += 1
            continue
        if far:
            later = swap_bytes(read_u64(data, (t >> 3) + LEAD - 7))
            for shift in range(8):
                prefetch(counts, later >> shift & mask)
        history = history << 8 | data[t >> 3]
        for shift in range(8):
            counts[history >> shift & mask] += 1
        t += 8


@inline
def _sum_and_fold(census: Record) -> None:
    """Add up the contexts' code lengths, and add the upper half's counts to the finished lower half."""
    counts, table, total = census.counts, census.log_gamma, census.code_length
    half = 1 << census.order
    for context in range(census.start, census.stop):
        zeros, ones = counts[2 * context], counts[2 * context + 1]
        if zeros + ones == 0:
            continue
        shared = _log_gamma(table, 2 * (zeros + ones + 1)) + LOG2_PI
        total += shared - _log_gamma(table, 2 * zeros + 1) - _log_gamma(table, 2 * ones + 1)
        if 2 * context >= half:
            counts[2 * context - half] += zeros
            counts[2 * context - half + 1] += ones
    census.code_length = total


@entry(Census)
def run(census: Record, task: int) -> int:
    if task == TABULATE:
        _tabulate(census.log_gamma)
    elif task == COUNT:
        _count(census)
    else:
        _sum_and_fold(census)
    return 0
