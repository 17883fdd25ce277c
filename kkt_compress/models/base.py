"""The interface between the container and the models."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple, Protocol, Unpack, cast

from ..native.runtime.buffers import Buffer
from .options import MODEL_OPTIONS, ModelOptions

if TYPE_CHECKING:
    from .linked.reference import Dictionary

MIN_BLOCK_SIZE = 1 << 10
MAX_BLOCK_SIZE = 1 << 30
SHORTEST_SHARE = 4  # a block that is cut by its content has at least the block size over this
MAX_PARAMETERS = 1 << 16

# Work is counted in steps: one context consulted for one bit or nibble, which takes a few nanoseconds.
# Each byte of an output limit pays for this many. The default encoder must keep its blocks within that.
STEPS_PER_BYTE = 1 << 10
MEMORY_PER_STEP = 1 << 10  # bytes of fresh tables whose setting up counts as one step
PARTIAL_STEP = 3 << 6  # bytes decoded between looks at where a cut payload ends; whole samples of any width

# What a block's header tells its model: up to MAX_PARAMETERS integers from 0 to 2^64 - 1.
Parameters = tuple[int, ...]

# Told how many more original bytes are done, several times a second. It may raise, to abandon the block.
Progress = Callable[[int], None]


def ignore_progress(nbytes: int) -> None:
    """The Progress of a caller that does not care."""


def scaled(progress: Progress, length: int, size: int) -> Progress:
    """A Progress for a stream of `length` bytes, which stands for `size` bytes of its caller's."""
    done = 0

    def report(nbytes: int) -> None:
        nonlocal done
        before, done = done, min(done + nbytes, length)
        progress(done * size // length - before * size // length)

    return report


def uncounted(progress: Progress) -> Progress:
    """A Progress for work that finishes none of its caller's bytes, which may still abandon it."""
    return lambda _: progress(0)


def joined(ranges: Iterable[range]) -> list[range]:
    """In order, with neighbours made one."""
    result: list[range] = []
    for part in sorted(ranges, key=lambda part: part.start):
        start = result.pop().start if result and result[-1].stop == part.start else part.start
        result.append(range(start, part.stop))
    return result


class Settings:
    """The encoder's options. With the input, they alone decide the archive's bytes.

    `options` holds only those that are set. Without `model`, it is the one that they imply, or "auto".
    """

    def __init__(self, model: str | None = None, level: int = 6, **options: Unpack[ModelOptions]) -> None:
        if unknown := sorted(options.keys() - MODEL_OPTIONS.keys()):
            raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
        self.level = level
        self.options = cast(
            ModelOptions, {name: value for name, value in options.items() if value is not None}
        )
        implied = filter(None, (MODEL_OPTIONS[name].implies for name in self.options))
        self.model = next(implied, "auto") if model is None else model


class Coded(NamedTuple):
    """One block, as a model wrote it."""

    model: int  # the model's number in the format
    parameters: Parameters
    payload: Buffer


class Partial(NamedTuple):
    """What part of a payload gives of its block. None of it is verified."""

    data: Buffer  # from the block's start; only the bytes in `known` mean anything
    known: tuple[range, ...]  # in order, with gaps between them, and none empty

    @classmethod
    def of_start(cls, data: Buffer) -> "Partial":
        return cls(data, (range(len(data)),) if len(data) else ())

    @property
    def start(self) -> Buffer:
        """The bytes before the first gap."""
        return self.data[: self.known[0].stop if self.known and self.known[0].start == 0 else 0]


class Encoder(Protocol):
    """Writes blocks, of any model. Sizes are those of a block's original bytes.

    Memory is in bytes, without the caller's input buffer.
    """

    def check(self, settings: Settings) -> None:
        """Raise ValueError for settings that this model does not take."""

    def block_size(self, settings: Settings, requested: int | None) -> int:
        """The default block size, or `requested`. Raise ValueError, saying why, if that is too large."""

    def encode_memory(self, settings: Settings, size: int) -> int:
        """The most that `encode` allocates, its payload included."""

    def encode(self, data: Buffer, settings: Settings, progress: Progress) -> Coded: ...


class Model(Protocol):
    """Reads the blocks of one model number. Sizes and memory are as for `Encoder`."""

    def decode_memory(self, parameters: Parameters, size: int) -> int:
        """The most that `decode` allocates, its result included.

        Loads no kernel. Raises CorruptError for parameters out of range, UnsupportedError for unknown ones.
        """

    def decode(self, parameters: Parameters, payload: Buffer, size: int, progress: Progress) -> Buffer:
        """`size` bytes, or CorruptError, from any payload. `decode_memory` has accepted the parameters."""

    def decode_work(self, parameters: Parameters, size: int) -> int:
        """The most steps that `decode` takes, roughly. `decode_memory` has accepted the parameters."""

    def decode_partial(
        self, parameters: Parameters, payload: Buffer, size: int, progress: Progress
    ) -> Partial:
        """What the first bytes of a payload decide, in the memory of `decode`. Never raises CorruptError.

        If the payload is only cut, every known byte is right. If it is damaged, they are up to the damage.
        """

    def describe(self, parameters: Parameters, size: int) -> str:
        """The parameters in a few words, for listings."""


class Need:
    """What a block needs: a base, by its XXH64 and size, or a dictionary, by the top half of its XXH64."""

    def __init__(self, fingerprint: int, size: int | None) -> None:
        self.fingerprint, self.size = fingerprint, size

    def is_met_by(self, fingerprint: int, size: int) -> bool:
        given = (fingerprint >> 32, None) if self.size is None else (fingerprint, size)
        return given == (self.fingerprint, self.size)

    def __str__(self) -> str:
        if self.size is None:
            return f"dictionary {self.fingerprint:08x}"
        return f"base {self.fingerprint:016x} of {self.size} bytes"


class Linked(Protocol):
    """What a model has besides, if its blocks refer to bytes outside them."""

    def need(self, parameters: Parameters, size: int) -> Need | None:
        """`decode_memory` has accepted the parameters."""

    def given(self, reference: "Dictionary | None") -> Model:
        """The model that decodes with `reference`, and raises MissingReferenceError if it is wrong."""


def reject_other_options(settings: Settings, *taken: str) -> None:
    """Raise ValueError if a model option other than `taken` is set."""
    for name in settings.options:
        if name not in taken:
            raise ValueError(f"model {settings.model} takes no {name}")
