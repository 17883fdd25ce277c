"""ctypes structures, arrays and spans as numba values.

| declared as | a kernel gets |
|---|---|
| an integer type | an int64 |
| `c_double` | a float64 |
| `buffers.vector` | a SIMD value (see `lanes`) |
| a structure, or a pointer to one | a record: a reference, with attributes |
| an array, or a `buffers.span` | a view: a reference, with `len` and indexing |

Indices do not wrap round and are not checked, except on a checked target. There an access out of bounds is
sent to a scratch area instead, and the call raises IndexError when it returns.
"""

import ctypes
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import intrinsic, models, register_model

from ..runtime import target
from ..runtime.buffers import Span, Vector

I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
ADDRESS = I8.as_pointer()
VIEW = ir.LiteralStructType([ADDRESS, I64])
CHECKED = target.current().checked
FAULT_SYMBOL = "kkt_out_of_bounds"


class _Declared(types.Type):
    """A numba type that stands for a ctypes one."""

    def __init__(self, ctype: Any) -> None:
        self.ctype = ctype
        super().__init__(name=f"{type(self).__name__}({ctype.__module__}.{ctype.__qualname__})")

    @property
    def key(self) -> Any:
        return self.ctype


class RecordType(_Declared):
    """A reference to the structure `ctype`."""


class ViewType(_Declared):
    """A reference to a run of `ctype`."""


class LanesType(_Declared):
    """A value of the `buffers.vector` type `ctype`."""


register_model(RecordType)(type("RecordModel", (models.OpaqueModel,), {}))


@register_model(ViewType)
class _ViewModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: ViewType) -> None:
        super().__init__(manager, kind, VIEW)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, stored_as(kind.ctype))


def is_signed(ctype: Any) -> bool:
    return ctype(-1).value < 0


def stored_as(ctype: Any) -> Any:
    """The LLVM type of a value in memory."""
    if issubclass(ctype, Vector):
        return ir.VectorType(stored_as(ctype.element), ctype.count)
    if issubclass(ctype, Span):
        return VIEW
    if issubclass(ctype, ctypes._Pointer):
        return ADDRESS
    if ctype in (ctypes.c_float, ctypes.c_double):
        return ir.FloatType() if ctype is ctypes.c_float else ir.DoubleType()
    return ir.IntType(8 * ctypes.sizeof(ctype))


def _seen_as(ctype: Any) -> Any:
    """The table at the top of this module."""
    if issubclass(ctype, Vector):
        return LanesType(ctype)
    if issubclass(ctype, Span):
        return ViewType(ctype.element)
    if issubclass(ctype, ctypes.Array):
        return ViewType(ctype._type_)
    if issubclass(ctype, ctypes._Pointer):
        return RecordType(ctype._type_)
    if issubclass(ctype, ctypes.Structure):
        return RecordType(ctype)
    return types.float64 if ctype is ctypes.c_double else types.int64


def _is_embedded(ctype: Any) -> bool:
    return issubclass(ctype, ctypes.Structure) and not issubclass(ctype, Span | Vector)


def _load(builder: Any, address: Any, ctype: Any) -> Any:
    if issubclass(ctype, ctypes.Array):
        return _view(builder, address, I64(ctype._length_))
    if _is_embedded(ctype):
        return address
    value = builder.load(builder.bitcast(address, stored_as(ctype).as_pointer()), align=1)
    if isinstance(value.type, ir.IntType):
        return (builder.sext if is_signed(ctype) else builder.zext)(value, I64)
    return value


def _store(builder: Any, address: Any, ctype: Any, value: Any) -> None:
    if _is_embedded(ctype):
        cgutils.raw_memcpy(builder, address, value, I64(ctypes.sizeof(ctype)), 1)
        return
    if isinstance(value.type, ir.IntType):
        value = builder.trunc(value, stored_as(ctype))
    builder.store(value, builder.bitcast(address, stored_as(ctype).as_pointer()), align=1)


def _view(builder: Any, address: Any, length: Any) -> Any:
    return builder.insert_value(builder.insert_value(VIEW(ir.Undefined), address, 0), length, 1)


def _offset(builder: Any, view: Any, element: Any, index: Any) -> Any:
    nbytes = builder.mul(index, I64(ctypes.sizeof(element)))
    return builder.gep(builder.extract_value(view, 0), [nbytes])


def _locate(builder: Any, view: Any, element: Any, index: Any, accessed: Any) -> Any:
    """The address of `view[index]`, where a value of type `accessed` is about to be read or written."""
    address = _offset(builder, view, element, index)
    if not CHECKED:
        return address
    covered = I64(ctypes.sizeof(accessed) // ctypes.sizeof(element))
    last = builder.sub(builder.extract_value(view, 1), covered)
    inside = builder.and_(builder.icmp_signed(">=", index, I64(0)), builder.icmp_signed("<=", index, last))
    with builder.if_then(builder.not_(inside), likely=False):
        builder.store(I64(1), _global(builder, FAULT_SYMBOL, I64))
    size = ctypes.sizeof(accessed)
    scratch = _global(builder, f"kkt_scratch_{size}", ir.ArrayType(I8, size))
    return builder.select(inside, address, builder.bitcast(scratch, ADDRESS))


def _global(builder: Any, name: str, kind: Any) -> Any:
    if name not in builder.module.globals:
        variable = ir.GlobalVariable(builder.module, kind, name)
        variable.initializer, variable.linkage = kind(None), "weak_odr"
    return builder.module.globals[name]


def _field(builder: Any, kind: RecordType, record: Any, name: str) -> tuple[Any, Any]:
    address = builder.gep(record, [I64(getattr(kind.ctype, name).offset)])
    return address, dict(kind.ctype._fields_)[name]


@infer_getattr
class _Fields(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, kind: RecordType, name: str) -> Any:
        ctype = dict(kind.ctype._fields_).get(name)
        return ctype and _seen_as(ctype)


@lower_getattr_generic(RecordType)
def _get_field(context: Any, builder: Any, kind: RecordType, record: Any, name: str) -> Any:
    return _load(builder, *_field(builder, kind, record, name))


@lower_setattr_generic(RecordType)
def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    address, ctype = _field(builder, signature.args[0], args[0], name)
    _store(builder, address, ctype, context.cast(builder, args[1], signature.args[1], _seen_as(ctype)))


def _on_views(function: Any, typer: Any) -> None:
    def generic(self: Any, args: Any, keywords: Any) -> Any:
        return typer(args[0], _seen_as(args[0].ctype)) if isinstance(args[0], ViewType) else None

    infer_global(function)(type("ViewTemplate", (AbstractTemplate,), {"generic": generic}))


_on_views(len, lambda view, item: types.int64(view))
_on_views(operator.getitem, lambda view, item: item(view, types.int64))
_on_views(operator.setitem, lambda view, item: types.none(view, types.int64, item))


@lower_builtin(len, ViewType)
def _length(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_value(args[0], 1)


@lower_builtin(operator.getitem, ViewType, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    element = signature.args[0].ctype
    return _load(builder, _locate(builder, args[0], element, args[1], element), element)


@lower_builtin(operator.setitem, ViewType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    element = signature.args[0].ctype
    _store(builder, _locate(builder, args[0], element, args[1], element), element, args[2])
    return context.get_dummy_value()


def reader(ctype: Any) -> Any:
    """A function `(view, index)` that reads one `ctype` spanning several elements, at any alignment."""

    @intrinsic
    def read(_: Any, view: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return _load(builder, _locate(builder, args[0], view.ctype, args[1], ctype), ctype)

        return _seen_as(ctype)(view, types.int64), emit

    return read


def writer(ctype: Any) -> Any:
    """A function `(view, index, value)` that mirrors `reader`."""

    @intrinsic
    def write(_: Any, view: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            _store(builder, _locate(builder, args[0], view.ctype, args[1], ctype), ctype, args[2])

        return types.none(view, types.int64, _seen_as(ctype)), emit

    return write


# Little-endian, like every machine that numba supports.
read_u16, read_u32, read_u64 = map(reader, (ctypes.c_uint16, ctypes.c_uint32, ctypes.c_uint64))
write_u16, write_u32, write_u64 = map(writer, (ctypes.c_uint16, ctypes.c_uint32, ctypes.c_uint64))


@intrinsic
def local_copy(_: Any, record: Any) -> Any:
    """A copy on the caller's stack, whose fields can live in registers. Assigning it to a field saves it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = ir.ArrayType(I64, -(-ctypes.sizeof(record.ctype) // 8))
        copy = builder.bitcast(cgutils.alloca_once(builder, words), ADDRESS)
        _store(builder, copy, record.ctype, args[0])
        return copy

    return record(record), emit


@intrinsic
def prefetch(_: Any, view: Any, index: Any) -> Any:
    """Start to bring `view[index]` into the cache. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        prototype = ir.FunctionType(ir.VoidType(), [ADDRESS, I32, I32, I32])
        function = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        for_reading, keep_close, is_data = I32(0), I32(3), I32(1)
        builder.call(
            function, [_offset(builder, args[0], view.ctype, args[1]), for_reading, keep_close, is_data]
        )

    return types.none(view, types.int64), emit
