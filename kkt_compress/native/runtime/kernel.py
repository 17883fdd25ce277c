"""Calling compiled code from Python, without importing numba or LLVM.

A kernel is a function `(state, argument) -> int` marked with `jit.entry`. It is compiled on first use, unless
it is in the cache. Calls release the GIL.
"""

import contextlib
import ctypes
import os
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

MAX_COMPILERS = 3  # at once: more would shorten a first run on many cores, but each takes about 180 MiB

# Called when a kernel is not in the cache, so that a command can explain the pause.
compile_listeners: list[Callable[[], None]] = []

# A fork waits for this lock. Otherwise its child could inherit an import's, held by a thread that it lacks,
# or the writing end of a starting compiler's output, which would then never be seen to end.
no_fork = threading.RLock()
if hasattr(os, "register_at_fork"):  # on Windows, get as far as saying that it is not supported
    os.register_at_fork(
        before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=no_fork.release
    )
_compilers: dict[int, threading.Semaphore] = {}  # by process: a fork may inherit a spent one


class Request(NamedTuple):
    module: str
    name: str
    variant: tuple[int | str, ...]


# Every kernel that has been created, in order, as the keys.
declared: dict[Request, None] = {}


class Kernel:
    """The entry `name` of `module`, or, given `variant`, the entry that `name(*variant)` returns.

    Create it while its module is imported, never inside a function: that puts it in the catalogue.
    """

    def __init__(self, module: str, name: str, *variant: int | str) -> None:
        self.request = Request(module, name, variant)
        self._function: Any = None
        self._locks: dict[int, threading.Lock] = {}  # by process: a fork may inherit a held lock
        declared[self.request] = None

    def __call__(self, state: ctypes.Structure, argument: int = 0) -> int:
        if self._function is None:
            self.load()
        result = ctypes.c_int64()
        if status := self._function(ctypes.byref(result), ctypes.byref(state), argument):
            from .image import OUT_OF_BOUNDS

            if status == OUT_OF_BOUNDS:
                raise IndexError(f"kernel {tuple(self.request)} went out of bounds")
            raise RuntimeError(f"kernel {tuple(self.request)} failed")
        return result.value

    def unloaded(self) -> "Kernel":
        """The same kernel, which will look at the environment and the cache anew."""
        return Kernel(self.request.module, self.request.name, *self.request.variant)

    def load(self, may_compile: bool = True) -> bool:
        """Whether the kernel is ready. Raises RuntimeError if it cannot be compiled, or may not run."""
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if self._function is None:
                self._link(may_compile)
        return self._function is not None

    def _link(self, may_compile: bool) -> None:
        with no_fork:
            from . import target

            machine = target.current()
            from . import cache, image

            key, *stand_ins = (repr((self.request, each)) for each in (machine, *machine.portable()))
            entry = cache.read(key)
            # A cache that was filled for other processors is better than compiling on every run.
            if entry is None and not cache.prepare():
                entry = next(filter(None, map(cache.read, stand_ins)), None)
        if entry is None:
            if not may_compile:
                return
            with no_fork:
                from . import launch
            for listener in compile_listeners:
                listener()
            with (
                _compilers.setdefault(os.getpid(), threading.Semaphore(MAX_COMPILERS)),
                cache.turn_to_compile(key),
            ):
                entry = cache.read(key)
                if entry is None:
                    entry = launch.compile_in_child(self.request)
                    cache.write(key, entry)
                    entry = cache.read(key) or entry  # some systems run only code that is in a file
        self._function = image.load(entry.image, entry.path)


def load_together(*kernels: Kernel, on_ready: Callable[[], None] = lambda: None) -> None:
    """Load kernels that are all about to be needed. Those that are not in the cache compile side by side."""
    distinct = dict.fromkeys(kernels)
    missing = [kernel for kernel in distinct if not kernel.load(may_compile=False)]
    # The first gets a thread too. Loaded from here, it would queue behind the rest and hold up `on_ready`.
    for kernel in missing if len(missing) > 1 else ():
        with contextlib.suppress(RuntimeError):  # the process may start no more threads
            threading.Thread(target=_load_quietly, args=(kernel,), daemon=True).start()
    for kernel in distinct:
        kernel.load()
        on_ready()


def _load_quietly(kernel: Kernel) -> None:
    with contextlib.suppress(Exception):  # the caller loads it too, and meets the same error
        kernel.load()
