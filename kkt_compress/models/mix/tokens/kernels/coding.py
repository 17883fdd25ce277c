"""The token loop: each token is one flag where the match model is sure of it, or else its code's nibbles."""

from typing import Any

from .....coder import HALF, steps
from .....native.compiler.jit import Record, View, entry, inline
from .....native.compiler.records import local_copy, read_u16, reader, write_u16, writer
from .....native.compiler.scalars import choose, shift_right, swap_bytes, unlikely
from ...features import shift_of
from ...kernels import matching
from ...kernels.nibbles import hash_of
from ...kernels.tracking import bytes_before
from ...state import DIVERGED, RULED_OUT, TURNS
from ..state import (
    ENDS_IN_WORD,
    INNER,
    LETTER_ROOT,
    MAX_LENGTH,
    SPACED,
    SPELLING,
    STAGES,
    TOKEN_BYTES,
    WORD_ROOT,
    Text,
    TokenModel,
)
from . import summing
from .tracking import MATCH, track

ROOTS_SHIFT, GUESS = shift_of("roots"), shift_of("guess")
LAST_NIBBLE = 1 << 5  # a code below this has one nibble left, under its 1
THREE_NIBBLES = 1 << 12
read_text, write_text = reader(Text), writer(Text)


@inline
def _token_at(history: View, cursor: int) -> int:
    return shift_right(swap_bytes(read_u16(history, cursor)), 48)


@inline
def _write(data: View, position: int, spaced: int, model: Record, number: int) -> None:
    """Bytes after the token's own are overwritten too. Later tokens and pieces replace them."""
    data[position] = model.joiner
    if unlikely(position + spaced + MAX_LENGTH >= len(data)):
        for offset in range(len(data) - position - spaced):
            data[position + spaced + offset] = model.texts[number * (MAX_LENGTH + 1) + offset]
    else:
        write_text(data, position + spaced, read_text(model.texts, number * (MAX_LENGTH + 1)))


@inline
def _root_after(flags: int) -> int:
    return choose(flags & SPELLING != 0, LETTER_ROOT, WORD_ROOT)


@inline
def _with_next(model: Record, node: int, code: int) -> tuple[int, int]:
    """A node, and the one that a code leads to from there, if it goes on."""
    return node, max(model.tree[node * 16 + (code & 15)], node)


@inline
def _foresee(model: Record, root: int, hashes: Record, code: int) -> None:
    """Ask for the slots of a token that is known, up to its fourth nibble."""
    nodes = _with_next(model, model.roots[root], code)
    summing.begin(model.summer, model.features, root, hashes, nodes)
    if code >= THREE_NIBBLES:
        third = model.tree[nodes[1] * 16 + (code >> 4 & 15)]
        summing.fetch(model.summer, root, hashes, _with_next(model, third, code >> 8))


@inline
def _code_token(core: Record, model: Record, decoding: bool, flags: int, turn: Record, hashes: Record) -> int:
    """`flags` are those of the token before."""
    summer, number, guess = model.summer, 0 if decoding else turn.symbol, turn.expected
    sure = turn.estimator >= model.sure
    if sure and steps.code(core.coder, decoding, choose(number == guess, 1, 0), turn.estimator + HALF):
        return guess
    root = _root_after(flags)
    hint = RULED_OUT if sure else turn.hint + matching.confidence_of(turn.estimator)
    hint = choose((root == LETTER_ROOT) != (model.tokens[guess].flags & INNER != 0), DIVERGED, hint)
    code, expected = model.tokens[number].code, model.tokens[guess].code
    node, depth = model.roots[root], 0
    if decoding:  # it can only guess its way
        summing.begin(summer, model.features, root, hashes, _with_next(model, node, expected))
    while node >= 0:
        if decoding and depth:
            summing.fetch(summer, root, hashes, _with_next(model, node, expected))
        summing.learn(core, summer)
        stage = min(depth, 1) + choose(expected < LAST_NIBBLE, 2, 0)
        nibble = summing.code_nibble(
            core,
            summer,
            hashes,
            decoding,
            code & 15,
            (root, node, depth),
            (expected & 15, hint * STAGES + stage),
        )
        hint = choose(nibble == expected & 15, hint, DIVERGED)
        node = model.tree[node * 16 + nibble]
        code >>= 4
        expected >>= 4
        depth += 1
    return ~node if decoding else number


def code_tokens(decoding: bool) -> Any:
    ring = 0 if decoding else TURNS - 1

    @entry(TokenModel)
    def run(model: Record, stop: int) -> int:
        """Code tokens until they reach `stop` in the block, or the history is full."""
        # The match model follows the tokens as it does a block's bytes.
        core, data, history, tokens = local_copy(model.core), model.core.data, model.history, model.tokens
        core.data, core.match = history, model.match
        match, features, lead = core.match, model.features, choose(decoding, 0, model.lead)
        cursor, position, flags = model.cursor, model.position, model.flags
        recent, older = bytes_before(history, cursor), bytes_before(history, cursor - 8)
        flags_before_due = flags
        seen = due = number = index = 0  # tokens that the match model has seen, and that have been coded
        while True:
            is_more = position < stop and cursor < len(history)
            if not is_more and (decoding or due == seen):
                break
            turn, standing = model.turns[seen & ring], core.constants.standings[match.state]
            if is_more:
                matching.locate(core, model, recent, older)
                guess = turn.expected = _token_at(history, cursor - match.distance)
                expected, roots = tokens[guess], flags & SPELLING | tokens[guess].flags & INNER
                features[MATCH] = expected.klass | standing.feature | roots << ROOTS_SHIFT | guess << GUESS
                index = shift_right(hash_of(model.hit_context, features), model.hit_shift)
                turn.estimator, turn.hint = model.hits[index], standing.hint
                if not decoding:
                    number = turn.symbol = _token_at(history, cursor)
                    if (turn.estimator < model.sure) | (number != guess):
                        _foresee(model, _root_after(flags), model.hashes[seen & ring], tokens[number].code)
                    matching.foresee(core, model, cursor)
                    matching.look_up(core, cursor)
                seen += 1
            if decoding or due + lead < seen or not is_more:
                coded = _code_token(
                    core,
                    model,
                    decoding,
                    flags_before_due,
                    model.turns[due & ring],
                    model.hashes[due & ring],
                )
                if decoding:
                    number = coded
                    matching.look_up(core, cursor)
                flags_before_due, due = tokens[coded].flags, due + 1
            if is_more:
                token, hit = tokens[number], choose(number == turn.expected, 1, 0)
                spaced = choose(flags & ENDS_IN_WORD != 0, token.flags & SPACED, 0)
                if decoding:
                    write_u16(history, cursor, shift_right(swap_bytes(number), 48))
                    _write(data, position, spaced, model, number)
                cursor, position, flags = cursor + TOKEN_BYTES, position + spaced + token.length, token.flags
                model.hits[index] = matching.count_hit(core.constants, turn.estimator, hit)
                match.state = standing.next[hit]
                recent, older = recent << 16 | number, older << 16 | shift_right(recent, 48)
                track(model, number, token, spaced)
                matching.compare(core, model, cursor, recent, older, 1)
        model.cursor, model.position, model.flags = cursor, position, flags
        model.core.coder, model.match = core.coder, match
        return 0

    return run
