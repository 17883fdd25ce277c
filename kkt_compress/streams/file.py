"""File objects, in the manner of `lzma.LZMAFile` and `lzma.open`."""

import builtins
import contextlib
import io
import operator
import os
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, Any, Literal, Unpack, overload

from ..container.reader import is_seekable
from . import lifetime
from .options import (
    FLUSH_BLOCK,
    EncoderOptions,
    Encoding,
    References,
    check_flush_mode,
    make_encoding,
    open_reference,
)
from .pool import Pool
from .raw import RawReader
from .sink import Appender, Sink
from .writer import Writer

if TYPE_CHECKING:
    from concurrent.futures import Executor

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
BinaryMode = Literal["r", "rb", "w", "wb", "a", "ab", "x", "xb"]
TextMode = Literal["rt", "wt", "at", "xt"]

BUFFER_SIZE = 1 << 16  # bytes between the caller's small reads and the Python code below them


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
    stream, which `close` completes; leaving a `with` block by a failure leaves it truncated.
    """

    FLUSH_BLOCK = FLUSH_BLOCK

    _file: Any = None  # the archive; None when closed
    _reader: io.BufferedReader | None = None
    _writer: Writer | None = None
    _completes = True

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
        if reading and (level is not None or options.keys() - References.__optional_keys__):
            raise ValueError("an archive says how it was compressed: give those options only when writing")
        if not reading and output_limit is not None:
            raise ValueError("an output limit applies only when reading")
        # Options are checked before the file is opened, so that a bad one destroys nothing.
        encoding = None if reading else make_encoding(level=level, **options)
        reference = open_reference(options.get("patch_from"), options.get("dictionary")) if reading else None
        _refuse_reference(filename, encoding)
        pool = Pool(threads, memory_limit, executor=executor)
        with contextlib.ExitStack() as cleanup:
            file: Any = filename
            if isinstance(filename, str | bytes | os.PathLike):
                file = cleanup.enter_context(builtins.open(filename, mode[0] + "b", -1 if reading else 0))
            elif not hasattr(filename, "read" if reading else "write"):
                raise TypeError("filename must be a path or a binary file object")
            self._owned = file is not filename
            if encoding is None:
                self._reader = io.BufferedReader(RawReader(file, pool, output_limit, reference), BUFFER_SIZE)
            else:
                self._writer = Writer(
                    (Appender if mode[0] == "a" else Sink)(file, self._owned), encoding, pool
                )
                lifetime.register(self._writer, self)
            cleanup.pop_all()
        self._file = file

    def __del__(self) -> None:
        # A wrapper in the same garbage may have yet to flush, so a writer stays open until it is freed.
        if self._writer:
            self._writer.settle(exiting=False)
        else:
            self.close()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._leaving(error):
            self.close()

    @contextlib.contextmanager
    def _leaving(self, error: BaseException | None) -> Iterator[None]:
        """Surrounds the closing at the end of a `with` block, which `error` may have caused."""
        if self._writer is None or not _is_failure(error):
            yield
            return
        self._completes = False
        with contextlib.suppress(Exception):  # the first error is the one to report
            yield

    def close(self) -> None:
        """When writing, returns once every byte is in the file, and raises if one is not."""
        file, reader, writer = self._file, self._reader, self._writer
        self._file = self._reader = self._writer = None
        if writer:
            writer.close(self._completes)
        elif reader:
            reader.close()
            if self._owned:
                file.close()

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
        return self._writer.position if self._writer else (self._reader or self._open_file()).tell()

    def write(self, data: Any) -> int:
        return (self._writer or self._refuse("writing")).write(data)

    def flush(self, mode: int | None = None) -> None:
        """Write the blocks that are coded, which does not change the archive.

        With FLUSH_BLOCK, end the block and its stream, so that the file holds everything and is whole.
        """
        check_flush_mode(mode)
        if not self._writer:
            self._open_file()
        elif mode == FLUSH_BLOCK:
            self._writer.end_stream()
        else:
            self._writer.flush()

    def _open_file(self) -> Any:
        if self._file is None:
            raise ValueError("I/O operation on closed file")
        return self._file

    def _refuse(self, activity: str) -> Any:
        self._open_file()
        raise io.UnsupportedOperation(f"file not open for {activity}")


def _refuse_reference(filename: Path | IO[bytes], encoding: Encoding | None) -> None:
    reference = encoding and (encoding.base or encoding.dictionary)
    if reference and isinstance(filename, str | bytes | os.PathLike) and reference.is_file(filename):
        raise ValueError("an archive cannot be written over its own base or dictionary")


def _is_failure(error: BaseException | None) -> bool:
    """Whether `error` says that the work went wrong, and not only that it is over."""
    if isinstance(error, SystemExit):
        return error.code not in (None, 0)
    return error is not None and not isinstance(error, GeneratorExit)


class TextFile(io.TextIOWrapper):
    """A text file over a KktFile, whose `flush` and `with` block mean what they do there."""

    buffer: Any

    def flush(self, mode: int | None = None) -> None:
        super().flush()
        if mode is not None:
            self.buffer.flush(mode)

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
) -> TextFile: ...


def open(
    filename: Path | IO[bytes],
    mode: str = "rb",
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    **options: Unpack[FileOptions],
) -> KktFile | TextFile:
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
    return TextFile(file, encoding, errors, newline, write_through=True)
