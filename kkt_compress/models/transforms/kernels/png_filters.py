"""PNG's five filters, applied or undone. Each takes from a byte a forecast from its neighbours."""

from ....native.compiler.jit import Record, View, entry, inline
from ..png_filters import AVERAGE, NONE, PAETH, SUB, UP, Picture


@inline
def _forecast(kind: int, left: int, above: int, corner: int) -> int:
    if kind == PAETH:
        to_left, to_above, to_corner = abs(above - corner), abs(left - corner), abs(left + above - 2 * corner)
        other = above if to_above <= to_corner else corner
        return left if to_left <= min(to_above, to_corner) else other
    return left if kind == SUB else above if kind == UP else (left + above) >> 1 if kind == AVERAGE else NONE


@inline
def _convert_row(picture: Record, filtered: View, pixels: View, row: int, kind: int) -> None:
    step, width, filtering = picture.pixel_bytes, picture.row_bytes, picture.filtering
    start = row * width
    for position in range(start, start + width):
        has_left = position - start >= step
        left = pixels[position - step] if has_left else 0
        above = pixels[position - width] if row else 0
        corner = pixels[position - width - step] if row and has_left else 0
        forecast = _forecast(kind, left, above, corner)
        if filtering:
            filtered[position + row + 1] = pixels[position] - forecast
        else:
            pixels[position] = filtered[position + row + 1] + forecast


@entry(Picture)
def convert(picture: Record, stop_row: int) -> int:
    """Return 0 at an unknown filter."""
    for row in range(picture.first_row, stop_row):
        kind = picture.filters[row]
        if kind > PAETH:
            return 0
        if picture.filtering:
            picture.filtered[row * (picture.row_bytes + 1)] = kind
        _convert_row(picture, picture.filtered, picture.pixels, row, kind)
    return 1
