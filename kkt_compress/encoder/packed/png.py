"""Opening a PNG: its chunks joined, their stream inflated, and its filters undone."""

import struct
from typing import NamedTuple

from ...models.transforms import deflate, png_chunks, png_filters
from ...models.transforms.resizing import Kind
from ...models.wrapper.ranges import Stage
from ...native.runtime.buffers import allocate
from .deflate import ZLIB, unpack
from .opening import MAX_RATIO, NOTHING, NoRoom, Opening, Workshop

SIGNATURE_BYTES = 8
# IHDR, the width, the height, a sample's bits, the colour and the interlacing.
HEADER = struct.Struct(">4x4sIIBBxxB")
CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour
MAX_CHUNKS_BEFORE = 64
# One row in so many, up to so many bytes, decides whether the filters are undone. Too few rows say nothing.
SAMPLE_SHARE, MAX_SAMPLE, MIN_SAMPLED_ROWS = 8, 1 << 18, 16
DRAWN_RATIO = 8  # a picture that deflate shrinks less than this is taken for a photo, and needs no sample
INTERLACED_ROWS = 4  # seven passes have under twice the rows, each with a filter and perhaps a part of a byte


class Shape(NamedTuple):
    rows: int
    row_bytes: int
    pixel_bytes: int
    interlaced: bool

    @property
    def filtered_length(self) -> int:
        """Exact, or the most if it is interlaced."""
        return self.rows * (self.row_bytes + 1) + self.interlaced * INTERLACED_ROWS * (self.rows + 8)


def open_png(data: memoryview, target: memoryview, workshop: Workshop) -> Opening:
    name, width, rows, bits, colour, interlaced = HEADER.unpack_from(data, SIGNATURE_BYTES)
    bits *= CHANNELS.get(colour, 0)
    start = _first_pixels(data)
    if name != b"IHDR" or not (start and width and rows and 0 < bits <= 8 * png_filters.MAX_PIXEL_BYTES):
        return NOTHING
    shape = Shape(rows, (width * bits + 7) // 8, (bits + 7) // 8, interlaced != 0)
    size, joined, side = png_chunks.forward(data[start:], workshop.section_room, workshop.meter)
    stop, stages = start + size, [Stage(Kind.PNG_CHUNKS, len(joined), side)]
    if not joined or shape.filtered_length > MAX_RATIO * size:
        return Opening(start, stop)
    if shape.filtered_length <= workshop.section_room:
        if shape.filtered_length > len(target):
            raise NoRoom
        inflated = deflate.inflate(memoryview(joined), ZLIB.lead, b"", target, workshop.meter)
        if not (unpacked := unpack(inflated, workshop)):
            return Opening(start, stop)
        if unpacked[0] == len(joined):
            stages += unpacked[1], *_unfilter(inflated.plain, shape, size, workshop)
            return Opening(start, stop, stages, searchable=False)
    # The stream is too long for one section, or is unusual. The next wrapper takes it as it would any other.
    if len(joined) > len(target):
        raise NoRoom
    target[: len(joined)] = joined
    return Opening(start, stop, stages)


def _first_pixels(data: memoryview) -> int:
    """Where the first IDAT chunk is, or 0."""
    position = SIGNATURE_BYTES
    for _ in range(MAX_CHUNKS_BEFORE):
        if position + png_chunks.FRAME_BYTES > len(data):
            break
        length, name = png_chunks.HEAD.unpack_from(data, position)
        if name == png_chunks.NAME:
            return position
        position += length + png_chunks.FRAME_BYTES
    return 0


def _unfilter(filtered: memoryview, shape: Shape, size: int, workshop: Workshop) -> list[Stage]:
    """Put the pixels in the place of `filtered`, if that pays. `size` is that of their chunks."""
    if shape.interlaced or len(filtered) != shape.filtered_length:
        return []
    pixels = allocate(shape.rows * shape.row_bytes)
    side = png_filters.forward(filtered, shape.pixel_bytes, shape.row_bytes, pixels, workshop.meter)
    is_photo = len(filtered) < DRAWN_RATIO * size
    if side is None or not (is_photo or _pays(filtered, pixels, shape, workshop)):
        return []
    filtered[: len(pixels)] = pixels
    return [Stage(Kind.PNG_FILTERS, len(pixels), side)]


def _pays(filtered: memoryview, pixels: memoryview, shape: Shape, workshop: Workshop) -> bool:
    """Photos are shorter as pixels. Screenshots may not be, if their filtered rows repeat.

    A block's drawings mostly come from one program, so the first of each depth decides for the rest.
    """
    if shape.pixel_bytes in workshop.unfilters:
        return workshop.unfilters[shape.pixel_bytes]
    rows = min(shape.rows // SAMPLE_SHARE, MAX_SAMPLE // shape.row_bytes)
    if rows < MIN_SAMPLED_ROWS:
        return True
    first = (shape.rows - rows) // 2
    as_pixels, as_filtered = (
        workshop.coded_length(data[first * width :][: rows * width])
        for data, width in ((pixels, shape.row_bytes), (filtered, shape.row_bytes + 1))
    )
    return workshop.unfilters.setdefault(shape.pixel_bytes, as_pixels <= as_filtered)
