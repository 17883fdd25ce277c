"""Finding a block in its plane, and the coefficients that matter in it."""

from ctypes import c_int16

from .....native.compiler.jit import Record, View, inline
from .....native.compiler.lanes import greater
from .....native.compiler.records import reader
from .....native.runtime.buffers import vector
from ..markers import COEFFICIENTS
from .vectors import sign_bits

Whole = vector(c_int16, COEFFICIENTS)
read_block = reader(Whole)


@inline
def row_start(plane: Record, row: int) -> int:
    """Where a row of blocks is in the plane's ring."""
    return row * plane.columns % len(plane.blocks)


@inline
def reaching(block: View, bit: int) -> int:
    """A mask of the coefficients whose size is at least 2^bit, for a bit up to 14."""
    values, below = read_block(block, 0), (1 << bit) - 1
    return sign_bits(greater(values, below) | greater(-below, values))
