"""Reversible rewrites of a piece, which the byte model then sees in place of the original."""

from ...native.kernel import Kernel
from .machine import KERNELS
from .recipe import Transform
from .state import Conversion

CONVERT_ADDRESSES = Kernel(f"{KERNELS}.addresses", "convert")
SWAPPED_ENDS = bytes.maketrans(b"\r\n", b"\n\r")
SPLIT_RUN = 1 << 20  # bytes that are split at a time, which bounds the scratch memory


def memory(transform: int, size: int) -> int:
    """The scratch memory that `apply` takes."""
    return 3 * min(size, SPLIT_RUN) if transform >= Transform.CARRIAGE_RETURNS else 0


def apply(data: memoryview, start: int, stop: int, transform: int, forward: bool) -> None:
    if transform < Transform.CARRIAGE_RETURNS:
        job = Conversion(start=start, stop=stop, forward=forward)
        job.data.point_at(data)
        CONVERT_ADDRESSES(job, transform)
        return
    for position in range(start, stop, SPLIT_RUN):
        run = data[position : min(position + SPLIT_RUN, stop)]
        before = bytearray(run)
        if transform == Transform.CARRIAGE_RETURNS:
            run[:] = before.translate(SWAPPED_ENDS)
        elif forward:
            run[:] = before[::2] + before[1::2]
        else:
            evens = (len(run) + 1) // 2
            before[::2], before[1::2] = run[:evens], run[evens:]
            run[:] = before
