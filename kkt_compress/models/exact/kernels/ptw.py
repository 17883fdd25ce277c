"""Partition tree weighting. The node at height i covers the current aligned run of 2^i bits."""

from ....native.jit import Record, inline
from ....native.scalars import trailing_zeros
from ..trees import PartitionTree
from .estimator import quantise
from .loop import coding_loop
from .weighting import learn, unpack, weigh


@inline
def predict(tree: Record, history: int, t: int) -> int:
    probability = 0.5  # height 0 covers one bit, so it never has a past
    for height in range(1, len(tree.nodes)):
        node = tree.nodes[height]
        probability = weigh(node, tree.visits[height], unpack(node.beta), probability)
    return quantise(probability)


@inline
def update(tree: Record, history: int, t: int, bit: int) -> None:
    finished = trailing_zeros(t + 1)
    for height in range(1, len(tree.nodes)):
        node = tree.nodes[height]
        if height > finished:
            learn(node, tree.visits[height], bit)
        else:
            node.counts[0] = node.counts[1] = node.beta = 0


run = coding_loop(PartitionTree, predict, update)
