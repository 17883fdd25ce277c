"""The original bytes as they are, for data that no model shortens."""

from ..errors import CorruptError
from ..native.runtime.buffers import Buffer
from .base import Coded, Parameters, Partial, Progress, Settings, reject_other_options

NUMBER = 0
BLOCK_SIZE = 16 << 20


class Store:
    def check(self, settings: Settings) -> None:
        reject_other_options(settings)

    def block_size(self, settings: Settings, requested: int | None) -> int:
        return requested or BLOCK_SIZE

    def encode_memory(self, settings: Settings, size: int) -> int:
        return 0

    def encode(self, data: Buffer, settings: Settings, progress: Progress) -> Coded:
        progress(len(data))
        return Coded(NUMBER, (), data)

    def decode_memory(self, parameters: Parameters, size: int) -> int:
        if parameters:
            raise CorruptError("a stored block has no parameters")
        return 0

    def decode(self, parameters: Parameters, payload: Buffer, size: int, progress: Progress) -> Buffer:
        if len(payload) != size:
            raise CorruptError("a stored block's lengths differ")
        progress(size)
        return payload

    def decode_work(self, parameters: Parameters, size: int) -> int:
        return size

    def decode_partial(
        self, parameters: Parameters, payload: Buffer, size: int, progress: Progress
    ) -> Partial:
        return Partial.of_start(memoryview(payload)[:size])

    def describe(self, parameters: Parameters, size: int) -> str:
        return ""


MODEL = Store()
