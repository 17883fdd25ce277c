"""The weights G_m(j) = A(j)·C_m(j) with which NML shares occurrences between two halves of an alphabet."""

import math

from ....native.compiler.jit import Record, entry, inline
from ....native.compiler.scalars import square_root
from ..two_part import TABULATED, Splits

SCALE = 2.0**-480  # G lies from 2^-17 to 2^910, and a product of two must stay a normal double


@inline
def _weight(splits: Record, j: int) -> float:
    if j < TABULATED:
        previous, current = splits.one_symbol[j], splits.two_symbols[j]
    else:
        # Stirling's series for j!, and Ramanujan's for the first j terms of e^j.
        x = 1 / j
        stirling = 1 + x * (1 / 12 + x * (1 / 288 - x * (139 / 51840)))
        ramanujan = 2 / 3 - x * (4 / 135 - x * (8 / 2835 + x * (16 / 8505)))
        previous = 1 / (square_root(math.tau * j) * stirling)
        current = 0.5 + ramanujan * previous
    if splits.symbols == 1:
        return previous * SCALE
    for m in range(1, splits.symbols - 1):
        previous, current = current, current + j / m * previous
    return current * SCALE


@entry(Splits)
def run(splits: Record, stop: int) -> int:
    mass = splits.mass
    for share in range(splits.share, stop):
        mass += _weight(splits, share) * _weight(splits, splits.count - share)
    splits.mass, splits.share = mass, stop
    return 0
