"""Reaching single blocks, so that several processes or machines can share the reading of one archive."""

import contextlib
import os
from typing import IO

from ..container.block import Block, decode_block
from ..container.reader import Reader, read_up_to, truncated
from ..models.base import ignore_progress
from .budget import Budget
from .file import Path


def _opened(source: Path | IO[bytes]) -> contextlib.AbstractContextManager[IO[bytes]]:
    return (
        open(source, "rb")
        if isinstance(source, str | bytes | os.PathLike)
        else contextlib.nullcontext(source)
    )


def blocks(source: Path | IO[bytes]) -> list[Block]:
    """The blocks of every stream in an archive, from their headers alone. A file must be able to seek."""
    with _opened(source) as file:
        file.seek(0)
        return list(Reader(file))


def read_block(source: Path | IO[bytes], block: Block, *, memory_limit: int | None = None) -> bytes:
    """The verified original bytes of one of the archive's `blocks`. Nothing else in the archive is read."""
    Budget(memory_limit).require(block.memory())
    with _opened(source) as file:
        file.seek(block.payload_position)
        payload = read_up_to(file, block.header.payload_size)
        if len(payload) < block.header.payload_size:
            raise truncated(file.seek(0, os.SEEK_END))
    return bytes(decode_block(payload, block, ignore_progress))
