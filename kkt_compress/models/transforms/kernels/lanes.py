"""Testing 32 bytes at once."""

import ctypes
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ....native.compiler.jit import Lanes, inline
from ....native.compiler.lanes import unsigned_minimum
from ....native.compiler.records import reader
from ....native.runtime.buffers import vector

LANES = 32
ALL = (1 << LANES) - 1

read_lanes = reader(vector(ctypes.c_uint8, LANES))


@intrinsic
def where(_: Any, lanes: Any, mask: Any, value: Any) -> Any:
    """A bit for each byte of `lanes` that is `value` under `mask`. Both are constants."""
    if not isinstance(mask, types.IntegerLiteral) or not isinstance(value, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        masks, values = (ir.Constant(args[0].type, [x.literal_value] * LANES) for x in (mask, value))
        equal = builder.icmp_unsigned("==", builder.and_(args[0], masks), values)
        return builder.zext(builder.bitcast(equal, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(lanes, mask, value), emit


@inline
def between(lanes: Lanes, least: int, most: int) -> int:
    """A bit for each byte of `lanes` from `least` to `most`."""
    above = lanes - least
    return where(unsigned_minimum(above, most - least) ^ above, 0xFF, 0)
