"""Where a block ends if its content decides."""

from ....native.compiler.jit import Record, entry
from ..state import Chunk
from .common import ROLLED_BYTES, roll


@entry(Chunk)
def least_hash(chunk: Record, first: int) -> int:
    """The last place after `first`, which is ROLLED_BYTES or more, where the rolling hash is least."""
    data = chunk.data
    hashed = least = cut = 0
    for position in range(first - ROLLED_BYTES, len(data)):
        hashed = roll(hashed, data[position])
        if position == first or hashed <= least:
            least, cut = hashed, position + 1
    return cut
