"""Transforms that turn other ways of saving text into the plain one."""

import functools
from collections.abc import Callable

from .base import InPlace

SWAPPED_ENDS = bytes.maketrans(b"\r\n", b"\n\r")
RUN = 1 << 20  # bytes that are rewritten at a time, which bounds the scratch memory. Part of the format


def _swap_ends(run: bytearray) -> bytearray:
    return run.translate(SWAPPED_ENDS)


def _split(run: bytearray) -> bytearray:
    return run[::2] + run[1::2]


def _interleave(run: bytearray) -> bytearray:
    evens = (len(run) + 1) // 2
    run[::2], run[1::2] = run[:evens], run[evens:]
    return run


def _by_runs(rewrite: Callable[[bytearray], bytearray], data: memoryview, start: int, stop: int) -> None:
    for position in range(start, stop, RUN):
        run = data[position : min(position + RUN, stop)]
        run[:] = rewrite(bytearray(run))


def _transform(
    forward: Callable[[bytearray], bytearray], inverse: Callable[[bytearray], bytearray]
) -> InPlace:
    return InPlace(
        forward=functools.partial(_by_runs, forward),
        inverse=functools.partial(_by_runs, inverse),
        memory=lambda size: 3 * min(size, RUN),
    )


CARRIAGE_RETURNS = _transform(_swap_ends, _swap_ends)
SPLIT = _transform(_split, _interleave)
