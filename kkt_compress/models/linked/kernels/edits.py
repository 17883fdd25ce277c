"""The model of edited copies: a flag for each byte says whether it differs, and eight bits say by how much.

In a rebuilt program most changes are to 32-bit addresses. So at each byte there are two guesses at the word
that starts there: as a relative address and as an absolute one, each moved as its neighbours were. The
contexts' counters are mixed as in lpaq, with weights that the guesses' votes select.

Scales: a counter is P(1) - 1/2 in 22 bits above a count in 10, so all zeros has seen nothing. Logits are
log2-odds times 128. Weights have 16 fraction bits, and are kept as differences from FIRST_WEIGHT.
"""

from typing import Any

from ....coder import steps
from ....native.compiler.jit import Record, View, entry, inline
from ....native.compiler.records import read_u32
from ....native.compiler.scalars import bit_length, choose, shift_right
from ..edits import CONTEXTS, FINISH, GUESSES, INPUTS, LOGITS, NOTE_MOVE, SHIFT_BITS, START, Edits

MULTIPLIER = 0x2545F4914F6CDD1D
WORD, WORD_MASK = 4, 0xFFFF_FFFF
NEAR_BITS, ABSOLUTE_NEAR_BITS = 6, 8  # addresses that differ only in so many low bits move together
COUNT_BITS, COUNT_MASK = 10, 1023
MAX_FLAG_COUNT, MAX_BIT_COUNT = 1023, 255
SURE = (1 << 21) - 1
FIRST_WEIGHT, MAX_WEIGHT = 16000, 1 << 22
RATE_SHIFT = 14
BIAS = 128


@inline
def _entry(table: View, key: int) -> Record:
    return table[key & ((1 << SHIFT_BITS) - 1)]


@inline
def _note(table: View, key: int, shift: int) -> None:
    place = _entry(table, key)
    place.key, place.shift = key + 1, shift  # 0 is an empty place


@inline
def _note_move(state: Record) -> None:
    """A relative address that points into this copy's source must follow it."""
    source = (state.position + state.shift) & WORD_MASK
    for key in range(source >> NEAR_BITS, (source + state.length >> NEAR_BITS) + 1):
        _note(state.relative, key, -state.shift)


@inline
def _guess(state: Record, word: int, source: int) -> None:
    target = (source + WORD + word) & WORD_MASK
    state.word, state.target, state.new_word = word, target, 0
    near = _entry(state.relative, target >> NEAR_BITS)
    fixed = _entry(state.absolute, word >> ABSOLUTE_NEAR_BITS)
    state.guesses[0] = word + choose(near.key == (target >> NEAR_BITS) + 1, near.shift + state.shift, 0)
    state.guesses[1] = word + choose(fixed.key == (word >> ABSOLUTE_NEAR_BITS) + 1, fixed.shift, 0)


@inline
def _learn_word(state: Record) -> None:
    delta = (state.new_word - state.word) & WORD_MASK
    _note(state.relative, state.target >> NEAR_BITS, delta - state.shift)
    _note(state.absolute, state.word >> ABSOLUTE_NEAR_BITS, delta)


@inline
def _code_bit(state: Record, decoding: bool, bit: int, node: int, votes: int) -> int:
    """Node 0 is the flag. `votes` is below 3^GUESSES."""
    counters, inputs, weights = state.counters, state.inputs, state.weights
    group = (state.phase * 2 + min(node, 1)) * 3**GUESSES + votes
    state.contexts[0] = group
    for i in range(CONTEXTS):
        hashed = ((state.contexts[i] * MULTIPLIER >> 16) * 4096 + i * 256 + (node if i else 0)) * MULTIPLIER
        slot = state.slots[i] = shift_right(hashed, 65 - bit_length(len(counters)))
        counter = counters[slot]
        inputs[i] = state.stretch[(counter >> 20) + LOGITS // 2] * min(counter & COUNT_MASK, 3) // 3
    inputs[INPUTS - 1] = BIAS
    total = 0
    for i in range(INPUTS):
        total += inputs[i] * (weights[group * INPUTS + i] + FIRST_WEIGHT)
    probability = state.squash[min(max((total >> 16) + LOGITS // 2, 0), LOGITS - 1)]
    bit = steps.code(state.coder, decoding, bit, probability << 16)
    error = (bit << 16) - probability
    for i in range(INPUTS):
        weight = weights[group * INPUTS + i] + (inputs[i] * error + (1 << RATE_SHIFT - 1) >> RATE_SHIFT)
        weights[group * INPUTS + i] = min(max(weight, -MAX_WEIGHT), MAX_WEIGHT)
    limit = MAX_BIT_COUNT if node else MAX_FLAG_COUNT
    for i in range(CONTEXTS):
        counter = counters[state.slots[i]]
        count, level = counter & COUNT_MASK, counter >> COUNT_BITS
        level += (choose(bit != 0, SURE, -SURE) - level) * state.rates[count] >> 16
        counters[state.slots[i]] = level << COUNT_BITS | min(count + 1, limit)
    return bit


@inline
def _votes(state: Record, old: int, node: int) -> int:
    """A digit in base 3 for each guess: its next bit, or 2 once the bits so far have refuted it."""
    votes, left = 0, 8 - bit_length(node)
    for i in range(GUESSES):
        difference = (state.guesses[i] - old) & 255
        vote = choose((difference | 256) >> left + 1 == node, difference >> left & 1, 2)
        votes = 3 * votes + (choose(difference != 0, vote, 2) if node else min(difference, 1))
    return votes


@inline
def _set_contexts(state: Record, previous: int, old: int, here: int) -> None:
    """All from the base: the byte before, the byte, and the word that starts with it."""
    contexts, misses, differences = state.contexts, state.misses, state.differences
    relative, absolute = (state.guesses[0] - old) & 255, (state.guesses[1] - old) & 255
    situation = (state.phase * 2 + min(relative, 1)) * 2 + min(absolute, 1)
    last = (previous + differences) & 255
    contexts[1] = (misses & 0xFFFFFFFF) * 8 + state.phase
    contexts[2] = (here >> 16 << 8 | previous) * 32 + situation
    contexts[3] = ((old << 8 | last) << 8 | previous) * 2 + (misses & 1)
    contexts[4] = (absolute << 8 | relative) * 32 + situation
    contexts[5] = ((differences & 0xFFFF) << 8 | shift_right(differences, 56)) * 8 + state.phase


@inline
def _code_byte(state: Record, decoding: bool, position: int) -> None:
    source, base, data = position + state.shift, state.base, state.data
    old, here = base[source], read_u32(base, source) if source + WORD <= len(base) else 0
    inside = 0 < state.phase < WORD
    if not inside:
        _guess(state, here, source)
    _set_contexts(state, base[source - 1] if source else 0, old, here)
    wanted = 0 if decoding else (data[position] - old) & 255
    node = 0
    while node < 256:
        bit = wanted >> 8 - bit_length(node) & 1 if node else min(wanted, 1)
        bit = _code_bit(state, decoding, bit, node, _votes(state, old, node))
        node = 2 * node + bit if node or bit else 256
    difference = node & 255
    byte = (old + difference) & 255
    if decoding:
        data[position] = byte
    state.misses = state.misses << 1 | min(difference, 1)
    state.differences = state.differences << 8 | difference
    behind = state.phase if inside else 0
    state.phase = behind + 1 if inside or difference else 0
    state.new_word |= byte << 8 * behind
    for i in range(GUESSES):
        state.guesses[i] >>= 8
    if state.phase == WORD:
        _learn_word(state)


def code_edits(decoding: bool) -> Any:
    @entry(Edits)
    def run(state: Record, stop: int) -> int:
        """Code the bytes from `position` to `stop`, unless that names another step."""
        if stop == START:
            steps.start(state.coder, decoding)
            for count in range(COUNT_MASK + 1):
                state.rates[count] = (1 << 17) // (2 * count + 3)
        elif stop == FINISH:
            return steps.finish(state.coder)
        elif stop == NOTE_MOVE:
            _note_move(state)
        for position in range(state.position, stop):
            _code_byte(state, decoding, position)
        return 0

    return run
