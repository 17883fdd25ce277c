"""Codes the letters of a paragraph: in stretches of one alphabet, and two bases to a nibble."""

from .....native.compiler.jit import Record, View, inline
from .....native.compiler.scalars import bit_length, choose, count_ones, trailing_zeros
from ....mix.kernels.nibbles import code_nibble, prepare_nibble
from ....mix.state import CONFIDENCES, MISS_CLASSES
from ..state import REPEATED
from .letters import ALPHABETS_OF, BASE_OF, LETTERS
from .strands import LAST_8, advance, frame
from .symbols import ALPHABET, BYTE, STRETCH, code_number


@inline
def _set_features(strands: Record, features: View) -> int:
    """Return the hint. The contexts are the match with its last misses, the frame, and order 9."""
    match, recent = strands.match, strands.recent
    is_active = match.place != 0
    features[0] = (
        choose(is_active, 16 | match.expected, 0) | (match.misses & 0xFF) << 8 | (recent & 0x3F) << 16
    )
    features[1] = frame(strands) | (recent & 3) << 4
    features[2] = recent & 0x3FFFF
    standing = (bit_length(match.length) + 1) * MISS_CLASSES + min(count_ones(match.misses & LAST_8), 3)
    confidence = 3 - min((count_ones(match.misses) + 2) // 3, 3)
    return choose(is_active, standing * CONFIDENCES + confidence, 0)


@inline
def _code_bases(model: Record, core: Record, decoding: bool, start: int, stop: int, alphabet: int) -> None:
    """An odd base at the end has a nibble to itself, at a node of its own."""
    core.mixer = model.base_mixer
    strands, letters = model.strands, model.letters
    for place in range(start, stop, 2):
        alone = int(place + 1 == stop)
        used = 12 if alone else 15
        nibble = 0 if decoding else (BASE_OF[letters[place]] << 2 | BASE_OF[letters[place + 1]]) & used
        hint = strands.match.expected & used, _set_features(strands, core.mixer.features)
        prepare_nibble(core, False, alone)
        nibble = code_nibble(core, core.coder, decoding, False, nibble, alone, hint)
        letters[place + 1 - alone] = LETTERS[4 * alphabet + (nibble & 3)]
        letters[place] = LETTERS[4 * alphabet + (nibble >> 2)]
        advance(strands, nibble, 2 - alone)


@inline
def _find_stretch(letters: View, start: int, count: int) -> tuple[int, int]:
    """The alphabet of the longest stretch from `start`, and where that stops."""
    alphabets, stop = ALPHABETS_OF[letters[start]], start + 1
    if alphabets == 0:
        while stop < count and letters[stop] == letters[start]:
            stop += 1
        return REPEATED, stop
    while stop < count and alphabets & ALPHABETS_OF[letters[stop]]:
        alphabets &= ALPHABETS_OF[letters[stop]]
        stop += 1
    return trailing_zeros(alphabets), stop


@inline
def code_letters(model: Record, core: Record, decoding: bool, count: int) -> bool:
    """Whether the stretches make up the `count` letters."""
    letters, start, context = model.letters, 0, 0
    while start < count:
        alphabet, stop = (0, 0) if decoding else _find_stretch(letters, start, count)
        sort = code_number(model, core, decoding, ALPHABET, context, 2 * alphabet + (stop < count))
        alphabet, context = sort >> 1, sort + 1
        stop = (
            start + code_number(model, core, decoding, STRETCH, alphabet, stop - start) if sort & 1 else count
        )
        if alphabet > REPEATED or not start < stop <= count:
            return False
        if alphabet == REPEATED:
            byte = code_number(model, core, decoding, BYTE, 0, 0 if decoding else letters[start])
            for place in range(start, stop):
                letters[place] = byte
        else:
            _code_bases(model, core, decoding, start, stop, alphabet)
        start = stop
    return True
