"""Whether an archive ends in a complete stream, in a time that does not depend on how many it holds."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from typing import IO

from ..errors import KktError
from .header import LEAD_BYTES, MAGIC, decode_frame, decode_header
from .reader import READ_STEP, SMALL_STEP, Reader, read_up_to

FIRST_BLOCKS = 32  # whose headers are followed from the start, which tells nested archives from the real one
SEARCH_BACK = 128 << 20  # bytes searched for the last header: more than a block of any level takes


def check_ending(file: IO[bytes]) -> None:
    """Raise a KktError unless a stream can follow what the seekable `file` holds."""
    size = file.seek(0, os.SEEK_END)
    if not size:
        return
    file.seek(0)
    reader = Reader(file)
    if len(list(itertools.islice(reader, FIRST_BLOCKS))) == FIRST_BLOCKS:
        resume = file.tell()
        if not _finds_last_block(file, max(reader.position, size - SEARCH_BACK), size):
            file.seek(resume)
            for _ in reader:  # the slow way says exactly what is wrong
                pass


def _finds_last_block(file: IO[bytes], start: int, size: int) -> bool:
    """Whether a block after `start` ends a stream, with only zeros after it, and follows another block.

    A stored archive that a cut has left at the end follows other data instead.
    """
    last = None
    for position, padding in _magics_backwards(file, start, size):
        with contextlib.suppress(KktError):
            end, ends_stream = _block_at(file, position)
            if last is not None and end >= last:
                return end == last
            if last is None and ends_stream and padding <= end <= size:
                last = position
    return False


def _magics_backwards(file: IO[bytes], start: int, size: int) -> Iterator[tuple[int, int]]:
    """The place of each, and that of the zeros at the file's end."""
    stop, step, padding = size, SMALL_STEP, size
    while stop > start:
        first = file.seek(max(stop - step, start))
        data = read_up_to(file, stop - first + len(MAGIC) - 1)
        if padding == stop:
            padding = first + len(data.rstrip(b"\0"))
        index = len(data)
        while (index := data.rfind(MAGIC, 0, index)) >= 0:
            yield first + index, padding
        stop, step = first, min(2 * step, READ_STEP)


def _block_at(file: IO[bytes], position: int) -> tuple[int, bool]:
    """Where it ends, and whether its stream does."""
    file.seek(position)
    data = bytes(read_up_to(file, LEAD_BYTES)).ljust(LEAD_BYTES, b"\0")
    nbytes = decode_frame(data).nbytes
    header = decode_header(data + read_up_to(file, nbytes - LEAD_BYTES))
    return position + nbytes + header.payload_size, header.last
