"""Codes the qualities of a read, from those before them, their place in it, and its bases.

`q1` to `q3` are the last three. `slow` is their average over about 16, and `unrest` is the average step
between two. A nanopore read's qualities depend on the bases on both sides.
"""

from .....native.compiler.jit import Record, inline
from .....native.compiler.scalars import bit_length
from .letters import BASE_OF
from .symbols import code_byte

FINE = 8  # fraction bits of the averages
NEAR_MASK = (1 << 2 * 5) - 1  # a base, and two on each side


@inline
def code_qualities(model: Record, core: Record, decoding: bool, count: int) -> None:
    letters, scores, features = model.letters, model.scores, model.qualities.mixer.features
    q1 = q2 = q3 = slow = unrest = 0
    bases = BASE_OF[letters[0]] << 2 | BASE_OF[letters[min(1, count - 1)]]
    for place in range(count):
        bases = (bases << 2 | BASE_OF[letters[min(place + 2, count - 1)]]) & NEAR_MASK
        rough = bit_length(unrest >> FINE - 2)
        features[0] = max(q2, q3) | (slow >> FINE) << 8 | rough << 16
        features[1] = q1 | min(place, 255) << 8
        features[2] = q1 >> 1 | bases << 8
        score = scores[place] = code_byte(model.qualities, core, decoding, scores[place])
        if place == 0:
            q1, slow = score, score << FINE
        slow += (score << FINE) - slow >> 4
        unrest += (abs(score - q1) << FINE) - unrest >> 3
        q1, q2, q3 = score, q1, q2
