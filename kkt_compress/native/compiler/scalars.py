"""Operations on int64 and float64 that Python has no operator for.

The unsigned ones read all 64 bits as magnitude.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

I1, I64, I128 = ir.IntType(1), ir.IntType(64), ir.IntType(128)


def _unary(emit: Callable[..., Any], result: Any = types.int64, operand: Any = types.int64) -> Any:
    @intrinsic
    def operation(_: Any, x: Any) -> Any:
        return result(operand), lambda context, builder, signature, args: emit(builder, *args)

    return operation


def _binary(emit: Callable[..., Any], result: Any = types.int64) -> Any:
    @intrinsic
    def operation(_: Any, x: Any, y: Any) -> Any:
        return result(types.int64, types.int64), lambda context, builder, signature, args: emit(
            builder, *args
        )

    return operation


def _high_product(builder: Any, x: Any, y: Any) -> Any:
    product = builder.mul(builder.zext(x, I128), builder.zext(y, I128))
    return builder.trunc(builder.lshr(product, I128(64)), I64)


def _square_root(builder: Any, x: Any) -> Any:
    return builder.call(builder.module.declare_intrinsic("llvm.sqrt", [x.type]), [x])


below = _binary(lambda builder, x, y: builder.icmp_unsigned("<", x, y), types.boolean)
shift_right = _binary(lambda builder, x, y: builder.lshr(x, y))  # by 0 to 63, filling with zeros
divide = _binary(lambda builder, x, y: builder.udiv(x, y))  # unsigned; y must not be 0
high_product = _binary(_high_product)  # (x * y) >> 64, unsigned
bit_length = _unary(lambda builder, x: builder.sub(I64(64), builder.ctlz(x, I1(0))))
trailing_zeros = _unary(lambda builder, x: builder.cttz(x, I1(0)))  # 64 for 0
count_ones = _unary(lambda builder, x: builder.ctpop(x))
swap_bytes = _unary(lambda builder, x: builder.bswap(x))
float_to_bits = _unary(lambda builder, x: builder.bitcast(x, I64), operand=types.float64)
bits_to_float = _unary(lambda builder, x: builder.bitcast(x, ir.DoubleType()), result=types.float64)
square_root = _unary(_square_root, types.float64, types.float64)  # math.sqrt is a library call in some numbas


@intrinsic
def unlikely(_: Any, condition: Any) -> Any:
    """`condition`, with the hint to keep what it guards out of the way."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        expect = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(I1, [I1, I1]), "llvm.expect.i1"
        )
        return builder.call(expect, [args[0], I1(0)])

    return types.boolean(types.boolean), emit


@intrinsic
def choose(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true if condition else if_false` without a branch, for a condition that cannot be predicted."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    kind = types.int64 if isinstance(if_true, types.Integer) else if_true
    return kind(types.boolean, kind, kind), emit
