"""Dividing text into items, and laying them out again.

Both directions lay every item out. Where the decoder writes a byte the encoder compares it, so a wrong
division cannot pass unnoticed.
"""

from .....native.compiler.jit import Record, View, entry, inline
from .....native.compiler.scalars import unlikely
from ..state import (
    BASES,
    BASES_AGAIN,
    CRLF,
    LF,
    MAX_ITEM,
    NAME,
    NAMED_QUALITIES,
    NO_ENDING,
    QUALITIES,
    Census,
)
from .letters import FOREIGN

LINE_FEED, RETURN, SPACE, PLUS = b"\n\r +"
FOREIGN_SHARE = 8  # a line of bases has at most one other letter in this many
MIN_LETTERS = 16  # a paragraph with fewer may be a word of ordinary text, and does not extend a range
MAX_INTERLUDE = 1 << 13  # bytes between longer ones; enough for the header between two members of a tar


@inline
def ending_at(data: View, position: int) -> int:
    if position < len(data) and data[position] == LINE_FEED:
        return LF
    if position + 1 < len(data) and data[position] == RETURN and data[position + 1] == LINE_FEED:
        return CRLF
    return NO_ENDING


@inline
def letter_count(shape: Record) -> int:
    return shape.width * shape.count + shape.rest


@inline
def byte_count(shape: Record) -> int:
    return letter_count(shape) + (shape.count + min(shape.rest, 1)) * shape.ending


@inline
def line_width(shape: Record, line: int) -> int:
    return shape.width if line < shape.count else shape.rest


@inline
def line_count(shape: Record) -> int:
    return shape.count + min(shape.rest, 1)


@inline
def name_stop(data: View, position: int) -> int:
    stop = min(len(data), position + MAX_ITEM) - 1
    while position < stop and data[position] != LINE_FEED:
        position += 1
    return position + 1


@inline
def _line_of_bases(data: View, start: int, most: int) -> tuple[int, int]:
    """The letters and the ending of a line, of which `most` letters are read. 0 if they are not bases."""
    position, stop, foreign = start, min(len(data), start + most), 0
    while position < stop and data[position] > SPACE:
        foreign += FOREIGN[data[position]]
        position += 1
    ending = ending_at(data, position)
    is_bases = (ending != NO_ENDING or position == stop) and foreign * FOREIGN_SHARE <= position - start
    return position - start if is_bases else 0, ending


@inline
def _find_bases(text: Record) -> int:
    data, shape = text.data, text.shape
    width, ending = _line_of_bases(data, text.position, MAX_ITEM - CRLF)
    if width == 0:
        return NAME
    count, rest, step = 1, 0, width + ending
    while ending != NO_ENDING and rest == 0 and (count + 1) * step <= MAX_ITEM:
        length, its_ending = _line_of_bases(data, text.position + count * step, width)
        if length == 0 or its_ending != ending:
            break
        count, rest = (count + 1, 0) if length == width else (count, length)
    if width == shape.width and count == shape.count and rest == shape.rest and ending == shape.ending:
        return BASES_AGAIN
    shape.width, shape.count, shape.rest, shape.ending = width, count, rest, ending
    return BASES


@inline
def heading_length(text: Record, kind: int) -> int:
    """Of the line that comes before qualities."""
    return 1 + text.shape.ending if kind == QUALITIES else max(text.name_stop - text.name, 1)


@inline
def _find_qualities(text: Record) -> int:
    data, shape, position = text.data, text.shape, text.position
    if data[position] != PLUS or shape.ending == NO_ENDING:
        return NAME
    kind = QUALITIES if ending_at(data, position + 1) == shape.ending else NAMED_QUALITIES
    start = position + heading_length(text, kind)
    if start + byte_count(shape) > len(data):
        return NAME
    for offset in range(1, start - position if kind == NAMED_QUALITIES else 0):
        if data[position + offset] != data[text.name + offset]:
            return NAME
    for line in range(line_count(shape)):
        start += line_width(shape, line) + shape.ending
        if ending_at(data, start - shape.ending) != shape.ending:
            return NAME
    return kind


@inline
def find_item(text: Record) -> int:
    """The kind of the next item. Bases set the shape."""
    kind = _find_qualities(text) if BASES <= text.kind <= BASES_AGAIN else NAME
    return _find_bases(text) if kind == NAME else kind


@inline
def put(text: Record, decoding: bool, byte: int) -> None:
    if unlikely(text.position >= len(text.data)):
        text.failed = 1
        return
    if decoding:
        text.data[text.position] = byte
    else:
        text.failed |= text.data[text.position] ^ byte
    text.position += 1


@inline
def put_ending(text: Record, decoding: bool) -> None:
    for left in range(text.shape.ending, 0, -1):
        put(text, decoding, RETURN if left == CRLF else LINE_FEED)


@inline
def gather(text: Record, letters: View) -> None:
    """Copy the letters of the paragraph that comes next."""
    data, shape = text.data, text.shape
    for line in range(line_count(shape)):
        source, target = text.position + line * (shape.width + shape.ending), line * shape.width
        for column in range(line_width(shape, line)):
            letters[target + column] = data[source + column]


@inline
def lay_out(text: Record, decoding: bool, letters: View) -> None:
    shape = text.shape
    for line in range(line_count(shape)):
        for column in range(line_width(shape, line)):
            put(text, decoding, letters[line * shape.width + column])
        put_ending(text, decoding)


@entry(Census)
def take_census(census: Record, _: int) -> int:
    """Go on to the end of the data, or until an interlude is too long."""
    text = census.text
    data = text.data
    while text.position < len(data):
        kind = text.kind = find_item(text)
        start = text.position
        if kind == NAME:
            text.name = start
            text.position = text.name_stop = name_stop(data, start)
            if text.position - census.stop > MAX_INTERLUDE:
                break
            for position in range(start, text.position):
                census.names[data[position]] += 1
        elif kind <= BASES_AGAIN:
            text.position = start + byte_count(text.shape)
            census.bases += letter_count(text.shape)
        else:
            start += heading_length(text, kind)
            text.position = start + byte_count(text.shape)
            for position in range(start, text.position):
                census.qualities[data[position]] += 1
        if kind != NAME and (letter_count(text.shape) >= MIN_LETTERS or text.position == len(data)):
            census.stop = text.position
    return 0
