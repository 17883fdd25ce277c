"""Reading an archive's blocks in order, from a file or a pipe, and saying exactly what is wrong with it."""

import os
from collections.abc import Iterator
from typing import IO

from ..errors import CorruptError, KktError, NotKktError, TruncatedError
from ..native.runtime.buffers import Buffer
from .block import Block, check_payload
from .header import LEAD_BYTES, MAGIC, decode_frame, decode_header

READ_STEP = 1 << 20  # bytes read at a time: few calls, and still within the processor's cache
SMALL_STEP = 1 << 12  # bytes that are quicker to read than to seek over
TRUSTED_LENGTH = 1 << 25  # the most that is allocated on a header's word, before the bytes have arrived

OTHER_FORMATS = {b"\x1f\x8b": "gzip", b"\xfd7zXZ\0": "xz", b"\x28\xb5\x2f\xfd": "zstd", b"BZh": "bzip2"}


def resembles_archive(lead: bytes) -> bool:
    """Whether an input that starts with `lead` is an archive, even a damaged one, rather than other data.

    It is if it starts with the magic, is a prefix of it, or differs from it in a single bit. Pass at least
    as many bytes as the magic has, unless the input is shorter.
    """
    if len(lead) < len(MAGIC):
        return MAGIC.startswith(lead)
    return (int.from_bytes(lead[: len(MAGIC)]) ^ int.from_bytes(MAGIC)).bit_count() <= 1


def not_an_archive(lead: bytes) -> NotKktError:
    for magic, name in OTHER_FORMATS.items():
        if lead.startswith(magic):
            return NotKktError(f"not a kkt file: it is in {name} format")
    return NotKktError("not a kkt file")


def truncated(position: int) -> TruncatedError:
    return TruncatedError(f"truncated: the archive ends unfinished, after {position} bytes")


def read_up_to(file: IO[bytes], nbytes: int) -> bytes | bytearray:
    """`nbytes` bytes, or fewer if the file ends. Memory follows what arrives, not what was asked for."""
    first = file.read(nbytes if nbytes <= TRUSTED_LENGTH else READ_STEP) if nbytes else b""
    if len(first) == nbytes or not first:
        return first
    data = bytearray(first)
    del first
    while len(data) < nbytes and (more := file.read(min(nbytes - len(data), READ_STEP))):
        data += more
    return data


def read_payload(file: IO[bytes], block: Block, origin: int = 0) -> Buffer:
    """From a seekable file, in which the archive starts at `origin`. It is not yet checked."""
    file.seek(origin + block.payload_position)
    payload = read_up_to(file, block.header.payload_size)
    if len(payload) < block.header.payload_size:
        raise truncated(file.seek(0, os.SEEK_END) - origin)
    return payload


class Chain:
    """Parses an archive's headers one after another, and checks that each follows the one before."""

    def __init__(self, before: Block | None = None) -> None:
        self.before = before

    @property
    def complete(self) -> bool:
        """Whether the archive may end here."""
        return self.before is not None and self.before.header.last

    def header_size(self, lead: bytes, position: int) -> int:
        """The length of the header that starts with `lead`, or LEAD_BYTES if `lead` is too short to tell."""
        if not MAGIC.startswith(lead[: len(MAGIC)]) and not resembles_archive(lead):
            if self.before is None:
                raise not_an_archive(lead)
            raise CorruptError("trailing garbage" if self.complete else "no block starts here", position)
        try:
            return decode_frame(lead).nbytes if len(lead) >= LEAD_BYTES else LEAD_BYTES
        except CorruptError as error:
            raise CorruptError(error.reason, position) from None

    def add(self, data: bytes, position: int) -> Block:
        try:
            header = decode_header(data)
        except CorruptError as error:
            raise CorruptError(error.reason, position) from None
        before = self.before
        if not header.follows(before.header if before else None):
            raise CorruptError("a block is missing, out of order or from another archive", position)
        self.before = Block(position, len(data), before.stop if before else 0, header)
        return self.before


class Reader:
    """Iterates over an archive's blocks. A payload that the caller does not ask for is skipped.

    Given `after`, it starts behind that block, where the caller has placed the file.
    """

    def __init__(self, file: IO[bytes], after: Block | None = None) -> None:
        self._file = file
        self._chain = Chain(after)
        self._ahead = bytearray()  # read from the file, and put back
        self._unread = 0  # bytes of the current payload
        self.position = after.end_position if after else 0

    def __iter__(self) -> Iterator[Block]:
        return self

    def __next__(self) -> Block:
        self._skip_payload()
        data = bytes(self._read(LEAD_BYTES))
        if self._chain.complete and data.startswith(b"\0"):
            self._put_back(data)
            self._skip_padding()
            data = bytes(self._read(LEAD_BYTES))
        if self._chain.complete and not data:
            raise StopIteration
        position = self.position - len(data)
        nbytes = self._chain.header_size(data, position)
        data += self._read(nbytes - len(data))
        if len(data) < nbytes:
            raise self._short_header(data, position)
        block = self._chain.add(data, position)
        self._unread = block.header.payload_size
        return block

    def payload(self) -> Buffer:
        """The current block's payload, not yet checked."""
        return self._take(self._unread)

    def check_payload(self, block: Block) -> None:
        """Check the current block's payload against its CRC, without holding it in memory."""
        crc = block.header.crc
        value = crc.initial
        while self._unread:
            value = crc.update(self._take(min(self._unread, READ_STEP)), value)
        check_payload(block, value)

    def _read(self, nbytes: int) -> bytes | bytearray:
        if self._ahead:
            data: bytes | bytearray = self._ahead[:nbytes]
            del self._ahead[:nbytes]
            data += read_up_to(self._file, nbytes - len(data))
        else:
            data = read_up_to(self._file, nbytes)
        self.position += len(data)
        return data

    def _take(self, nbytes: int) -> Buffer:
        data = self._read(nbytes)
        self._unread -= len(data)
        if len(data) < nbytes:
            raise truncated(self.position)
        return data

    def _skip_payload(self) -> None:
        if self._unread > SMALL_STEP and not self._ahead and is_seekable(self._file):
            here = self._file.tell()
            skipped = min(self._unread, self._file.seek(0, os.SEEK_END) - here)
            self._file.seek(here + skipped)
            self.position += skipped
            self._unread -= skipped
        while self._unread:
            self._take(min(self._unread, READ_STEP))

    def _skip_padding(self) -> None:
        """Pass over zero bytes. They are read in large steps, and what follows them is put back."""
        while data := self._read(SMALL_STEP):
            if rest := data.lstrip(b"\0"):
                self._put_back(rest)
                return

    def _put_back(self, data: bytes | bytearray) -> None:
        self._ahead[:0] = data
        self.position -= len(data)

    def _short_header(self, data: bytes, position: int) -> KktError:
        """A header that runs past the archive's end was cut, unless a bit of its length was flipped."""
        from .recovery.repair import repair_header

        if repair_header(lambda nbytes: data[:nbytes]):
            return CorruptError("a header's length is damaged", position)
        return truncated(self.position)


def is_seekable(file: IO[bytes]) -> bool:
    return hasattr(file, "seekable") and file.seekable()
