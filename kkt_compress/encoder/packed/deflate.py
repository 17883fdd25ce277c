"""Opening a deflate stream, or as much of one as is intact and has room."""

import dataclasses

from ...models.transforms import deflate
from ...models.transforms.deflate import Inflated
from ...models.transforms.deflate.state import WINDOW, Status
from ...models.transforms.resizing import Kind
from ...models.wrapper.ranges import Stage
from . import habits
from .opening import MAX_RATIO, NoRoom, Opening, Workshop
from .sites import MIN_PACKED

# Corrections, in percent of the stream. Up to the first, the mixer gains more on nearly anything.
# Above it a sample decides, unless the stream is too short for that to be worth its time.
SURE_SHARE, SHORT_SHARE = 4, 16
MIN_SAMPLED, SAMPLE = 1 << 14, 1 << 16
SAMPLE_PERCENT = 75  # the whole is coded this much better than a sample, since the mixer goes on learning


@dataclasses.dataclass(frozen=True)
class Entrance:
    """A way into a stream, at the start of one of its blocks. It is an Opener."""

    lead: int  # bits to pass over
    window: bytes = b""

    def __call__(self, data: memoryview, target: memoryview, workshop: Workshop) -> Opening:
        if len(target) <= len(self.window):
            raise NoRoom
        inflated = deflate.inflate(data, self.lead, self.window, target, workshop.meter)
        size, is_full = inflated.stop_bit // 8, inflated.status == Status.FULL
        if size < MIN_PACKED and is_full:
            raise NoRoom
        if size < MIN_PACKED or not (unpacked := unpack(inflated, workshop)):
            return Opening(0, size)
        size, stage = unpacked
        return Opening(0, size, [stage], resume=after(inflated) if is_full else None)


RAW, ZLIB = Entrance(lead=0), Entrance(lead=deflate.MAX_LEAD_BITS)


def after(inflated: Inflated) -> Entrance:
    """The way on, from the byte in which `inflated` stops."""
    return Entrance(inflated.stop_bit % 8, bytes(inflated.plain[-WINDOW:]))


def unpack(inflated: Inflated, workshop: Workshop) -> tuple[int, Stage] | None:
    """The size of the range and its stage, if that is likely to gain."""
    plain, size = inflated.plain, inflated.stop_bit // 8
    if len(plain) > MAX_RATIO * size:
        return None
    guessed, corrections = habits.guess(inflated, workshop.habits, workshop.meter)
    workshop.habits = guessed
    if corrections is None or not _pays(plain, size, len(corrections), workshop):
        return None
    size, side = deflate.forward(inflated, guessed, corrections)
    return size, Stage(Kind.DEFLATE, len(plain), side)


def _pays(plain: memoryview, size: int, corrections: int, workshop: Workshop) -> bool:
    if len(plain) < MIN_SAMPLED:
        return 100 * corrections <= SHORT_SHARE * size
    if 100 * corrections <= SURE_SHARE * size:
        return True
    sample = plain[max(len(plain) - SAMPLE, 0) // 2 :][:SAMPLE]
    expected = workshop.coded_length(sample) * len(plain) // len(sample)
    return expected * SAMPLE_PERCENT // 100 + corrections < size
