"""Base64 and hex as the bytes that they encode. A range holds many runs, with the text between them as it is.

The side data has each run's place and length, and its style: the alphabet, the escapes and the wrapping.
"""

from ....errors import CorruptError
from ....native.runtime.buffers import allocate
from ....native.runtime.kernel import Kernel
from ..resizing import Meter
from .state import MAX_SIZE, Conversion

READ_RUNS = Kernel(f"{__package__}.kernels.reading", "read_runs")
WRITE_RUNS = Kernel(f"{__package__}.kernels.writing", "write_runs")


def forward(text: memoryview, plain: memoryview) -> tuple[int, int, memoryview]:
    """Decode the runs that `text` starts with, as far as `plain` is long.

    Return the size of the range, the length of its output, and the side data.
    """
    text = text[: min(len(plain), MAX_SIZE)]
    side = allocate(memory(len(text)))  # a run is over twice as long as its side data
    conversion = _conversion(text, plain, side)
    READ_RUNS(conversion)
    return conversion.text_at, conversion.plain_at, side[: conversion.side_at]


def inverse(source: memoryview, side: memoryview, target: memoryview, cut: bool, meter: Meter) -> int:
    conversion = _conversion(target, source, side)
    if (
        len(target) > MAX_SIZE
        or not WRITE_RUNS(conversion)
        or not (cut or conversion.plain_at == len(source))
    ):
        raise CorruptError("a range's digits do not add up to its size")
    return conversion.text_at


def memory(extent: int) -> int:
    return extent // 2


def _conversion(text: memoryview, plain: memoryview, side: memoryview) -> Conversion:
    conversion = Conversion()
    conversion.text.point_at(text)
    conversion.plain.point_at(plain)
    conversion.side.point_at(side)
    return conversion
