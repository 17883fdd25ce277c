"""Opening base64 and hex. What they encode may itself be packed."""

import collections

from ...models.transforms import digits
from ...models.transforms.resizing import Kind
from ...models.wrapper.ranges import Stage
from ...native.runtime.buffers import allocate
from .opening import NOTHING, NoRoom, Opening, Workshop

MIN_ROOM = 1 << 12
# A sample decides, since the mixer may do better on the digits, as in a table of numbers in hex.
SAMPLES, CLEAR_PERCENT = (1 << 14, 1 << 17), 80  # the short one is enough if decoding leaves under this
GROUP = 4  # digits of base64 after which bytes line up with them again
LEAD_SAMPLE = 1 << 13
LEAD_PERCENT = 110  # how much more alike the bytes must become for digits to be passed over


def open_digits(data: memoryview, target: memoryview, workshop: Workshop) -> Opening:
    if len(target) < min(len(data), MIN_ROOM):
        raise NoRoom
    if digits.memory(len(data)) + len(data) > workshop.spare_memory:
        return NOTHING
    size, length, side = digits.forward(data, target)
    workshop.meter.spend(size)
    if size == 0 or not _pays(data[:size], workshop):
        return Opening(0, size)
    return Opening(0, size, [Stage(Kind.DIGITS, length, side)], worth=length)


def open_begun_digits(data: memoryview, target: memoryview, workshop: Workshop) -> Opening:
    """Digits that are read out of step give bytes that are more evenly spread."""
    likeness = [_likeness(_decoded(data[lead:][:LEAD_SAMPLE])[1]) for lead in range(GROUP)]
    lead = likeness.index(max(likeness)) if 100 * max(likeness) > LEAD_PERCENT * likeness[0] else 0
    opening = open_digits(data[lead:], target, workshop)
    return opening._replace(start=lead, stop=lead + opening.stop)


def _decoded(sample: memoryview) -> tuple[int, memoryview, memoryview]:
    plain = allocate(len(sample))
    size, length, side = digits.forward(sample, plain)
    return size, plain[:length], side


def _likeness(plain: memoryview) -> int:
    """How many pairs of its bytes are equal."""
    return sum(count * count for count in collections.Counter(plain).values())


def _pays(data: memoryview, workshop: Workshop) -> bool:
    for sample in SAMPLES:
        size, plain, side = _decoded(data[:sample])
        if size == 0:
            return False
        decoded = workshop.coded_length(plain) + workshop.coded_length(side)
        as_text = workshop.coded_length(data[:size])
        if sample >= len(data) or 100 * decoded < CLEAR_PERCENT * as_text:
            break
    return decoded < as_text
