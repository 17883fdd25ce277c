"""Keeping the token model's feature words up to date. Only the words that a recipe reads cost time."""

from .....native.compiler.jit import Record, inline
from .....native.compiler.scalars import choose, shift_right
from ...features import TokenFeature, shift_of
from ...kernels.nibbles import HASH_A, hash_of
from ..state import ECHO_BITS, HAS_LINE_FEED, INNER, MAX_NESTING, SPELLING

RECENT, WORDS, CLASSES = TokenFeature.RECENT.value, TokenFeature.WORDS.value, TokenFeature.CLASSES.value
MATCH, STEMS, MARKS = TokenFeature.MATCH.value, TokenFeature.STEMS.value, TokenFeature.MARKS.value
PLACE, ECHO = TokenFeature.PLACE.value, TokenFeature.ECHO.value
NEAR, ECHOED = shift_of("near"), shift_of("echoed")
SEPARATORS, LEAD, BREAK, OWNER = map(shift_of, ("separators", "lead", "break", "owner"))


@inline
def _pushed(word: int, value: int, is_inner: bool) -> int:
    """Four 16-bit fields with `value` as the newest or, inside a word, hashed into the newest."""
    longer = word & ~0xFFFF | shift_right(((word & 0xFFFF) << 16 | value) * HASH_A, 48)
    return choose(is_inner, longer, word << 16 | value)


@inline
def _track_place(model: Record, number: int, token: Record, spaced: int, stem_before: int) -> None:
    place, breaks = model.place, token.flags & HAS_LINE_FEED != 0
    width = place.width = min(choose(breaks, 0, place.width) + token.width, 255)
    passed = place.separators + choose(model.joiner == model.separator, spaced, 0)
    separators = place.separators = min(choose(breaks, 0, passed) + token.separators, 255)
    lead = place.lead = choose(breaks, 0, choose(place.lead == 0, token.stem, place.lead))
    line_break = place.line_break = choose(breaks, number, place.line_break)
    place.brackets[(place.nesting + 1) % MAX_NESTING] = token.bracket << 8 | stem_before >> 8 & 255
    nesting = place.nesting = (place.nesting + token.nesting) % MAX_NESTING
    line = width | separators << SEPARATORS | lead << LEAD | line_break << BREAK
    model.features[PLACE] = line | place.brackets[nesting] << OWNER


@inline
def _track_echo(model: Record, number: int, token: Record) -> None:
    """Only a word's first token is remembered."""
    echo, echoed = model.features[ECHO] & 0xFFFF, model.features[ECHO] >> ECHOED
    if token.flags & INNER == 0:
        model.echoes[model.echo_place] = number
        echoed = (2 * echoed + choose(echo == number, 1, 0)) & 255
    if token.flags & SPELLING == 0:
        model.echo_place = shift_right(hash_of(model.echo_context, model.features), 64 - ECHO_BITS)
        echo = model.echoes[model.echo_place]
    model.features[ECHO] = echo | model.tokens[echo].near << NEAR | echoed << ECHOED


@inline
def track(model: Record, number: int, token: Record, spaced: int) -> None:
    """Take in a token. `spaced` is 1 if a joiner came before it."""
    features, used, is_inner = model.features, model.used, token.flags & INNER != 0
    features[RECENT] = features[RECENT] << token.tail_bits | token.tail
    features[WORDS] = _pushed(features[WORDS], number, is_inner)
    features[CLASSES] = choose(is_inner, features[CLASSES], features[CLASSES] << 8 | token.klass)
    if used >> STEMS:
        stems, has_letters = features[STEMS], token.stem != 0
        features[STEMS] = choose(has_letters, _pushed(stems, token.stem, is_inner), stems)
        features[MARKS] = choose(has_letters | is_inner, features[MARKS], features[MARKS] << 16 | number)
        if used >> PLACE:
            _track_place(model, number, token, spaced, stems)
        if used >> ECHO:
            _track_echo(model, number, token)
