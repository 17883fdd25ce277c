"""Opening a JPEG file, with those that follow it closely. The output is already coded, and is just stored."""

from ...models.transforms import jpeg
from ...models.transforms.resizing import Kind
from ...models.wrapper.ranges import Stage
from .opening import NOTHING, NoRoom, Opening, Workshop
from .pictures import group_at


def open_jpeg(data: memoryview, target: memoryview, workshop: Workshop) -> Opening:
    group = group_at(data[: workshop.section_room], workshop.meter)
    if group is None:
        return NOTHING
    start, stop, starts = group
    if jpeg.memory(stop - start) > workshop.spare_memory:
        return Opening(start, stop)
    if stop > len(target):
        raise NoRoom
    packed = jpeg.forward(data[start:stop], starts, workshop.meter)
    if packed is None:
        return Opening(start, stop)
    size, output, side = packed
    if len(output) + len(side) >= size:
        return Opening(start, start + size)
    target[: len(output)] = output
    return Opening(start, start + size, [Stage(Kind.JPEG, len(output), side)], searchable=False)
