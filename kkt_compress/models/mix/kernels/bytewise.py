"""The byte model: each byte is one flag where the match model is sure of it, or else up to three nibbles."""

from typing import Any

from ....coder import HALF, steps
from ....native.compiler.jit import Record, entry, inline
from ....native.compiler.records import local_copy
from ....native.compiler.scalars import choose, shift_right
from ..state import DIVERGED, RULED_OUT, Core
from . import matching, tracking
from .nibbles import code_nibble, hash_of, prepare_nibble
from .tracking import MATCH, OLDER, RECENT


@inline
def _code_symbol(
    core: Record, position: int, decoding: bool, lone: bool, byte: int, expected: int, hint: int
) -> int:
    model, coder = core.bytes, core.coder
    nibbles, expected_nibbles = 0 if decoding else model.codes[byte], model.codes[expected]
    node = depth = 0
    while node >= 0:
        prepare_nibble(core, lone, node)
        if depth == 0:
            matching.look_up(core, position)
        nibble = code_nibble(
            core, coder, decoding, lone, nibbles & 15, (node, depth), (expected_nibbles & 15, hint)
        )
        hint = choose(nibble == expected_nibbles & 15, hint, DIVERGED)
        node = model.tree[node * 16 + nibble]
        nibbles >>= 4
        expected_nibbles >>= 4
        depth += 1
    return ~node if decoding else byte


def code_bytes(decoding: bool, lone: bool) -> Any:
    @entry(Core)
    def run(shared: Record, stop: int) -> int:
        """Code the bytes from `position` to `stop`. The block's first byte is never modelled."""
        core = local_copy(shared)
        coder, match, data, model, features = (
            core.coder,
            core.match,
            core.data,
            core.bytes,
            core.mixer.features,
        )
        recent, older = tracking.resume(core, core.position)
        for position in range(core.position, stop):
            matching.locate(core, model, recent, older)
            byte = 0 if decoding else data[position]
            expected, standing = data[position - match.distance], core.constants.standings[match.state]
            features[RECENT], features[OLDER], features[MATCH] = recent, older, expected | standing.feature
            index = shift_right(hash_of(model.hit_context, features), model.hit_shift)
            estimator = model.hits[index]
            sure = estimator >= model.sure
            if sure and steps.code(coder, decoding, choose(byte == expected, 1, 0), estimator + HALF):
                byte, hit = expected, 1
                matching.look_up(core, position)
            else:
                hint = RULED_OUT if sure else standing.hint + matching.confidence_of(estimator)
                byte = _code_symbol(core, position, decoding, lone, byte, expected, hint)
                hit = choose(byte == expected, 1, 0)
            if decoding:
                data[position] = byte
            model.hits[index] = matching.count_hit(core.constants, estimator, hit)
            match.state = standing.next[hit]
            recent, older = recent << 8 | byte, older << 8 | shift_right(recent, 56)
            matching.compare(core, model, position + 1, recent, older, 0)
            tracking.track(core, position + 1, recent)
        shared.coder, shared.match = coder, match
        return 0

    return run
