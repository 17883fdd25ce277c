"""What the exact models share: the container's interface, on top of a few short hooks."""

import contextlib
from abc import ABC, abstractmethod

from ...errors import CorruptError
from ...native.runtime.buffers import Buffer, allocate
from .. import by_name
from ..base import Coded, Parameters, Partial, Progress, Settings, reject_other_options
from .channel import DECODE, ENCODE, MEASURE, Bits, Channel, payload_room
from .cut import CutChannel, PayloadEnded

WIDTHS = {"bits": 1, "bytes": 8}  # of a symbol, in bits
SYMBOLS = {width: name for name, width in WIDTHS.items()}
MIN_ALPHA_INVERSE = 1000  # a smaller α would give probabilities that the coder cannot express
MAX_ALPHA_DENOMINATOR = 1_000_000  # times a count, this is still exact as a double


def symbol_width(settings: Settings) -> int:
    symbols = settings.options.get("symbols", "bits")
    if symbols not in WIDTHS:
        raise ValueError(f"symbols must be bits or bytes, not {symbols!r}")
    return WIDTHS[symbols]


def check_integer(name: str, value: int | None, most: int) -> None:
    if value is not None and not (isinstance(value, int) and 0 <= value <= most):
        raise ValueError(f"{name} must be an integer from 0 to {most}, not {value!r}")


def alpha_ratio(settings: Settings, default: float, most: int) -> tuple[int, int]:
    """α as the nearest fraction that the format holds."""
    from fractions import Fraction

    alpha = settings.options.get("alpha", default)
    if alpha is None or not 1 / MIN_ALPHA_INVERSE <= alpha <= most:
        raise ValueError(f"alpha must be from {1 / MIN_ALPHA_INVERSE} to {most}, not {alpha!r}")
    return Fraction(alpha).limit_denominator(MAX_ALPHA_DENOMINATOR).as_integer_ratio()


def accepts_alpha(ratio: Parameters, most: int) -> bool:
    if len(ratio) != 2:
        return False
    numerator, denominator = ratio
    in_range = denominator <= MIN_ALPHA_INVERSE * numerator and numerator <= most * denominator
    return in_range and 0 < denominator <= MAX_ALPHA_DENOMINATOR


class ExactModel(ABC):
    """A `models.base.Model`, and its own `Encoder`. In the hooks, n is the block's length in bits."""

    name: str
    options: tuple[str, ...] = ()
    default_block = 16 << 20
    max_block = 128 << 20  # part of the format
    max_block_reason = "its counts have 32 bits"

    @abstractmethod
    def plan(self, settings: Settings, n: int) -> Parameters:
        """The parameters, or those that need the most memory if they depend on the data.

        Raises ValueError for an option out of range.
        """

    def choose(self, settings: Settings, bits: Bits, progress: Progress) -> Parameters:
        """The parameters for `bits`."""
        return self.plan(settings, bits.length)

    @abstractmethod
    def accepts(self, parameters: Parameters) -> bool:
        """Whether the format allows `parameters`."""

    def table_memory(self, parameters: Parameters, n: int) -> int:
        return 0

    def steps(self, parameters: Parameters, n: int) -> int:
        """How many estimators the block's bits consult in all."""
        return n

    @abstractmethod
    def code(self, parameters: Parameters, channel: Channel) -> Parameters | None:
        """Pass the whole block through `channel`. Return the parameters, if that has changed them."""

    def describe(self, parameters: Parameters, size: int) -> str:
        return ""

    def block_limits(self, parameters: Parameters) -> tuple[int, int]:
        """The default and the largest block size."""
        return self.default_block, self.max_block

    def check(self, settings: Settings) -> None:
        reject_other_options(settings, *self.options)
        self.plan(settings, 0)

    def block_size(self, settings: Settings, requested: int | None) -> int:
        default, largest = self.block_limits(self.plan(settings, 8 * self.default_block))
        if requested and requested > largest:
            limit = f"{largest >> 20} MiB" if largest >> 20 else f"{largest >> 10} KiB"
            raise ValueError(f"model {self.name} takes blocks of at most {limit}: {self.max_block_reason}")
        return requested or default

    def encode_memory(self, settings: Settings, size: int) -> int:
        return payload_room(size) + self.table_memory(self.plan(settings, 8 * size), 8 * size)

    def encode(self, data: Buffer, settings: Settings, progress: Progress) -> Coded:
        bits = Bits.of(data)
        self.block_size(settings, len(bits.data))
        return self.encode_with(self.choose(settings, bits, progress), bits, progress)

    def encode_with(self, parameters: Parameters, bits: Bits, progress: Progress) -> Coded:
        channel = Channel(ENCODE, bits, allocate(payload_room(len(bits.data))), progress)
        parameters = self.code(parameters, channel) or parameters
        return Coded(by_name(self.name).number, parameters, channel.encoded())

    def decode_memory(self, parameters: Parameters, size: int) -> int:
        if not self.accepts(parameters):
            raise CorruptError(f"the parameters of a {self.name} block are out of range")
        if size > self.block_limits(parameters)[1]:
            raise CorruptError(f"a block is too long for model {self.name}")
        return size + self.table_memory(parameters, 8 * size)

    def decode(self, parameters: Parameters, payload: Buffer, size: int, progress: Progress) -> Buffer:
        channel = Channel(DECODE, Bits(allocate(size), 8 * size), payload, progress)
        self.code(parameters, channel)
        return channel.bits.data

    def decode_work(self, parameters: Parameters, size: int) -> int:
        return self.steps(parameters, 8 * size)

    def decode_partial(
        self, parameters: Parameters, payload: Buffer, size: int, progress: Progress
    ) -> Partial:
        channel = CutChannel(size, payload, progress)
        with contextlib.suppress(PayloadEnded, CorruptError):
            self.code(parameters, channel)
        return Partial.of_start(channel.bits.data[: channel.decided])

    def measure(self, bits: Bits, settings: Settings) -> float:
        """−log2 of the probability that the model gives `bits`."""
        self.block_size(settings, len(bits.data))
        if bits.length % symbol_width(settings):
            raise ValueError("byte symbols need whole bytes")
        channel = Channel(MEASURE, bits)
        self.code(self.choose(settings, bits, channel.progress), channel)
        return channel.measured()


class SymbolModel(ExactModel):
    """A model whose one parameter is the symbol width."""

    options = ("symbols",)

    def plan(self, settings: Settings, n: int) -> Parameters:
        return (symbol_width(settings),)

    def accepts(self, parameters: Parameters) -> bool:
        return len(parameters) == 1 and parameters[0] in SYMBOLS

    def describe(self, parameters: Parameters, size: int) -> str:
        return SYMBOLS[parameters[0]]
