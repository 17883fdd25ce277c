"""Writing zeros as holes, by seeking over them."""

import fcntl
import itertools
import os
import stat

from ..native.runtime.buffers import Buffer
from .files import write_all

PAGE = 4096  # the smallest hole that common file systems keep
ZEROS = bytes(PAGE)


def takes_holes(descriptor: int) -> bool:
    """Whether a seek leaves zeros behind. It does not over old bytes, and appending ignores it."""
    status = os.fstat(descriptor)
    return (
        stat.S_ISREG(status.st_mode)
        and not fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_APPEND
        and os.lseek(descriptor, 0, os.SEEK_CUR) >= status.st_size
    )


class SparseWriter:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._hole = 0  # zeros that the file does not have yet

    def write(self, data: Buffer) -> int:
        view = memoryview(data).cast("B") if data else memoryview(b"")
        position = os.lseek(self._descriptor, 0, os.SEEK_CUR) + self._hole
        edges = [0, *range(PAGE - position % PAGE, len(view), PAGE), len(view)]
        pages = (view[start:stop] for start, stop in itertools.pairwise(edges))
        start = 0
        for is_blank, run in itertools.groupby(pages, ZEROS.startswith):
            size = sum(map(len, run))
            if is_blank:
                self._hole += size
            else:
                self._write_after_hole(view[start : start + size])
            start += size
        return len(view)

    def finish(self) -> None:
        """Write a final hole's last byte. Truncating could cut off another writer of standard output."""
        if self._hole:
            self._hole -= 1
            self._write_after_hole(b"\0")

    def _write_after_hole(self, data: Buffer) -> None:
        hole, self._hole = self._hole, 0
        os.lseek(self._descriptor, hole, os.SEEK_CUR)
        write_all(self._descriptor, data)
