"""The byte model: each byte is one flag where the match model is sure of it, or else up to three nibbles."""

from typing import Any

from ....coder import steps
from ....native.jit import Record, entry, inline
from ....native.records import local_copy
from ....native.scalars import choose, shift_right
from ..features import shift_of
from ..state import CONFIDENCES, DIVERGED, RULED_OUT, Job
from . import matching, tracking
from .nibbles import code_nibble, hash_of
from .tracking import MATCH

LENGTH, MISSES = shift_of("length"), shift_of("misses")


@inline
def _code_symbol(
    job: Record, coder: Record, decoding: bool, lone: bool, byte: int, expected: int, hint: int
) -> int:
    model = job.bytes
    nibbles, expected_nibbles = 0 if decoding else model.codes[byte], model.codes[expected]
    node = depth = 0
    while node >= 0:
        nibble = code_nibble(
            job, coder, decoding, lone, nibbles & 15, (node, depth), (expected_nibbles & 15, hint)
        )
        hint = choose(nibble == expected_nibbles & 15, hint, DIVERGED)
        node = model.tree[node * 16 + nibble]
        nibbles >>= 4
        expected_nibbles >>= 4
        depth += 1
    return ~node if decoding else byte


def code_bytes(decoding: bool, lone: bool) -> Any:
    @entry(Job)
    def run(job: Record, stop: int) -> int:
        """Code the bytes from `job.position` to `stop`. The block's first byte is never modelled."""
        coder, match = local_copy(job.coder), local_copy(job.match)
        data, model, features, constants = job.data, job.bytes, job.mixer.features, job.constants
        tracking.resume(job, job.position)
        for position in range(job.position, stop):
            byte = 0 if decoding else data[position]
            expected = data[position - match.distance]
            length, misses = constants.length_class[match.length], constants.miss_class[match.misses]
            features[MATCH] = expected | length << LENGTH | misses << MISSES
            index = shift_right(hash_of(model.hit_context, features), 64 - model.hit_bits)
            estimator = model.hits[index]
            probability = matching.hit_probability(estimator)
            sure = probability >= model.sure
            if sure and steps.code(coder, decoding, choose(byte == expected, 1, 0), probability):
                byte = expected
            else:
                hint = (
                    RULED_OUT
                    if sure
                    else (length * 4 + misses) * CONFIDENCES + matching.confidence_of(probability)
                )
                byte = _code_symbol(job, coder, decoding, lone, byte, expected, hint)
            if decoding:
                data[position] = byte
            model.hits[index] = matching.count_hit(job, estimator, byte == expected)
            tracking.track(job, position + 1, byte)
            matching.follow(job, match, position + 1, byte == expected)
        job.coder, job.match, job.position = coder, match, stop
        return 0

    return run
