"""Finding every header in a damaged archive, by following lengths where they hold and the magic elsewhere."""

import contextlib
import errno
import os
from collections.abc import Iterator
from typing import IO, NamedTuple

from ...errors import CorruptError, KktError
from ..block import Block
from ..header import LEAD_BYTES, MAGIC, decode_frame, decode_header
from ..reader import READ_STEP, SMALL_STEP, read_up_to, resembles_archive
from .repair import repair_header

# A file full of false headers could have each one's claimed length checked, in quadratic time. So the search
# has a budget, in bytes read. Once that is spent, it finds only undamaged headers of up to SMALL_STEP bytes.
BUDGET_PER_BYTE = 16
BUDGET_AT_LEAST = 1 << 26
REPAIR_COST = 1 << 16

SECTOR = 512  # bytes; the least that a disk loses
MEDIUM_ERRORS = (errno.EIO, errno.EBADMSG, errno.EILSEQ, errno.ENODATA)


class Found(NamedTuple):
    block: Block  # its `start` means nothing yet
    repaired: bool  # a bit of the header was flipped
    sound_end: bool  # the payload ends where the header says, though it may be damaged
    resumes: int  # the position after the block and any padding


class Scanner:
    """Random access to a seekable archive, which runs from the file's position to its end."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._origin = file.tell()
        self.size = file.seek(0, os.SEEK_END) - self._origin
        self._budget = BUDGET_AT_LEAST + BUDGET_PER_BYTE * self.size
        self._bad_sectors: set[int] = set()  # a failing disk is slow, and each try may harm it

    @property
    def unreadable(self) -> int:
        """The bytes that gave an error so far."""
        return sum(min(SECTOR, self.size - SECTOR * sector) for sector in self._bad_sectors)

    def read(self, position: int, nbytes: int) -> bytes:
        """With zeros for what cannot be read. A range that fails is halved until the sectors are found."""
        nbytes = max(min(nbytes, self.size - position), 0)
        first, last = position // SECTOR, (position + nbytes - 1) // SECTOR
        if not self._bad_sectors or self._bad_sectors.isdisjoint(range(first, last + 1)):
            try:
                self._file.seek(self._origin + position)
                return bytes(read_up_to(self._file, nbytes))
            except OSError as error:
                if error.errno not in MEDIUM_ERRORS:
                    raise
        if first >= last:
            self._bad_sectors.add(first)
            return bytes(nbytes)
        half = (first + last + 1) // 2 * SECTOR - position
        return self.read(position, half) + self.read(position + half, nbytes - half)

    def scan(self) -> Iterator[Found]:
        """The blocks in order of position. Those nested in a damaged block are among them."""
        position, expected = 0, True
        while position < self.size:
            found = self._block_at(position, expected)
            if found:
                yield found
            expected = bool(found and found.sound_end)
            position = found.resumes if found and expected else self._next_magic(position + 1, self.size)

    def payload(self, found: Found, stop: int | None = None) -> bytes:
        """As much of it as lies before `stop`. Those without a sound end may overlap, so are on budget."""
        block = found.block
        if found.sound_end:
            return self.read(block.payload_position, block.header.payload_size)
        nbytes = max(min(block.end_position, stop or self.size) - block.payload_position, 0)
        return self.read(block.payload_position, nbytes) if self._afford(nbytes) else b""

    def checksums_inside(self, block: Block) -> Iterator[int]:
        """Those in any headers that lie in the payload of `block`."""
        position = block.position
        while (position := self._next_magic(position + 1, block.end_position)) < block.end_position:
            with contextlib.suppress(KktError):
                yield decode_header(self._header_bytes(position)).checksum

    def _next_magic(self, position: int, end: int) -> int:
        step = SMALL_STEP
        while position < end:
            if (index := self.read(position, step + len(MAGIC) - 1).find(MAGIC)) >= 0:
                return position + index
            position += step
            step = min(2 * step, READ_STEP)
        return end

    def _afford(self, nbytes: int) -> bool:
        if nbytes > self._budget:
            return False
        self._budget -= nbytes
        return True

    def _read_on_budget(self, position: int, nbytes: int) -> bytes:
        fits = position + nbytes <= self.size
        return self.read(position, nbytes) if fits and (nbytes <= SMALL_STEP or self._afford(nbytes)) else b""

    def _header_bytes(self, position: int) -> bytes:
        lead = self._read_on_budget(position, LEAD_BYTES)
        if not lead or not (data := self._read_on_budget(position, decode_frame(lead).nbytes)):
            raise CorruptError("a header runs past the archive's end")
        return data

    def _block_at(self, position: int, expected: bool) -> Found | None:
        repaired = False
        try:
            header = decode_header(data := self._header_bytes(position))
        except CorruptError:
            if not (expected or self._afford(REPAIR_COST)):
                return None
            if not (data := repair_header(lambda nbytes: self._read_on_budget(position, nbytes)) or b""):
                return None
            header, repaired = decode_header(data), True
        except KktError:
            if expected:
                raise  # a newer format, in which nothing can be rescued
            return None
        block = Block(position, len(data), 0, header)
        sound_end = block.end_position <= self.size
        resumes = self._after_zeros(block.end_position) if sound_end and header.last else block.end_position
        if sound_end and not resembles_archive(self.read(resumes, len(MAGIC))):
            sound_end = self._payload_matches(block)
        return Found(block, repaired, sound_end, resumes)

    def _payload_matches(self, block: Block) -> bool:
        if not self._afford(block.header.payload_size):
            return False
        crc = block.header.crc
        value = crc.initial
        for position in range(block.payload_position, block.end_position, READ_STEP):
            value = crc.update(self.read(position, min(READ_STEP, block.end_position - position)), value)
        return value == block.header.payload_crc

    def _after_zeros(self, position: int) -> int:
        while data := self.read(position, SMALL_STEP):
            rest = len(data.lstrip(b"\0"))
            position += len(data) - rest
            if rest or not self._afford(SMALL_STEP):
                break
        return position
