"""File objects, in the manner of `lzma.LZMAFile` and `lzma.open`."""

import builtins
import contextlib
import io
import operator
import os
import weakref
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, Any, Literal, Unpack, overload

from ..container.reader import Reader, is_seekable
from .options import EncoderOptions, make_encoding
from .pool import Pool
from .raw import RawReader, RawWriter

if TYPE_CHECKING:
    from concurrent.futures import Executor

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
BinaryMode = Literal["r", "rb", "w", "wb", "a", "ab", "x", "xb"]
TextMode = Literal["rt", "wt", "at", "xt"]

BUFFER_SIZE = 1 << 16  # bytes between the caller's small reads or writes and the Python code below them


class FileOptions(EncoderOptions, total=False):
    """The keyword arguments of KktFile."""

    level: int | None
    threads: int
    executor: "Executor | None"
    memory_limit: int | None
    output_limit: int | None


class KktFile(io.BufferedIOBase):
    """A binary file of the original bytes, over a path or an open file. An open file is left open.

    Reading covers all concatenated streams, and `seek` skips blocks without decoding them. Writing adds one
    stream, which `close` completes; leaving a `with` block by an exception leaves it truncated.
    """

    _file: Any = None  # the archive; None when closed
    _reader: io.BufferedReader | None = None
    _writer: io.BufferedWriter | None = None

    def __init__(
        self,
        filename: Path | IO[bytes],
        mode: str = "r",
        *,
        level: int | None = None,
        threads: int = 0,
        executor: "Executor | None" = None,
        memory_limit: int | None = None,
        output_limit: int | None = None,
        **options: Unpack[EncoderOptions],
    ) -> None:
        if mode not in ("r", "rb", "w", "wb", "a", "ab", "x", "xb"):
            raise ValueError(f"invalid mode: {mode!r}")
        reading = mode[0] == "r"
        self._mode = "rb" if reading else "wb"
        if reading and (level is not None or options):
            raise ValueError("an archive says how it was compressed: give those options only when writing")
        if not reading and output_limit is not None:
            raise ValueError("an output limit applies only when reading")
        # Options are checked before the file is opened, so that a bad one destroys nothing.
        encoding = None if reading else make_encoding(level=level, **options)
        pool = Pool(threads, memory_limit, executor=executor)
        with contextlib.ExitStack() as cleanup:
            file: Any = filename
            if isinstance(filename, str | bytes | os.PathLike):
                file = cleanup.enter_context(builtins.open(filename, mode[0] + "b"))
            elif not hasattr(filename, "read" if reading else "write"):
                raise TypeError("filename must be a path or a binary file object")
            if encoding is None:
                self._reader = io.BufferedReader(RawReader(file, pool, output_limit), BUFFER_SIZE)
                cleanup.callback(self._reader.close)
            else:
                if mode[0] == "a":
                    _check_complete(file)
                self._raw_writer = RawWriter(file, encoding, pool)
                self._writer = io.BufferedWriter(self._raw_writer, BUFFER_SIZE)
                cleanup.callback(self._writer.close)
            # Left to `__del__`, the layers of a forgotten file would be closed in any order, or too late.
            self._close = weakref.finalize(self, cleanup.pop_all().close)
        self._file = file

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._leaving(error):
            self.close()

    @contextlib.contextmanager
    def _leaving(self, error: BaseException | None) -> Iterator[None]:
        """Surrounds the closing at the end of a `with` block, which `error` may have caused.

        What was written is kept in an unfinished stream, except after Ctrl-C, which should not have to wait.
        """
        if error is None or self._writer is None:
            yield
            return
        self._raw_writer.completes = False
        self._raw_writer.discards = isinstance(error, KeyboardInterrupt)
        with contextlib.suppress(Exception):  # the first error is the one to report
            yield

    def close(self) -> None:
        if self._file is not None:
            self._file = self._reader = self._writer = None
            self._close()

    @property
    def closed(self) -> bool:
        return self._file is None

    @property
    def name(self) -> Any:
        return self._open_file().name

    @property
    def mode(self) -> str:
        return self._mode

    def fileno(self) -> int:
        return self._open_file().fileno()

    def readable(self) -> bool:
        self._open_file()
        return self._reader is not None

    def writable(self) -> bool:
        return not self.readable()

    def seekable(self) -> bool:
        return self.readable() and is_seekable(self._file)

    def read(self, size: int | None = -1) -> bytes:
        return (self._reader or self._refuse("reading")).read(size)

    def read1(self, size: int = -1) -> bytes:
        return (self._reader or self._refuse("reading")).read1(size)

    def readinto(self, buffer: Any) -> int:
        return (self._reader or self._refuse("reading")).readinto(buffer)

    def readline(self, size: int | None = -1) -> bytes:
        return (self._reader or self._refuse("reading")).readline(size)

    def peek(self, size: int = 0) -> bytes:
        """Some bytes from the current position, without moving it. Empty only at the end."""
        return (self._reader or self._refuse("reading")).peek(size)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return (self._reader or self._refuse("reading")).seek(operator.index(offset), whence)

    def tell(self) -> int:
        return (self._reader or self._writer or self._open_file()).tell()

    def write(self, data: Any) -> int:
        return (self._writer or self._refuse("writing")).write(data)

    def flush(self) -> None:
        """Flushes the blocks that are finished. It never ends a block, so it does not change the archive."""
        if self.writable():
            self._raw_writer.flush_file()

    def _open_file(self) -> Any:
        if self._file is None:
            raise ValueError("I/O operation on closed file")
        return self._file

    def _refuse(self, activity: str) -> Any:
        self._open_file()
        raise io.UnsupportedOperation(f"file not open for {activity}")


def _check_complete(file: IO[bytes]) -> None:
    """Raise a KktError unless a stream can follow what `file` holds, and move to its end."""
    if not is_seekable(file) or not file.seek(0, os.SEEK_END):
        return
    try:
        file.seek(0)
        _read_headers(file)
    except io.UnsupportedOperation:  # it is write-only, whatever its `readable` may say
        if isinstance(name := getattr(file, "name", None), str | bytes):
            with builtins.open(name, "rb") as same:
                _read_headers(same)
    finally:
        file.seek(0, os.SEEK_END)


def _read_headers(file: IO[bytes]) -> None:
    for _ in Reader(file):
        pass


class _TextFile(io.TextIOWrapper):
    buffer: Any

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self.buffer._leaving(error) if self.buffer else contextlib.nullcontext():
            self.close()


@overload
def open(filename: Path | IO[bytes], mode: BinaryMode = "rb", **options: Unpack[FileOptions]) -> KktFile: ...


@overload
def open(
    filename: Path | IO[bytes],
    mode: TextMode,
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    **options: Unpack[FileOptions],
) -> io.TextIOWrapper: ...


def open(
    filename: Path | IO[bytes],
    mode: str = "rb",
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    **options: Unpack[FileOptions],
) -> KktFile | io.TextIOWrapper:
    """A KktFile or, if `mode` has a "t", a text file over one."""
    if "t" not in mode:
        if (encoding, errors, newline) != (None, None, None):
            raise ValueError("encoding, errors and newline apply only in text mode")
        return KktFile(filename, mode, **options)
    if "b" in mode:
        raise ValueError(f"invalid mode: {mode!r}")
    encoding = io.text_encoding(encoding)
    io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)  # a bad argument must not cost the old file
    file: Any = KktFile(filename, mode.replace("t", "", 1), **options)
    return _TextFile(file, encoding, errors, newline, write_through=True)
