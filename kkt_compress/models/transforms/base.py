"""What a transform is: its number in the format, and its entry in the table."""

import enum
from collections.abc import Callable
from typing import NamedTuple


class Transform(enum.IntEnum):
    NONE = 0
    X86 = 1
    X86_64 = 2
    ARM64 = 3
    CARRIAGE_RETURNS = 4  # swapped with line feeds, for tables whose lines end in them alone
    SPLIT = 5  # even bytes before odd ones, which turns UTF-16 in Latin script into plain text and zeros


class InPlace(NamedTuple):
    """A transform that keeps its input's length. Each direction takes a block, a start and a stop."""

    forward: Callable[[memoryview, int, int], None]
    inverse: Callable[[memoryview, int, int], None]
    memory: Callable[[int], int]  # the scratch bytes that either takes, from the block's size
