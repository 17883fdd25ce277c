"""The decorators that every kernel is compiled with.

Kernel code has no allocator, no exceptions and no fast-math. Every integer is an int64: fields widen when
loaded and truncate when stored, and `scalars` has the unsigned operations. That rules out numba's silent
float64 from mixing int64 with uint64.
"""

import ctypes
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

from numba import njit

# What kernels receive in place of ctypes objects. numba infers the exact types.
Record = Any  # a reference to a ctypes.Structure
View = Any  # a ctypes array or a span
Lanes = Any  # a SIMD value

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


class Entry(NamedTuple):
    function: Any
    state: type[ctypes.Structure]


def inline(function: Function) -> Function:
    """A helper that is compiled into each caller."""
    return cast(Function, njit(forceinline=True, **_OPTIONS)(function))


def entry(state: type[ctypes.Structure]) -> Callable[[Callable[[Record, int], int]], Entry]:
    """A function `(state, argument) -> int` that Python calls through `kernel.Kernel`."""
    return lambda function: Entry(njit(**_OPTIONS)(function), state)
