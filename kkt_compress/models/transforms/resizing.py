"""The transforms that change their input's length, which the wrapper model applies to ranges of a block.

Each is a module, imported when it is first used. Its `forward` takes whatever the encoder has found out, and
gives an output and *side* bytes. Its `inverse` and `memory` are those of `Resizing`.
"""

import enum
import importlib
from typing import Protocol, cast

from ...errors import CorruptError, UnsupportedError
from ...native.runtime.buffers import Buffer
from ..base import Progress

MAX_NUMBER_BYTES = 10  # which hold 64 bits


class Kind(enum.IntEnum):
    """The table. A value is the transform's number in the format, and a name is its module's."""

    PNG_CHUNKS = 1
    DEFLATE = 2
    PNG_FILTERS = 3
    JPEG = 4
    SEQUENCES = 5
    DIGITS = 6


class Overworked(CorruptError):
    """A meter has run out."""


class Meter:
    """Counts the steps of transforms against a limit. Spending also lets the caller cancel."""

    def __init__(self, steps: int, progress: Progress) -> None:
        self.left = steps
        self._progress = progress

    def spend(self, steps: int) -> None:
        """Call this several times a second. What an inverse spends is part of the format."""
        self.left -= steps
        if self.left < 0:
            raise Overworked("a transform takes more work than its header says")
        self._progress(0)


class Resizing(Protocol):
    def inverse(
        self, source: memoryview, side: memoryview, target: memoryview, cut: bool, meter: Meter
    ) -> int:
        """Fill `target` with the original, or raise CorruptError, from any input. Return the bytes filled.

        If `cut`, then `source` is only the start of the output, and the result may be anything down to 0.
        """

    def memory(self, extent: int) -> int:
        """The most that either direction allocates, if neither input nor output is longer than `extent`."""


def kind_of(number: int) -> Kind:
    try:
        return Kind(number)
    except ValueError:
        raise UnsupportedError(f"transform {number} of the wrapper needs a newer kkt") from None


def load(kind: Kind) -> Resizing:
    return cast(Resizing, importlib.import_module(f".{kind.name.lower()}", __package__))


def pack_numbers(*numbers: int) -> bytes:
    """Numbers for side data: 7 bits to a byte, lowest first, with the top bit set on all but the last."""
    packed = bytearray()
    for number in numbers:
        while number > 0x7F:
            packed.append(number & 0x7F | 0x80)
            number >>= 7
        packed.append(number)
    return bytes(packed)


class SideReader:
    """Reads side data from its start. `rest` is what is left."""

    def __init__(self, side: Buffer) -> None:
        self.rest = memoryview(side)

    def number(self, least: int, most: int) -> int:
        number = 0
        for place, byte in enumerate(self.rest[:MAX_NUMBER_BYTES]):
            number |= (byte & 0x7F) << 7 * place
            if byte <= 0x7F:
                if not least <= number <= most:
                    break
                self.rest = self.rest[place + 1 :]
                return number
        raise CorruptError("a number in a block's side data is missing or out of range")

    def take(self, length: int) -> memoryview:
        if length > len(self.rest):
            raise CorruptError("a block's side data ends early")
        taken, self.rest = self.rest[:length], self.rest[length:]
        return taken
