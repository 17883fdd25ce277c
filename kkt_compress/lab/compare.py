"""One file's code length under every model."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

from ..cli.console import escape
from ..encoder.lengths import code_length
from ..models.exact.channel import Bits
from ..models.exact.contexts import KKT, MAX_BEST_ORDER
from ..models.exact.orders import code_lengths, shortest
from ..models.exact.schedules import BEST, FORMULAS, scheduled_order
from ..streams.options import make_encoding
from .report import Report, format_table, with_progress

BYTES = {"symbols": "bytes"}
MEMORYLESS = [("kt", {}), ("laplace", {}), ("dirichlet", {"alpha": 0.05}), ("plugin", {}), ("nml", {})]
CONTENDERS: list[tuple[str, dict[str, Any]]] = [
    *MEMORYLESS,
    ("sieve", {}),
    ("kkt", {}),
    ("ctw", {"depth": 24}),
    ("ctw", {"depth": 48}),
    *((name, {}) for name in ("ptw", "willems", "shamir-merhav", "willems-quadratic")),
    *((name, options | BYTES) for name, options in MEMORYLESS),
    ("kkt", BYTES),
    ("mix", {}),
]


def measure(file: Path, head: int) -> Report:
    with open(file, "rb") as source:
        data, is_cut = source.read(min(head, KKT.default_block)), bool(source.read(1))
    if not data:
        raise ValueError(f"{file}: the file is empty")
    n = 8 * len(data)
    schedules = {name: scheduled_order(name, n, MAX_BEST_ORDER) for name in FORMULAS}
    curve = code_lengths(Bits.of(data), MAX_BEST_ORDER)
    return {
        "verb": "compare",
        "file": str(file),
        "bytes": len(data),
        "whole_file": not is_cut,
        "models": [_measure_model(data, *contender) for contender in with_progress(CONTENDERS)],
        "bits_by_order": curve,
        "schedules": schedules | {BEST: shortest(curve)},
    }


def _measure_model(data: bytes, model: str, options: dict[str, Any]) -> Report:
    """Each model gets one block, which for the slow ones is only the start of the data."""
    block = data[: make_encoding(model=model, **options).block_size]
    over_bytes = model == "mix" or "symbols" in options
    ones = int.from_bytes(block).bit_count()
    counts = list(Counter(block).values()) if over_bytes else [ones, 8 * len(block) - ones]
    best_memoryless = sum(count * math.log2(sum(counts) / count) for count in counts if count)
    bits = code_length(block, model, **options)
    return {
        "name": " ".join([model, *(f"--{name} {value}" for name, value in options.items())]),
        "symbols": "bytes" if over_bytes else "bits",
        "bytes": len(block),
        "bits": bits,
        "regret": bits - best_memoryless,
    }


def describe_input(report: Report) -> str:
    return (
        f"{escape(report['file'])}, {'' if report['whole_file'] else 'the first '}{report['bytes']:,} bytes"
    )


def schedules_by_order(report: Report) -> dict[int, list[str]]:
    chosen: dict[int, list[str]] = {}
    for name, k in report["schedules"].items():
        chosen.setdefault(k, []).append(name)
    return chosen


def table(report: Report) -> str:
    def lengths(bits: float, size: int) -> list[str]:
        return [f"{bits:,.1f}", f"{bits / size:.4f}"]

    models = (
        [row["name"], f"{row['bytes']:,}", *lengths(row["bits"], row["bytes"]), f"{row['regret']:,.1f}"]
        for row in report["models"]
    )
    chosen = schedules_by_order(report)
    orders = (
        [str(k), *lengths(bits, report["bytes"]), ", ".join(chosen.get(k, ()))]
        for k, bits in enumerate(report["bits_by_order"])
    )
    return "\n\n".join(
        [
            describe_input(report),
            format_table(["model", "bytes coded", "bits", "bits/byte", "regret"], models),
            "Regret is in bits, against the best memoryless source over the same symbols.",
            format_table(["kKT order", "bits", "bits/byte", "chosen by"], orders, left=(3,)),
        ]
    )
