"""Choosing between the layouts that a first impression suggests, by trial on a little of the data.

A trial is too short to see repeats that reach far back. The survey has counted those, and each layout's cost
is lowered by as many of them as its model can follow.
"""

from collections.abc import Callable

from . import numbers
from .findings import CHUNK
from .layouts import BINARY, NOISE, Family, Layout, as_integers
from .numbers import Array, Samples
from .survey import Surveyor

SHORT = 1 << 17  # bytes of a layout up to which learning is a large part of their cost
LONG_ROW, MAX_LONG_ROWS = 1 << 13, 2  # a picture's model keeps its last rows, so few may be longer than this
MAX_RIVALS = 2
LONGEST_RECORD = 96  # a longer stride is more likely a row of a picture, and its columns mean little
RECORD_GROUPS = 2, 3
INTEGER_PART = 1 << 18  # bytes in which supposed floats are measured again, as any other data

TRIAL_SHARE = 48  # a trial takes one byte in this many
MIN_TRIAL, MAX_TRIAL = 1 << 12, 3 << 14
TRIAL_ROWS, FLOAT_TRIAL_ROWS = 16, 40  # at least. The spread of floats takes many rows to settle
TRIAL_UNIT = 48  # each half of a trial is then whole samples of any width
BUSY_SAMPLE = 2 * CHUNK
# Percentages of a trial's cost. A rival's model will have learned more than its trial shows, and one that
# looks a record or a row back goes on gaining, unless it has few bytes to learn from.
RIVAL_COST, LOOKING_BACK_COST, SHORT_LOOKING_BACK_COST = 90, 94, 102
FLOAT_RIVAL_COST = 92  # a trial of floats is long enough to learn from
GROUP_COST = 110  # of several records as one, which win by far or by chance
INTEGER_ARRAY_COST = 101  # its flags take time
TALLY_COST, RIVAL_TALLY_COST = 98, 95  # contexts must gain 2% to be worth their time, or 5% beside a tally
# In up to so many bytes, a narrow win for sound is one smooth table among others, which would lose far more.
SHORT_SOUND, SHORT_SOUND_COST = 1 << 19, 105
TALLY_TRIAL = 400 * TRIAL_UNIT
MIN_TALLIED, MIN_TALLIED_BYTES = 1 << 17, 1 << 20  # floats, and other data, whose time matters

# Percent of the cost of repeated bytes that a match saves. Contexts of bytes also learn how repeats differ.
FOLLOWED, ARRAY_FOLLOWED = 90, 85
RECALLED = 35  # likewise for single numbers, which the byte model's contexts recall
SURPRISING = 4  # bits a byte from which 8 bytes do not recur by chance
ECHOING = 64  # samples of which one in so many repeat are also tried as an array

# What the second half of some bytes costs in a layout, once its model has learned from the first.
Cost = Callable[[range, Layout], int]


def _has_long_rows(layout: Layout) -> bool:
    return layout.samples is not None and layout.samples.row > LONG_ROW


class Choice:
    """For some ranges that gave one first impression."""

    def __init__(self, surveyor: Surveyor, ranges: list[range], cost: Cost) -> None:
        self._surveyor, self._cost = surveyor, cost
        self._longest, self._size = max(ranges, key=len), sum(map(len, ranges))
        self._echoes = surveyor.echoes_in(ranges)

    def best(self, impression: Layout, settled: list[Layout]) -> Layout:
        """`settled` are the layouts of larger ranges. Those that are tried again here are its rivals."""
        if len(self._longest) < TRIAL_UNIT:
            return BINARY
        if tally := self._tally(impression, settled):
            return tally
        if impression == BINARY:
            return BINARY
        rivals = [other for other in settled if (other.stride or other.samples) and not other.raw_bits][
            :MAX_RIVALS
        ]
        allows_long_rows = sum(map(_has_long_rows, settled)) < MAX_LONG_ROWS
        candidates = [c for c in self._candidates(impression) if allows_long_rows or not _has_long_rows(c)]
        stride = max(layout.stride for layout in [impression, *candidates, *rivals])
        least = TRIAL_ROWS * stride
        if impression.array:
            least = max(FLOAT_TRIAL_ROWS * stride, TALLY_TRIAL * (self._size > SHORT))
        where = self._trial_range(least)
        costs = {layout: self._cost(where, layout) for layout in dict.fromkeys(candidates + rivals)}
        if wide := [layout for layout in candidates if layout.samples and layout.samples.width > 1]:
            mirrored = _mirrored(min(wide, key=costs.__getitem__))
            costs[mirrored] = self._cost(where, mirrored)
        if impression.array and (self._echoes.long + self._echoes.short) * ECHOING > self._size:
            for grouped in _multiples(min(costs, key=costs.__getitem__)):
                if grouped not in costs:
                    costs[grouped] = self._cost(where, grouped) * GROUP_COST // 100
        sampled = [layout for layout in costs if layout.samples and not layout.array]
        is_worth_trying = self._size > SHORT or min(costs, key=costs.__getitem__) in sampled
        if sampled and is_worth_trying and self._echoes.long * ECHOING > self._size:
            as_array = self._completed(min(sampled, key=costs.__getitem__)._replace(array=Array()))
            costs[as_array] = self._cost(where, as_array) * INTEGER_ARRAY_COST // 100
        weights = self._with_repeats(costs, len(where), impression)
        looking_back = (
            LOOKING_BACK_COST if self._size > SHORT or impression.array else SHORT_LOOKING_BACK_COST
        )

        def percent(layout: Layout) -> int:
            if layout in rivals:
                return 100 if NOISE in candidates else FLOAT_RIVAL_COST if impression.array else RIVAL_COST
            if layout.family == Family.SOUND and not impression.array and self._size <= SHORT_SOUND:
                return SHORT_SOUND_COST
            return looking_back if layout.stride or layout.family == Family.IMAGE else 100

        return min(weights, key=lambda layout: weights[layout] * percent(layout))

    def _tally(self, impression: Layout, settled: list[Layout]) -> Layout | None:
        """A layout that only counts, if short trials in two places find no use for contexts."""
        samples, array = impression.samples, impression.array
        if samples and array and self._size >= MIN_TALLIED:
            single = samples._replace(channels=1, row=0)
            tally = Layout(Family.WEIGHTS, samples=single, raw_bits=numbers.raw_bits(samples, array))
            tallies = [tally, _mirrored(tally)]
            others = [Layout(Family.RECORDS, impression.stride), self._completed(_as_array(impression))]
        elif impression.family == Family.BINARY and self._size >= MIN_TALLIED_BYTES:
            tallies = [Layout(Family.WEIGHTS, samples=Samples(1, 0, 0, 0, 1, 0), raw_bits=(0,))]
            others = self._candidates(impression)
        else:
            return None
        if len(self._longest) < TALLY_TRIAL:
            return None
        for quarters in (1, 3):
            where = self._range_at(quarters, 4, TALLY_TRIAL)
            costs = {layout: self._cost(where, layout) for layout in tallies + others}
            tallies = [tally := min(tallies, key=costs.__getitem__)]
            weights = self._with_repeats(costs, len(where), impression)
            if min(weights.values()) * 100 < weights[tally] * (
                RIVAL_TALLY_COST if tally in settled else TALLY_COST
            ):
                return None
            if tally in settled:
                break
        return tally

    def _candidates(self, impression: Layout) -> list[Layout]:
        if impression.array:
            # They may be no floats at all.
            middle = self._range_at(1, 2, min(len(self._longest), INTEGER_PART))
            others = self._candidates(as_integers(self._surveyor, middle.start, middle.stop))
            return [*others, _by_stride(impression.stride), self._completed(_as_array(impression))]
        candidates = [NOISE, BINARY] if impression.family == Family.RANDOM else [BINARY]
        if impression.stride:
            candidates.append(_by_stride(impression.stride))
        samples = impression.samples
        if samples and samples.row:
            candidates.append(Layout(Family.IMAGE, samples=samples))
        if samples and (samples.width > 1 or not samples.row):
            # Two equal channels look like one, and one costs little more when it is read as two.
            stereo = samples._replace(row=0, channels=max(samples.channels, 2))
            candidates.append(Layout(Family.SOUND, samples=stereo))
        return candidates

    def _completed(self, layout: Layout) -> Layout:
        assert layout.samples and layout.array
        return layout._replace(
            array=numbers.completed(self._surveyor, layout.samples, layout.array, self._longest)
        )

    def _range_at(self, numerator: int, denominator: int, length: int) -> range:
        start = self._longest.start + (len(self._longest) - length) * numerator // denominator
        return range(start, start + length)

    def _trial_range(self, least: int) -> range:
        """The busiest of a few places, since that is where the compressed bytes go."""
        wanted = min(max(self._size // TRIAL_SHARE, MIN_TRIAL, least), MAX_TRIAL)
        length = min(wanted, len(self._longest)) // TRIAL_UNIT * TRIAL_UNIT
        places = (self._range_at(sixths, 6, length) for sixths in (3, 1, 5))
        return min(places, key=lambda at: max(self._surveyor.count(at.start, at[:BUSY_SAMPLE].stop)))

    def _with_repeats(self, costs: dict[Layout, int], length: int, impression: Layout) -> dict[Layout, int]:
        """The costs of trials of `length` bytes, less what far repeats would save, on a common scale."""
        by_array, by_bytes = self._echoes.far * ARRAY_FOLLOWED, self._echoes.far * FOLLOWED
        if min(costs.values()) * 8 > length // 2 * SURPRISING:
            by_bytes += max(self._echoes.short * FOLLOWED, self._recurring(impression, costs) * RECALLED)
        by_array, by_bytes = (min(saved, self._size * FOLLOWED) for saved in (by_array, by_bytes))

        def saved(layout: Layout) -> int:
            return by_array if layout.array else 0 if layout.samples or layout == NOISE else by_bytes

        return {layout: cost * (100 * self._size - saved(layout)) for layout, cost in costs.items()}

    def _recurring(self, impression: Layout, costs: dict[Layout, int]) -> int:
        """The bytes of floats that occurred before, unless a fill, a grid or few bits explain that."""
        samples, best = impression.samples, min(costs, key=costs.__getitem__)
        if not samples or samples.width < 4 or not best.array or best.array[1:] != Array()[1:]:
            return 0
        start = self._longest.start + (samples.phase - self._longest.start) % samples.width
        return (
            self._surveyor.recurring(start, self._longest.stop, samples.width)
            * self._size
            // len(self._longest)
        )


def _by_stride(stride: int) -> Layout:
    return Layout(Family.RECORDS if stride <= LONGEST_RECORD else Family.ROWS, stride)


def _multiples(layout: Layout) -> list[Layout]:
    """Where records are reused, as the corners of triangles are, a few of them may be the real record."""
    strides = (layout.stride * count for count in RECORD_GROUPS)
    return [_by_stride(stride) for stride in strides if 0 < stride <= LONGEST_RECORD]


def _as_array(floats: Layout) -> Layout:
    assert floats.samples
    return floats._replace(family=Family.IMAGE if floats.samples.row else Family.SOUND, stride=0)


def _mirrored(layout: Layout) -> Layout:
    """The other byte order, with the high bytes in the same places. A loud signal looks alike in both."""
    assert layout.samples
    width, phase, big_endian, *_ = layout.samples
    phase = (phase + (1 if big_endian else -1)) % width
    samples = layout.samples._replace(phase=phase, big_endian=1 - big_endian)
    return layout._replace(samples=samples, raw_bits=layout.raw_bits[::-1])
