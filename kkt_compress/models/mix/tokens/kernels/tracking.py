"""Keeping the token model's feature words up to date."""

from .....native.compiler.jit import Record, inline
from .....native.compiler.scalars import choose, shift_right
from ...features import TokenFeature, shift_of
from ...kernels.nibbles import HASH_A
from ..state import HAS_LINE_FEED, INNER

RECENT, WORDS, CLASSES = TokenFeature.RECENT.value, TokenFeature.WORDS.value, TokenFeature.CLASSES.value
MATCH, PLACE = TokenFeature.MATCH.value, TokenFeature.PLACE.value
SEPARATORS, BREAK = shift_of("separators"), shift_of("break")


@inline
def _track_place(model: Record, number: int, token: Record, spaced: int) -> None:
    place, breaks = model.place, token.flags & HAS_LINE_FEED != 0
    width = place.width = min(choose(breaks, 0, place.width) + token.width, 255)
    passed = place.separators + choose(model.joiner == model.separator, spaced, 0)
    separators = place.separators = min(choose(breaks, 0, passed) + token.separators, 255)
    line_break = place.line_break = choose(breaks, number, place.line_break)
    model.features[PLACE] = width | separators << SEPARATORS | line_break << BREAK


@inline
def track(model: Record, number: int, token: Record, spaced: int) -> None:
    """Take in a token. `spaced` is 1 if a joiner came before it."""
    features, is_inner = model.features, token.flags & INNER != 0
    words = features[WORDS]
    longer = words & ~0xFFFF | shift_right(((words & 0xFFFF) << 16 | number) * HASH_A, 48)
    features[RECENT] = features[RECENT] << token.tail_bits | token.tail
    features[WORDS] = choose(is_inner, longer, words << 16 | number)
    features[CLASSES] = choose(is_inner, features[CLASSES], features[CLASSES] << 8 | token.klass)
    if model.used >> PLACE:
        _track_place(model, number, token, spaced)
