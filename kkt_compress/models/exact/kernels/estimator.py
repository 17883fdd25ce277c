"""The KT estimator, and the step from its doubles to the coder's integers. Probabilities are of a 1."""

from ....coder import HALF, ONE
from ....native.compiler.jit import inline


@inline
def dirichlet(zeros: int, ones: int, alpha_numerator: int, alpha_denominator: int) -> float:
    """(ones + α)/(zeros + ones + 2α), with a single rounding."""
    return (alpha_denominator * ones + alpha_numerator) / (
        alpha_denominator * (zeros + ones) + 2 * alpha_numerator
    )


@inline
def kt(zeros: int, ones: int) -> float:
    return dirichlet(zeros, ones, 1, 2)


@inline
def quantised_kt(zeros: int, ones: int) -> int:
    """`quantise(kt(zeros, ones))` with less latency. Scaling first is exact, and no count can clamp."""
    return int((ones * ONE + HALF) / (zeros + ones + 1))


@inline
def quantise(probability: float) -> int:
    return min(max(int(probability * ONE), 1), ONE - 1)
