"""Deflate as its plain bytes, and corrections from which the very same bits are rebuilt.

The inverse compresses the plain bytes again, with the habits of the stream's compressor, and the corrections
say where that goes another way (the method of Dirk Steinke's preflate). It never calls zlib's compressor,
whose choices differ between systems.

A range is any run of whole deflate blocks, so it may start and end inside a stream. One that starts inside
has the window that it needs in front of its plain bytes.
"""

import ctypes
import zlib
from typing import NamedTuple

from ....errors import CorruptError
from ....native.runtime.buffers import Buffer, allocate
from ....native.runtime.kernel import Kernel
from ..resizing import Meter, SideReader, pack_numbers
from .habits import Habits
from .state import DYNAMIC, HOPS_PER_STEP, MAX_MATCH, MAX_TOKENS, WINDOW, Replay, Status, Stream, Task

INFLATE = Kernel(f"{__name__}.kernels.blocks", "inflate")
CODE = Kernel(f"{__name__}.kernels.blocks", "code")

MAX_LEAD_BITS = 16
UNLIMITED = 1 << 62
ADLER_BYTES = 4
BLOCK_STEPS = 1 << 10  # what reading a block's codes costs


class Inflated(NamedTuple):
    """The whole blocks at the start of `packed`."""

    packed: memoryview
    lead: int  # bits before the first block: a zlib header, or the end of an earlier block
    window: int  # bytes of `plain` that earlier blocks gave
    plain: memoryview
    stop_bit: int
    status: Status  # DONE if the stream has ended, or else what kept the next block from being read
    most_tokens: int  # this and the rest: see `state.Inflation`
    shortest: int
    farthest: int


class Trial(NamedTuple):
    """How far some habits got, how often they were wrong, and their corrections if they got to the end."""

    position: int
    misses: int
    corrections: bytes | None


def inflate(
    packed: memoryview, lead: int, window: Buffer, target: memoryview, meter: Meter, bits: int = UNLIMITED
) -> Inflated:
    """Read as many blocks as are intact and fit `target`, after `window`, but start none beyond `bits`."""
    target[: len(window)] = window
    stream = Stream(position=len(window), stop_bit=bits)
    stream.plain.point_at(target)
    stream.reader.packed.point_at(packed)
    whole = stream.inflation
    whole.bit, whole.position, whole.shortest = lead, len(window), MAX_MATCH
    stream.reader.bit, status = lead, Status.MORE
    while status == Status.MORE:
        position, blocks = stream.position, whole.blocks
        status = Status(INFLATE(stream))
        meter.spend(stream.position - position + BLOCK_STEPS * (whole.blocks - blocks + 1))
    traits = whole.most_tokens, whole.shortest, whole.farthest
    return Inflated(packed, lead, len(window), target[: whole.position], whole.bit, status, *traits)


def try_habits(inflated: Inflated, habits: Habits, horizon: int, most_misses: int, meter: Meter) -> Trial:
    """Code the corrections, but stop at `horizon` in the plain bytes or after `most_misses`."""
    size = inflated.stop_bit // 8 + 1
    corrections = allocate(_correction_room(size))
    replay = _Replay(habits, inflated.plain, inflated.window, size, corrections)
    stream = replay.stream
    stream.reader.packed.point_at(inflated.packed)
    stream.reader.bit, stream.stop_bit = inflated.lead, inflated.stop_bit
    stream.horizon, stream.most_misses = horizon, most_misses
    is_done = replay.run(Task.ENCODE, meter) == Status.DONE and stream.coder.position <= len(corrections)
    return Trial(
        stream.position, stream.misses, bytes(corrections[: stream.coder.position]) if is_done else None
    )


def forward(inflated: Inflated, habits: Habits, corrections: bytes) -> tuple[int, bytes]:
    """The size of the range whose output is `inflated.plain`, and its side data."""
    packed, (size, spare_bits), has_trailer = inflated.packed, divmod(inflated.stop_bit, 8), False
    # A last byte that is shared with another block, or has odd padding, is left to whatever comes next.
    if inflated.status == Status.DONE and not (spare_bits and packed[size] >> spare_bits):
        size += spare_bits > 0
        is_zlib = inflated.lead == MAX_LEAD_BITS
        has_trailer = is_zlib and packed[size : size + ADLER_BYTES] == _adler(inflated.plain)
        size += has_trailer * ADLER_BYTES
    lead = int.from_bytes(packed[:2], "little") & (1 << inflated.lead) - 1 | 1 << inflated.lead
    return size, pack_numbers(*habits, lead, inflated.window, has_trailer) + corrections


def inverse(source: memoryview, side: memoryview, target: memoryview, cut: bool, meter: Meter) -> int:
    reader = SideReader(side)
    habits, lead = Habits.read(reader), reader.number(1, (2 << MAX_LEAD_BITS) - 1)
    window, has_trailer = reader.number(0, WINDOW), reader.number(0, 1)
    ending = _adler(source) if has_trailer and not cut else b""
    if window > len(source) or len(ending) > len(target):
        raise CorruptError("a deflate range is shorter than its window or its trailer")
    packed = target[: len(target) - len(ending)]
    replay = _Replay(habits, source, window, len(target), reader.rest)
    replay.stream.cut, writer = cut, replay.stream.writer
    writer.packed.point_at(packed)
    writer.bit_count = lead.bit_length() - 1
    writer.bits = lead ^ 1 << writer.bit_count
    status = replay.run(Task.DECODE, meter)
    if cut:
        return min(writer.position, len(packed))
    if status != Status.DONE or not writer.position <= len(packed) <= writer.position + (
        writer.bit_count > 0
    ):
        raise CorruptError("a deflate stream cannot be rebuilt from its corrections")
    target[len(packed) :] = ending
    return len(target)


def memory(extent: int) -> int:
    return ctypes.sizeof(Replay) + 4 * min(extent, MAX_TOKENS)


def _correction_room(size: int) -> int:
    """Corrections that are any longer leave nothing to gain."""
    return size // 2 + 16


def _adler(plain: Buffer) -> bytes:
    """zlib's trailer. A PNG's range must include it, since one stage takes the whole output of another."""
    return zlib.adler32(plain).to_bytes(ADLER_BYTES)


class _Replay:
    """The kernel's state for one pass over a range of about `size` bytes. The buffers must outlive it."""

    def __init__(
        self, habits: Habits, plain: memoryview, window: int, size: int, corrections: Buffer
    ) -> None:
        self._state = Replay()
        self._tokens = allocate(4 * min(len(plain), 8 * size + 8, MAX_TOKENS))
        stream = self.stream = self._state.stream
        stream.plain.point_at(plain)
        stream.tokens.point_at(self._tokens)
        stream.coder.payload.point_at(corrections)
        stream.matcher, stream.position, stream.last_kind = habits.matcher(), window, DYNAMIC
        stream.horizon = stream.most_misses = UNLIMITED

    def run(self, task: Task, meter: Meter) -> Status:
        stream, status, spent = self.stream, Status.MORE, 0
        stream.most_hops = min((meter.left + 1) * HOPS_PER_STEP, UNLIMITED)
        while status == Status.MORE:
            status = Status(CODE(self._state, task))
            steps = stream.matcher.hops // HOPS_PER_STEP
            meter.spend(steps - spent)
            spent = steps
        return status
