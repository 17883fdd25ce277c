"""The change-point mixtures.

A weight that falls to FLOOR stays there, clear of the subnormals. That changes nothing measurable: no piece
can gain more than a few times log n bits on a state that starts afresh, and one always does.
"""

from ....native.compiler.jit import Record, inline
from ..switching import Pieces
from .estimator import kt, quantise
from .loop import coding_loop

FLOOR = 2.0**-256
SERIES_TERMS = 60


@inline
def _estimate(pieces: Record, start: int, t: int) -> float:
    ones = pieces.ones_before[t] - pieces.ones_before[start]
    estimate = kt(t - start - ones, ones)
    pieces.estimates[start] = estimate
    return estimate


@inline
def _gain(pieces: Record, start: int, bit: int, normaliser: float) -> float:
    return (pieces.estimates[start] if bit else 1 - pieces.estimates[start]) * normaliser


@inline
def _record(pieces: Record, t: int, bit: int) -> float:
    """Count the bit, and return the factor that brings the weights' sum back to 1."""
    pieces.ones_before[t + 1] = pieces.ones_before[t] + bit
    return 1 / (pieces.mass_of_one if bit else pieces.total - pieces.mass_of_one)


@inline
def _power_hazard(epsilon: float, t: int) -> float:
    """1 − (1 − 1/(t + 1))^ε, from the binomial series."""
    term, total = epsilon / (t + 1), 0.0
    for i in range(1, SERIES_TERMS + 1):
        total += term
        if term < FLOOR:
            break
        term = term * (i - epsilon) / ((i + 1) * (t + 1))
    return total


@inline
def _predict(pieces: Record, history: int, t: int) -> int:
    weights, shared_hazard = pieces.weights, _power_hazard(pieces.epsilon, t)
    fresh, total, mass_of_one = 0.0 if t else 1.0, 0.0, 0.0
    for start in range(t):
        passed = weights[start] * (shared_hazard if pieces.epsilon else 0.5 / (t - start + 1))
        weight = weights[start] - passed
        weights[start] = weight
        fresh += passed
        total += weight
        mass_of_one += weight * _estimate(pieces, start, t)
    weights[t] = fresh
    pieces.total, pieces.mass_of_one = total + fresh, mass_of_one + fresh * _estimate(pieces, t, t)
    return quantise(pieces.mass_of_one / pieces.total)


@inline
def _update(pieces: Record, history: int, t: int, bit: int) -> None:
    weights, normaliser = pieces.weights, _record(pieces, t, bit)
    for start in range(t + 1):
        weights[start] = max(weights[start] * _gain(pieces, start, bit, normaliser), FLOOR)


@inline
def _row(start: int) -> int:
    return start * (start + 1) // 2


@inline
def _predict_with_changes(pieces: Record, history: int, t: int) -> int:
    weights, hazards, fresh = pieces.weights, pieces.hazards, _row(t)
    if t == 0:
        weights[0] = 1.0
    for changes in range(t):
        hazards[changes] = (changes + 0.5) / t
    total = mass_of_one = 0.0
    for start in range(t + 1):
        row, weight = _row(start), 0.0
        for changes in range(start + 1 if start < t else 0):
            passed = weights[row + changes] * hazards[changes]
            weights[row + changes] -= passed
            weights[fresh + changes + 1] += passed
        for changes in range(start + 1):
            weight += weights[row + changes]
        total += weight
        mass_of_one += weight * _estimate(pieces, start, t)
    pieces.total, pieces.mass_of_one = total, mass_of_one
    return quantise(mass_of_one / total)


@inline
def _update_with_changes(pieces: Record, history: int, t: int, bit: int) -> None:
    weights, normaliser = pieces.weights, _record(pieces, t, bit)
    for start in range(t + 1):
        gain = _gain(pieces, start, bit, normaliser)
        for state in range(_row(start), _row(start + 1)):
            weights[state] = max(weights[state] * gain, FLOOR)


by_start = coding_loop(Pieces, _predict, _update)
by_start_and_changes = coding_loop(Pieces, _predict_with_changes, _update_with_changes)
