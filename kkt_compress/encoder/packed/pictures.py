"""Finds the JPEG pictures that are worth coding together. It reads segments only, and loads no kernel.

A picture is taken from its first table, after its metadata. So a thumbnail is a picture like any other,
which happens to come just before its owner.
"""

import contextlib
import re
from typing import NamedTuple

from ...models.transforms.jpeg import markers
from ...models.transforms.resizing import Meter
from ...native.runtime.buffers import Buffer

START_OF_IMAGE = re.compile(rb"\xff\xd8(?=\xff[\xc0-\xc2\xc4\xdb\xdd\xe0-\xef\xfe])")
MARKER_BYTES = 2
MAX_METADATA = 1024  # segments
SEGMENT_STEPS = 1 << 11  # on the meter, which keeps data that is crowded with false starts quick

MIN_CODED = 64  # bytes in a picture's scans; fewer cannot repay its side data
MIN_GROUP = 512  # likewise for a group, whose model starts from nothing
# Pictures this close share a model. It spans a tar's headers, and leaves out most files between pictures.
MAX_GAP = 2560
FULL_GROUP = 2 << 20  # a longer group has nothing left to learn


class Picture(NamedTuple):
    start: int  # of its first table
    stop: int  # after the marker that follows its last scan, which shows that the scan is not cut
    coded: int  # the bytes from its first scan on


class Group(NamedTuple):
    """A range for `transforms.jpeg.forward`. Its pictures' `starts` count from the range's own."""

    start: int
    stop: int
    starts: list[int]


def group_at(data: Buffer, meter: Meter) -> Group | None:
    """The pictures of the file that `data` starts with, and of the files that follow it closely."""
    pictures: list[Picture] = []
    match = START_OF_IMAGE.match(data)
    while match and (found := _file_at(data, match.end(), meter)):
        pictures += found
        stop = found[-1].stop
        match = START_OF_IMAGE.search(data, stop, stop + MAX_GAP) if stop < FULL_GROUP else None
    if sum(picture.coded for picture in pictures) < MIN_GROUP:
        return None
    first = pictures[0].start
    return Group(first, pictures[-1].stop, [picture.start - first for picture in pictures])


def _file_at(data: Buffer, position: int, meter: Meter) -> list[Picture]:
    """The thumbnails in the metadata at `position`, and then the picture that it describes."""
    start, pictures = _after_metadata(data, position, meter), []
    meter.spend(start - position)
    metadata = memoryview(data)[:start]
    while match := START_OF_IMAGE.search(metadata, position):
        pictures += _picture_at(metadata, _after_metadata(metadata, match.end(), meter), meter)
        position = max(match.end(), pictures[-1].stop if pictures else 0)
    return pictures + _picture_at(data, start, meter)


def _after_metadata(data: Buffer, position: int, meter: Meter) -> int:
    with contextlib.suppress(markers.Unusual):
        for _ in range(MAX_METADATA):
            meter.spend(SEGMENT_STEPS)
            marker, end = markers.segment_at(data, position)
            if marker not in markers.METADATA:
                break
            position = end
    return position


def _picture_at(data: Buffer, start: int, meter: Meter) -> list[Picture]:
    """One picture, or none."""
    reader = markers.Reader(data, start)
    scans = list(reader)
    meter.spend(reader.segments * SEGMENT_STEPS + reader.position - start)
    if not scans or (coded := reader.position - scans[0].start) < MIN_CODED:
        return []
    return [Picture(start, min(reader.position + MARKER_BYTES, len(data)), coded)]
