"""Making the relative addresses of machine code absolute. `kernels.addresses` has the rules."""

import functools
from ctypes import Structure, c_int64, c_uint8

from ...native.runtime.buffers import span
from ...native.runtime.kernel import Kernel
from .base import InPlace, Transform

CONVERT = Kernel(f"{__package__}.kernels.addresses", "convert")


class Conversion(Structure):
    _fields_ = (
        ("data", span(c_uint8)),
        ("start", c_int64),
        ("stop", c_int64),
        ("forward", c_int64),
    )


def _convert(machine: Transform, forward: bool, data: memoryview, start: int, stop: int) -> None:
    conversion = Conversion(start=start, stop=stop, forward=forward)
    conversion.data.point_at(data)
    CONVERT(conversion, machine)


def for_machine(machine: Transform) -> InPlace:
    return InPlace(
        forward=functools.partial(_convert, machine, True),
        inverse=functools.partial(_convert, machine, False),
        memory=lambda size: 0,
    )
