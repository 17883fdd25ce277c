"""From a kernel's LLVM code to its image: add an entry point, optimise once, and link."""

import importlib
import os
import sys

import llvmlite.binding as llvm
from numba import types

from ..runtime import cache, target
from ..runtime.image import DONE, IMPORTS, OUT_OF_BOUNDS, RAISED, Image
from . import shortcuts
from .link import link
from .records import FAULT_SYMBOL, RecordType

_TOP = __name__.partition(".")[0]
ENTRY_SYMBOL, IMPORTS_SYMBOL = "kkt_entry", "kkt_imports"

# numba's convention has a pointer to an exception. Dropping that here drops the constants that describe
# exceptions, which hold absolute addresses.
_ENTRY = f"""
@{FAULT_SYMBOL} = weak_odr global i64 0
declare i32 @"SYMBOL"(ptr, ptr, ptr, i64)
define i32 @{ENTRY_SYMBOL}(ptr %result, ptr %state, i64 %argument) nounwind {{
  %exception = alloca ptr
  %status = call i32 @"SYMBOL"(ptr %result, ptr %exception, ptr %state, i64 %argument) alwaysinline
  %fault = load i64, ptr @{FAULT_SYMBOL}
  %faulted = icmp ne i64 %fault, 0
  br i1 %faulted, label %outside, label %inside
outside:
  store i64 0, ptr @{FAULT_SYMBOL}
  ret i32 {OUT_OF_BOUNDS}
inside:
  %raised = icmp ne i32 %status, 0
  %outcome = select i1 %raised, i32 {RAISED}, i32 {DONE}
  ret i32 %outcome
}}
"""

# Each import jumps to the address that the loader stored. None has over three arguments, all in registers.
_TABLE = f'@{IMPORTS_SYMBOL} = hidden global [{len(IMPORTS)} x ptr] zeroinitializer, section ".bss.imports"'
_IMPORTS = _TABLE + "".join(
    f"""
define hidden ptr @{name}(ptr %a, ptr %b, ptr %c) nounwind {{
  %function = load ptr, ptr getelementptr (ptr, ptr @{IMPORTS_SYMBOL}, i64 {index})
  %result = tail call ptr %function(ptr %a, ptr %b, ptr %c)
  ret ptr %result
}}"""
    for index, name in enumerate(IMPORTS)
)


def build(module: str, name: str, variant: tuple[int | str, ...]) -> cache.Entry:
    shortcuts.take()
    entry = getattr(importlib.import_module(module), name)
    if variant:
        entry = entry(*variant)
    signature = (RecordType(entry.state), types.int64)
    entry.function.compile(types.int64(*signature))
    compiled = entry.function.overloads[signature]
    return cache.Entry(_image(compiled.library.whole_program(), compiled.fndesc.mangled_name), _sources())


def _image(module: llvm.ModuleRef, symbol: str) -> Image:
    machine = _machine(target.current())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.link_in(llvm.parse_assembly(_ENTRY.replace("SYMBOL", symbol)))
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != ENTRY_SYMBOL:
            value.linkage = "internal"
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    options.slp_vectorization = options.loop_vectorization = False  # the kernels say where they want vectors
    options.loop_unrolling = False
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    module.link_in(llvm.parse_assembly(_IMPORTS))  # only now, since most calls appear with the machine code
    return link(machine.emit_object(module), ENTRY_SYMBOL, IMPORTS_SYMBOL)


def _machine(wanted: target.Target) -> llvm.TargetMachine:
    """Images come from ELF objects on every system: the calls that they make and take are the same on all."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    if wanted.architecture == target.AARCH64:
        cpu, features = "generic", "+reserve-x18"  # that register belongs to macOS
    elif wanted.name == "host":
        cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    else:
        cpu, features = "x86-64-v3" if wanted.has_avx2 else "x86-64", ""
    return llvm.Target.from_triple(f"{wanted.architecture}-unknown-linux-gnu").create_target_machine(
        cpu=cpu, features=features, opt=3, reloc="pic", codemodel="small"
    )


def _sources() -> dict[str, int]:
    """Every file of the package that this process imported."""
    ours = (module for name, module in list(sys.modules.items()) if name.partition(".")[0] == _TOP)
    sources = sorted(
        os.path.relpath(os.path.realpath(str(module.__file__)), cache.PACKAGE) for module in ours
    )
    return {source: cache.source_digest(source) for source in sources}
