"""Ending blocks where their content says, so that an edit moves no later cut.

A block ends where a hash of the bytes before is least. Unlike a threshold, that finds a place in any data.
"""

from ...models.base import SHORTEST_SHARE
from ...native.runtime.kernel import Kernel
from .state import KERNELS, Chunk

LEAST_HASH = Kernel(f"{KERNELS}.cuts", "least_hash")


def content_cut(full: memoryview) -> int:
    """The length of the block that starts `full`, which has the block size."""
    chunk = Chunk()
    chunk.data.point_at(full)
    return LEAST_HASH(chunk, len(full) // SHORTEST_SHARE)
