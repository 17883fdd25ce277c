"""Sorting a block's bytes into segments, and settling on a few layouts for them, by trial where need be."""

import itertools
from collections.abc import Iterable, Iterator

from ...models.base import joined
from .choice import MIN_TALLIED_BYTES, Choice, Cost
from .findings import CHUNK, Repeat
from .layouts import (
    BINARY,
    NOISE,
    TEXT,
    Family,
    Layout,
    Segment,
    binary_family,
    first_impressions,
    identifier_width,
    text_family,
)
from .survey import Surveyor

MAX_LAYOUTS = 12
MAX_SEGMENTS = 1 << 12  # before repeats split them; a header has room for both
MIN_MODELLED = 8  # fewer bytes than this are noise
MIN_LAYOUT = 1 << 14  # bytes that pay for a special layout, beside others
COUNTED, COUNTED_PLACES = 1 << 12, 32  # bytes that are counted at each of a few places
BORDER_REACH, MIN_BORDER_REACH, BORDER_STEPS, BORDER_PLACES = 1 << 18, 4 * CHUNK, 32, 16
SCATTERED_SHARE = 128  # one byte in so many, at least, is in a short repeat where those are the point

TRIED = Family.RANDOM, Family.BINARY, Family.RECORDS, Family.FLOATS

ByLayout = dict[Layout, list[range]]


def analyse(surveyor: Surveyor, grain: int, cost: Cost) -> tuple[list[Repeat], list[Segment]]:
    """The long repeats, and segments that cover the rest. Those of one layout are together, and in order."""
    repeats, kinds = surveyor.survey()
    segments = [segment for kind in kinds for segment in first_impressions(surveyor, *kind, grain)]
    settled = _settle(surveyor, _fold_minor(by_layout(_without(segments, repeats))), cost)
    return repeats, _move_borders(surveyor, settled)


def by_layout(segments: Iterable[Segment]) -> ByLayout:
    found: ByLayout = {}
    for start, stop, layout in segments:
        found.setdefault(layout, []).append(range(start, stop))
    return found


def length_of(ranges: Iterable[range]) -> int:
    return sum(map(len, ranges))


def count_bytes(surveyor: Surveyor, ranges: list[range]) -> list[int]:
    """Byte counts at a few places, spread evenly."""
    step = max(length_of(ranges) // COUNTED_PLACES, COUNTED)
    counted: list[list[int]] = []
    skip = 0
    for part in ranges:
        places = part[skip::step]
        counted += (surveyor.count(place, min(place + COUNTED, part.stop)) for place in places)
        skip += len(places) * step - len(part)
    return counted[0] if len(counted) == 1 else list(map(sum, zip(*counted, strict=True)))


def _without(segments: list[Segment], repeats: list[Repeat]) -> Iterator[Segment]:
    """What the repeats leave of each segment. A block with very many segments gets coarser ones."""
    merge = len(segments) // MAX_SEGMENTS + 1
    holes = [range(repeat.start, repeat.start + repeat.length) for repeat in reversed(repeats)]
    for index in range(0, len(segments), merge):
        start, _, layout = segments[index]
        stop = segments[index : index + merge][-1].stop
        while holes and holes[-1].start < stop:
            if start < holes[-1].start:
                yield Segment(start, holes[-1].start, layout)
            start = max(start, holes[-1].stop)
            if start > stop:
                break
            holes.pop()
        if start < stop:
            yield Segment(start, stop, layout)


def _largest_first(found: ByLayout) -> list[Layout]:
    return sorted(found, key=lambda layout: -length_of(found[layout]))


def _fold_minor(found: ByLayout) -> ByLayout:
    """Layouts with too few bytes for a model of their own, or past the limit, become the two plain ones."""
    for rank, layout in enumerate(_largest_first(found)):
        is_minor = rank >= MAX_LAYOUTS - 2 or (rank and length_of(found[layout]) < MIN_LAYOUT)
        if is_minor and layout not in (TEXT, BINARY):
            ranges = found.pop(layout)
            found.setdefault(TEXT if layout.family in (Family.TABLE, Family.WIDE) else BINARY, []).extend(
                ranges
            )
    return found


def _settle(surveyor: Surveyor, found: ByLayout, cost: Cost) -> ByLayout:
    """Replace each first impression by a family of the library."""
    settled: ByLayout = {}
    for impression in _largest_first(found):
        layout, ranges = impression, found[impression]
        if length_of(ranges) < MIN_MODELLED:
            layout = NOISE
        elif layout.family == Family.TEXT:
            layout = layout._replace(family=text_family(count_bytes(surveyor, ranges)))
        elif layout.family in TRIED and (layout != BINARY or length_of(ranges) >= MIN_TALLIED_BYTES):
            layout = Choice(surveyor, joined(ranges), cost).best(layout, list(settled))
        settled.setdefault(layout, []).extend(ranges)
    if BINARY in settled:
        layout = _binary_layout(surveyor, settled[BINARY])
        if layout != BINARY:
            settled[layout] = settled.pop(BINARY)
    return {layout: joined(ranges) for layout, ranges in settled.items()}


def _binary_layout(surveyor: Surveyor, ranges: list[range]) -> Layout:
    """For data with no stride and no samples."""
    echoes, size = surveyor.echoes_in(ranges), length_of(ranges)
    has_short_repeats = echoes.short > max(echoes.far, size // SCATTERED_SHARE)
    family = binary_family(count_bytes(surveyor, ranges), has_short_repeats)
    if family == Family.SCATTERED:
        return Layout(family, identifier_width(surveyor.short_distances(ranges)))
    return Layout(family)


def _move_borders(surveyor: Surveyor, settled: ByLayout) -> list[Segment]:
    """Layouts are found a grain at a time. Where two signals meet, look for the border more closely."""
    segments = [
        Segment(part.start, part.stop, layout) for layout, ranges in settled.items() for part in ranges
    ]
    moved = {}
    for before, after in itertools.pairwise(sorted(segments)):
        border, signals = before.stop, [s for s in (before.layout.samples, after.layout.samples) if s]
        reach = min((border - before.start) // 2, (after.stop - border) // 2, BORDER_REACH)
        if border == after.start and len(signals) == 2 and reach >= MIN_BORDER_REACH:
            lags = [(s.width * s.channels, s.width * (s.row or s.channels)) for s in signals]
            if max(*lags[0], *lags[1]) <= border - reach:
                moved[border] = _best_border(surveyor, border - reach, border + reach, lags)
    return [
        Segment(moved.get(start, start), moved.get(stop, stop), layout) for start, stop, layout in segments
    ]


def _best_border(surveyor: Surveyor, start: int, stop: int, lags: list[tuple[int, int]]) -> int:
    """The place before which the first lags fit best, and after which the second do."""
    edges = [start + (stop - start) * step // BORDER_STEPS for step in range(BORDER_STEPS + 1)]
    excess = []
    for edge in itertools.pairwise(edges):
        surveyor.pick_places(*edge, BORDER_PLACES)
        before, after = (sum(surveyor.best_lag(lag, lag)[0] for lag in pair) for pair in lags)
        excess.append(before - after)
    return min(zip(itertools.accumulate(excess[:-1]), edges[1:-1], strict=True))[1]
