"""One pass over a block's bits, in any of three modes, so that a model is written once for all of them."""

import ctypes
import functools
import math
from typing import Any, NamedTuple

from ...coder import Coder
from ...native.runtime.buffers import Buffer, allocate, as_bytes, span
from ...native.runtime.kernel import Kernel
from ..base import Progress, ignore_progress

ENCODE, DECODE, MEASURE = range(3)

_ENTRIES: list[tuple[Any, ...]] = [
    *((module, "run") for module in ("contexts", "ctw", "nml", "orders", "ptw", "urn")),
    *(("dense_bits", "run", mode) for mode in (ENCODE, DECODE, MEASURE)),
    *(("switching", name) for name in ("by_start", "by_start_and_changes")),
    ("loop", "side_bit"),
]
KERNELS = {entry: Kernel(f"{__package__}.kernels.{entry[0]}", *entry[1:]) for entry in _ENTRIES}


class Bits(NamedTuple):
    """The first `length` bits of `data`, the high bit of each byte first. Any further bits are 0."""

    data: Buffer
    length: int

    @classmethod
    def of(cls, data: Buffer) -> "Bits":
        view = as_bytes(data)
        return cls(view, 8 * len(view))

    @classmethod
    def parse(cls, digits: str) -> "Bits":
        if digits.strip("01"):
            raise ValueError("a string must hold only the digits 0 and 1: pass text as bytes")
        padding = -len(digits) % 8
        return cls((int(digits or "0", 2) << padding).to_bytes((len(digits) + padding) // 8), len(digits))


class Stream(ctypes.Structure):
    _fields_ = (
        ("mode", ctypes.c_int64),
        ("coder", Coder),
        ("data", span(ctypes.c_uint8)),
        ("length", ctypes.c_int64),  # in bits
        ("position", ctypes.c_int64),  # in bits
        ("history", ctypes.c_int64),  # the last 64 bits, the newest lowest
        ("uniform", ctypes.c_int64),  # this many first bits have probability ½, and the model misses them
        ("likelihood", ctypes.c_double),  # when measuring, the probability so far, times 2^scale
        ("scale", ctypes.c_int64),
    )


@functools.cache
def job_type(model: type[ctypes.Structure]) -> Any:
    """The state of a coding loop around `model`."""
    fields = (("stream", ctypes.POINTER(Stream)), ("model", model))
    return type(f"{model.__name__}Job", (ctypes.Structure,), {"_fields_": fields})


def kernel(module: str, name: str = "run", *variant: int) -> Kernel:
    return KERNELS[module, name, *variant]


def payload_room(size: int) -> int:
    """Enough for any model. The worst is kKT when each context sees one 0 and one 1, which takes 3 bits."""
    return size + size // 2 + 4096


class Channel:
    """Carries `bits` to the payload, from it, or into a running probability."""

    def __init__(
        self, mode: int, bits: Bits, payload: Buffer = b"", progress: Progress = ignore_progress
    ) -> None:
        self.mode, self.bits, self.payload, self.progress = mode, bits, payload, progress
        self.stream = Stream(mode=mode, length=bits.length, likelihood=1.0)
        self.stream.data.point_at(bits.data)
        self.stream.coder.payload.point_at(payload)
        self._payload_length = 0
        self._tables: list[Buffer] = []

    def allocate(self, table: Any, count: int) -> None:
        """Point the span `table` at `count` zeroed elements, which live as long as the channel."""
        self._tables.append(allocate(count * ctypes.sizeof(table.element)))
        table.point_at(self._tables[-1])

    def run(self, loop: Kernel, model: ctypes.Structure, *, step: int, uniform: int = 0) -> Any:
        """Code the block with `model`, reporting progress every `step` bytes. Return its last state."""
        job = job_type(type(model))(ctypes.pointer(self.stream), model)
        self.stream.uniform = uniform
        size = len(self.bits.data)
        for start in range(0, max(size, 1), step):  # an empty block still has to finish its payload
            stop = min(start + step, size)
            self._payload_length = loop(job, min(8 * stop, self.bits.length))
            self.progress(stop - start)
        return job.model

    def encoded(self) -> Buffer:
        if self._payload_length > len(self.payload):
            raise RuntimeError("a payload outgrew its bound")
        return self.payload[: self._payload_length]

    def measured(self) -> float:
        return self.stream.scale - math.log2(self.stream.likelihood)
