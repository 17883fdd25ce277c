"""A PNG's filtered rows as its pixels. The side data is a pixel's bytes, a row's, and each row's filter."""

from ctypes import Structure, c_int64, c_uint8

from ...errors import CorruptError
from ...native.runtime.buffers import Buffer, span
from ...native.runtime.kernel import Kernel
from .resizing import Meter, SideReader, pack_numbers

CONVERT = Kernel(f"{__package__}.kernels.png_filters", "convert")

NONE, SUB, UP, AVERAGE, PAETH = range(5)
MAX_PIXEL_BYTES = 8
MAX_ROW_BYTES = 1 << 24
SLICE = 1 << 22  # bytes between chances to cancel


class Picture(Structure):
    _fields_ = (
        ("filtered", span(c_uint8)),  # each row after its filter's number
        ("pixels", span(c_uint8)),
        ("filters", span(c_uint8)),
        ("pixel_bytes", c_int64),
        ("row_bytes", c_int64),
        ("first_row", c_int64),
        ("filtering", c_int64),
    )


def forward(
    filtered: memoryview, pixel_bytes: int, row_bytes: int, pixels: memoryview, meter: Meter
) -> bytes | None:
    """Fill `pixels`, which has room for just the rows of `filtered`. Return the side data if it can."""
    filters = bytes(filtered[:: row_bytes + 1])
    picture = Picture(pixel_bytes=pixel_bytes, row_bytes=row_bytes)
    if row_bytes > MAX_ROW_BYTES or not _convert(picture, filtered, pixels, filters, meter):
        return None
    return pack_numbers(pixel_bytes, row_bytes) + filters


def inverse(source: memoryview, side: memoryview, target: memoryview, cut: bool, meter: Meter) -> int:
    reader = SideReader(side)
    pixel_bytes, row_bytes = reader.number(1, MAX_PIXEL_BYTES), reader.number(1, MAX_ROW_BYTES)
    rows, filters = len(source) // row_bytes, reader.rest
    is_whole = len(source) == len(filters) * row_bytes
    if len(target) != len(filters) * (row_bytes + 1) or not (rows < len(filters) if cut else is_whole):
        raise CorruptError("a picture's rows do not add up to its size")
    picture = Picture(pixel_bytes=pixel_bytes, row_bytes=row_bytes, filtering=True)
    if not _convert(picture, target, source, filters[:rows], meter):
        raise CorruptError("a picture has an unknown filter")
    return rows * (row_bytes + 1)


def memory(extent: int) -> int:
    return 0


def _convert(picture: Picture, filtered: Buffer, pixels: Buffer, filters: Buffer, meter: Meter) -> bool:
    """Whether all the filters are known."""
    picture.filtered.point_at(filtered)
    picture.pixels.point_at(pixels)
    picture.filters.point_at(filters)
    step = SLICE // picture.row_bytes + 1
    for picture.first_row in range(0, len(filters), step):
        meter.spend(0)
        if not CONVERT(picture, min(picture.first_row + step, len(filters))):
            return False
    return True
