"""Reading archives as Dask partitions of whole lines.

A partition is a run of blocks. Where a header promises that its block ends a line, the partitions meet
there. Elsewhere they meet after the first line feed beyond the blocks' edge, so the earlier partition has
to decode one more block. Archives written with `lines=True` are spared that.
"""

import errno
import glob
import io
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Unpack

import dask
import dask.bag
import fsspec

from ..container.block import Block
from ..container.reader import Reader
from ..container.splitter import LINE_FEED
from ..streams.access import block_reader, blocks, read_block
from ..streams.options import Reference, References, open_reference

PARTITION_SIZE = 16 << 20

Path = str | os.PathLike[str]


def read_partitions(
    path: Path | Iterable[Path],
    *,
    partition_size: int = PARTITION_SIZE,
    storage_options: dict[str, Any] | None = None,
    **references: Unpack[References],
) -> list[Any]:
    """Delayed `bytes`, each of whole lines, that join up to the original. Some may be empty.

    `path` is a local path or an fsspec URL that the workers can reach, a glob, or a list of those. A
    partition takes as many blocks of one archive as fit in `partition_size` original bytes, and at least one.
    """
    patterns = [path] if isinstance(path, str | os.PathLike) else list(path)
    if not patterns:
        raise ValueError("the list of paths is empty")
    partitions, reference = [], open_reference(**references)
    for pattern in patterns:
        system, location = fsspec.core.url_to_fs(os.fspath(pattern), **(storage_options or {}))
        for match in _expand(system, location):
            partitions += _partitions(system, match, partition_size, reference)
    return partitions


def _expand(system: Any, location: str) -> list[str]:
    """A file's own name is never a pattern, whatever characters it has."""
    if not glob.has_magic(location) or system.isfile(location):
        return [location]
    found = system.glob(location, detail=True)
    if files := sorted(name for name, details in found.items() if details["type"] != "directory"):
        return files
    raise FileNotFoundError(errno.ENOENT, "No file matches", location)


def _partitions(system: Any, location: str, partition_size: int, reference: Reference) -> list[Any]:
    with system.open(location, "rb") as file:
        runs = list(_runs(blocks(file), partition_size))
    starts_line = [True, *(run[-1].header.ends_line for run in runs)]
    return [
        dask.delayed(_Partition(system, location, run, starts, reference).read)()
        for run, starts in zip(runs, starts_line, strict=False)
    ]


def read_text(
    path: Path | Iterable[Path],
    *,
    encoding: str = "utf-8",
    errors: str = "strict",
    partition_size: int = PARTITION_SIZE,
    storage_options: dict[str, Any] | None = None,
    **references: Unpack[References],
) -> Any:
    """A bag of the archives' lines, each with its line ending."""
    if LINE_FEED.decode(encoding, "replace") != "\n":
        raise ValueError(f"lines cannot be split in {encoding}, where a line feed is not the byte 10")
    partitions = read_partitions(
        path, partition_size=partition_size, storage_options=storage_options, **references
    )
    return dask.bag.from_delayed([dask.delayed(_lines)(data, encoding, errors) for data in partitions])


def _lines(data: bytes, encoding: str, errors: str) -> list[str]:
    return list(io.TextIOWrapper(io.BytesIO(data), encoding, errors, newline="\n"))


def _runs(all_blocks: list[Block], size: int) -> Iterator[list[Block]]:
    run: list[Block] = []
    for block in all_blocks:
        if run and block.stop - run[0].start > size:
            yield run
            run = []
        run.append(block)
    yield run


class _Partition:
    """A plain object, which Dask sends to a worker whole, without searching it for keys and tasks."""

    def __init__(
        self, system: Any, location: str, run: list[Block], starts_line: bool, reference: Reference
    ) -> None:
        self._reference = reference
        self._system = system
        self._location = location
        self._run = run
        self._starts_line = starts_line

    def read(self) -> bytes:
        with self._system.open(self._location, "rb") as file:
            read_linked = block_reader(file, dictionary=self._reference)  # keeps its window between blocks

            def decode(block: Block) -> bytes:
                return read_linked(block) if block.is_linked else read_block(file, block)

            data = b"".join(map(decode, self._run))
            if not self._starts_line:
                _, line_feed, data = data.partition(LINE_FEED)
                if not line_feed:
                    return b""  # all of it is in a line that began earlier
            return (
                data if self._run[-1].header.ends_line else b"".join([data, *self._next_line(file, decode)])
            )

    def _next_line(self, file: Any, decode: Callable[[Block], bytes]) -> Iterator[bytes]:
        """The bytes after the run, through the first line feed."""
        block: Block | None = self._run[-1]
        line_feed = b""
        while block and not line_feed:
            file.seek(block.end_position)
            if block := next(Reader(file, block), None):
                head, line_feed, _ = decode(block).partition(LINE_FEED)
                yield head + line_feed
