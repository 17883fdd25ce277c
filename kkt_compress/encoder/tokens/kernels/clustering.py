"""A 16-ary code tree in which tokens with like neighbours share a prefix, and branches weigh about the same.

The first nibbles of a code are then a class of words, which the words before predict well, and which predicts
the word after. Each node moves its tokens, one at a time, to the child whose other tokens best explain their
neighbours. Everything is in integers; a logarithm is the bits of a float, which every processor rounds alike.
"""

import ctypes

from ....models.mix.tokens.state import INNER, ROOTS
from ....native.compiler import lanes
from ....native.compiler.jit import Lanes, Record, entry, inline
from ....native.compiler.records import writer
from ....native.compiler.scalars import bit_length, choose
from ....native.runtime.buffers import vector
from ..state import FLAGS_SHIFT, KEY_BYTES, NEIGHBOURS, RANKS, Clusters, Scores

FULL = 1  # there are too many nodes
ONE = 256  # one sighting of a neighbour
PRIOR = 50 * ONE  # sightings that every child starts with, shared out as in the whole text
LOG_SHIFT = 11  # leaves 12 fraction bits of a logarithm to base 2
BALANCE = 1200  # in those units: what a sample pays for joining a child of average weight
CROWDED = 1 << 26  # what a token pays for pushing a child's tokens a level down
LEAF_SHARE = 40  # a token that is more than one in this many of its node's is a leaf there
FILL = 12  # tokens that the last nodes aim at, so that clusters have some slack
CLUSTERED_LEVELS = 3  # below these, tokens are dealt out evenly, which keeps codes within the format's depth

all_children, write_scores = lanes.filler(Scores), writer(Scores)
to_floats, as_scores = (
    lanes.converter("sitofp", vector(ctypes.c_float, 16)),
    lanes.converter("bitcast", Scores),
)


@inline
def _log(counts: Lanes) -> Lanes:
    return as_scores(to_floats(counts)) >> LOG_SHIFT


@inline
def _samples_of(clusters: Record, token: int) -> tuple[int, int]:
    """Where a token's neighbours start and stop."""
    start = 2 * token * clusters.depth
    return start, start + 2 * min(clusters.counts[token], clusters.depth)


@inline
def _rank_neighbours(clusters: Record) -> None:
    """Turn samples from tokens into neighbours, and give each neighbour its prior."""
    samples, ranks, seen, total = clusters.samples, clusters.ranks, clusters.seen, 0
    for rank in range(len(clusters.by_count)):
        token = clusters.by_count[rank]
        look = clusters.entries[token].shape >> FLAGS_SHIFT << 3 | clusters.keys[token * KEY_BYTES + 1] >> 5
        ranks[token] = rank if rank < RANKS else RANKS + look
        total += clusters.counts[token]
    for token in range(len(ranks)):
        start, stop = _samples_of(clusters, token)
        for place in range(start, stop):
            samples[place] = 2 * ranks[samples[place]] + (place & 1)
        seen[2 * ranks[token]] += clusters.counts[token] * (PRIOR // 2) // total
    for neighbour in range(NEIGHBOURS):
        seen[2 * neighbour] = seen[2 * neighbour + 1] = seen[2 * neighbour] + 1


@inline
def _move(clusters: Record, token: int, child: int, sign: int, totals: Lanes) -> Lanes:
    """Add a token to a child, or take it out. A sample weighs the root of the occurrences it stands for."""
    start, stop = _samples_of(clusters, token)
    count, seen, samples = clusters.counts[token], clusters.seen, clusters.samples
    change = clusters.own[child] & sign * (ONE << (bit_length(count // clusters.depth) >> 1))
    for place in range(start, stop):
        seen[samples[place]] += change
    clusters.loads[child] += sign * count
    clusters.sizes[child] += sign
    return totals + change * (stop - start)


@inline
def _best_child(clusters: Record, token: int, children: int, totals: Lanes, toll: int, room: int) -> int:
    """`toll` is what a sample pays for each occurrence that a child already has, times 2^16."""
    start, stop = _samples_of(clusters, token)
    scores = _log(totals) * (start - stop)
    for place in range(start, stop):
        scores += _log(clusters.seen[clusters.samples[place]])
    write_scores(clusters.scores, 0, scores)
    best, best_score = 0, -1 << 62
    for child in range(children):
        cost = (clusters.loads[child] * toll * (stop - start) >> 16) + choose(
            clusters.sizes[child] >= room, CROWDED, 0
        )
        score = clusters.scores[child] - cost
        best, best_score = choose(score > best_score, child, best), max(score, best_score)
    return best


@inline
def _cluster(clusters: Record, start: int, stop: int, children: int, weight: int) -> None:
    """Share out members among children. The commonest found one each. A last round empties them again."""
    totals, toll = all_children(PRIOR), (BALANCE * children << 16) // weight
    room = 16 if stop - start <= 16 * children else stop - start
    for turn in range(clusters.rounds + 1):
        for index in range(start, stop):
            token = clusters.members[index]
            if turn:
                totals = _move(clusters, token, clusters.children[token], -1, totals)
            if turn < clusters.rounds:
                is_founder = turn == 0 and index - start < children
                child = (
                    index - start
                    if is_founder
                    else _best_child(clusters, token, children, totals, toll, room)
                )
                clusters.children[token] = child
                totals = _move(clusters, token, child, 1, totals)


@inline
def _split(clusters: Record, number: int) -> int:
    """Give a node its leaves, and a new node for each child with several members."""
    node, members, counts = clusters.nodes[number], clusters.members, clusters.counts
    start, stop, is_clustered = node.start, node.stop, node.depth < CLUSTERED_LEVELS
    weight = 0
    for index in range(start, stop):
        weight += counts[members[index]]
        clusters.homes[members[index]] = number
    if stop - start <= 16:
        return 0
    children = min(-((16 - stop + start) // (FILL - 1)), 16)
    while is_clustered and children > 1 and counts[members[start + 16 - children]] * LEAF_SHARE > weight:
        children -= 1
    for _ in range(16 - children):
        weight -= counts[members[start]]
        start += 1
    if is_clustered and children > 1:
        _cluster(clusters, start, stop, children, weight)
    else:
        for index in range(start, stop):
            clusters.children[members[index]] = index % children
    filled = start
    for child in range(children):
        first = filled
        for index in range(start, stop):
            clusters.spare[filled] = members[index]
            filled += choose(clusters.children[members[index]] == child, 1, 0)
        if filled - first > 1:
            if clusters.node_count == len(clusters.nodes):
                return FULL
            added = clusters.nodes[clusters.node_count]
            added.start, added.stop, added.depth, added.parent = first, filled, node.depth + 1, number
            clusters.node_count += 1
    for index in range(start, stop):
        members[index] = clusters.spare[index]
    return 0


@entry(Clusters)
def build_tree(clusters: Record, _: int) -> int:
    """Fill in the parents, of the nodes and then of the entries in their listing's order."""
    _rank_neighbours(clusters)
    filled = 0
    for root in range(ROOTS):
        clusters.nodes[root].start = filled
        for rank in range(len(clusters.by_count)):
            token = clusters.by_count[rank]
            if clusters.entries[token].shape >> FLAGS_SHIFT & INNER == root * INNER:
                clusters.members[filled] = token
                filled += 1
        clusters.nodes[root].stop = filled
    clusters.node_count, number = ROOTS, 0
    while number < clusters.node_count:
        if _split(clusters, number):
            return FULL
        clusters.parents[number] = clusters.nodes[number].parent
        number += 1
    for place in range(len(clusters.order)):
        clusters.parents[number + place] = clusters.homes[clusters.order[place]]
    return 0
