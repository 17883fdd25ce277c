"""Finding a layout: the family, and the strides, separators and samples in the bytes."""

import collections
import enum
import functools
import itertools
import re
from collections.abc import Callable
from typing import NamedTuple

from .findings import MAX_PLACES, Kind
from .numbers import Array, Samples, find_floats
from .survey import Surveyor

# A range is measured in parts: about this many, of between one and LONGEST_PART times the caller's grain.
PARTS, LONGEST_PART = 16, 4

TEXT_SAMPLE, TEXT_LINES = 4096, 32
SEPARATORS = b",\t;|"
QUOTED_FIELD = re.compile(rb'(?<![^%b])"[^"]*"(?![^%b\r])' % (SEPARATORS, SEPARATORS))  # it may hold some
MIN_TABLE_LINES = 3
TABLE_LINES = 60  # percent of lines that have the same number of separators; all of them, if that is 1
# In up to so many bytes, lines with fewer separators are seldom a table that repays spelling out its recipe.
SHORT_TABLE, MIN_SHORT_SEPARATORS = 1 << 13, 3
CODE_BYTES = b"()<>[]{}=_/\\#*:0123456789"
CODE_SHARE = 5  # percent of such bytes from which text is not prose
HEX_DIGITS, HEX_SHARE = b"0123456789ABCDEFabcdef", 90
LATIN_ZEROS, STRAY_ZEROS = 995, 125  # in thousandths of the high bytes of UTF-16, and of its low ones

EVEN_SHARE = 40  # bytes are all alike if none is more than one in so many
IDENTIFIER_WIDTHS = range(8, 33)  # longer ones are not short repeats
MIN_DISTANCES, FITTING_DISTANCES = 16, 90  # of repeats, and the percent that are multiples of such a width
MIN_FLOATS = 1 << 14  # bytes in which floats are sought
MIN_LAGGED = 6000  # bytes in which a stride is sought
MAX_LAG, MIN_ROWS = 1 << 15, 8
NEAR = 32  # the longest lag that can be the step from one pixel or frame to the next
RECENT_BYTES = 8  # which every recipe can read, so that a record this short needs no stride of its own
QUICK_PLACES, SAMPLE_PLACES = 10, 48
LAG_SLACK = 12  # how far a row's length may lie from a fraction of a rough measurement
MAX_ASIDE = 16  # steps from a row's length to the lags that it is compared with
# Scores in percent: of a row and a record against other lags, and of a short lag against its best multiple.
ROW_SCORE, RECORD_SCORE, TIED_SCORE = 88, 85, 108
MAX_CHANNELS = 16
MAX_SAMPLE_COST = 2000  # 7.8 bits a byte, where noise costs 8.4
TIE_SCALE, WIDTH_BONUS = 200, 3  # a reading's cost is weighed in 200ths, to break near ties


class Family(enum.StrEnum):
    """The values name the lines of the library."""

    PROSE = "prose"
    CODE = "code"  # source, markup and logs
    WIDE = "wide"  # text that is mostly bytes above 127
    UTF16 = "utf16"
    TABLE = "table"
    DNA = "dna"
    X86 = "x86"
    X86_64 = "x86-64"
    ARM64 = "arm64"
    BINARY = "binary"
    STRINGS = "strings"  # binary data that is mostly text
    SCATTERED = "scattered"  # short strings of noise, such as identifiers, that recur in any order
    RECORDS = "records"
    ROWS = "rows"
    IMAGE = "image"
    SOUND = "sound"
    # These two have no contexts.
    WEIGHTS = "weights"  # numbers that say nothing of each other
    NOISE = "noise"  # which no model shortens
    # These are first impressions, which a closer look replaces.
    TEXT = "text"
    RANDOM = "random"
    FLOATS = "floats"


class SavedAs(enum.Enum):
    """How text differs from lines of bytes that end in line feeds."""

    PLAIN = enum.auto()
    CARRIAGE_RETURNS = enum.auto()
    LATIN_UTF16 = enum.auto()


class Layout(NamedTuple):
    family: Family
    stride: int = 0
    separator: int = ord("\n")
    samples: Samples | None = None
    saved_as: SavedAs = SavedAs.PLAIN
    array: Array | None = None  # for samples that are floats, or have a fill or repeats
    raw_bits: tuple[int, ...] = ()  # of each lane of weights


class Segment(NamedTuple):
    start: int
    stop: int
    layout: Layout


BY_KIND = {
    Kind.RANDOM: Layout(Family.RANDOM),
    Kind.WIDE_TEXT: Layout(Family.WIDE),
    Kind.UTF16: Layout(Family.UTF16, stride=2),
    Kind.FEW_SYMBOLS: Layout(Family.DNA),
    Kind.X86: Layout(Family.X86),
    Kind.X86_64: Layout(Family.X86_64),
    Kind.ARM64: Layout(Family.ARM64, stride=4),
}
BINARY, TEXT, NOISE = Layout(Family.BINARY), Layout(Family.TEXT), Layout(Family.NOISE)


def first_impressions(surveyor: Surveyor, where: range, kind: Kind, grain: int) -> list[Segment]:
    """A range of one kind, in segments of at least `grain` bytes."""
    start, stop = where.start, where.stop
    if kind == Kind.UTF16 and _is_latin_utf16(_middle(surveyor, start, stop, 8 * TEXT_SAMPLE)):
        return [
            Segment(start, stop, _text_layout(surveyor, start, stop)._replace(saved_as=SavedAs.LATIN_UTF16))
        ]
    if kind in BY_KIND:
        return [Segment(start, stop, BY_KIND[kind])]
    count = max(len(where) // min(max(grain, len(where) // PARTS), LONGEST_PART * grain), 1)
    edges = _divide(start, stop, count)
    measure = _text_layout if kind == Kind.TEXT else _binary_layout
    layouts = _smooth(_measured(edges, functools.partial(measure, surveyor)))
    segments = [Segment(*edge, layout) for edge, layout in zip(edges, layouts, strict=True)]
    # A signal seldom ends where its kind does. A last segment that differs is measured again, in quarters.
    if count > 2 and layouts[-1] != layouts[-2] == layouts[-3] and layouts[-2].samples:
        quarters = _divide(segments.pop().start, stop, 4)
        segments += (Segment(*edge, measure(surveyor, *edge)) for edge in quarters)
    return segments


def _divide(start: int, stop: int, count: int) -> list[tuple[int, int]]:
    return list(itertools.pairwise(start + (stop - start) * k // count for k in range(count + 1)))


def _measured(edges: list[tuple[int, int]], measure: Callable[[int, int], Layout]) -> list[Layout]:
    """A part between two that agree is not measured, since smoothing would give it their layout anyway."""
    layouts = [measure(*edges[0])]
    for between, after in zip(edges[1::2], edges[2::2], strict=False):
        following = measure(*after)
        layouts += following if following == layouts[-1] else measure(*between), following
    return layouts + [measure(*edge) for edge in edges[len(layouts) :]]


def _smooth(layouts: list[Layout]) -> list[Layout]:
    """A layout that no neighbour shares is a wrong measurement, or is where one signal meets another."""
    shared = [this in layouts[max(k - 1, 0) : k] + layouts[k + 1 : k + 3] for k, this in enumerate(layouts)]
    for k in range(1, len(layouts) - 1):
        before, after = layouts[k - 1], layouts[k + 1]
        is_border = shared[k + 1] and before.samples and after.samples
        if shared[k - 1] and not shared[k] and (is_border or before in layouts[k + 1 : k + 4]):
            layouts[k], shared[k] = before, True
    return layouts


def text_family(counts: list[int]) -> Family:
    """Text is like a book, or like source code, markup or a log. Unbroken digits have no words, as binary."""
    total = sum(counts[1:])  # zeros are padding, or the high bytes of UTF-16
    if sum(counts[byte] for byte in HEX_DIGITS) * 100 > total * HEX_SHARE:
        return Family.BINARY
    return (
        Family.PROSE if sum(counts[byte] for byte in CODE_BYTES) * 100 < total * CODE_SHARE else Family.CODE
    )


def binary_family(counts: list[int], has_short_repeats: bool) -> Family:
    """Binary data is mostly text, as databases are, or has all bytes alike, or is numbers and addresses."""
    total = sum(counts)
    if sum(counts[32:127]) * 2 > total:
        return Family.STRINGS
    is_even = max(counts) * EVEN_SHARE < total
    return Family.SCATTERED if is_even and has_short_repeats else Family.BINARY


def identifier_width(distances: list[int]) -> int:
    """The length of strings that recur at these distances, or 0. Noise has no other sign of its records."""
    some = distances[:: len(distances) // (4 * MIN_DISTANCES) + 1]
    if len(some) < MIN_DISTANCES:
        return 0
    fitting = (
        width
        for width in IDENTIFIER_WIDTHS
        if sum(distance % width == 0 for distance in some) * 100 >= len(some) * FITTING_DISTANCES
    )
    return max(fitting, default=0)


def _middle(surveyor: Surveyor, start: int, stop: int, length: int) -> bytes:
    first = max(start, (start + stop - length) // 2)
    return bytes(surveyor.data[first : min(first + length, stop)])


def _is_latin_utf16(sample: bytes) -> bool:
    fewer, more = sorted(sample[parity::2].count(0) for parity in (0, 1))
    return more * 2000 > len(sample) * LATIN_ZEROS and fewer * 2000 < len(sample) * STRAY_ZEROS


def _text_layout(surveyor: Surveyor, start: int, stop: int) -> Layout:
    """A table if most lines have the same number of some separator."""
    sample = _middle(surveyor, start, stop, TEXT_SAMPLE)
    ending = b"\n" if b"\n" in sample else b"\r"
    lines = [QUOTED_FIELD.sub(b"", line) for line in sample.split(ending, TEXT_LINES)[1:-1]]
    best, layout = 0, TEXT
    least = 1 if stop - start > SHORT_TABLE else MIN_SHORT_SEPARATORS
    for separator in SEPARATORS:
        if sample.count(separator) >= len(lines) >= MIN_TABLE_LINES:
            count, agreeing = collections.Counter(line.count(separator) for line in lines).most_common(1)[0]
            if (
                count > best
                and count >= least
                and agreeing * 100 >= len(lines) * (TABLE_LINES if count > 1 else 100)
            ):
                best, layout = count, Layout(Family.TABLE, separator=separator)
    if 0 in sample and _is_latin_utf16(sample):
        return layout._replace(saved_as=SavedAs.LATIN_UTF16)
    return layout._replace(saved_as=SavedAs.CARRIAGE_RETURNS) if best and ending == b"\r" else layout


def _binary_layout(surveyor: Surveyor, start: int, stop: int) -> Layout:
    floats = find_floats(surveyor, start + NEAR, stop) if stop - start >= MIN_FLOATS else None
    if floats is None:
        return as_integers(surveyor, start, stop)
    samples, array = floats
    width = samples.width
    with surveyor.comparing_tops(width, samples.phase, samples.big_endian):
        near, row = _lags(surveyor, start, stop, width)
    samples = samples._replace(channels=near // width, row=row // width)
    return Layout(Family.FLOATS, near if near > RECENT_BYTES else row or near, samples=samples, array=array)


def as_integers(surveyor: Surveyor, start: int, stop: int) -> Layout:
    """The first impression of binary data that is not taken for floats."""
    if stop - start < MIN_LAGGED:
        return BINARY
    near, row = _lags(surveyor, start, stop, 1)
    near_score, typical = (surveyor.best_lag(lag, lag)[0] for lag in (near, near + 1))
    record = near if near > 1 and near_score * 100 < typical * RECORD_SCORE else 0
    stride = record if record > RECENT_BYTES else row or record
    samples = _samples(surveyor, near, row, start, stop)
    return Layout(Family.RECORDS if stride else Family.BINARY, stride, samples=samples)


def _lags(surveyor: Surveyor, start: int, stop: int, unit: int) -> tuple[int, int]:
    """The best short lag, and the length of a row or 0. Both are multiples of `unit`."""
    reach = min((stop - start) // MIN_ROWS, MAX_LAG)
    first_place = start + reach + NEAR * (MAX_ASIDE + 1)
    surveyor.pick_places(first_place, stop, QUICK_PLACES)
    far = surveyor.best_lag(2 * NEAR, reach, unit)[1]
    surveyor.pick_places(first_place, stop, min(MAX_PLACES, reach // 8))
    near = _shortest_good([surveyor.best_lag(lag, lag) for lag in range(unit, NEAR + 1, unit)])[1]
    fractions = (far // parts for parts in range(8, 0, -1) if far // parts > 2 * NEAR - 8)
    far_score, far = _shortest_good(
        [surveyor.best_lag(lag - LAG_SLACK, lag + LAG_SLACK, unit) for lag in fractions]
    )
    # A row or a long record stands out from the lags some steps to either side. A mere multiple does not.
    aside = near * min(MAX_ASIDE, max(far // near // 4, 1))
    beside = min(surveyor.best_lag(lag, lag)[0] for lag in (far - aside, far + aside))
    return near, far if far_score * 100 < beside * ROW_SCORE else 0


def _shortest_good(scored: list[tuple[int, int]]) -> tuple[int, int]:
    """The first lag whose score is close to the best, since its multiples score about as well."""
    best = min(scored)[0]
    return next(item for item in scored if item[0] * 100 <= best * TIED_SCORE)


def _samples(surveyor: Surveyor, step: int, row: int, start: int, stop: int) -> Samples | None:
    """The likeliest way to read the bytes as numbers, if neighbouring ones are close enough to try it."""
    surveyor.pick_places(start + NEAR, stop, SAMPLE_PLACES)
    options = [
        # Between near ties, prefer the wider, the little-endian and the unsigned reading.
        (
            surveyor.sample_cost(step, *reading) * (TIE_SCALE - WIDTH_BONUS * width + big_endian + signed),
            *reading,
        )
        for width in (1, 2, 3, 4)
        if step % width == 0 and row % width == 0 and step // width <= MAX_CHANNELS
        for phase, big_endian, signed in itertools.product(range(width), range(min(width, 2)), range(2))
        for reading in [(width, phase, big_endian, signed)]
    ]
    if not options:
        return None
    cost, width, phase, big_endian, signed = min(options)
    if cost > MAX_SAMPLE_COST * TIE_SCALE:
        return None
    return Samples(width, phase, big_endian, signed, step // width, row // width)
