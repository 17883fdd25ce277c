"""The runs of equal bytes in edited copies.

The model of edits is made for addresses that have moved. Changed text often costs less as a gap.
"""

import re
from collections.abc import Iterator, Sequence

from ...models.base import Progress
from ...models.linked.copies import Copy

RUNS = re.compile(rb"\0{64,}")  # of differences; a shorter run saves less than its copy costs
SLICE = 1 << 16  # bytes that are compared at once
NOT_CONTROLS = bytes([0, *b"\t\n\r", *range(0x20, 0x100)])  # zeros pad a tar, and are half of UTF-16
CONTROL_SHARE = 64  # text has under one control in so many bytes


def edits_are_text(data: memoryview, found: Sequence[Copy]) -> bool:
    edited = controls = 0
    for start, length, _, _ in _slices(found):
        edited += length
        controls += len(bytes(data[start : start + length]).translate(None, NOT_CONTROLS))
    return controls * CONTROL_SHARE < edited


def exact_runs(
    base: memoryview, data: memoryview, found: Sequence[Copy], progress: Progress
) -> Iterator[Copy]:
    """The exact copies that lie within the edited ones."""
    for start, length, source, _ in _slices(found):
        differences = int.from_bytes(data[start:][:length]) ^ int.from_bytes(base[source:][:length])
        for run in RUNS.finditer(differences.to_bytes(length)):
            yield Copy(start + run.start(), len(run[0]), source + run.start())
        progress(0)


def _slices(found: Sequence[Copy]) -> Iterator[Copy]:
    for start, length, source, edited in found:
        for offset in range(0, length if edited else 0, SLICE):
            yield Copy(start + offset, min(length - offset, SLICE), source + offset, edited)
