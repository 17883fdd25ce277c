"""The byte model: each byte is one flag where the match model is sure of it, or else up to three nibbles.

Nothing but the mixer depends on the mixer. An encoder therefore runs the features and the match model a few
bytes ahead of it, and has each byte's slots in the cache when their turn comes.
"""

from typing import Any

from ....coder import HALF, steps
from ....native.compiler.jit import Record, entry, inline
from ....native.compiler.records import local_copy
from ....native.compiler.scalars import choose, shift_right, unlikely
from ..state import DIVERGED, RULED_OUT, TURNS, Core
from . import matching, tracking
from .nibbles import code_nibble, fetch, hash_contexts, hash_of, prepare_hashed
from .tracking import MATCH, OLDER, RECENT


@inline
def _fetch_first(core: Record, lone: bool, hashes: Record, byte: int) -> None:
    """Ask for the slots of a byte's first two nibbles."""
    model = core.bytes
    fetch(core, lone, hashes, (0, max(model.tree[model.codes[byte] & 15], 0)))


@inline
def _code_byte(core: Record, position: int, decoding: bool, lone: bool, turn: Record, hashes: Record) -> int:
    model, coder, expected = core.bytes, core.coder, turn.expected
    byte, sure = 0 if decoding else core.data[position], turn.estimator >= model.sure
    if sure and steps.code(coder, decoding, choose(byte == expected, 1, 0), turn.estimator + HALF):
        if decoding:
            matching.look_up(core, position)
        return expected
    hint = RULED_OUT if sure else turn.hint + matching.confidence_of(turn.estimator)
    nibbles, expected_nibbles = 0 if decoding else model.codes[byte], model.codes[expected]
    node = depth = 0
    while node >= 0:
        if (decoding and depth == 0) or unlikely(model.lead == 0):
            hash_contexts(core.mixer, lone, hashes)
        if decoding and depth == 0 and not lone:  # a decoder can only guess its way
            _fetch_first(core, lone, hashes, expected)
        prepare_hashed(core, lone, hashes, node)
        if decoding and depth == 0:
            matching.look_up(core, position)
        nibble = code_nibble(core, coder, decoding, lone, nibbles & 15, depth, (expected_nibbles & 15, hint))
        hint = choose(nibble == expected_nibbles & 15, hint, DIVERGED)
        node = model.tree[node * 16 + nibble]
        nibbles >>= 4
        expected_nibbles >>= 4
        depth += 1
    return ~node if decoding else byte


def code_bytes(decoding: bool, lone: bool) -> Any:
    ring = 0 if decoding else TURNS - 1

    @entry(Core)
    def run(shared: Record, stop: int) -> int:
        """Code the bytes from `position` to `stop`. The block's first byte is never modelled."""
        core = local_copy(shared)
        match, data, model, features = core.match, core.data, core.bytes, core.mixer.features
        start, lead = core.position, choose(decoding, 0, model.lead)
        recent, older = tracking.resume(core, start)
        byte = index = 0
        for position in range(start, stop + lead):
            turn, standing = model.turns[position & ring], core.constants.standings[match.state]
            if position < stop:
                matching.locate(core, model, recent, older)
                expected = turn.expected = data[position - match.distance]
                features[RECENT], features[OLDER] = recent, older
                features[MATCH] = expected | standing.feature
                index = shift_right(hash_of(model.hit_context, features), model.hit_shift)
                turn.estimator, turn.hint = model.hits[index], standing.hint
                if not decoding:
                    byte = data[position]
                    if (turn.estimator < model.sure) | (byte != expected):
                        hash_contexts(core.mixer, lone, model.hashes[position & ring])
                        _fetch_first(core, lone, model.hashes[position & ring], byte)
                    matching.foresee(core, model, position)
                    matching.look_up(core, position)
            due = position - lead
            if due >= start:
                coded = _code_byte(
                    core, due, decoding, lone, model.turns[due & ring], model.hashes[due & ring]
                )
                if decoding:
                    byte = data[position] = coded
            if position < stop:
                hit = choose(byte == turn.expected, 1, 0)
                model.hits[index] = matching.count_hit(core.constants, turn.estimator, hit)
                match.state = standing.next[hit]
                recent, older = recent << 8 | byte, older << 8 | shift_right(recent, 56)
                matching.compare(core, model, position + 1, recent, older, 0)
                tracking.track(core, position + 1, recent)
        shared.coder, shared.match = core.coder, match
        return 0

    return run
