"""Partition tree weighting. The node at height i covers the current aligned run of 2^i bits."""

from ....native.compiler.jit import Record, inline
from ....native.compiler.scalars import trailing_zeros
from ..trees import PartitionTree
from .estimator import quantise
from .loop import coding_loop
from .weighting import learn, weigh


@inline
def predict(tree: Record, history: int, t: int) -> int:
    probability = 0.5  # height 0 covers one bit, so it never has a past
    for height in range(1, len(tree.nodes)):
        probability = weigh(tree.nodes[height], tree.visits[height], 1, probability)
    return quantise(probability)


@inline
def update(tree: Record, history: int, t: int, bit: int) -> None:
    for height in range(1, len(tree.nodes)):
        learn(tree.nodes[height], tree.visits[height], bit)
    for finished in range(1, min(trailing_zeros(t + 1) + 1, len(tree.nodes))):
        node = tree.nodes[finished]
        node.counts[0] = node.counts[1] = node.beta = 0


run = coding_loop(PartitionTree, predict, update)
