"""What -dcf makes of an input that is not kkt's: gzip, bzip2 and xz are decoded, and plain data is copied.

The streams are chained here, because `bz2.open` and `lzma.open` take a damaged later stream for the end.
"""

import functools
import re
from collections.abc import Iterator
from typing import Any

from ..container.reader import OTHER_FORMATS, READ_STEP, not_an_archive
from ..errors import CorruptError, OutputLimitError, TruncatedError
from .files import Source
from .options import Options
from .routes import Refused
from .summary import process_memory

# The suffixes of the formats that are decoded, and those of their originals.
READABLE = {".gz": "", ".tgz": ".tar", ".bz2": "", ".tbz2": ".tar", ".xz": "", ".txz": ".tar"}
SUFFIXES = (*READABLE, ".zst", ".tzst", ".lz4", ".lz", ".lzma", ".bz3", ".Z")
TEXT_LIKE_BZIP2 = re.compile(rb"BZh(?![1-9](1AY&SY|\x17rE8P\x90))[\t-\r -~]*")  # its magic is three letters
SNIFF_BYTES = 10  # to the end of the marker of bzip2's first block


def read_foreign(source: Source, path: str, options: Options) -> Iterator[bytes]:
    chunks = iter(functools.partial(source.read, READ_STEP), b"")
    name = _format_of(source)
    if name is None and not path.endswith(SUFFIXES):
        yield from chunks
        return
    if name not in ("gzip", "bzip2", "xz"):
        if name:
            raise not_an_archive(source.peek(SNIFF_BYTES))
        raise Refused("has a compressed file's suffix, but is not in kkt, gzip, bzip2 or xz format")
    size = 0
    for data in _decode(name, chunks, options.memory):
        size += len(data)
        if options.output_limit is not None and size > options.output_limit:
            raise OutputLimitError(options.output_limit)
        yield data


def _format_of(source: Source) -> str | None:
    for magic, name in OTHER_FORMATS.items():
        # A slow pipe of plain text is not kept waiting for more than its first bytes.
        if source.peek(1)[:1] == magic[:1] and source.peek(len(magic)).startswith(magic):
            lead = source.peek(SNIFF_BYTES)
            return None if len(lead) == SNIFF_BYTES and TEXT_LIKE_BZIP2.fullmatch(lead) else name
    return None


def _decode(name: str, chunks: Iterator[bytes], memory: int | None) -> Iterator[bytes]:
    """Every stream. Zeros may follow each."""
    data = b""
    while data or (data := next(chunks, b"")):
        if not (data := data.lstrip(b"\0")):
            continue
        decoder, failure = _decoder(name, memory)
        while not decoder.eof:
            try:
                output = decoder.decompress(data, READ_STEP)
            except failure as error:
                if "Memory usage limit" in str(error):
                    raise Refused("needs more memory than -M allows") from None
                raise CorruptError(f"bad {name} data ({error})") from None
            yield output
            data = getattr(decoder, "unconsumed_tail", b"")  # zlib hands back what the others keep
            if not (output or data or decoder.eof or (data := next(chunks, b""))):
                raise TruncatedError(f"truncated: the {name} data ends unfinished")
        data = decoder.unused_data


def _decoder(name: str, memory: int | None) -> tuple[Any, type[Exception]]:
    """For one stream, with the error that it raises. A build of Python may lack any of these modules."""
    if name == "gzip":
        import zlib

        return zlib.decompressobj(zlib.MAX_WBITS | 16), zlib.error
    if name == "bzip2":
        import bz2

        return bz2.BZ2Decompressor(), OSError
    import lzma

    limit = memory and max(memory - process_memory(None), 1)
    return lzma.LZMADecompressor(lzma.FORMAT_XZ, limit), lzma.LZMAError
