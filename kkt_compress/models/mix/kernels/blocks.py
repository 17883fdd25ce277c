"""The work at the edges of a block and of its recipes."""

from ....coder import steps
from ....native.compiler.jit import Record, entry, inline
from ..state import CONFIDENCES, DIVERGED, HINTS, SLOT_STATES, SPARE_SLOT, Core, Edge
from .nibbles import all_nodes

START_DECODING, FINISH, PREPARE_MIXER = int(Edge.START_DECODING), int(Edge.FINISH), int(Edge.PREPARE_MIXER)

# Where the mixer starts: about what it learns on text. The inputs' values are shared out among them.
WEIGHT, WEIGHT_AFTER_ONE = 33000, 19000
TRUST, TRUST_AFTER_A_CHANGE = 5600, 700
MATCH_TRUST, TRUST_PER_CONFIDENCE, TRUST_PER_LENGTH, TRUST_AFTER_A_MISS = 900, 128, 250, 300
SHORTEST_TRUSTED = 5  # a length class


@inline
def _prepare(core: Record, mixer: Record) -> None:
    shares = len(mixer.inputs) + 1
    for state in range(len(mixer.inputs[0].cells)):
        count, run = state % SLOT_STATES >> 3, state & 7
        weight = (WEIGHT_AFTER_ONE if count == 1 else WEIGHT) // shares
        trust = (0 if count == 0 else TRUST if run >= min(count, 7) else TRUST_AFTER_A_CHANGE) // shares
        for i in range(len(mixer.inputs)):
            cell = mixer.inputs[i].cells[state]
            cell.weights, cell.trust = all_nodes(weight), all_nodes(trust)
    for index in range(len(mixer.hints)):
        hint = index % HINTS
        match, confidence = hint // CONFIDENCES, hint % CONFIDENCES
        trust = (
            TRUST_AFTER_A_MISS if match & 3 else TRUST_PER_LENGTH * max((match >> 2) - SHORTEST_TRUSTED, 0)
        )
        if 0 < hint < DIVERGED:
            mixer.hints[index].trust = all_nodes(
                MATCH_TRUST * min(confidence, 1) + TRUST_PER_CONFIDENCE * confidence + trust
            )
    # The first nibble has none before it to learn from. The rates are still zero, so this teaches nothing.
    mixer.hint, mixer.path = mixer.hints[0], core.constants.paths[0]
    for i in range(len(mixer.inputs)):
        source = mixer.inputs[i]
        source.cell, source.slot = source.cells[0], len(core.table) + SPARE_SLOT


@entry(Core)
def edge(core: Record, what: int) -> int:
    if what == FINISH:
        return steps.finish(core.coder)
    if what == PREPARE_MIXER:
        _prepare(core, core.mixer)
    else:
        steps.start(core.coder, what == START_DECODING)
    return 0
