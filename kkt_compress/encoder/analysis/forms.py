"""The form of a stretch of data: the recipe's family, and the strides and separators found in the bytes."""

import collections
import itertools
from typing import NamedTuple

from ...models.mix.recipe import Transform
from ...models.mix.state import MAX_CHANNELS
from .findings import MAX_PLACES, Kind
from .survey import Region, Surveyor

MAX_LAG = 1 << 15
MIN_CELL = 6000
NEAR = 32  # the longest lag that can be the step from one pixel or frame to the next
RECENT_BYTES = 8  # which every recipe can read, so that a record this short needs no stride of its own
QUICK_PLACES = 10
MAX_SAMPLE_COST = 2000  # 7.8 bits a byte, where noise costs 8.4
TEXT_SAMPLE, TEXT_LINES = 4096, 32
SEPARATORS = b",\t;|"
CODE_BYTES = b"()<>[]{}=_/\\#*:0123456789"
HEX_DIGITS = b"0123456789ABCDEFabcdef"


class Samples(NamedTuple):
    width: int
    phase: int  # of a sample's first byte, in the block
    big_endian: int
    signed: int
    channels: int
    row: int  # in samples


class Form(NamedTuple):
    """Stretches of equal form share a recipe. Where a form allows several, a trial picks one."""

    family: str
    stride: int = 0
    separator: int = ord("\n")
    samples: Samples | None = None
    transform: int = Transform.NONE  # of text


PLAIN_FORMS = {
    Kind.RANDOM: Form("random"),
    Kind.WIDE_TEXT: Form("wide"),
    Kind.UTF16: Form("utf16", stride=2),
    Kind.FEW_SYMBOLS: Form("dna"),
    Kind.X86: Form("x86"),
    Kind.X86_64: Form("x86-64"),
    Kind.ARM64: Form("arm64", stride=4),
}
BINARY, TEXT, STORE = Form("binary"), Form("text"), Form("raw")


def forms_of(surveyor: Surveyor, region: Region, cell: int) -> list[tuple[int, int, Form]]:
    """The region in cells of at least `cell` bytes, with the form of each."""
    start, stop, kind = region
    if kind == Kind.UTF16 and _is_latin_utf16(_middle(surveyor, start, stop, 8 * TEXT_SAMPLE)):
        return [(start, stop, _text_form(surveyor, start, stop)._replace(transform=Transform.SPLIT))]
    if kind in PLAIN_FORMS:
        return [(start, stop, PLAIN_FORMS[kind])]
    cells = max((stop - start) // min(max(cell, (stop - start) // 16), 4 * cell), 1)
    edges = list(itertools.pairwise(start + (stop - start) * k // cells for k in range(cells + 1)))
    measure = _text_form if kind == Kind.TEXT else _binary_form
    forms = _smooth([measure(surveyor, *edge) for edge in edges])
    formed = [(*edge, form) for edge, form in zip(edges, forms, strict=True)]
    # A signal seldom ends where its region does. A last cell that differs is measured again, in quarters.
    if cells > 2 and forms[-1] != forms[-2] == forms[-3] and forms[-2].samples:
        last = formed.pop()[0]
        quarters = itertools.pairwise(last + (stop - last) * k // 4 for k in range(5))
        formed += ((*edge, measure(surveyor, *edge)) for edge in quarters)
    return formed


def _smooth(forms: list[Form]) -> list[Form]:
    """A form that no neighbour shares is a wrong measurement, or a cell in which one signal meets another."""
    shared = [form in forms[max(k - 1, 0) : k] + forms[k + 1 : k + 3] for k, form in enumerate(forms)]
    for k in range(1, len(forms) - 1):
        before, after = forms[k - 1], forms[k + 1]
        is_border = shared[k + 1] and before.samples and after.samples
        if shared[k - 1] and not shared[k] and (is_border or before in forms[k + 1 : k + 4]):
            forms[k], shared[k] = before, True
    return forms


def plain_text_form(counts: list[int]) -> Form:
    """Text is like a book, or like source code, markup or a log. Unbroken digits have no words, as binary."""
    total = sum(counts[1:])  # zeros are padding, or the high bytes of UTF-16
    if sum(counts[byte] for byte in HEX_DIGITS) * 10 > total * 9:
        return BINARY
    return Form("prose" if sum(counts[byte] for byte in CODE_BYTES) * 20 < total else "code")


def is_strings(counts: list[int]) -> bool:
    """Whether binary data is mostly text, as databases are, rather than numbers and addresses."""
    return sum(counts[32:127]) * 2 > sum(counts)


def _middle(surveyor: Surveyor, start: int, stop: int, length: int) -> bytes:
    first = max(start, (start + stop - length) // 2)
    return bytes(surveyor.data[first : min(first + length, stop)])


def _is_latin_utf16(sample: bytes) -> bool:
    fewer, more = sorted(sample[parity::2].count(0) for parity in (0, 1))
    return more * 400 > len(sample) * 199 and fewer * 16 < len(sample)


def _text_form(surveyor: Surveyor, start: int, stop: int) -> Form:
    """A table if most lines have the same number of some separator."""
    sample = _middle(surveyor, start, stop, TEXT_SAMPLE)
    ending = b"\n" if b"\n" in sample else b"\r"
    lines = sample.split(ending, TEXT_LINES)[1:-1]
    best, form = 0, TEXT
    for separator in (separator for separator in SEPARATORS if sample.count(separator) >= len(lines) >= 3):
        count, agreeing = collections.Counter(line.count(separator) for line in lines).most_common(1)[0]
        if count > best and agreeing * 10 >= len(lines) * (6 if count > 1 else 10):
            best, form = count, Form("table", separator=separator)
    if 0 in sample and _is_latin_utf16(sample):
        return form._replace(transform=Transform.SPLIT)
    return form._replace(transform=Transform.CARRIAGE_RETURNS) if best and ending == b"\r" else form


def _binary_form(surveyor: Surveyor, start: int, stop: int) -> Form:
    if stop - start < MIN_CELL:
        return BINARY
    reach = min((stop - start) // 8, MAX_LAG)
    first_place = start + reach + NEAR * 17
    surveyor.pick_places(first_place, stop, QUICK_PLACES)
    far = surveyor.best_lag(2 * NEAR, reach)[1]
    surveyor.pick_places(first_place, stop, min(MAX_PLACES, reach // 8))
    near_score, near = _shortest_good([surveyor.best_lag(lag, lag) for lag in range(1, NEAR + 1)])
    fractions = (far // parts for parts in (8, 7, 6, 5, 4, 3, 2, 1) if far // parts > 2 * NEAR - 8)
    far_score, far = _shortest_good([surveyor.best_lag(lag - 12, lag + 12) for lag in fractions])
    # A row or a long record stands out from the lags some steps to either side. A mere multiple does not.
    aside = near * min(16, max(far // near // 4, 1))
    beside = min(surveyor.best_lag(lag, lag)[0] for lag in (far - aside, far + aside))
    row = far if far_score * 100 < beside * 88 else 0
    typical = surveyor.best_lag(near + 1, near + 1)[0]
    record = near if near > 1 and near_score * 100 < typical * 85 else 0
    stride = record if record > RECENT_BYTES else row or record
    samples = _samples(surveyor, near, row, start, stop)
    return Form("records" if stride else "binary", stride, samples=samples)


def _shortest_good(scored: list[tuple[int, int]]) -> tuple[int, int]:
    """The first lag whose score is close to the best, since its multiples score about as well."""
    best = min(scored)[0]
    return next(item for item in scored if item[0] * 100 <= best * 108)


def _samples(surveyor: Surveyor, step: int, row: int, start: int, stop: int) -> Samples | None:
    """The likeliest way to read the bytes as numbers, if neighbouring ones are close enough to try it."""
    surveyor.pick_places(start + NEAR, stop, 48)
    options = [
        # Between near ties, prefer the wider, the little-endian and the unsigned reading.
        (surveyor.sample_cost(step, *reading) * (200 - 3 * width + big_endian + signed), *reading)
        for width in (1, 2, 3, 4)
        if step % width == 0 and row % width == 0 and step // width <= MAX_CHANNELS
        for phase, big_endian, signed in itertools.product(range(width), range(min(width, 2)), range(2))
        for reading in [(width, phase, big_endian, signed)]
    ]
    if not options:
        return None
    cost, width, phase, big_endian, signed = min(options)
    if cost > MAX_SAMPLE_COST * 200:
        return None
    return Samples(width, phase, big_endian, signed, step // width, row // width)
