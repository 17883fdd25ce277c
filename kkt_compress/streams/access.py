"""Reaching single blocks, so that several processes or machines can share the reading of one archive."""

import contextlib
import os
from collections.abc import Callable
from typing import IO, Unpack

from ..container.block import Block
from ..container.reader import Reader, read_payload
from .allowance import Allowance
from .budget import Budget
from .file import Path
from .jobs import DecodeTasks
from .options import References, open_reference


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


def read_block(
    source: Path | IO[bytes],
    block: Block,
    *,
    memory_limit: int | None = None,
    **references: Unpack[References],
) -> bytes:
    """The verified bytes of one of the archive's `blocks`. No other is decoded, but for its sources."""
    with _opened(source) as file:
        return block_reader(file, memory_limit, **references)(block)


def block_reader(
    file: IO[bytes], memory_limit: int | None = None, **references: Unpack[References]
) -> Callable[[Block], bytes]:
    """A `read_block` for several blocks of one archive, which keeps the window between them."""
    tasks = DecodeTasks(Budget(memory_limit), Allowance(None), open_reference(**references), skips=(file, 0))
    return lambda block: bytes(tasks.decode(lambda: read_payload(file, block), block))
