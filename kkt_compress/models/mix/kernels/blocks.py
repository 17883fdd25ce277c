"""The work at the edges of a block and of its recipes."""

from ....coder import steps
from ....native.jit import Record, entry, inline
from ..state import CONFIDENCES, MATCH_STATES, RULED_OUT, SLOT_STATES, Edge, Job
from .nibbles import all_nodes

START_DECODING, FINISH, PREPARE_MIXER = int(Edge.START_DECODING), int(Edge.FINISH), int(Edge.PREPARE_MIXER)

# Where the mixer starts: about what it learns on text. The inputs' values are shared out among them.
WEIGHT, WEIGHT_AFTER_ONE = 33000, 19000
TRUST, TRUST_AFTER_A_CHANGE = 5600, 700
MATCH_TRUST, TRUST_PER_CONFIDENCE, TRUST_PER_LENGTH, TRUST_AFTER_A_MISS = 900, 64, 250, 300
SHORTEST_TRUSTED = 5  # a length class


@inline
def _prepare(mixer: Record) -> None:
    shares = len(mixer.inputs) + 1
    for state in range(len(mixer.inputs[0].cells)):
        count, run = state % SLOT_STATES >> 3, state & 7
        weight = (WEIGHT_AFTER_ONE if count == 1 else WEIGHT) // shares
        trust = (0 if count == 0 else TRUST if run >= min(count, 7) else TRUST_AFTER_A_CHANGE) // shares
        for i in range(len(mixer.inputs)):
            cell = mixer.inputs[i].cells[state]
            cell.weights, cell.trust = all_nodes(weight), all_nodes(trust)
    for state in range(len(mixer.by_confidence)):
        confidence = state % CONFIDENCES
        if confidence:
            mixer.by_confidence[state] = all_nodes(MATCH_TRUST + TRUST_PER_CONFIDENCE * confidence)
    for state in range(len(mixer.by_match)):
        length, misses = state % MATCH_STATES >> 2, state & 3
        if length < RULED_OUT >> 2:
            trust = TRUST_AFTER_A_MISS if misses else TRUST_PER_LENGTH * max(length - SHORTEST_TRUSTED, 0)
            mixer.by_match[state] = all_nodes(trust)


@entry(Job)
def edge(job: Record, what: int) -> int:
    if what == FINISH:
        return steps.finish(job.coder)
    if what == PREPARE_MIXER:
        _prepare(job.mixer)
    else:
        steps.start(job.coder, what == START_DECODING)
    return 0
