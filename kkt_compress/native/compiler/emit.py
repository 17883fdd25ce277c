"""The child process that turns one kernel into self-contained object code."""

import importlib
import marshal
import sys
from pathlib import Path

import llvmlite.binding as llvm
from numba import types

from ..runtime import target
from ..runtime.cache import PACKAGE
from ..runtime.kernel import FAULT_SYMBOL
from .records import RecordType


def main(module: str, name: str, variant: tuple[int | str, ...]) -> None:
    """Write the fields of a `cache.Entry` to standard output."""
    entry = getattr(importlib.import_module(module), name)
    if variant:
        entry = entry(*variant)
    signature = (RecordType(entry.state), types.int64)
    entry.function.compile(types.int64(*signature))
    symbol = entry.function.overloads[signature].fndesc.mangled_name
    code = _emit(llvm.parse_assembly(entry.function.inspect_llvm(signature)), symbol)
    sys.stdout.buffer.write(marshal.dumps((code, symbol, _sources())))


def _emit(module: llvm.ModuleRef, symbol: str) -> bytes:
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in (symbol, FAULT_SYMBOL):
            value.linkage = "internal"
    machine = target.current().machine()
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    options.slp_vectorization = options.loop_vectorization = False  # the kernels say where they want vectors
    options.loop_unrolling = False
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    # numba's runtime is absent when the code is loaded, and a maths library may round differently.
    missing = [f.name for f in module.functions if f.is_declaration and not f.name.startswith("llvm.")]
    if missing:
        raise TypeError(f"a kernel may not call {missing}")
    return machine.emit_object(module)


def _sources() -> list[str]:
    """Every file of the package that this process imported."""
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    paths = (Path(file).resolve() for file in files if file)
    return sorted(str(path.relative_to(PACKAGE)) for path in paths if path.is_relative_to(PACKAGE))
