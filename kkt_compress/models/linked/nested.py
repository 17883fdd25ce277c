"""Reading a linked block's parameters, and the streams in it that other models have coded."""

import itertools

from ...errors import CorruptError
from ...native.runtime.buffers import Buffer
from ..base import MAX_PARAMETERS, Coded, Model, Parameters, Partial, Progress, scaled
from ..wrapper.header import MAX_NUMBER, Stream


def check_payload_size(payload: Buffer, stated: int) -> None:
    if len(payload) != stated:
        raise CorruptError("a linked block's streams do not add up to its payload")


class Nested(Stream):
    """As in the wrapper, but it may be empty, and its model may be one that takes a reference."""

    @classmethod
    def of(cls, length: int, coded: Coded) -> "Nested":
        return cls(length, len(coded.payload), coded.model, coded.parameters)

    def numbers(self) -> Parameters:
        if not self.length:
            return (0,)
        return self.length, self.payload_size, self.number, len(self.parameters), *self.parameters

    def memory(self, model: Model | None = None) -> int:
        """Checks the parameters. Here and below, `model` stands in for one that is not ordinary."""
        return (model or self.model).decode_memory(self.parameters, self.length) if self.length else 0

    def work(self, model: Model | None = None) -> int:
        return (model or self.model).decode_work(self.parameters, self.length) if self.length else 0

    def describe(self, model: Model | None = None) -> str:
        return (model or self.model).describe(self.parameters, self.length) if self.length else ""

    def decode(self, payload: Buffer, progress: Progress, share: int, model: Model | None = None) -> Buffer:
        """Its progress counts as `share` bytes."""
        check_payload_size(payload, self.payload_size)
        if not self.length:
            progress(share)
            return b""
        progress = scaled(progress, self.length, share)
        return (model or self.model).decode(self.parameters, payload, self.length, progress)

    def decode_partial(self, payload: Buffer, progress: Progress, model: Model | None = None) -> Partial:
        if not self.length:
            return Partial.of_start(b"")
        return (model or self.model).decode_partial(self.parameters, payload, self.length, progress)


class Numbers:
    """Parameters, taken in order and checked."""

    def __init__(self, parameters: Parameters) -> None:
        self._numbers = iter(parameters)

    def take(self, name: str, least: int = 0, greatest: int = MAX_NUMBER) -> int:
        number = next(self._numbers, None)
        if number is None or not least <= number <= greatest:
            raise CorruptError(f"a linked block's {name} is missing or out of range")
        return number

    def nested(self, longest: int) -> Nested:
        if not (length := self.take("stream length", 0, longest)):
            return Nested(0)
        payload_size, model = self.take("payload size"), self.take("model")
        count = self.take("number of parameters", 0, MAX_PARAMETERS)
        parameters = tuple(itertools.islice(self._numbers, count))
        if len(parameters) < count:
            raise CorruptError("a linked block lacks a parameter")
        return Nested(length, payload_size, model, parameters)

    def finish(self) -> None:
        if next(self._numbers, None) is not None:
            raise CorruptError("a linked block has too many parameters")
