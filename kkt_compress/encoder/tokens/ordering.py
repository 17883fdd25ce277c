"""A code tree for text that is mostly numbers: those close in value share a prefix.

The first nibbles of a code are then a number's size, and those of the number above it are a useful context.
"""

import bisect
import itertools
import math
from array import array
from collections.abc import Sequence

from ...models.mix.tokens.state import MAX_DEPTH, ROOTS

FILL = 10  # entries that a node aims at, since each costs its parent and has to be learned
EVEN_LEVELS = 4  # the last levels are divided by count of entries, so that any vocabulary fits the depth


def value_of(text: bytes) -> float:
    """Infinite for what is not a number."""
    try:
        value = float(text.replace(b",", b"."))
    except ValueError:
        return math.inf
    return value if math.isfinite(value) else math.inf


def tree_by_order(members: Sequence[Sequence[int]], counts: Sequence[int]) -> tuple[array, list[int]]:
    """From each root's entries in order: the parent of each node, and the node of each entry."""
    parents, homes = array("H", [0] * ROOTS), [0] * len(counts)
    subtrees = [(entries, 0) for entries in members]
    for node, (entries, depth) in enumerate(subtrees):
        weights = [counts[entry] if depth < MAX_DEPTH - EVEN_LEVELS else 1 for entry in entries]
        for run in _runs(entries, weights):
            if len(run) == 1:
                homes[run[0]] = node
            else:
                parents.append(node)
                subtrees.append((run, depth + 1))
    return parents, homes


def _runs(entries: Sequence[int], weights: list[int]) -> list[Sequence[int]]:
    """Up to 16, of about equal weight."""
    if len(entries) <= 16:
        return [[entry] for entry in entries]
    before = [*itertools.accumulate(weights, initial=0)]
    runs, start = [], 0
    for left in range(min(-(-len(entries) // FILL), 16), 0, -1):
        share = before[start] + (before[-1] - before[start]) // left
        stop = max(bisect.bisect(before, share) - 1, start + 1)
        runs.append(entries[start:stop])
        if (start := stop) == len(entries):
            break
    return runs
