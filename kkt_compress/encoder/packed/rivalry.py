"""Whether a wrapped block might be shorter without the wrapper. Coding every block both ways is too slow."""

import bisect
import itertools
from typing import NamedTuple

from ..analysis.survey import Surveyor

MAX_COMPARED = 1 << 14  # in a block this short, the wrapper's own parameters may outweigh its gain
MAX_COMPARED_HEX = 1 << 18  # hex may be a table, which is shorter as text than as what it decodes to
REPEATED_SHARE = 50  # repeats of less than one part in this many cannot cost much
KEPT_PERCENT = 90  # of packed bytes, the least that the mixer leaves


class Replaced(NamedTuple):
    start: int
    stop: int
    worth: int  # see Opening


def _is_a_third_digits(data: memoryview) -> bool:
    return 3 * len(data.tobytes().translate(None, b"0123456789")) < 2 * len(data)


def is_contested(data: memoryview, ranges: list[Replaced], length: int) -> bool:
    """`length` is that of the wrapped block, in which `ranges` were unpacked.

    A second copy of a packed file is free as it is. Unpacked, it may fall in another section, or be coded
    by a transform's own model, and cost as much as the first.
    """
    is_short_hex = len(data) <= MAX_COMPARED_HEX and _is_a_third_digits(data)
    if len(data) <= MAX_COMPARED or is_short_hex or length >= len(data):
        return True
    before = [*itertools.accumulate((each.worth for each in ranges), initial=0)]

    def packed_up_to(position: int) -> int:
        count = bisect.bisect(ranges, (position, 0))
        if count == 0:
            return 0
        start, stop, worth = ranges[count - 1]
        return before[count] - max(stop - position, 0) * worth // (stop - start)

    repeats, _ = Surveyor(data).survey()
    repeated = sum(packed_up_to(copy.start + copy.length) - packed_up_to(copy.start) for copy in repeats)
    return repeated * REPEATED_SHARE > length and 100 * length > KEPT_PERCENT * (before[-1] - repeated)
