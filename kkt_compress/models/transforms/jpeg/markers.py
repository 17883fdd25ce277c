"""Reads a JPEG's marker segments (ITU-T T.81, annex B), and steps over the coded data between them.

The decoder runs the same reader on the segments alone, so what it accepts is part of the format.
"""

import itertools
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from ....native.runtime.buffers import Buffer

BASELINE, EXTENDED, PROGRESSIVE, HUFFMAN_TABLES = 0xC0, 0xC1, 0xC2, 0xC4
START_OF_SCAN, QUANTISATION_TABLES, RESTART_INTERVAL = 0xDA, 0xDB, 0xDD
METADATA = frozenset((*range(0xE0, 0xF0), 0xFE))
NEXT_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # not a stuffed byte, a restart or a fill byte

COEFFICIENTS = 64
LAST = COEFFICIENTS - 1
MAX_COMPONENTS = 4
MAX_SAMPLING = 4
MAX_CODE_BITS = 16
MAX_LOW_BIT = 13
MAX_TABLES = 8  # in one segment
MAX_SEGMENTS = 256  # in one picture; ten scans with their tables are about 25

Table = TypeVar("Table")


class Unusual(Exception):
    """The bytes are not a JPEG of a kind that is handled."""


class Component(NamedTuple):
    name: int
    across: int  # blocks in an MCU
    down: int
    table: int  # of quantisation steps


class Frame(NamedTuple):
    progressive: bool
    width: int
    height: int
    components: tuple[Component, ...]

    def grid(self, across: int = 1, down: int = 1) -> tuple[int, int]:
        """The columns and rows of MCUs or, given a component's sampling, of its blocks that hold pixels."""
        wide = 8 * max(component.across for component in self.components)
        high = 8 * max(component.down for component in self.components)
        return -(-self.width * across // wide), -(-self.height * down // high)


class Member(NamedTuple):
    """A component in a scan. A Huffman table is 16 counts and then the symbols, or empty if undefined."""

    component: int  # its place in the frame
    dc_table: bytes
    ac_table: bytes
    steps: tuple[int, ...]  # in zigzag order


class Scan(NamedTuple):
    frame: Frame
    members: tuple[Member, ...]
    first: int  # the band of coefficients, in zigzag order
    last: int
    refining: bool  # whether earlier scans sent the bits above `low_bit`
    low_bit: int
    interval: int  # units between restart markers, or 0
    start: int  # of the coded data

    @property
    def is_whole(self) -> bool:
        """Whether this one scan holds the picture."""
        return not self.frame.progressive and len(self.members) == len(self.frame.components)


def segment_at(data: Buffer, position: int) -> tuple[int, int]:
    """The marker of the segment at `position`, and where it ends."""
    if position + 4 <= len(data):
        flag, marker, length = struct.unpack_from(">BBH", data, position)
        if flag == 0xFF and 2 <= length <= len(data) - position - 2:
            return marker, position + 2 + length
    raise Unusual


class Reader:
    """Iterates over the scans from `position`, up to the first segment that is not understood."""

    def __init__(self, data: Buffer, position: int = 0) -> None:
        self.position = position  # of the next segment, or the end of the data
        self.segments = 0
        self._data = data
        self._frame: Frame | None = None
        self._huffman: dict[int, bytes] = {}
        self._steps: dict[int, tuple[int, ...]] = {}
        self._interval = 0
        self._sent: dict[int, list[int | None]] = {}  # each component's coefficients' lowest bits so far

    def __iter__(self) -> Iterator[Scan]:
        try:
            while self.segments < MAX_SEGMENTS:
                self.segments += 1
                marker, end = segment_at(self._data, self.position)
                body, self.position = bytes(self._data[self.position + 4 : end]), end
                if marker != START_OF_SCAN:
                    self._define(marker, body)
                    continue
                scan = self._scan(body)
                following = NEXT_MARKER.search(self._data, end)
                self.position = following.start() if following else len(self._data)
                yield scan
                if scan.is_whole:
                    return
        except (Unusual, struct.error):  # the latter: a segment is shorter than what it declares
            return

    def _define(self, marker: int, body: bytes) -> None:
        if marker in (BASELINE, EXTENDED, PROGRESSIVE) and not self._frame:
            self._frame = _frame(marker == PROGRESSIVE, body)
        elif marker == HUFFMAN_TABLES:
            self._huffman.update(_few(_huffman_tables(body)))
        elif marker == QUANTISATION_TABLES:
            self._steps.update(_few(_quantisation_tables(body)))
        elif marker == RESTART_INTERVAL:
            (self._interval,) = struct.unpack(">H", body)
        elif marker not in METADATA:
            raise Unusual

    def _scan(self, body: bytes) -> Scan:
        frame = self._frame
        if not frame or len(body) < 6 or len(body) != 4 + 2 * body[0]:
            raise Unusual
        names, members = [component.name for component in frame.components], []
        for name, tables in struct.iter_unpack("BB", body[1:-3]):
            place = names.index(name) if name in names else None
            if place is None or frame.components[place].table not in self._steps:
                raise Unusual
            names[place] = -1  # taken, so that components may share a name
            dc, ac = self._huffman.get(tables >> 4, b""), self._huffman.get(0x10 | tables & 15, b"")
            members.append(Member(place, dc, ac, self._steps[frame.components[place].table]))
        # A sequential scan holds every coefficient, whatever its header says.
        first, last, bits = body[-3:] if frame.progressive else (0, LAST, 0)
        high_bit, low_bit = divmod(bits, 16)
        if frame.progressive and not (
            last == first == 0 or (0 < first <= last <= LAST and len(members) == 1)
        ):
            raise Unusual
        if low_bit > MAX_LOW_BIT or high_bit not in (0, low_bit + 1):
            raise Unusual
        # Each bit must be sent once, from the top down: then the final coefficients determine every scan.
        for member in members:
            sent = self._sent.setdefault(member.component, [None] * COEFFICIENTS)
            if set(sent[first : last + 1]) != {high_bit or None}:
                raise Unusual
            sent[first : last + 1] = [low_bit] * (last + 1 - first)
        return Scan(frame, tuple(members), first, last, high_bit > 0, low_bit, self._interval, self.position)


def _frame(progressive: bool, body: bytes) -> Frame:
    precision, height, width, count = struct.unpack_from(">BHHB", body)
    if precision != 8 or not (width and height and 0 < count <= MAX_COMPONENTS) or len(body) != 6 + 3 * count:
        raise Unusual
    components = []
    for name, sampling, table in struct.iter_unpack("BBB", body[6:]):
        across, down = divmod(sampling, 16) if count > 1 else (1, 1)
        if not (0 < across <= MAX_SAMPLING and 0 < down <= MAX_SAMPLING):
            raise Unusual
        components.append(Component(name, across, down, table))
    return Frame(progressive, width, height, tuple(components))


def _few(tables: Iterator[Table]) -> list[Table]:
    found = list(itertools.islice(tables, MAX_TABLES + 1))
    if len(found) > MAX_TABLES:
        raise Unusual
    return found


def _huffman_tables(body: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position < len(body):
        name, *counts = struct.unpack_from(f"B{MAX_CODE_BITS}B", body, position)
        end = position + 1 + MAX_CODE_BITS + sum(counts)
        taken = sum(count << MAX_CODE_BITS - length for length, count in enumerate(counts, 1))
        if end > len(body) or sum(counts) > 256 or taken > 1 << MAX_CODE_BITS:
            raise Unusual
        yield name, body[position + 1 : end]
        position = end


def _quantisation_tables(body: bytes) -> Iterator[tuple[int, tuple[int, ...]]]:
    position = 0
    while position < len(body):
        wide, name = divmod(body[position], 16)
        form = f">{COEFFICIENTS}{'H' if wide else 'B'}"
        yield name, struct.unpack_from(form, body, position + 1)
        position += 1 + struct.calcsize(form)
