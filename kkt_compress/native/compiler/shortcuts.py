"""Spares numba the work that an image does not need, to shorten a first run.

This replaces parts of numba, so it is only for the compiling child, and only for the releases of numba that
pyproject.toml allows.
"""

import functools
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import codegen, entrypoints, errors, ir
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

_SCALARS = (types.Number, types.Boolean)


class Library(codegen.JITCodeLibrary):
    """Only collects a function's code. numba's own optimises it and makes it runnable, callees included."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._modules: list[str] = []

    def add_ir_module(self, module: Any) -> None:
        # numba promises LLVM that integers never overflow, but hashes must wrap, alike on every target.
        self._modules.append(str(module).replace(" nsw ", " "))

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def whole_program(self) -> llvm.ModuleRef:
        """The function and all that it calls."""
        libraries = [self]
        for library in libraries:
            libraries += [each for each in dict.fromkeys(library._linking_libraries) if each not in libraries]
        first, *others = (llvm.parse_assembly(text) for library in libraries for text in library._modules)
        for module in others:
            first.link_in(module)
        first.verify()
        return first


def take() -> None:
    codegen.JITCPUCodegen._library_class = Library
    codegen.JITCPUCodegen.set_env = lambda *_: None  # it writes to the runnable code
    rtsys._init, rtsys._library = True, cpu_target.target_context.codegen().create_library("no allocator")
    entrypoints.init_all = lambda: None  # other packages' extensions
    _type_operators_once()
    _compile_helpers_once()
    ir.Assign.list_vars = _variables_of


def _type_operators_once() -> None:
    """numba tries dozens of rules, numpy's among them, at each use of an operator."""
    resolve = types.Function.get_call_type
    remembered = functools.cache(lambda function, context, args: resolve(function, context, args, {}))

    def get_call_type(function: Any, context: Any, args: Any, keywords: Any) -> Any:
        is_operator = getattr(function.typing_key, "__module__", None) == "_operator"
        if is_operator and all(isinstance(arg, _SCALARS) for arg in args):
            return remembered(function, context, _without_values(args))
        return resolve(function, context, args, keywords)

    types.Function.get_call_type = get_call_type


def _compile_helpers_once() -> None:
    """numba compiles a helper again for each constant that it is given, though inlining will fold those."""
    resolve = types.Dispatcher.get_call_type

    def get_call_type(helper: Any, context: Any, args: Any, keywords: Any) -> Any:
        try:
            return resolve(helper, context, _without_values(args), keywords)
        except errors.NumbaError:  # its types depend on a constant
            return resolve(helper, context, args, keywords)

    types.Dispatcher.get_call_type = get_call_type


def _variables_of(assignment: Any) -> list[Any]:
    """What numba finds by searching every attribute of the statement, which it does in most passes."""
    value = assignment.value
    read = [value] if type(value) is ir.Var else value.list_vars() if isinstance(value, ir.Inst) else []
    return [*read, assignment.target]


def _without_values(args: Any) -> tuple[Any, ...]:
    return tuple(types.unliteral(arg) if isinstance(arg, _SCALARS) else arg for arg in args)
