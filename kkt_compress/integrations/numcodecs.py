"""The numcodecs codec "kkt", which is also a compressor for arrays in Zarr's format 2."""

from typing import Any

from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray, ndarray_copy

from ..streams.oneshot import compress, decompress
from ..streams.options import DEFAULT_LEVEL, make_encoding


class Kkt(Codec):
    """Each chunk is an archive, coded on one thread: the callers run many chunks at once."""

    codec_id = "kkt"

    def __init__(self, level: int = DEFAULT_LEVEL) -> None:
        self.level = make_encoding(level=level).settings.level

    def encode(self, buf: Any) -> bytes:
        return compress(ensure_contiguous_ndarray(buf), self.level, threads=1)

    def decode(self, buf: Any, out: Any = None) -> Any:
        limit = None if out is None else ensure_contiguous_ndarray(out).nbytes
        return ndarray_copy(decompress(ensure_contiguous_ndarray(buf), threads=1, output_limit=limit), out)
