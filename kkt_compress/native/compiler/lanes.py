"""SIMD values for kernels. Declare one with `buffers.vector`; a scalar operand is copied to every lane.

`+ - * & | ^ << >>` work lane by lane, and integers wrap. Everything is target-independent LLVM IR, except
three operations that LLVM does not recognise by their pattern. Those name the AVX2 instruction, and have a
portable twin with the same result.
"""

import ctypes
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer, infer_global
from numba.extending import intrinsic

from ..runtime import target
from .records import I8, I32, I64, LanesType, is_signed, stored_as

HAS_AVX2 = target.current().has_avx2


def _is_float(kind: LanesType) -> bool:
    return kind.ctype.element in (ctypes.c_float, ctypes.c_double)


def _constant(like: Any, value: int) -> Any:
    return ir.Constant(like.type, [value] * like.type.count)


def _order(lanes: list[int]) -> Any:
    return ir.Constant(ir.VectorType(I32, len(lanes)), lanes)


def _shuffle(builder: Any, x: Any, y: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(x, y, _order(lanes))


def _call(builder: Any, name: str, *args: Any) -> Any:
    prototype = ir.FunctionType(args[0].type, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), args)


def _spread(context: Any, builder: Any, value: Any, have: Any, kind: LanesType) -> Any:
    if isinstance(have, LanesType):
        return value
    vector = stored_as(kind.ctype)
    if not _is_float(kind):
        value = builder.trunc(context.cast(builder, value, have, types.int64), vector.element)
    else:
        value = builder.fptrunc(context.cast(builder, value, have, types.float64), vector.element)
    first = builder.insert_element(vector(None), value, I32(0))
    return _shuffle(builder, first, first, [0] * vector.count)


def _lanewise(function: Any, emit: Callable[..., Any]) -> Any:
    """Give `function(x, y)` a meaning when either is a SIMD value: `emit(builder, kind, x, y)`."""

    def generic(self: Any, args: Any, keywords: Any) -> Any:
        kinds = {arg for arg in args if isinstance(arg, LanesType)}
        return kinds.pop()(*args) if len(kinds) == 1 else None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = signature.return_type
        operands = (_spread(context, builder, *pair, kind) for pair in zip(args, signature.args, strict=True))
        return emit(builder, kind, *operands)

    template = infer(type("LanesTemplate", (AbstractTemplate,), {"key": function, "generic": generic}))
    infer_global(function, types.Function(template))
    for operands in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
        lower_builtin(function, *operands)(lower)
    return function


def _operation(emit: Callable[..., Any]) -> Any:
    """Decorate `emit` to make a new lane-by-lane function of two operands."""

    def function(x: Any, y: Any) -> Any:
        raise NotImplementedError("only kernels can call this")

    return _lanewise(function, emit)


def _instruction(signed: str, unsigned: str = "", floating: str = "") -> Callable[..., Any]:
    def emit(builder: Any, kind: LanesType, x: Any, y: Any) -> Any:
        name = (
            floating if _is_float(kind) else signed if is_signed(kind.ctype.element) else unsigned or signed
        )
        return getattr(builder, name)(x, y)

    return emit


for _name, _emit in {
    "add": _instruction("add", floating="fadd"),
    "sub": _instruction("sub", floating="fsub"),
    "mul": _instruction("mul", floating="fmul"),
    "and": _instruction("and_"),
    "or": _instruction("or_"),
    "xor": _instruction("xor"),
    "lshift": _instruction("shl"),
    "rshift": _instruction("ashr", "lshr"),
}.items():
    _lanewise(getattr(operator, f"__{_name}__"), _emit)
    _lanewise(getattr(operator, f"__i{_name}__"), _emit)


def _llvm_intrinsic(name: str) -> Any:
    return _operation(
        lambda builder, kind, x, y: _call(builder, f"llvm.{name}.v{x.type.count}{x.type.element}", x, y)
    )


saturating_add = _llvm_intrinsic("sadd.sat")
unsigned_minimum = _llvm_intrinsic("umin")


def _wide_product(builder: Any, extend: Any, x: Any, y: Any) -> Any:
    wide = ir.VectorType(I32, x.type.count)
    return builder.mul(extend(x, wide), extend(y, wide))


@_operation
def greater(builder: Any, kind: LanesType, x: Any, y: Any) -> Any:
    """-1 where x > y, else 0."""
    return builder.sext(builder.icmp_signed(">", x, y), x.type)


@_operation
def unsigned_high_product(builder: Any, kind: LanesType, x: Any, y: Any) -> Any:
    """(x * y) >> 16, on 16-bit lanes read as unsigned."""
    product = _wide_product(builder, builder.zext, x, y)
    return builder.trunc(builder.lshr(product, _constant(product, 16)), x.type)


@_operation
def rounded_product(builder: Any, kind: LanesType, x: Any, y: Any) -> Any:
    """(x * y + 2^14) >> 15, on sixteen 16-bit lanes."""
    if HAS_AVX2:
        return _call(builder, "llvm.x86.avx2.pmul.hr.sw", x, y)
    product = _wide_product(builder, builder.sext, x, y)
    rounded = builder.add(product, _constant(product, 1 << 14))
    return builder.trunc(builder.ashr(rounded, _constant(product, 15)), x.type)


@_operation
def times_sign(builder: Any, kind: LanesType, x: Any, sign: Any) -> Any:
    """x, 0 or -x, as `sign` is positive, zero or negative, on sixteen 16-bit lanes."""
    if HAS_AVX2:
        return _call(builder, "llvm.x86.avx2.psign.w", x, sign)
    at_most_one = _call(builder, "llvm.smin.v16i16", sign, _constant(x, 1))
    return builder.mul(x, _call(builder, "llvm.smax.v16i16", at_most_one, _constant(x, -1)))


def _bytes_at(builder: Any, table: Any, start: int, indices: Any, byte: int) -> Any:
    """table[start + index] in the low or the high byte of each 16-bit lane, and 0 in the other."""
    entries = _shuffle(builder, table, table, [*range(start, start + 16)] * 2)
    shift = _constant(indices, 8 * byte)
    if HAS_AVX2:
        selectors = builder.or_(builder.shl(indices, shift), _constant(indices, 0x8000 >> 8 * byte))
        found = _call(builder, "llvm.x86.avx2.pshuf.b", entries, builder.bitcast(selectors, entries.type))
        return builder.bitcast(found, indices.type)
    found = ir.VectorType(I8, 16)(None)
    for lane in map(I32, range(16)):
        entry = builder.extract_element(entries, builder.extract_element(indices, lane))
        found = builder.insert_element(found, entry, lane)
    return builder.shl(builder.zext(found, indices.type), shift)


@intrinsic
def look_up_high(_: Any, table: Any, index: Any) -> Any:
    """table[index] << 8, on sixteen 16-bit lanes. The table has 16 bytes, and each index is below 16."""
    return index(table, index), lambda context, builder, _, args: _bytes_at(builder, args[0], 0, args[1], 1)


@intrinsic
def look_up_word(_: Any, table: Any, index: Any) -> Any:
    """table[index] + (table[16 + index] << 8), likewise."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.or_(*(_bytes_at(builder, args[0], 16 * byte, args[1], byte) for byte in (0, 1)))

    return index(table, index), emit


@intrinsic
def interleave(_: Any, even: Any, odd: Any) -> Any:
    """The even lanes of `even` and the odd lanes of `odd`."""
    count = even.ctype.count
    order = [lane + count * (lane % 2) for lane in range(count)]
    return even(even, even), lambda context, builder, _, args: _shuffle(builder, args[0], args[1], order)


@intrinsic
def sum_of_four(_: Any, x: Any) -> Any:
    """(x0 + x2) + (x1 + x3), on four float64 lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = builder.fadd(*(builder.shuffle_vector(args[0], args[0], _order(h)) for h in ([0, 1], [2, 3])))
        return builder.fadd(*(builder.extract_element(pairs, I32(lane)) for lane in range(2)))

    return types.float64(x), emit


@intrinsic
def total(_: Any, x: Any) -> Any:
    """The sum of unsigned lanes of up to 16 bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = builder.zext(args[0], ir.VectorType(I32, x.ctype.count))
        name, prototype = f"llvm.vector.reduce.add.v{x.ctype.count}i32", ir.FunctionType(I32, [wide.type])
        return builder.zext(
            builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), [wide]), I64
        )

    return types.int64(x), emit


def converter(instruction: str, ctype: Any) -> Any:
    """A function that makes the vector type `ctype` by an LLVM conversion, such as `bitcast`."""

    @intrinsic
    def convert(_: Any, x: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(args[0], stored_as(ctype))

        return LanesType(ctype)(x), emit

    return convert


def filler(ctype: Any) -> Any:
    """A function that copies a scalar to every lane of the vector type `ctype`."""

    @intrinsic
    def fill(_: Any, x: Any) -> Any:
        kind = LanesType(ctype)
        return kind(x), lambda context, builder, signature, args: _spread(context, builder, args[0], x, kind)

    return fill
