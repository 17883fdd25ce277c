"""Mixtures over every way to cut the block into pieces, each piece with its own KT estimator.

There is one state for each bit at which the current piece may have started. Before each bit, every state
passes a fraction q of its weight to a fresh one. The three models differ only in q.
"""

import ctypes

from ...native.runtime.buffers import span
from ..base import Parameters, Settings
from .base import ExactModel, accepts_alpha, alpha_ratio
from .channel import Channel, kernel


class Pieces(ctypes.Structure):
    _fields_ = (
        ("ones_before", span(ctypes.c_uint32)),  # by position, which gives every piece's counts
        ("weights", span(ctypes.c_double)),  # by start; with changes, a row of s + 1 for each start s
        ("estimates", span(ctypes.c_double)),  # by start: the piece's KT probability of a 1
        ("hazards", span(ctypes.c_double)),  # q by number of changes
        ("epsilon", ctypes.c_double),  # Shamir and Merhav's; 0 selects Willems's q
        ("mass_of_one", ctypes.c_double),  # the sum of each weight times its estimate
        ("total", ctypes.c_double),  # of the weights; 1 but for rounding
    )


class Willems(ExactModel):
    name = "willems"
    default_block = 1 << 10
    max_block = 64 << 10
    max_block_reason = "its time grows with the square of the block size, so larger ones take hours"
    kernel_name = "by_start"

    def plan(self, settings: Settings, n: int) -> Parameters:
        return ()

    def accepts(self, parameters: Parameters) -> bool:
        return not parameters

    def states(self, n: int) -> int:
        return n

    def steps(self, parameters: Parameters, n: int) -> int:
        return n * (n + 1) // 2

    def epsilon(self, parameters: Parameters) -> float:
        return 0.0

    def table_memory(self, parameters: Parameters, n: int) -> int:
        return 8 * self.states(n) + (4 + 8 + 8) * (n + 1)

    def code(self, parameters: Parameters, channel: Channel) -> None:
        pieces, n = Pieces(epsilon=self.epsilon(parameters)), channel.bits.length
        channel.allocate(pieces.weights, self.states(n))
        for table in (pieces.ones_before, pieces.estimates, pieces.hazards):
            channel.allocate(table, n + 1)
        channel.run(kernel("switching", self.kernel_name), pieces, step=1)


class WillemsQuadratic(Willems):
    """States also count their changes."""

    name = "willems-quadratic"
    default_block = 128
    max_block = 1 << 10
    max_block_reason = "its time grows with the cube of the block size, so larger ones take hours"
    kernel_name = "by_start_and_changes"

    def states(self, n: int) -> int:
        return n * (n + 1) // 2

    def steps(self, parameters: Parameters, n: int) -> int:
        return n * (n + 1) * (n + 2) // 6


class ShamirMerhav(Willems):
    """Parameters: the numerator and denominator of ε, which the option `alpha` sets."""

    name = "shamir-merhav"
    options = ("alpha",)

    def plan(self, settings: Settings, n: int) -> Parameters:
        return alpha_ratio(settings, default=1, most=1)

    def accepts(self, parameters: Parameters) -> bool:
        return accepts_alpha(parameters, most=1)

    def epsilon(self, parameters: Parameters) -> float:
        return parameters[0] / parameters[1]

    def describe(self, parameters: Parameters, size: int) -> str:
        return f"alpha {self.epsilon(parameters):g}"


WILLEMS, WILLEMS_QUADRATIC, SHAMIR_MERHAV = Willems(), WillemsQuadratic(), ShamirMerhav()
