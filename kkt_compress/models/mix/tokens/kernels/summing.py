"""Coding one nibble from the sum of its contexts' log-odds, with all 15 nodes of its tree in one vector.

Slots are those of `nibbles`, but an estimator holds log-odds, and learns from the error of the sum. It so
keeps only what the other contexts miss, and needs no weight and no logarithm: a context costs less.
As in a KT estimator, the steps shrink as evidence gathers. Evidence is error, so a context that has been
right all along stays quick to change.

Scales: a counter is 12 bits of log2-odds times 2^8 above a 4-bit count. Sums and trust have 10 fraction bits,
and errors 15. Updates smaller than one unit are dithered, not lost.
"""

from .....native.compiler import lanes
from .....native.compiler.jit import Record, View, inline
from .....native.compiler.lanes import rounded_product, saturating_add, times_sign
from .....native.compiler.records import prefetch
from .....native.compiler.scalars import shift_right, unlikely
from ...kernels.logistic import squash
from ...kernels.nibbles import (
    CHECK,
    COUNT_MASK,
    HASH_B,
    HISTORY,
    RATE_PERIOD,
    find_slot,
    hash_of,
    rate_after,
    read_nodes,
    walk,
    write_nodes,
)
from ...state import DITHER_BITS, SLOT_BYTES
from ..state import LEVELS, STATES

BUCKET_BYTES = 2 * SLOT_BYTES
TO_SUM = 2  # bits from a counter's scale to a sum's. The count stays in, as a negligible bias
TO_RATE = 2  # bits that make a rate's unit 1/64
# A count grows if it is below the error in 32nds, plus 4 for each halving of a dither's odds, less 17.
# That is about as likely as the squared error times the rate.
ERROR_SHIFT, DITHER_SHIFT, COUNT_OFFSET = 10, 2, 17 + 4 * 9


@inline
def _bucket(table: View, hashed: int, node: int) -> int:
    """A context's buckets follow one another by node, so those of a token's first nibbles share a page."""
    return (hashed // (256 // BUCKET_BYTES) + node * BUCKET_BYTES) & (len(table) - 2 * BUCKET_BYTES)


@inline
def _fetch(table: View, hashed: int, nodes: tuple[int, int]) -> None:
    prefetch(table, _bucket(table, hashed, nodes[0]))
    prefetch(table, _bucket(table, hashed, nodes[1]))


@inline
def begin(summer: Record, features: View, root: int, hashes: Record, nodes: tuple[int, int]) -> None:
    """Hash a token's contexts, each as its first bucket above its check, and fetch the slots at two nodes."""
    table, key_shift, sources = summer.table, summer.key_shift, summer.sources[root]
    for i in range(len(sources)):
        hashed = hashes.inputs[i] = shift_right(hash_of(sources[i].context, features), key_shift)
        _fetch(table, hashed, nodes)


@inline
def fetch(summer: Record, root: int, hashes: Record, nodes: tuple[int, int]) -> None:
    """Start to bring the slots at two more nodes of the code tree into the cache."""
    table = summer.table
    for i in range(len(summer.sources[root])):
        _fetch(table, hashes.inputs[i], nodes)


@inline
def learn(core: Record, summer: Record) -> None:
    """Learn from the last nibble. Call it once before each nibble, after asking for that one's slots."""
    table, path, signs, inputs = summer.table, summer.path, core.constants.signs, summer.inputs
    dither = core.constants.dithers[shift_right(summer.steps * HASH_B, 64 - DITHER_BITS)]
    rounding, histories = dither.rounding, summer.nibble * 256
    error = (path.target - read_nodes(summer.predicted, 0)) & path.mask
    reach = (times_sign(error, error) >> ERROR_SHIFT) + ((dither.count_limit << DITHER_SHIFT) - COUNT_OFFSET)
    count_limit = lanes.unsigned_minimum(reach & lanes.greater(reach, 0), COUNT_MASK) & path.mask
    trust_step = (rounded_product(error, summer.trust_rate) + rounding) >> 4
    hint = summer.hint
    summer.hints[hint] = saturating_add(summer.hints[hint], times_sign(trust_step, summer.hint_signs))
    error >>= TO_RATE
    for i in range(inputs):
        pending = summer.pending[i]
        source, slot, counters, history = pending.source, pending.slot, pending.counters, pending.history
        cell, check = pending.cell, pending.check
        source.trust[cell] = saturating_add(source.trust[cell], times_sign(trust_step, signs[history & 15]))
        counts = counters & COUNT_MASK
        step = (rounded_product(error, lanes.look_up_high(source.rates, counts)) + rounding) & -16
        write_nodes(table, slot, saturating_add(counters - lanes.greater(count_limit, counts), step))
        table[slot + CHECK], table[slot + HISTORY] = check, summer.next_history[histories + history]
    if unlikely(summer.steps % RATE_PERIOD == 0):
        summer.trust_rate = rate_after(summer.steps, summer.final_trust_rate)


@inline
def code_nibble(
    core: Record,
    summer: Record,
    hashes: Record,
    decoding: bool,
    nibble: int,
    place: tuple[int, int, int],
    hint: tuple[int, int],
) -> int:
    """Code a nibble, whose `place` is a root, a node and its depth.

    `hint` is the match model's expected nibble, and which of the summer's hints says how far to trust it.
    """
    (root, node, depth), (expected, trust) = place, hint
    table, constants, sources = summer.table, core.constants, summer.sources[root]
    summer.hint, summer.hint_signs = trust, constants.signs[expected]
    total = times_sign(summer.hints[trust], constants.signs[expected])
    cells = min(depth, LEVELS - 1) * STATES
    summer.inputs = len(sources)
    for i in range(len(sources)):
        pending, source = summer.pending[i], sources[i]
        check = hashes.inputs[i] & 255
        slot, home = find_slot(table, _bucket(table, hashes.inputs[i], node), check)
        history, counters = table[slot + HISTORY], read_nodes(table, slot)
        cell = cells + (history >> 4)
        recency = times_sign(source.trust[cell], constants.signs[history & 15])
        total = saturating_add(total, saturating_add(counters >> TO_SUM, recency))
        pending.counters, pending.slot, pending.source = counters, home, source
        pending.cell, pending.check, pending.history = cell, check, history
    write_nodes(summer.predicted, 0, squash(total, constants))
    nibble = walk(core.coder, decoding, summer.predicted, nibble)
    summer.path, summer.nibble = constants.paths[nibble], nibble
    summer.steps += 1
    return nibble
