"""kKT and the memoryless mixtures: a Dirichlet(α) estimator for each context of k symbols.

A byte is coded as eight decisions down a binary tree. A branch with j bytes under it has the prior count jα,
which makes the product of the eight probabilities exactly (n_a + α)/(n + 256α).
"""

import ctypes
from decimal import Decimal
from typing import NamedTuple

from ...coder import HALF
from ...native.runtime.buffers import span
from ..base import Parameters, Progress, Settings, uncounted
from .base import SYMBOLS, ExactModel, SymbolModel, accepts_alpha, alpha_ratio, check_integer, symbol_width
from .channel import DECODE, MEASURE, Bits, Channel, kernel, payload_room
from .orders import MAX_ORDER, code_lengths, shortest
from .schedules import BEST, log2, scheduled_order

MAX_ORDERS = {1: MAX_ORDER, 8: 3}  # by symbol width
MAX_BEST_ORDER = 24
ALWAYS_DENSE = 8 << 20  # bytes of table; up to here, hashing saves too little to pay for its time
SPARSE_BLOCK = 2 << 20  # the default where the table grows with the block, by 144 bytes a byte
MAX_ALPHA = 1000
STEP = 1 << 16


class DenseBits(ctypes.Structure):
    """The fast case: bits, α = ½, and a place for every context."""

    _fields_ = (
        ("counts", span(ctypes.c_uint64)),  # the total in the low half, the ones in the high half
        ("mask", ctypes.c_int64),
        ("probabilities", span(ctypes.c_uint32)),  # when decoding: what the counts give, XOR one half
        ("coming", ctypes.c_int64),  # the next bit's
    )


class Slot(ctypes.Structure):
    _fields_ = (("key", ctypes.c_uint32), ("counts", ctypes.c_uint32 * 2))  # key 0 is a free slot


class Contexts(ctypes.Structure):
    """The general case. A key holds the context, a 1, and the bits of the current symbol so far."""

    _fields_ = (
        ("slots", span(Slot)),
        ("hashed", ctypes.c_int64),  # otherwise a key is its own index
        ("width", ctypes.c_int64),
        ("mask", ctypes.c_int64),
        ("alpha_numerator", ctypes.c_int64),
        ("alpha_denominator", ctypes.c_int64),
        ("current", ctypes.c_int64),
    )


class Shape(NamedTuple):
    width: int
    order: int = 0
    alpha_numerator: int = 1
    alpha_denominator: int = 2

    @property
    def keys(self) -> int:
        return 1 << self.width * (self.order + 1)

    def slots(self, n: int) -> int:
        """Each bit adds at most one key, so a hashed table stays under two thirds full."""
        return min(self.keys, n + n // 2 + 1)

    def is_dense_bits(self, n: int) -> bool:
        fits = 8 << self.order <= max(ALWAYS_DENSE, ctypes.sizeof(Slot) * self.slots(n))
        return fits and self == Shape(1, self.order)


class ContextModel(ExactModel):
    def shape(self, parameters: Parameters) -> Shape:
        return Shape(*parameters)

    def table_memory(self, parameters: Parameters, n: int) -> int:
        shape = self.shape(parameters)
        return (8 + 4) << shape.order if shape.is_dense_bits(n) else ctypes.sizeof(Slot) * shape.slots(n)

    def code(self, parameters: Parameters, channel: Channel) -> None:
        shape, n = self.shape(parameters), channel.bits.length
        context_bits = shape.width * shape.order
        mask = (1 << context_bits) - 1
        if shape.is_dense_bits(n):
            dense = DenseBits(mask=mask, coming=HALF)
            channel.allocate(dense.counts, mask + 1)
            if channel.mode == DECODE:
                channel.allocate(dense.probabilities, mask + 1)
            channel.run(kernel("dense_bits", "run", channel.mode), dense, step=STEP, uniform=context_bits)
        else:
            general = Contexts(hashed=shape.slots(n) < shape.keys, width=shape.width, mask=mask)
            general.alpha_numerator, general.alpha_denominator = (
                shape.alpha_numerator,
                shape.alpha_denominator,
            )
            channel.allocate(general.slots, shape.slots(n))
            channel.run(kernel("contexts"), general, step=STEP, uniform=context_bits)


class Kkt(ContextModel):
    """Parameters: the symbol width and k."""

    name = "kkt"
    options = ("order", "schedule", "symbols")

    def plan(self, settings: Settings, n: int) -> Parameters:
        width = symbol_width(settings)
        order, schedule = settings.options.get("order"), settings.options.get("schedule")
        check_integer(f"the order over {SYMBOLS[width]}", order, MAX_ORDERS[width])
        if order is not None and schedule is not None:
            raise ValueError("give an order or a schedule, not both")
        if order is not None:
            return width, order
        if schedule is None or schedule == BEST:  # the highest order that `choose` tries
            return width, min(MAX_ORDERS[width], MAX_BEST_ORDER, n // width)
        return width, scheduled_order(schedule, n // width, MAX_ORDERS[width])

    def encode_memory(self, settings: Settings, size: int) -> int:
        """A low order's dense table can be larger than a high order's hashed one."""
        width, order = self.plan(settings, 8 * size)
        tried = range(order + 1) if self._wants_best(settings) else [order]
        return payload_room(size) + max(self.table_memory((width, k), 8 * size) for k in tried)

    def choose(self, settings: Settings, bits: Bits, progress: Progress) -> Parameters:
        width, order = self.plan(settings, bits.length)
        if not self._wants_best(settings):
            return width, order
        if width == 1:
            return width, shortest(self._lengths_over_bits(bits, order, progress))
        trials = (self.encode_with((width, k), bits, uncounted(progress)) for k in range(order + 1))
        return width, shortest([len(coded.payload) for coded in trials])

    def accepts(self, parameters: Parameters) -> bool:
        return len(parameters) == 2 and parameters[1] <= MAX_ORDERS.get(parameters[0], -1)

    def block_limits(self, parameters: Parameters) -> tuple[int, int]:
        return SPARSE_BLOCK if parameters == (8, 3) else self.default_block, self.max_block

    def describe(self, parameters: Parameters, size: int) -> str:
        return f"order {parameters[1]}, {SYMBOLS[parameters[0]]}"

    def _lengths_over_bits(self, bits: Bits, top: int, progress: Progress) -> list[float]:
        """At every order. Counting takes a dense table, so a short block runs the model at the highest."""
        counted = max(k for k in range(top + 1) if Shape(1, k).is_dense_bits(bits.length))
        lengths = code_lengths(bits, counted, progress)
        for k in range(counted + 1, top + 1):
            channel = Channel(MEASURE, bits, progress=uncounted(progress))
            self.code((1, k), channel)
            # The choice goes into the archive, so it cannot rest on the maths library, as `measured` does.
            lengths.append(channel.stream.scale - float(log2(Decimal.from_float(channel.stream.likelihood))))
        return lengths

    def _wants_best(self, settings: Settings) -> bool:
        return "order" not in settings.options and settings.options.get("schedule", BEST) == BEST


class FixedAlpha(SymbolModel, ContextModel):
    def __init__(self, name: str, alpha_denominator: int) -> None:
        self.name, self._alpha_denominator = name, alpha_denominator

    def shape(self, parameters: Parameters) -> Shape:
        return Shape(parameters[0], alpha_denominator=self._alpha_denominator)


class Dirichlet(ContextModel):
    """Parameters: the symbol width, and α's numerator and denominator."""

    name = "dirichlet"
    options = ("alpha", "symbols")

    def plan(self, settings: Settings, n: int) -> Parameters:
        return symbol_width(settings), *alpha_ratio(settings, default=0.5, most=MAX_ALPHA)

    def accepts(self, parameters: Parameters) -> bool:
        return accepts_alpha(parameters[1:], MAX_ALPHA) and parameters[0] in SYMBOLS

    def shape(self, parameters: Parameters) -> Shape:
        return Shape(parameters[0], 0, *parameters[1:])

    def describe(self, parameters: Parameters, size: int) -> str:
        return f"alpha {parameters[1] / parameters[2]:g}, {SYMBOLS[parameters[0]]}"


KKT, KT, LAPLACE, DIRICHLET = Kkt(), FixedAlpha("kt", 2), FixedAlpha("laplace", 1), Dirichlet()
