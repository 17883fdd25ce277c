"""Sorting a block's bytes into segments, and settling on a few layouts for them, by trial where need be."""

import itertools
from collections.abc import Callable, Iterable, Iterator

from .findings import CHUNK, Repeat
from .layouts import BINARY, NOISE, TEXT, Family, Layout, Segment, first_impressions, is_strings, text_family
from .survey import Surveyor

MAX_LAYOUTS = 12
MAX_SEGMENTS = 1 << 12  # before repeats split them; a header has room for both
MIN_MODELLED = 8  # fewer bytes than this are noise
MIN_LAYOUT = 1 << 14  # bytes that pay for a special layout, beside others
SHORT = 1 << 17  # bytes of a layout up to which learning is a large part of their cost
COUNTED, COUNTED_PLACES = 1 << 12, 32  # bytes that are counted at each of a few places
BORDER_REACH, MIN_BORDER_REACH, BORDER_STEPS, BORDER_PLACES = 1 << 18, 4 * CHUNK, 32, 16
LONG_ROW, MAX_LONG_ROWS = 1 << 13, 2  # a picture's model keeps its last rows, so few may be longer than this
LONGEST_RECORD = 96  # a longer stride is more likely a row of a picture, and its columns mean little

TRIAL_SHARE = 48  # a trial takes one byte in this many
MIN_TRIAL, MAX_TRIAL, MIN_TRIAL_ROWS = 1 << 12, 1 << 17, 16
TRIAL_UNIT = 24  # each half of a trial is then whole samples of any width
MAX_RIVALS = 2  # layouts of more bytes that each is also tried with
# Percentages of a trial's cost. A rival's model will have learned more than its trial shows, and one that
# looks a record or a row back goes on gaining, unless it has few bytes to learn from.
RIVAL_COST, LOOKING_BACK_COST, SHORT_LOOKING_BACK_COST = 90, 94, 102

# What the second half of some bytes costs in a layout, once its model has learned from the first.
Cost = Callable[[range, Layout], int]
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


def joined(ranges: Iterable[range]) -> list[range]:
    """In order, with neighbours made one."""
    result: list[range] = []
    for part in sorted(ranges, key=lambda part: part.start):
        start = result.pop().start if result and result[-1].stop == part.start else part.start
        result.append(range(start, part.stop))
    return result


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
        elif layout.family in (Family.RANDOM, Family.BINARY, Family.RECORDS) and layout != BINARY:
            rivals = [other for other in settled if other.stride or other.samples][:MAX_RIVALS]
            is_full = sum(map(_has_long_rows, settled)) >= MAX_LONG_ROWS
            candidates = [other for other in _candidates(layout) if not (is_full and _has_long_rows(other))]
            layout = _by_trial(surveyor, candidates, rivals, joined(ranges), cost)
        settled.setdefault(layout, []).extend(ranges)
    if BINARY in settled and is_strings(count_bytes(surveyor, settled[BINARY])):
        settled[Layout(Family.STRINGS)] = settled.pop(BINARY)
    return {layout: joined(ranges) for layout, ranges in settled.items()}


def _has_long_rows(layout: Layout) -> bool:
    return layout.samples is not None and layout.samples.row > LONG_ROW


def _candidates(layout: Layout) -> list[Layout]:
    candidates, samples = [NOISE, BINARY] if layout.family == Family.RANDOM else [BINARY], layout.samples
    if layout.stride:
        candidates.append(
            Layout(Family.RECORDS if layout.stride <= LONGEST_RECORD else Family.ROWS, layout.stride)
        )
    if samples and samples.row:
        candidates.append(Layout(Family.IMAGE, samples=samples))
    if samples and (samples.width > 1 or not samples.row):
        # Two equal channels look like one, and one costs little more when it is read as two.
        candidates.append(
            Layout(Family.SOUND, samples=samples._replace(row=0, channels=max(samples.channels, 2)))
        )
    return candidates


def _by_trial(
    surveyor: Surveyor, candidates: list[Layout], rivals: list[Layout], ranges: list[range], cost: Cost
) -> Layout:
    stride = max(layout.stride for layout in candidates + rivals)
    wanted = min(max(length_of(ranges) // TRIAL_SHARE, MIN_TRIAL, MIN_TRIAL_ROWS * stride), MAX_TRIAL)
    longest = max(ranges, key=len)
    length = min(wanted, len(longest)) // TRIAL_UNIT * TRIAL_UNIT
    if length == 0:
        return BINARY
    # The busiest of a few places, since that is where the compressed bytes go.
    places = (longest.start + (len(longest) - length) * sixths // 6 for sixths in (3, 1, 5))
    start = min(places, key=lambda place: max(surveyor.count(place, place + min(length, 2 * COUNTED))))
    looking_back = LOOKING_BACK_COST if length_of(ranges) > SHORT else SHORT_LOOKING_BACK_COST

    def weighed(layout: Layout) -> int:
        if layout in rivals:
            percent = 100 if NOISE in candidates else RIVAL_COST
        else:
            percent = looking_back if layout.stride or layout.family == Family.IMAGE else 100
        return cost(range(start, start + length), layout) * percent

    costs = {layout: weighed(layout) for layout in dict.fromkeys(candidates + rivals)}
    if wide := [layout for layout in candidates if layout.samples and layout.samples.width > 1]:
        mirrored = _mirrored(min(wide, key=costs.__getitem__))
        costs[mirrored] = weighed(mirrored)
    return min(costs, key=costs.__getitem__)


def _mirrored(layout: Layout) -> Layout:
    """The other byte order, with the high bytes in the same places. A loud signal looks alike in both."""
    assert layout.samples
    width, phase, big_endian, *_ = layout.samples
    phase = (phase + (1 if big_endian else -1)) % width
    return layout._replace(samples=layout.samples._replace(phase=phase, big_endian=1 - big_endian))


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
