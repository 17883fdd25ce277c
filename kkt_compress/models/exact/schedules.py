"""Schedules: rules that give the order k for a block of n symbols.

They are computed in decimal arithmetic, which, unlike a maths library, rounds alike on every machine.
"""

import decimal
from collections.abc import Callable
from decimal import Decimal

Schedule = str | Callable[[int], int]
Formula = Callable[[Decimal], Decimal]  # from log2 n to k

BEST = "best"  # not a formula: the order with the shortest code length
MAX_POWER_ARGUMENT = 100

_CONTEXT = decimal.Context(prec=40, rounding=decimal.ROUND_HALF_EVEN, Emin=-999, Emax=999, traps=[])
_SLACK = Decimal("1e-30")  # so that a whole number which came out just too small is not rounded down


def log2(x: Decimal) -> Decimal:
    return _CONTEXT.divide(x.ln(_CONTEXT), Decimal(2).ln(_CONTEXT))


FORMULAS: dict[str, Formula] = {
    "sqrt-log": lambda log_n: log_n.sqrt(),
    "log-log": log2,
    "log-over-loglog": lambda log_n: log_n / log2(log_n) if log_n > 1 else Decimal(0),
    "half-log": lambda log_n: log_n / 2,
}


def scheduled_order(schedule: Schedule, n: int, max_order: int) -> int:
    """k for n symbols, rounded down and clamped. For `best`, log n: the deepest that CTW tries."""
    if callable(schedule):
        return max(0, min(int(schedule(n)), max_order)) if n else 0
    if schedule == BEST:
        return min(max(n.bit_length() - 1, 0), max_order)
    with decimal.localcontext(_CONTEXT):
        formula = _formula(schedule)
        return min(int(formula(log2(Decimal(n))) + _SLACK), max_order) if n > 1 else 0


def _formula(name: str) -> Formula:
    if name in FORMULAS:
        return FORMULAS[name]
    kind, _, arguments = str(name).partition(":")
    if kind != "power":
        raise ValueError(f"unknown schedule {name!r}: choose from {', '.join(FORMULAS)}, power:C,A, {BEST}")
    numbers = [Decimal(text) for text in arguments.split(",")]
    if len(numbers) != 2 or not all(x.is_finite() and 0 <= x <= MAX_POWER_ARGUMENT for x in numbers):
        raise ValueError(f"schedule {name!r} must be power:C,A with C and A from 0 to {MAX_POWER_ARGUMENT}")
    factor, exponent = numbers
    return lambda log_n: factor * log_n**exponent
