"""What passes between the writer of a wrapper and the openers, which each know one kind of packed data."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...models.base import Settings
from ...models.transforms.deflate.habits import Habits
from ...models.transforms.resizing import Meter
from ...models.wrapper.ranges import Stage
from .. import mix

MAX_RATIO = 256  # a range that expands more is a bomb, or has too little to gain for its time
SITE_STEPS = 1 << 13  # what calling an opener costs, before it has done anything


class NoRoom(Exception):
    """The output would not fit. An emptier section may take it."""


class Workshop:
    """What the openers of one block share."""

    def __init__(self, settings: Settings, meter: Meter) -> None:
        self.settings = settings
        self.meter = meter  # for all their work, whether or not it leads to anything
        self.spare_memory = 0  # that an opener, and then its inverse, may allocate
        self.section_room = 0  # the most that any output could take
        self.habits: Habits | None = None  # of the last deflate stream, and so probably of the next
        self.unfilters: dict[int, bool] = {}  # whether that paid for a drawing with so many bytes a pixel

    def coded_length(self, sample: memoryview) -> int:
        """What the mixer makes of a sample."""
        self.meter.spend(len(sample))
        return len(mix.ENCODER.encode(sample, self.settings, lambda _: self.meter.spend(0)).payload)


class Opening(NamedTuple):
    """What an opener made of the bytes at a site. Without stages, it only says how many to pass over."""

    start: int  # of the range, from the site
    stop: int
    stages: Sequence[Stage] = ()
    searchable: bool = True  # whether the output may hold more that is packed
    resume: "Opener | None" = None  # for the rest of a stream that goes on at `stop`
    worth: int | None = None  # about what the mixer would leave of it, repeats aside; None for all
    steps: int | None = None  # that the inverse takes, if the transform has checked itself


# Takes the bytes from a site on, and the place for the output. It may raise NoRoom or Overworked.
Opener = Callable[[memoryview, memoryview, Workshop], Opening]

Way = tuple[int, Opener]  # a place, and what to open it with

NOTHING = Opening(0, 0)
