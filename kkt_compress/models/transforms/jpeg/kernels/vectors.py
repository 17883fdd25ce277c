"""The SIMD operations that only the JPEG kernels need."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .....native.compiler.records import I32, I64, LanesType, stored_as
from ..state import TAPS, Taps


@intrinsic
def taps_of(_: Any, values: Any) -> Any:
    """A tuple of eight integers as one vector."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        taps = stored_as(Taps)(None)
        for lane, value in enumerate(cgutils.unpack_tuple(builder, args[0])):
            taps = builder.insert_element(taps, builder.trunc(value, I32), I32(lane))
        return taps

    return LanesType(Taps)(types.UniTuple(types.int64, TAPS)), emit


@intrinsic
def dot(_: Any, x: Any, y: Any) -> Any:
    """The sum of the products of two vectors of taps, in 64 bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.VectorType(I64, TAPS)
        products = builder.mul(*(builder.sext(arg, wide) for arg in args))
        name, prototype = f"llvm.vector.reduce.add.v{TAPS}i64", ir.FunctionType(I64, [wide])
        return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), [products])

    return types.int64(x, y), emit


@intrinsic
def sign_bits(_: Any, x: Any) -> Any:
    """A bit for each of 64 lanes, the first lowest: whether it is negative."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.icmp_signed("<", args[0], args[0].type(None)), I64)

    return types.int64(x), emit
