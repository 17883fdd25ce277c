"""Codes that first describe a distribution, then code the block with it.

The distribution is an urn, which holds a weight for each symbol. The plug-in code fills it with the counts,
and the sieve with a point of its grid. NML sends the counts too, and draws without replacement.
"""

import bisect
import ctypes
import math
from collections import Counter

from ...coder import ONE
from ...errors import CorruptError
from ...native.runtime.buffers import span
from ..base import Parameters, Settings
from .base import ExactModel, SymbolModel
from .channel import DECODE, Channel, kernel
from .side import send_choice, send_integer

STEP = 1 << 18
SINE_TERMS = 12
NML_BYTES_BLOCK = 1 << 20  # beyond this, the normaliser of 256 symbols leaves the range of a double
TABULATED = 64  # counts below this have exact NML weights; the asymptotic series take over from there
SUM_STEP = 1 << 16


class Urn(ctypes.Structure):
    _fields_ = (
        ("weights", span(ctypes.c_int64)),  # a binary tree of sums: node i has children 2i and 2i + 1
        ("width", ctypes.c_int64),
        ("removed", ctypes.c_int64),  # by each draw: 0 or 1
        ("node", ctypes.c_int64),
    )


class Splits(ctypes.Structure):
    """A running sum over the ways to share `count` symbols between two alphabets of `symbols` each."""

    _fields_ = (
        ("one_symbol", ctypes.c_double * TABULATED),
        ("two_symbols", ctypes.c_double * TABULATED),
        ("symbols", ctypes.c_int64),
        ("count", ctypes.c_int64),
        ("share", ctypes.c_int64),  # the next one to add
        ("mass", ctypes.c_double),
    )


def _counts(channel: Channel, width: int) -> list[int]:
    """How often each symbol occurs; zeros when decoding, where that is not known yet."""
    data, counts = channel.bits.data, Counter[int]()
    for start in range(0, len(data) if channel.mode != DECODE else 0, STEP):
        chunk = data[start : start + STEP]
        counts.update(chunk if width == 8 else {1: int.from_bytes(chunk).bit_count()})
        channel.progress(0)
    return (
        [counts[byte] for byte in range(256)] if width == 8 else [channel.bits.length - counts[1], counts[1]]
    )


def _draw(channel: Channel, weights: list[int], *, replace: bool) -> None:
    tree = (ctypes.c_int64 * (2 * len(weights)))(*[0] * len(weights), *weights)
    for node in range(len(weights) - 1, 0, -1):
        tree[node] = tree[2 * node] + tree[2 * node + 1]
    urn = Urn(width=len(weights).bit_length() - 1, removed=not replace, node=1)
    urn.weights.point_at(memoryview(tree))
    channel.run(kernel("urn"), urn, step=STEP)


class Plugin(SymbolModel):
    name = "plugin"

    def code(self, parameters: Parameters, channel: Channel) -> None:
        (width,) = parameters
        counts = [send_integer(channel, count) for count in _counts(channel, width)[:-1]]
        last = channel.bits.length // width - sum(counts)
        if last < 0:
            raise CorruptError("the counts add up to more than the block")
        _draw(channel, [*counts, last], replace=True)


def _squared_sine(quarter_turns: float) -> float:
    angle, sine = quarter_turns * (math.pi / 2), 1.0
    for term in range(SINE_TERMS, 0, -1):
        sine = 1 - sine * (angle * angle) / (2 * term * (2 * term + 1))
    return (sine * angle) * (sine * angle)


class Sieve(ExactModel):
    """The grid is even in angle, θ = sin²(angle), so that every cell holds the same loss."""

    name = "sieve"

    def plan(self, settings: Settings, n: int) -> Parameters:
        return ()

    def accepts(self, parameters: Parameters) -> bool:
        return not parameters

    def code(self, parameters: Parameters, channel: Channel) -> None:
        n = max(channel.bits.length, 1)
        cells, frequency = math.isqrt(n - 1) + 1, _counts(channel, 1)[1] / n
        nearest = bisect.bisect(range(1, cells), frequency, key=lambda edge: _squared_sine(edge / cells))
        cell = send_choice(channel, nearest, cells, lambda start, stop: stop - start)
        one = max(int(_squared_sine((cell + 0.5) / cells) * ONE), 1)
        _draw(channel, [ONE - one, one], replace=True)


class Nml(SymbolModel):
    """NML gives counts n_a a probability in proportion to the product of A(n_a), where A(j) = j^j e^−j/j!.

    The counts are sent by halving the alphabet. A half of m symbols that gets j of the occurrences has the
    weight A(j)·C_m(j), C_m being NML's normaliser.
    """

    name = "nml"
    max_block_reason = "its normaliser and counts would overflow"

    def block_limits(self, parameters: Parameters) -> tuple[int, int]:
        return (NML_BYTES_BLOCK,) * 2 if parameters == (8,) else super().block_limits(parameters)

    def code(self, parameters: Parameters, channel: Channel) -> None:
        (width,) = parameters
        splits, decay = Splits(), 1.0
        for j in range(TABULATED):
            splits.one_symbol[j] = j**j / math.factorial(j) * decay
            terms = sum(j**i * math.perm(j, j - i) for i in range(j + 1))
            splits.two_symbols[j] = terms / math.factorial(j) * decay
            decay /= math.e
        counts = self._send_counts(channel, splits, _counts(channel, width), channel.bits.length // width)
        _draw(channel, counts, replace=False)

    def _send_counts(self, channel: Channel, splits: Splits, counts: list[int], total: int) -> list[int]:
        if len(counts) == 1:
            return [total]
        half = len(counts) // 2

        def mass(start: int, stop: int) -> float:
            splits.symbols, splits.count, splits.share, splits.mass = half, total, start, 0.0
            while splits.share < stop:
                kernel("nml")(splits, min(splits.share + SUM_STEP, stop))
                channel.progress(0)
            return splits.mass

        first = send_choice(channel, sum(counts[:half]), total + 1, mass)
        lower = self._send_counts(channel, splits, counts[:half], first)
        return lower + self._send_counts(channel, splits, counts[half:], total - first)


PLUGIN, SIEVE, NML = Plugin(), Sieve(), Nml()
