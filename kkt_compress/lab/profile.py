"""Where a file's compressed bytes go, and which recipes the mixer chose for it."""

import itertools
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ..cli.console import escape
from ..encoder import mix
from ..streams.options import make_encoding
from .report import Report, format_table, with_progress

STRETCHES = 400  # in a file; each piece adds at most one more
MIN_STEP = 256  # the coder writes four bytes at a time, which would swamp shorter stretches
ROWS = 24
BAR = 3  # characters for each bit per byte


class Window(NamedTuple):
    start: int
    stop: int
    bits_per_byte: float
    recipe: str  # the one that covers the most of it


def measure(file: Path, level: int) -> Report:
    encoding, stretches, size = make_encoding(model="mix", level=level), [], 0
    step = max(file.stat().st_size // STRETCHES, MIN_STEP)
    with open(file, "rb") as source:
        for block in with_progress(iter(lambda: source.read(encoding.block_size), b"")):
            found = mix.profile(block, encoding.settings, step)
            stretches += [stretch._replace(start=size + stretch.start) for stretch in found]
            size += len(block)
    if not size:
        raise ValueError(f"{file}: the file is empty")
    return {
        "verb": "profile",
        "file": str(file),
        "level": level,
        "bytes": size,
        "compressed_bytes": sum(stretch.compressed_bytes for stretch in stretches),
        "pieces": [
            _joined(list(run))._asdict() for _, run in itertools.groupby(stretches, lambda s: s.recipe)
        ],
        "stretches": [stretch._asdict() for stretch in stretches],
    }


def _joined(run: list[mix.Expense]) -> mix.Expense:
    length, spent = sum(part.length for part in run), sum(part.compressed_bytes for part in run)
    return run[0]._replace(length=length, compressed_bytes=spent)


def windows(report: Report, count: int) -> list[Window]:
    """The file in up to `count` equal parts. A stretch's cost is spread evenly over its bytes."""
    size = report["bytes"]
    width = max(-(-size // count), MIN_STEP)
    starts = range(0, size, width)
    spent, recipes = [0.0] * len(starts), [Counter[str]() for _ in starts]
    for start, length, compressed_bytes, recipe in (mix.Expense(**fields) for fields in report["stretches"]):
        for i in range(start // width, (start + length - 1) // width + 1):
            shared = min(start + length, starts[i] + width) - max(start, starts[i])
            spent[i] += compressed_bytes * shared / length
            recipes[i][recipe] += shared
    return [
        Window(start, start + seen.total(), 8 * cost / seen.total(), seen.most_common(1)[0][0])
        for start, cost, seen in zip(starts, spent, recipes, strict=True)
    ]


def describe_input(report: Report) -> str:
    sizes = f"{report['bytes']:,} bytes become {report['compressed_bytes']:,.0f} at -{report['level']:d}"
    return f"{escape(report['file'])}: {sizes}, headers aside"


def table(report: Report) -> str:
    by_recipe: dict[str, list[mix.Expense]] = {}
    for piece in report["pieces"]:
        by_recipe.setdefault(piece["recipe"], []).append(mix.Expense(**piece))
    recipes = []
    for _, length, spent, name in sorted(map(_joined, by_recipe.values()), key=lambda s: -s.compressed_bytes):
        figures = f"{len(by_recipe[name]):,} {length:,} {spent:,.0f} {8 * spent / length:.3f}".split()
        recipes.append([name, *figures, f"{spent / max(report['compressed_bytes'], 1):.1%}"])
    along = (
        [f"{start:,}", f"{rate:.3f}", "#" * round(BAR * min(rate, 9)), recipe]
        for start, _, rate, recipe in windows(report, ROWS)
    )
    return "\n\n".join(
        [
            describe_input(report),
            format_table(["recipe", "pieces", "bytes", "compressed", "bits/byte", "share"], recipes),
            format_table(["offset", "bits/byte", "", "main recipe"], along, left=(2, 3)),
        ]
    )
