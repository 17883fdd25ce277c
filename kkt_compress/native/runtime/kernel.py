"""Calling compiled code from Python, without importing numba.

A kernel is a function `(state, argument) -> int` marked with `jit.entry`. It is compiled on first use, in a
child process: numba's memory, its global state and its settings from the environment and the current folder
then never touch the caller. Calls release the GIL.
"""

import contextlib
import ctypes
import marshal
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

FAULT_SYMBOL = "kkt_out_of_bounds"
MAX_COMPILERS = 3  # at once: more would shorten a first run on many cores, but each takes about 180 MiB

# numba's own convention: the status, then pointers to the result and to an exception, then the arguments.
_Function = ctypes.CFUNCTYPE(
    ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64
)

# Called when a kernel is not in the cache, so that a command can explain the pause.
compile_listeners: list[Callable[[], None]] = []

# A fork waits for this lock. Otherwise its child could inherit llvmlite's, held by a thread that it lacks, or
# the writing end of a starting compiler's output, which would then never be seen to end.
_no_fork = threading.RLock()
os.register_at_fork(
    before=_no_fork.acquire, after_in_parent=_no_fork.release, after_in_child=_no_fork.release
)
_engines: list[Any] = []  # never freed, since a finaliser would call LLVM outside that lock
_compilers: dict[int, threading.Semaphore] = {}  # by process: a fork may inherit a spent one


class Kernel:
    """The entry `name` of `module`, or, given `variant`, the entry that `name(*variant)` returns."""

    def __init__(self, module: str, name: str, *variant: int | str) -> None:
        self._request = (module, name, variant)
        self._function: Any = None
        self._fault: ctypes.c_int64 | None = None
        self._locks: dict[int, threading.Lock] = {}  # by process: a fork may inherit a held lock

    def __call__(self, state: ctypes.Structure, argument: int = 0) -> int:
        if self._function is None:
            self.load()
        result, exception = ctypes.c_int64(), ctypes.c_void_p()
        status = self._function(ctypes.byref(result), ctypes.byref(exception), ctypes.byref(state), argument)
        if self._fault:
            self._fault.value = 0
            raise IndexError(f"kernel {self._request} went out of bounds")
        if status:
            raise RuntimeError(f"kernel {self._request} failed")
        return result.value

    def load(self, may_compile: bool = True) -> bool:
        """Whether the kernel is ready."""
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if self._function is None:
                self._link(may_compile)
        return self._function is not None

    def _link(self, may_compile: bool) -> None:
        with _no_fork:
            import llvmlite.binding as llvm

            from . import cache, target

            machine = target.current()
        key = repr((self._request, machine))
        entry = cache.read(key)
        if entry is None:
            if not may_compile:
                return
            for listener in compile_listeners:
                listener()
            with (
                cache.turn_to_compile(key),
                _compilers.setdefault(os.getpid(), threading.Semaphore(MAX_COMPILERS)),
            ):
                entry = cache.read(key)
                if entry is None:
                    entry = cache.Entry(*_compile(self._request))
                    cache.write(key, entry)
        with _no_fork:
            engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine.machine())
            _engines.append(engine)
            engine.add_object_file(llvm.ObjectFileRef.from_data(entry.code))
            engine.finalize_object()
            if machine.checked and (fault := engine.get_global_value_address(FAULT_SYMBOL)):
                self._fault = ctypes.c_int64.from_address(fault)
            self._function = _Function(engine.get_function_address(entry.symbol))


def load_together(*kernels: Kernel) -> None:
    """Load kernels that are all about to be needed. Those that are not in the cache compile side by side."""
    missing = [kernel for kernel in dict.fromkeys(kernels) if not kernel.load(may_compile=False)]
    for kernel in missing[1:]:
        with contextlib.suppress(RuntimeError):  # the process may start no more threads
            threading.Thread(target=_load_quietly, args=(kernel,), daemon=True).start()
    for kernel in missing:
        kernel.load()


def _load_quietly(kernel: Kernel) -> None:
    with contextlib.suppress(Exception):  # the caller loads it too, and meets the same error
        kernel.load()


def _compile(request: tuple[str, str, tuple[int | str, ...]]) -> Any:
    """The fields of a `cache.Entry`."""
    import subprocess

    here = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "compiler")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    search_path = filter(os.path.isabs, sys.path[1:])  # without the script's folder and the current one
    lifeline, held_open = os.pipe()
    try:
        with _no_fork:
            child = subprocess.Popen(
                [sys.executable, "-P", os.path.join(here, "child.py"), repr(request), *search_path],
                cwd=here,
                env=environment | {"NUMBA_OPT": "0"},  # `compiler` optimises once, after inlining
                stdin=lifeline,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # what Ctrl-C means is for the parent to decide
            )
        with child:
            try:
                output, errors = child.communicate()
            finally:
                child.kill()
    finally:
        os.close(lifeline)
        os.close(held_open)
    if child.returncode or not output:
        report = errors.decode(errors="replace").strip()
        reason = report.rpartition("\n")[2] or f"status {child.returncode}"
        error = RuntimeError(f"could not compile {request[0]}.{request[1]}: {reason}")
        error.add_note(report)
        raise error
    return marshal.loads(output)
