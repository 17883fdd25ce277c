"""From a vocabulary's listing to its tokens and their code tree. Any input gives a usable one."""

from .....coder import HALF, steps
from .....native.compiler.jit import Record, View, entry, inline
from .....native.compiler.scalars import choose
from ...kernels.nibbles import all_nodes
from ...state import CONFIDENCES, DIVERGED, RULED_OUT
from ..state import (
    BYTE_NODES,
    ENDS_IN_WORD,
    ESCAPE,
    FIRST_ENTRY,
    HAS_LINE_FEED,
    INNER,
    LEAD,
    LETTER_ROOT,
    MAX_DEPTH,
    MAX_LENGTH,
    ROOTS,
    SPACED,
    SPELLING,
    STAGES,
    TOKEN_BYTES,
    WORD_ROOT,
    Stage,
    TokenModel,
)

PREPARE, DECODE_TREE = Stage.PREPARE.value, Stage.DECODE_TREE.value
TEXT_BYTES = MAX_LENGTH + 1
MAX_TAIL_BITS = 56
LINE_FEED, ZERO, NINE = b"\n09"

# Where the trust in the match model starts, as log2-odds times 2^10.
MATCH_TRUST, TRUST_PER_CONFIDENCE, RULED_OUT_TRUST = 500, 500, -3000


@inline
def _prepare(model: Record) -> None:
    """Set up the summer, and the byte tokens that spell out the listing."""
    summer, core = model.summer, model.core
    for index in range(len(summer.hints)):
        hint, is_last = index // STAGES, index & 2
        trust = MATCH_TRUST + TRUST_PER_CONFIDENCE * (hint % CONFIDENCES)
        trust = trust if hint < DIVERGED else RULED_OUT_TRUST if hint == RULED_OUT and is_last else 0
        summer.hints[index] = all_nodes(trust)
    summer.path = core.constants.paths[0]  # the first nibble has none before it, and no inputs to teach
    root = model.roots[LETTER_ROOT] = len(model.tree) // 16 - BYTE_NODES
    for byte in range(FIRST_ENTRY):
        token, node = model.tokens[byte], root + 1 + (byte >> 4)
        token.code, token.klass = 0x100 | (byte & 15) << 4 | byte >> 4, byte
        token.tail, token.tail_bits, token.flags = byte, 8, SPELLING | INNER
        model.tree[root * 16 + (byte >> 4)], model.tree[node * 16 + (byte & 15)] = node, ~byte
    model.flags = SPELLING


@inline
def _describe(model: Record, token: Record, start: int) -> None:
    """Fill in what the contexts need to know of a token's bytes, which are at `start` in the texts."""
    spaced, letters = token.flags & SPACED, model.core.constants.letters
    token.tail, token.width = model.joiner * spaced, spaced
    byte = 0
    for offset in range(token.length):
        byte = model.texts[start + offset]
        token.tail = (token.tail << 8 | byte) & (1 << MAX_TAIL_BITS) - 1
        token.width = choose(byte == LINE_FEED, 0, token.width + 1)
        token.separators = choose(
            byte == LINE_FEED, 0, token.separators + choose(byte == model.separator, 1, 0)
        )
        token.flags |= choose(byte == LINE_FEED, HAS_LINE_FEED, 0)
    token.flags |= choose((letters[byte] != 0) | (ZERO <= byte <= NINE), ENDS_IN_WORD, 0)
    token.tail_bits = min(8 * (spaced + token.length), MAX_TAIL_BITS)


@inline
def _read_entries(model: Record) -> None:
    listing, texts = model.history, model.texts
    cursor = LEAD + 1  # at the low byte of each token
    flags = length = 0  # of the entry, with its flags' byte
    for number in range(FIRST_ENTRY, len(model.tokens)):
        start = number * TEXT_BYTES
        length = min(listing[cursor], length) if cursor < len(listing) else 0
        for offset in range(length - 1):
            texts[start + offset] = texts[start - TEXT_BYTES + offset]
        cursor += TOKEN_BYTES
        while cursor < len(listing) and listing[cursor] >= ESCAPE:
            if listing[cursor] == ESCAPE and cursor + TOKEN_BYTES < len(listing):
                cursor += TOKEN_BYTES
            if length == 0:
                flags = listing[cursor] & (SPACED | SPELLING)
            elif length <= MAX_LENGTH:
                texts[start + length - 1] = listing[cursor]
            length, cursor = min(length + 1, MAX_LENGTH + 1), cursor + TOKEN_BYTES
        token = model.tokens[number]
        token.flags, token.length = flags, max(length - 1, 0)
        _describe(model, token, start)


@inline
def _code_parents(coder: Record, decoding: bool, parents: View, nodes: int) -> None:
    """Each parent is one of the nodes so far, and is found by halving them."""
    for child in range(ROOTS, len(parents)):
        low, high = 0, min(child, nodes)
        while high - low > 1:
            middle = (low + high) >> 1
            is_above = steps.code(coder, decoding, choose(parents[child] >= middle, 1, 0), HALF) != 0
            low, high = choose(is_above, middle, low), choose(is_above, high, middle)
        parents[child] = low


@inline
def _build_tree(model: Record, nodes: int) -> None:
    """A node's places go to its entries and then to its nodes, in order. What finds no place is left out."""
    branches, parents, tree = model.branches, model.parents, model.tree
    for place in range(16 * nodes):
        tree[place] = ~FIRST_ENTRY
    for child in range(nodes, len(parents)):
        number, parent = FIRST_ENTRY + child - nodes, branches[parents[child]]
        if parent.filled < 16:
            tree[parents[child] * 16 + parent.filled], model.tokens[number].code = ~number, parent.filled
            parent.filled += 1
    branches[LETTER_ROOT].root = INNER
    for child in range(ROOTS, nodes):
        branch, parent = branches[child], branches[parents[child]]
        if parent.filled < 16 and parent.depth + 1 < MAX_DEPTH:
            tree[parents[child] * 16 + parent.filled] = child
            branch.code, branch.depth = parent.code | parent.filled << 4 * parent.depth, parent.depth + 1
            branch.root = parent.root
            parent.filled += 1
    for child in range(nodes, len(parents)):
        token, parent = model.tokens[FIRST_ENTRY + child - nodes], branches[parents[child]]
        code = parent.code | token.code << 4 * parent.depth
        token.code, token.klass = code | 16 << 4 * parent.depth, (code & 15) << 4 | code >> 4 & 15
        token.flags |= parent.root


@entry(TokenModel)
def load(model: Record, stage: int) -> int:
    if stage == PREPARE:
        _prepare(model)
        return 0
    _read_entries(model)
    _code_parents(model.core.coder, stage == DECODE_TREE, model.parents, len(model.branches))
    _build_tree(model, len(model.branches))
    model.roots[WORD_ROOT], model.roots[LETTER_ROOT], model.flags = WORD_ROOT, LETTER_ROOT, 0
    return 0
