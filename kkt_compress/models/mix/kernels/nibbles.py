"""Coding one nibble from a mixture of KT context models, with all 15 nodes of its tree in one vector.

A context owns a slot of sixteen 16-bit lanes in a hash table. Lane 0 is a check byte and a history byte: the
last nibble seen, and how often in a row (to 7). The others are KT estimators: 12 bits of P(1) - 1/2 above a
4-bit count. `p += (bit - p) / (count + 2)` is the KT estimate; past 8 the count grows more and more rarely,
and the rate stops falling at a limit, so the estimator forgets. All zeros is a slot that has seen nothing.

Scales: logits are log2-odds times 2^11, weights have 14 fraction bits, so their sum has 10. Errors have 15.
Updates smaller than one unit are dithered, not lost.

Learning from a nibble is put off until the next one's slots have been asked for, to hide their cache misses.
`lone` is a compile-time promise that the mixer has one context and no selector, which removes the loops.
"""

from ....coder import PROBABILITY_BITS, steps
from ....native.compiler import lanes
from ....native.compiler.jit import Lanes, Record, View, inline
from ....native.compiler.lanes import rounded_product, saturating_add, times_sign
from ....native.compiler.records import prefetch, read_u16, reader, writer
from ....native.compiler.scalars import choose, count_ones, divide, shift_right, unlikely
from ..features import SLOTS, shift_of
from ..state import DITHER_BITS, EMPTY_SLOT, HINTS, SLOT_BYTES, SLOT_STATES, Nodes
from .logistic import PROBABILITY_MASK, squash, stretch

# Odd 64-bit multipliers, as int64.
HASH_A = 0x2545F4914F6CDD1D
HASH_B = -0x61C8864680B583EB
HASH_NODE = 0x5851F42D4C957F2D

FOUND = shift_of("found")
CHECK, HISTORY, ROOT = range(3)  # bytes of a slot; ROOT is the low one of lane 1, which holds its count
STATE_SHIFT = 5  # in the 16 bits from HISTORY: the run, then the root's count
COUNT_MASK = 15
TO_CODER = PROBABILITY_BITS - 15
MAX_RATE = 1 << 14
RATE_PERIOD = 256  # nibbles between changes of the learning rates

read_nodes, write_nodes, all_nodes = reader(Nodes), writer(Nodes), lanes.filler(Nodes)


@inline
def hash_pair(first: int, second: int) -> int:
    return first * HASH_A + second * HASH_B


@inline
def hash_of(context: Record, features: View) -> int:
    """Only the high bits are well mixed."""
    first = features[context.features[0]] & context.masks[0]
    second = features[context.features[1]] & context.masks[1]
    return hash_pair(first, second) + context.salt


@inline
def _size(mixer: Record, lone: bool) -> tuple[int, int]:
    return (1, 0) if lone else (len(mixer.inputs), mixer.selector_count)


@inline
def hash_contexts(mixer: Record, lone: bool, hashes: Record) -> None:
    inputs, selectors = _size(mixer, lone)
    sources = mixer.inputs
    for i in range(inputs):
        hashes.inputs[i] = hash_of(sources[i].context, mixer.features)
    for k in range(selectors):
        hashes.selectors[k] = hash_of(mixer.selectors[k].context, mixer.features)


@inline
def _place_of(core: Record, hashed: int, node: int) -> tuple[int, int]:
    """A context's bucket, which is two slots in one cache line, and a number that ends in its check."""
    key = shift_right(hashed + node * HASH_NODE, core.key_shift)
    return (key >> 8) * 2 * SLOT_BYTES, key


@inline
def fetch(core: Record, lone: bool, hashes: Record, nodes: tuple[int, int]) -> None:
    """Start to bring into the cache the slots at two nodes that will be needed later."""
    for i in range(_size(core.mixer, lone)[0]):
        prefetch(core.table, _place_of(core, hashes.inputs[i], nodes[0])[0])
        prefetch(core.table, _place_of(core, hashes.inputs[i], nodes[1])[0])


@inline
def find_slot(table: View, bucket: int, check: int) -> tuple[int, int]:
    """The slot to read, which is the empty one if the context has none, and the slot to write."""
    first, second = bucket, bucket + SLOT_BYTES
    in_first, in_second = table[first + CHECK] == check, table[second + CHECK] == check
    empty = len(table) + EMPTY_SLOT
    slot = choose(in_first, first, choose(in_second, second, empty))
    less_used = choose(table[second + ROOT] & COUNT_MASK < table[first + ROOT] & COUNT_MASK, second, first)
    return slot, choose(slot == empty, less_used, slot)


@inline
def _consult(core: Record, source: Record, depth: int) -> tuple[Lanes, int]:
    """One context's share of the log-odds, and 1 if it had a slot."""
    table, check = core.table, source.next_check
    slot, home = find_slot(table, source.bucket, check)
    state, counters = read_u16(table, slot + HISTORY), read_nodes(table, slot)
    logits, signs = stretch(counters), core.constants.signs[state & 15]
    cell = source.cells[depth * SLOT_STATES + (state >> STATE_SHIFT & (SLOT_STATES - 1))]
    source.slot, source.check, source.history = home, check, state
    source.counters, source.logits, source.signs, source.cell = counters, logits, signs, cell
    share = saturating_add(rounded_product(logits, cell.weights), times_sign(cell.trust, signs))
    return share, choose(slot == home, 1, 0)


@inline
def _predict(core: Record, mixer: Record, inputs: int, selectors: int, depth: int) -> Lanes:
    total = times_sign(mixer.hint.trust, mixer.hint_signs)
    seen = 0
    for i in range(inputs):
        share, found = _consult(core, mixer.inputs[i], depth)
        total, seen = saturating_add(total, share), 2 * seen + found
    rows, features = mixer.rows, mixer.features
    for k in range(selectors):
        selector, slots = mixer.selectors[k], seen << FOUND | count_ones(seen)
        features[SLOTS] = slots
        key = selector.key + hash_pair(slots & selector.slots_masks[0], slots & selector.slots_masks[1])
        row = selector.row = shift_right(key, 64 - mixer.row_bits) * (inputs + 1)
        for i in range(inputs):
            total = saturating_add(total, rounded_product(mixer.inputs[i].logits, rows[row + i]))
        total = saturating_add(total, rows[row + inputs])
    return squash(total, core.constants)


@inline
def _step(
    coder: Record, decoding: bool, predicted: View, node: int, probability: int, bit: int
) -> tuple[int, int]:
    """Code the bit at a node. Return the child and its probability."""
    # A decoder reads both before the bit is known.
    if_zero, if_one = predicted[2 * node] << TO_CODER, predicted[2 * node + 1] << TO_CODER
    bit = steps.code(coder, decoding, bit, probability)
    child = 2 * node + bit
    return child, choose(bit != 0, if_one, if_zero) if decoding else predicted[child] << TO_CODER


@inline
def walk(coder: Record, decoding: bool, predicted: View, nibble: int) -> int:
    node, probability = _step(coder, decoding, predicted, 1, predicted[1] << TO_CODER, nibble & 8)
    node, probability = _step(coder, decoding, predicted, node, probability, nibble & 4)
    node, probability = _step(coder, decoding, predicted, node, probability, nibble & 2)
    bit = steps.code(coder, decoding, nibble & 1, probability)
    return 2 * node + bit - 16 if decoding else nibble


@inline
def rate_after(steps: int, final_rate: int) -> Lanes:
    """Learn fast at first, then settle."""
    boost = 256 + divide(1 << 19, steps + 512) + divide(1 << 26, steps + (1 << 18))  # in 256ths
    return all_nodes(min(final_rate * boost >> 8, MAX_RATE))


@inline
def _learn(core: Record, mixer: Record, inputs: int, selectors: int) -> None:
    table, path, sources = core.table, mixer.path, mixer.inputs
    dither = core.constants.dithers[shift_right(mixer.steps * HASH_B, 64 - DITHER_BITS)]
    on_path, flip, rounding = path.mask, path.flip, dither.rounding
    error = (path.target - read_nodes(mixer.predicted, 0)) & on_path
    changing, count_limit = on_path & PROBABILITY_MASK, on_path & dither.count_limit
    weight_step = (rounded_product(error, mixer.weight_rate) + rounding) & -16
    bias_step = (rounded_product(error, mixer.bias_rate) + rounding) >> 4
    mixer.hint.trust = saturating_add(mixer.hint.trust, times_sign(bias_step, mixer.hint_signs))
    for i in range(inputs):
        source = sources[i]
        cell, slot, counters = source.cell, source.slot, source.counters
        gradient = source.logits = rounded_product(source.logits, weight_step)
        cell.weights = saturating_add(cell.weights, gradient)
        cell.trust = saturating_add(cell.trust, times_sign(bias_step, source.signs))
        counts, wrong = counters & COUNT_MASK, counters ^ flip
        drop = lanes.unsigned_high_product(wrong & PROBABILITY_MASK, lanes.look_up_high(source.rates, counts))
        wrong -= (drop + rounding) & changing
        write_nodes(table, slot, (wrong ^ flip) - lanes.greater(count_limit, counts))
        table[slot + CHECK], table[slot + HISTORY] = source.check, path.next_history[source.history]
    rows = mixer.rows
    for k in range(selectors):
        row = mixer.selectors[k].row
        for i in range(inputs):
            rows[row + i] = saturating_add(rows[row + i], sources[i].logits)
        rows[row + inputs] = saturating_add(rows[row + inputs], bias_step)
    if unlikely(mixer.steps % RATE_PERIOD == 0):
        mixer.weight_rate = rate_after(mixer.steps, mixer.final_weight_rate)
        mixer.bias_rate = rate_after(mixer.steps, mixer.final_bias_rate)


@inline
def prepare_hashed(core: Record, lone: bool, hashes: Record, node: int) -> None:
    """Ask for the slots at a node of a symbol's code, and learn from the last nibble while they come."""
    mixer, table = core.mixer, core.table
    (inputs, selectors), sources = _size(mixer, lone), mixer.inputs
    for i in range(inputs):
        bucket, sources[i].next_check = _place_of(core, hashes.inputs[i], node)
        sources[i].bucket = bucket
        prefetch(table, bucket)
    for k in range(selectors):
        mixer.selectors[k].key = hashes.selectors[k] + node * HASH_NODE
    _learn(core, mixer, inputs, selectors)


@inline
def prepare_nibble(core: Record, lone: bool, node: int) -> None:
    """Likewise, from the features as they are now."""
    hash_contexts(core.mixer, lone, core.mixer.hashes)
    prepare_hashed(core, lone, core.mixer.hashes, node)


@inline
def code_nibble(
    core: Record,
    coder: Record,
    decoding: bool,
    lone: bool,
    nibble: int,
    depth: int,
    hint: tuple[int, int],
) -> int:
    """Code the prepared nibble, which is at `depth` in its symbol's code.

    `hint` is the match model's expected nibble, and a number below HINTS for how far to trust it.
    """
    expected, trust = hint
    mixer, constants = core.mixer, core.constants
    inputs, selectors = _size(mixer, lone)
    mixer.hint, mixer.hint_signs = mixer.hints[depth * HINTS + trust], constants.signs[expected]
    write_nodes(mixer.predicted, 0, _predict(core, mixer, inputs, selectors, depth))
    nibble = walk(coder, decoding, mixer.predicted, nibble)
    mixer.path = constants.paths[nibble]
    mixer.steps += 1
    return nibble
