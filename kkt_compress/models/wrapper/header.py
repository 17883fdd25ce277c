"""A wrapped block's parameters: its sections, and the limits that a decoder holds them to."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...errors import CorruptError
from .. import by_number
from ..base import MAX_BLOCK_SIZE, MAX_PARAMETERS, Model, Parameters
from ..transforms.resizing import Kind, SideReader, kind_of, pack_numbers

NUMBER = 14
MAX_DEPTH = 4  # wrappers, one inside another
MAX_EXPANSION = 256  # the streams at one depth are together at most this many times their block
MAX_NUMBER = (1 << 64) - 1

# The first parameter. Each section's model may fill a header alone, so the numbers can go several to a word.
PLAIN, PACKED = range(2)
WORD_BYTES = 8


class Stream(NamedTuple):
    """Bytes that another model has coded, as it would a block."""

    length: int
    payload_size: int = 0
    number: int = 0  # of the model
    parameters: Parameters = ()

    @property
    def model(self) -> Model:
        return by_number(self.number).load()


class Section(NamedTuple):
    """A stretch of the block that decodes alone. Only one is in memory at a time."""

    size: int
    extents: dict[Kind, int]  # for each transform that is used, its longest input or output
    between: int  # the longest output that one transform hands to another
    steps: int  # the most that undoing the transforms spends
    side: Stream
    main: Stream


def write(sections: Iterable[Section]) -> Parameters:
    return (PLAIN, *itertools.chain.from_iterable(map(_numbers, sections)))


def fitted(parameters: Parameters) -> Parameters:
    """What `write` gave, packed if it is too many numbers for a header."""
    return parameters if len(parameters) <= MAX_PARAMETERS else packed(parameters)


def packed(parameters: Parameters) -> Parameters:
    data = pack_numbers(*parameters[1:])
    words = (data[start : start + WORD_BYTES] for start in range(0, len(data), WORD_BYTES))
    return (PACKED, len(data), *(int.from_bytes(word, "little") for word in words))


def _numbers(section: Section) -> list[int]:
    numbers = [section.size, len(section.extents), *itertools.chain(*section.extents.items())]
    numbers += section.between, section.steps
    for length, payload_size, number, parameters in (section.side, section.main):
        numbers += (length, payload_size, number, len(parameters), *parameters) if length else (0,)
    return numbers


def read(parameters: Parameters, size: int) -> list[Section]:
    numbers, sections = iter(parameters), []
    if _take(numbers, PLAIN, PACKED) == PACKED:
        numbers = _unpacked(_take(numbers), parameters[2:])
    while size:
        section_size = _take(numbers, 1, size)
        count = _take(numbers, 0, MAX_PARAMETERS)
        extents = {kind_of(_take(numbers)): _take(numbers, 1, MAX_BLOCK_SIZE) for _ in range(count)}
        if len(extents) < count:
            raise CorruptError("a wrapper lists a transform twice")
        between, steps = _take(numbers, 0, max(extents.values(), default=0)), _take(numbers)
        side, main = _stream(numbers, 0), _stream(numbers, 1)
        sections.append(Section(section_size, extents, between, steps, side, main))
        size -= section_size
    if next(numbers, None) is not None:
        raise CorruptError("a wrapper has parameters after its last section")
    return sections


def check_limits(parameters: Parameters, size: int) -> None:
    """Raise CorruptError if the wrappers of a block nest too deeply or expand too much."""
    wrapped = [Stream(size, 0, NUMBER, parameters)]
    for _ in range(MAX_DEPTH):
        sections = [section for stream in wrapped for section in read(stream.parameters, stream.length)]
        streams = [stream for section in sections for stream in (section.side, section.main)]
        extents = (extent for section in sections for extent in section.extents.values())
        if max([sum(stream.length for stream in streams), *extents]) > MAX_EXPANSION * size:
            raise CorruptError(f"a block expands more than {MAX_EXPANSION} times")
        wrapped = [stream for stream in streams if stream.number == NUMBER]
    if wrapped:
        raise CorruptError(f"a block has more than {MAX_DEPTH} wrappers, one inside another")


def _unpacked(length: int, words: Parameters) -> Iterator[int]:
    if len(words) != -(-length // WORD_BYTES):
        raise CorruptError("a wrapper's packed parameters are not of their stated length")
    reader = SideReader(b"".join(word.to_bytes(WORD_BYTES, "little") for word in words)[:length])
    while reader.rest:
        yield reader.number(0, MAX_NUMBER)


def _stream(numbers: Iterator[int], least: int) -> Stream:
    length = _take(numbers, least, MAX_BLOCK_SIZE)
    if length == 0:
        return Stream(0)
    payload_size, number, count = _take(numbers), _take(numbers), _take(numbers)
    if count > MAX_PARAMETERS and number != NUMBER:
        raise CorruptError("a wrapped stream has too many parameters")
    parameters = tuple(_take(numbers) for _ in range(count))
    # Each unpacking could multiply the numbers by eight.
    if number == NUMBER and parameters[:1] == (PACKED,):
        raise CorruptError("a wrapper inside another has packed parameters")
    return Stream(length, payload_size, number, parameters)


def _take(numbers: Iterator[int], least: int = 0, most: int = MAX_NUMBER) -> int:
    number = next(numbers, -1)
    if not least <= number <= most:
        raise CorruptError("a wrapper's parameter is missing or out of range")
    return number
