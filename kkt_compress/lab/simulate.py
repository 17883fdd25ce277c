"""Redundancy on sources made of memoryless pieces: the code length less −log2 of the true probability."""

import itertools
import math
import statistics
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from ..encoder.lengths import code_length
from ..models.exact.channel import Bits
from ..models.exact.schedules import BEST, FORMULAS
from .report import Report, format_table, with_progress

DEFAULT_BITS = 1 << 22
MIN_BITS, MAX_BITS = 1 << 6, 1 << 26
SHRINK = 4  # from one length to the next
SAMPLE_BUDGET = 1 << 21  # bits drawn at each length, by default
MIN_SAMPLES, MAX_SAMPLES = 3, 100
MAX_CTW_DEPTH = 18
SLOW_MODELS = {"willems": 1 << 12, "shamir-merhav": 1 << 12, "willems-quadratic": 1 << 8}  # their most bits


@dataclass(frozen=True)
class Source:
    thetas: list[float]  # each piece's probability of a 1
    shares: list[int]  # in proportion to each piece's length
    bits: int
    seed: int

    def __post_init__(self) -> None:
        if not self.thetas or any(map(math.isnan, self.thetas)):
            raise ValueError("each piece needs a probability from 0 to 1")
        if len(self.shares) != len(self.thetas):
            raise ValueError(f"{len(self.thetas)} pieces need {len(self.thetas)} lengths")
        if not len(self.thetas) <= self.bits <= MAX_BITS:
            raise ValueError(f"the source must have from {len(self.thetas)} to {MAX_BITS:,} bits")

    def lengths(self, n: int) -> list[int]:
        total = sum(self.shares)
        ends = [n * share // total for share in itertools.accumulate(self.shares, initial=0)]
        return [stop - start for start, stop in itertools.pairwise(ends)]

    def draw(self, n: int, sample: int) -> tuple[str, float]:
        """n binary digits, and −log2 of their probability."""
        import numpy

        generator, pieces, ideal = numpy.random.default_rng([self.seed, n, sample]), [], 0.0
        for theta, length in zip(self.thetas, self.lengths(n), strict=True):
            ones = generator.random(length) < theta
            pieces.append((ones.view(numpy.uint8) + ord("0")).tobytes().decode())
            count = int(ones.sum())
            ideal -= sum(k * math.log2(p) for k, p in ((count, theta), (length - count, 1 - theta)) if k)
        return "".join(pieces), ideal

    def save(self, path: Path) -> None:
        with open(path, "xb") as file:
            file.write(Bits.parse(self.draw(self.bits, 0)[0]).data)


def fair_shares(count: int) -> list[int]:
    """Lengths with an odd total, so that no change falls where PTW splits: at a half, a quarter and so on."""
    return [1] * count if count % 2 else [1] + [2] * (count - 1)


def measure(source: Source, samples: int | None) -> Report:
    sizes = [source.bits]
    while (n := sizes[0] // SHRINK) >= MIN_BITS and all(source.lengths(n)):
        sizes.insert(0, n)
    return {
        "verb": "simulate",
        "pieces": source.thetas,
        "lengths": source.lengths(source.bits),
        "seed": source.seed,
        "points": [_point(source, n, samples) for n in with_progress(sizes)],
    }


def _contenders(n: int) -> Iterator[tuple[str, str, dict[str, Any]]]:
    yield "kt", "kt", {}
    for schedule in (*FORMULAS, BEST):
        yield f"kkt {schedule}", "kkt", {"schedule": schedule}
    yield "ctw", "ctw", {"depth": min(MAX_CTW_DEPTH, max(n.bit_length() - 3, 0))}
    yield "ptw", "ptw", {}
    yield from ((model, model, {}) for model, most in SLOW_MODELS.items() if n <= most)


def _point(source: Source, n: int, samples: int | None) -> Report:
    samples = samples or min(max(SAMPLE_BUDGET // n, MIN_SAMPLES), MAX_SAMPLES)
    excess: dict[str, list[float]] = {}
    for sample in range(samples):
        digits, ideal = source.draw(n, sample)
        for label, model, options in _contenders(n):
            excess.setdefault(label, []).append((code_length(digits, model, **options) - ideal) / n)
    return {
        "n": n,
        "samples": samples,
        "redundancy": {label: statistics.fmean(values) for label, values in excess.items()},
        "standard_error": {
            label: statistics.stdev(values) / math.sqrt(samples) if samples > 1 else None
            for label, values in excess.items()
        },
        "bounds": {name: bits / n for name, bits in _bounds(source, n).items()},
    }


def _bounds(source: Source, n: int) -> dict[str, float]:
    """In bits. The two lower bounds are leading terms only, so a short source can fall below them."""
    changes, log_n = sum(a != b for a, b in itertools.pairwise(source.thetas)), math.log2(n)
    bounds = {"Rissanen's bound, as n grows": (changes + 1) / 2 * log_n}
    if changes:
        return bounds | {"Merhav's bound, as n grows": (1.5 * changes + 0.5) * log_n}
    return bounds | {"KT's upper bound": log_n / 2 + 1, "NML's regret": code_length("0" * n, "nml")}


def describe_source(report: Report) -> str:
    pieces = ", ".join(f"{theta:g}" for theta in report["pieces"])
    return f"pieces with P(1) = {pieces}" if len(report["pieces"]) > 1 else f"P(1) = {pieces}"


def describe_bounds(report: Report) -> str:
    """What the bounds are bounds on, since one source can fall below them."""
    text = (
        "Rissanen's and Merhav's bounds are the leading terms of lower bounds on any code's expected "
        "redundancy, for almost all sources with this many pieces. A particular source, or a short one, "
        "can fall below them."
    )
    n = sum(report["lengths"])
    changes = (Fraction(end, n) for end in itertools.accumulate(report["lengths"][:-1]))
    if n.bit_count() == 1 and any(change.denominator**2 <= n for change in changes):
        return f"{text} Here a change falls where PTW splits, so PTW pays little to find it."
    return text


def describe_length(n: int) -> str:
    return f"{n:,}" if n & (n - 1) else f"2^{n.bit_length() - 1}"


def series(report: Report, kind: str) -> dict[str, dict[int, float]]:
    """The `redundancy` or the `bounds`, by name and then by n."""
    named: dict[str, dict[int, float]] = {}
    for point in report["points"]:
        for name, value in point[kind].items():
            named.setdefault(name, {})[point["n"]] = value
    return named


def table(report: Report) -> str:
    sizes = [point["n"] for point in report["points"]]
    rows = [
        [name, *(f"{values[n]:#.2g}" if n in values else "" for n in sizes)]
        for name, values in (series(report, "redundancy") | series(report, "bounds")).items()
    ]
    rows.append(["samples", *(str(point["samples"]) for point in report["points"])])
    headings = ["n", *map(describe_length, sizes)]
    heading = f"Excess bits per symbol over the source: {describe_source(report)}"
    return "\n\n".join([heading, format_table(headings, rows), textwrap.fill(describe_bounds(report), 100)])
