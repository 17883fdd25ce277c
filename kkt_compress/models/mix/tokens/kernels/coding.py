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
from ...state import DIVERGED, RULED_OUT
from ..state import (
    ENDS_IN_WORD,
    INNER,
    MAX_LENGTH,
    SPACED,
    SPELLING,
    STAGES,
    TOKEN_BYTES,
    Text,
    TokenModel,
)
from . import summing
from .tracking import MATCH, track

ROOTS_SHIFT, GUESS = shift_of("roots"), shift_of("guess")
LAST_NIBBLE = 1 << 5  # a code below this has one nibble left, under its 1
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
def _code_token(
    core: Record, model: Record, decoding: bool, root: int, codes: tuple[int, int], hint: int
) -> int:
    """`codes` are those of the token and of the expected one."""
    (code, expected), summer = codes, model.summer
    summing.hash_contexts(summer, model.features, root)
    node, depth = model.roots[root], 0
    if not decoding:  # an encoder knows its way, and waits for most of a token's slots at once
        second = max(model.tree[node * 16 + (code & 15)], node)
        summing.fetch(summer, node)
        summing.fetch(summer, second)
        summing.fetch(summer, max(model.tree[second * 16 + (code >> 4 & 15)], second))
    while node >= 0:
        if decoding:
            summing.fetch(summer, node)
        summing.learn(core, summer)
        stage = min(depth, 1) + choose(expected < LAST_NIBBLE, 2, 0)
        nibble = summing.code_nibble(
            core, summer, decoding, code & 15, (root, node, depth), (expected & 15, hint * STAGES + stage)
        )
        hint = choose(nibble == expected & 15, hint, DIVERGED)
        node = model.tree[node * 16 + nibble]
        code >>= 4
        expected >>= 4
        depth += 1
    return ~node


def code_tokens(decoding: bool) -> Any:
    @entry(TokenModel)
    def run(model: Record, stop: int) -> int:
        """Code tokens until they reach `stop` in the block, or the history is full."""
        # The match model follows the tokens as it does a block's bytes.
        core, data, history, tokens = local_copy(model.core), model.core.data, model.history, model.tokens
        core.data, core.match = history, model.match
        coder, match, features = core.coder, core.match, model.features
        cursor, position, flags = model.cursor, model.position, model.flags
        recent, older = bytes_before(history, cursor), bytes_before(history, cursor - 8)
        while position < stop and cursor < len(history):
            matching.locate(core, model, recent, older)
            number = 0 if decoding else _token_at(history, cursor)
            guess = _token_at(history, cursor - match.distance)
            standing = core.constants.standings[match.state]
            expected, roots = tokens[guess], flags & SPELLING | tokens[guess].flags & INNER
            features[MATCH] = expected.klass | standing.feature | roots << ROOTS_SHIFT | guess << GUESS
            index = shift_right(hash_of(model.hit_context, features), model.hit_shift)
            estimator = model.hits[index]
            sure = estimator >= model.sure
            if sure and steps.code(coder, decoding, choose(number == guess, 1, 0), estimator + HALF):
                number, hit = guess, 1
            else:
                hint = RULED_OUT if sure else standing.hint + matching.confidence_of(estimator)
                hint = choose((roots == SPELLING) | (roots == INNER), DIVERGED, hint)
                root, codes = choose(flags & SPELLING != 0, 1, 0), (tokens[number].code, expected.code)
                coded = _code_token(core, model, decoding, root, codes, hint)
                number = coded if decoding else number
                hit = choose(number == guess, 1, 0)
            matching.look_up(core, cursor)
            token = tokens[number]
            spaced = choose(flags & ENDS_IN_WORD != 0, token.flags & SPACED, 0)
            if decoding:
                write_u16(history, cursor, shift_right(swap_bytes(number), 48))
                _write(data, position, spaced, model, number)
            cursor, position, flags = cursor + TOKEN_BYTES, position + spaced + token.length, token.flags
            model.hits[index] = matching.count_hit(core.constants, estimator, hit)
            match.state = standing.next[hit]
            recent, older = recent << 16 | number, older << 16 | shift_right(recent, 48)
            track(model, number, token, spaced)
            matching.compare(core, model, cursor, recent, older, 1)
        model.cursor, model.position, model.flags = cursor, position, flags
        model.core.coder, model.match = coder, match
        return 0

    return run
