"""Predicting a block's code lengths from its symbols' frequencies, with zlib's ties and limits."""

from .....native.compiler.jit import Record, View, inline
from ..state import MAX_BITS

HEIGHT_BITS = 8
HEIGHT_MASK = (1 << HEIGHT_BITS) - 1


@inline
def _sift(forest: Record, size: int, place: int) -> None:
    heap, keys = forest.heap, forest.keys
    node = heap[place]
    while 2 * place <= size:
        child = 2 * place
        if child < size and keys[heap[child + 1]] <= keys[heap[child]]:
            child += 1
        if keys[node] <= keys[heap[child]]:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = node


@inline
def _plant(forest: Record, frequencies: View, first: int, count: int) -> tuple[int, int]:
    """Put the symbols that occur in the heap, and others until it has two. Return its size and the last."""
    size, last = 0, -1
    for symbol in range(count):
        forest.keys[symbol], forest.depths[symbol] = frequencies[first + symbol] << HEIGHT_BITS, 0
        if forest.keys[symbol]:
            size, last = size + 1, symbol
            forest.heap[size] = symbol
    while size < 2:
        symbol = last + 1 if last < 2 else 0
        size, last = size + 1, max(last, symbol)
        forest.heap[size], forest.keys[symbol] = symbol, 1 << HEIGHT_BITS
    return size, last


@inline
def _limit(forest: Record, count: int, most: int, excess: int) -> None:
    """Make room for the leaves that were too deep, and hand out the lengths again, longest to rarest."""
    counts = forest.counts
    for _ in range(0, excess, 2):
        length = most - 1
        while counts[length] == 0:
            length -= 1
        counts[length] -= 1
        counts[length + 1] += 2
        counts[most] -= 1
    place = 0
    for length in range(most, 0, -1):
        for _ in range(counts[length]):
            while forest.merged[place] >= count:
                place += 1
            forest.depths[forest.merged[place]] = length
            place += 1


@inline
def predict_lengths(forest: Record, frequencies: View, first: int, count: int, most: int) -> int:
    """Leave lengths of up to `most` in `forest.depths`. Return the number of symbols up to the last used."""
    heap, keys = forest.heap, forest.keys
    size, last = _plant(forest, frequencies, first, count)
    for place in range(size // 2, 0, -1):
        _sift(forest, size, place)
    merges = size - 1
    for merge in range(merges):
        rarest, heap[1], size = heap[1], heap[size], size - 1
        _sift(forest, size, 1)
        other, parent = heap[1], count + merge
        forest.merged[2 * merge], forest.merged[2 * merge + 1] = rarest, other
        forest.parents[rarest] = forest.parents[other] = heap[1] = parent
        height = max(keys[rarest] & HEIGHT_MASK, keys[other] & HEIGHT_MASK) + 1
        keys[parent] = (keys[rarest] & ~HEIGHT_MASK) + (keys[other] & ~HEIGHT_MASK) + height
        _sift(forest, size, 1)
    for length in range(MAX_BITS + 1):
        forest.counts[length] = 0
    forest.depths[heap[1]] = excess = 0
    for place in range(2 * merges - 1, -1, -1):
        node = forest.merged[place]
        depth = forest.depths[forest.parents[node]] + 1
        excess += 1 if depth > most else 0
        forest.depths[node] = min(depth, most)
        forest.counts[min(depth, most)] += 1 if node < count else 0
    if excess:
        _limit(forest, count, most, excess)
    return last + 1
