"""The codec "kkt" for arrays in Zarr's format 3, which does not take codecs from numcodecs."""

import asyncio
import dataclasses
from collections.abc import Callable
from typing import Any, Self

from zarr.abc.codec import BytesBytesCodec

from ..streams.options import DEFAULT_LEVEL
from .numcodecs import Kkt


@dataclasses.dataclass(frozen=True)
class KktCodec(BytesBytesCodec):
    is_fixed_size = False

    level: int = DEFAULT_LEVEL

    def __post_init__(self) -> None:
        Kkt(self.level)  # refuses a bad level now, and not at the first write

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return cls(**data.get("configuration", {}))

    def to_dict(self) -> dict[str, Any]:
        return {"name": Kkt.codec_id, "configuration": {"level": self.level}}

    async def _encode_single(self, chunk: Any, spec: Any) -> Any:
        return await _apply(Kkt(self.level).encode, chunk, spec)

    async def _decode_single(self, chunk: Any, spec: Any) -> Any:
        return await _apply(Kkt(self.level).decode, chunk, spec)

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: Any) -> int:
        raise NotImplementedError("the size depends on the data")


async def _apply(function: Callable[[Any], bytes], chunk: Any, spec: Any) -> Any:
    return spec.prototype.buffer.from_bytes(await asyncio.to_thread(function, chunk.as_numpy_array()))
