"""Context-tree weighting.

The L nodes of a branch have the same counts, so together they weigh their estimator against what lies below
at odds of (2^L − 1)β, where β is the deepest one's. A branch of full depth is a plain estimator.
"""

from ....native.compiler.jit import Record, inline
from ....native.compiler.records import prefetch
from ....native.compiler.scalars import trailing_zeros
from ..trees import SPARE_BRANCHES, ContextTree
from .estimator import quantise
from .loop import coding_loop
from .weighting import estimate, learn, lift, weigh

DEPTH_BITS = 8
DEPTH_MASK = (1 << DEPTH_BITS) - 1
AHEAD = 2  # at each depth, the four nodes that can be visited this many bits later share a cache line


@inline
def _dense_index(history: int, depth: int) -> int:
    return 1 << depth | history & ((1 << depth) - 1)


@inline
def _new_branch(tree: Record, history: int, depth: int) -> int:
    tree.branch_count += 1
    tree.branches[tree.branch_count].label = (history & ((1 << depth) - 1)) << DEPTH_BITS | depth
    return tree.branch_count


@inline
def _split(tree: Record, index: int, depth: int) -> int:
    """Make the nodes of branch `index` down to `depth` a branch of their own, and return that."""
    lower = tree.branches[index]
    context, lower_depth = lower.label >> DEPTH_BITS, lower.label & DEPTH_MASK
    upper_index = _new_branch(tree, context, depth)
    upper = tree.branches[upper_index]
    upper.node.counts[0], upper.node.counts[1] = lower.node.counts[0], lower.node.counts[1]
    upper.children[context >> depth & 1] = index
    if lower_depth < tree.depth:
        upper.node.beta = lift(lower.node.beta, lower_depth - depth)
    return upper_index


@inline
def _descend(tree: Record, history: int) -> int:
    """List the branches on the path, making any that are missing. Return the last one's place."""
    links, link = tree.roots, history & (len(tree.roots) - 1)
    prefetch(links, history << AHEAD + 1 & (len(links) - 1))
    prefetch(tree.branches, links[history << 1 & (len(links) - 1)])
    prefetch(tree.branches, links[(history << 1 | 1) & (len(links) - 1)])
    above, place = tree.dense_depth - 1, tree.dense_depth
    while True:
        if links[link] == 0:
            links[link] = _new_branch(tree, history, tree.depth)
        label = tree.branches[links[link]].label
        depth, shared = label & DEPTH_MASK, trailing_zeros(history ^ label >> DEPTH_BITS)
        if shared < depth:
            links[link], depth = _split(tree, links[link], shared), shared
        tree.visits[place].index, tree.visits[place].length = links[link], depth - above
        if depth == tree.depth:
            return place
        links, link = tree.branches[links[link]].children, history >> depth & 1
        above, place = depth, place + 1


@inline
def _leaf(tree: Record, history: int) -> Record:
    if tree.dense_depth == tree.depth:
        return tree.nodes[_dense_index(history, tree.depth)]
    return tree.branches[tree.visits[tree.last_visit].index].node


@inline
def predict(tree: Record, history: int, t: int) -> int:
    prefetch(tree.nodes, _dense_index(history << AHEAD, tree.dense_depth))
    if tree.dense_depth == tree.depth:
        tree.last_visit = tree.depth
    elif tree.branch_count + SPARE_BRANCHES <= len(tree.branches):  # a damaged block stays on its last path
        tree.last_visit = _descend(tree, history)
    probability = estimate(_leaf(tree, history))
    for place in range(tree.last_visit - 1, tree.dense_depth - 1, -1):
        visit = tree.visits[place]
        probability = weigh(tree.branches[visit.index].node, visit, visit.length, probability)
    for depth in range(tree.dense_depth - 1, -1, -1):
        visit, index = tree.visits[depth], _dense_index(history, depth)
        visit.index = index
        prefetch(tree.nodes, _dense_index(history << AHEAD, depth))
        probability = weigh(tree.nodes[index], visit, 1, probability)
    return quantise(probability)


@inline
def update(tree: Record, history: int, t: int, bit: int) -> None:
    _leaf(tree, history).counts[bit] += 1
    for place in range(tree.dense_depth, tree.last_visit):
        learn(tree.branches[tree.visits[place].index].node, tree.visits[place], bit)
    for depth in range(tree.dense_depth):
        learn(tree.nodes[tree.visits[depth].index], tree.visits[depth], bit)


run = coding_loop(ContextTree, predict, update)
