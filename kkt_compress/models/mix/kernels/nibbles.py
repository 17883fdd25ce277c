"""Coding one nibble from a mixture of KT context models, with all 15 nodes of its tree in one vector.

A context owns a slot of sixteen 16-bit lanes in a hash table. Lane 0 is the header: a 9-bit check, the last
nibble seen, and how often in a row (to 7). The others are KT estimators: 12 bits of P(1) - 1/2 above a 4-bit
count. `p += (bit - p) / (count + 2)` is the KT estimate; past 8 the count grows more and more rarely, and the
rate stops falling at a limit, so the estimator forgets. All zeros is a slot that has seen nothing.

Scales: logits are log2-odds times 2^11, weights have 14 fraction bits, so their sum has 10. Errors have 15.
Updates smaller than one unit are dithered, not lost.

Learning from a nibble is put off until the next one's slots have been asked for, to hide their cache misses.
"""

import ctypes

from ....coder import steps
from ....native import lanes
from ....native.buffers import vector
from ....native.jit import Lanes, Record, View, inline
from ....native.lanes import rounded_product, saturating_add, times_sign
from ....native.records import prefetch, read_u32, reader, writer
from ....native.scalars import choose, count_ones, divide, shift_right
from ..features import SLOTS, shift_of
from ..state import CONFIDENCES, DITHER_BITS, MATCH_STATES, SLOT_LANES, SLOT_STATES, Nodes

# Odd 64-bit multipliers, as int64.
HASH_A = 0x2545F4914F6CDD1D
HASH_B = -0x61C8864680B583EB
HASH_NODE = 0x5851F42D4C957F2D

FOUND = shift_of("found")
CHECK_BITS = 9
CHECK_MASK = (1 << CHECK_BITS) - 1
STATE_SHIFT = 13  # in a slot's first 32 bits: the run, then the root's count
COUNT_MASK = 15
ROOT_COUNT = COUNT_MASK << 16
PROBABILITY_MASK = -16
MAX_LOGIT = 20 << 10
MAX_RATE = 1 << 14
RATE_PERIOD = 256  # nibbles between changes of the learning rates

Pairs = vector(ctypes.c_int32, 8)  # two nodes in each lane
Floats = vector(ctypes.c_float, 8)
read_nodes, write_nodes, write_pairs = reader(Nodes), writer(Nodes), writer(Pairs)
as_nodes, as_pairs, as_floats = (lanes.converter("bitcast", kind) for kind in (Nodes, Pairs, Floats))
to_floats, truncate = lanes.converter("sitofp", Floats), lanes.converter("fptosi", Pairs)
all_nodes = lanes.filler(Nodes)
FLOAT_ONE = 0x3F800000


@inline
def hash_of(context: Record, features: View) -> int:
    first = features[context.features[0]] & context.masks[0]
    second = features[context.features[1]] & context.masks[1]
    mixed = (first + context.salt) * HASH_A + second * HASH_B
    return mixed ^ shift_right(mixed, 32)


@inline
def _key(hashed: int, node: int) -> int:
    return (hashed + node * HASH_NODE) * HASH_B


@inline
def _bucket(key: int, bucket_bits: int) -> int:
    """The first lane of two slots that share a cache line."""
    return shift_right(key, 64 - bucket_bits) * 2 * SLOT_LANES


@inline
def _log_odds(ones: Lanes) -> Lanes:
    """log2(ones / (2^16 - ones)) times 2^23. A float's bits are a piecewise linear logarithm."""
    return as_pairs(to_floats(ones)) - as_pairs(to_floats(65536 - ones))


@inline
def _stretch(counters: Lanes) -> Lanes:
    ones = as_pairs((counters & PROBABILITY_MASK) ^ 0x8008)  # the middle of each step, so never 0
    even, odd = _log_odds(ones & 0xFFFF), _log_odds(ones >> 16 & 0xFFFF)
    return lanes.interleave(as_nodes(even >> 12), as_nodes(odd << 4))


@inline
def _squash(logits: Lanes) -> Lanes:
    """2^31 / (1 + 2^-logit), for logits times 2^23, with a piecewise linear power."""
    return truncate(2.0**31 / (as_floats(FLOAT_ONE - logits) + 1.0))


@inline
def _predict(job: Record, mixer: Record, depth: int, node: int) -> None:
    table, inputs, constants = job.table, mixer.inputs, job.constants
    bucket_bits = job.bucket_bits
    trust = saturating_add(mixer.by_confidence[mixer.confidence], mixer.by_match[mixer.match_state])
    total = times_sign(trust, mixer.match_signs)
    seen = 0
    for i in range(len(inputs)):
        source = inputs[i]
        check = source.key >> 24 & CHECK_MASK
        first = _bucket(source.key, bucket_bits)
        second = first + SLOT_LANES
        first_head, second_head = read_u32(table, first), read_u32(table, second)
        # The slot with the right check, or else the one that has seen less.
        slot = choose(second_head & ROOT_COUNT < first_head & ROOT_COUNT, second, first)
        slot = choose(second_head & CHECK_MASK == check, second, slot)
        slot = choose(first_head & CHECK_MASK == check, first, slot)
        head = read_u32(table, slot)
        found = choose(head & CHECK_MASK == check, -1, 0)
        head &= found
        counters = read_nodes(table, slot) & found
        logits = _stretch(counters)
        history = head >> CHECK_BITS & (SLOT_STATES - 1)
        cell = source.cells[depth * SLOT_STATES + (head >> STATE_SHIFT & (SLOT_STATES - 1))]
        vote = times_sign(cell.trust, constants.paths[history & 15].signs)
        total = saturating_add(total, saturating_add(rounded_product(logits, cell.weights), vote))
        source.counters, source.logits, source.cell = counters, logits, cell
        source.slot, source.check, source.history = slot, check, history
        seen = 2 * seen - found
    features = mixer.features
    features[SLOTS] = seen << FOUND | count_ones(seen)
    rows = mixer.rows
    for k in range(mixer.selector_count):
        selector = mixer.selectors[k]
        key = _key(hash_of(selector.context, features), node)
        row = selector.row = shift_right(key, 64 - mixer.row_bits) * (len(inputs) + 1)
        for i in range(len(inputs)):
            total = saturating_add(total, rounded_product(inputs[i].logits, rows[row + i]))
        total = saturating_add(total, rows[row + len(inputs)])
    pairs = as_pairs(lanes.minimum(lanes.maximum(total, -MAX_LOGIT), MAX_LOGIT))
    even, odd = _squash(pairs << 16 >> 3), _squash(pairs >> 16 << 13)
    write_pairs(mixer.even, 0, even)
    write_pairs(mixer.odd, 0, odd)
    mixer.predicted = lanes.interleave(as_nodes(even >> 16), as_nodes(odd))


@inline
def _walk(coder: Record, decoding: bool, mixer: Record, nibble: int) -> int:
    """Four steps of the coder down the tree. Both children are read before the bit picks one."""
    even, odd = mixer.even, mixer.odd
    bit = steps.code(coder, decoding, nibble & 8, 2 * odd[0])
    node = 2 + bit
    bit = steps.code(coder, decoding, nibble & 4, 2 * choose(bit != 0, odd[1], even[1]))
    probability = choose(bit != 0, odd[node], even[node])
    node = 2 * node + bit
    bit = steps.code(coder, decoding, nibble & 2, 2 * probability)
    probability = choose(bit != 0, odd[node], even[node])
    node = 2 * node + bit
    bit = steps.code(coder, decoding, nibble & 1, 2 * probability)
    return 2 * node + bit - 16 if decoding else nibble


@inline
def _set_rates(mixer: Record) -> None:
    """Learn fast at first, then settle."""
    boost = 256 + divide(1 << 19, mixer.steps + 512) + divide(1 << 26, mixer.steps + (1 << 18))  # in 256ths
    mixer.weight_rate = min(mixer.final_weight_rate * boost >> 8, MAX_RATE)
    mixer.bias_rate = min(mixer.final_bias_rate * boost >> 8, MAX_RATE)


@inline
def _learn(job: Record, mixer: Record) -> None:
    table, inputs = job.table, mixer.inputs
    if mixer.steps % RATE_PERIOD == 1:
        _set_rates(mixer)
    path = job.constants.paths[mixer.nibble]
    dither = job.constants.dithers[shift_right(mixer.steps * HASH_B, 64 - DITHER_BITS)]
    on_path, flip, rounding = path.mask, path.flip, dither.rounding
    error = (path.target - mixer.predicted) & on_path
    changing = on_path & PROBABILITY_MASK
    count_limit = dither.count_limit & on_path
    weight_step = (rounded_product(error, mixer.weight_rate) + rounding) & -16
    bias_step = (rounded_product(error, mixer.bias_rate) + rounding) >> 4
    match_step = times_sign(bias_step, mixer.match_signs)
    mixer.by_confidence[mixer.confidence] = saturating_add(mixer.by_confidence[mixer.confidence], match_step)
    mixer.by_match[mixer.match_state] = saturating_add(mixer.by_match[mixer.match_state], match_step)
    for i in range(len(inputs)):
        source = inputs[i]
        cell, history, slot, counters = source.cell, source.history, source.slot, source.counters
        gradient = rounded_product(source.logits, weight_step)
        mixer.gradients[i] = gradient
        cell.weights = saturating_add(cell.weights, gradient)
        cell.trust = saturating_add(
            cell.trust, times_sign(bias_step, job.constants.paths[history & 15].signs)
        )
        counts, wrong = counters & COUNT_MASK, counters ^ flip
        drop = lanes.unsigned_high_product(wrong & PROBABILITY_MASK, lanes.look_up(source.rates, counts))
        wrong -= (drop + rounding) & changing
        write_nodes(table, slot, (wrong ^ flip) - lanes.greater(count_limit, counts))
        table[slot] = source.check | path.next_history[history]
    rows = mixer.rows
    for k in range(mixer.selector_count):
        row = mixer.selectors[k].row
        for i in range(len(inputs)):
            rows[row + i] = saturating_add(rows[row + i], mixer.gradients[i])
        rows[row + len(inputs)] = saturating_add(rows[row + len(inputs)], bias_step)


@inline
def code_nibble(
    job: Record, coder: Record, decoding: bool, nibble: int, node: int, depth: int, hint: tuple[int, int, int]
) -> int:
    """Code the nibble at `node` of a symbol's code. Node 0 starts a symbol, and reads the features.

    `hint` is the match model's expected nibble, its state and its confidence.
    """
    mixer, table = job.mixer, job.table
    inputs, features, bucket_bits = mixer.inputs, mixer.features, job.bucket_bits
    for i in range(len(inputs)):
        source = inputs[i]
        if node == 0:
            source.hash = hash_of(source.context, features)
        key = source.key = _key(source.hash, node)
        prefetch(table, _bucket(key, bucket_bits))
    if mixer.steps:
        _learn(job, mixer)
    expected, match_state, confidence = hint
    mixer.match_signs = job.constants.paths[expected].signs
    mixer.match_state = depth * MATCH_STATES + match_state
    mixer.confidence = depth * CONFIDENCES + confidence
    _predict(job, mixer, depth, node)
    nibble = mixer.nibble = _walk(coder, decoding, mixer, nibble)
    mixer.steps += 1
    return nibble
