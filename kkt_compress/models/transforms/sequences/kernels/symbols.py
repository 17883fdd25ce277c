"""Numbers and bytes, as nibbles for the mixer."""

from .....native.compiler.jit import Record, inline
from .....native.compiler.scalars import bit_length
from ....mix.kernels.nibbles import code_nibble, prepare_nibble

# What a number stands for.
KIND, SHAPE, ALPHABET, STRETCH, BYTE, SAME_FIELDS = range(6)
SMALL = 11  # numbers below this are one nibble. The other nibbles say that 1 to 5 digits follow


@inline
def code_number(model: Record, core: Record, decoding: bool, name: int, context: int, number: int) -> int:
    """A number below 2^20."""
    core.mixer = model.number_mixer
    core.mixer.features[0] = context << 4 | name
    nibble = number if number < SMALL else SMALL - 1 + ((bit_length(number) + 3) >> 2)
    node = known = left = 0
    while True:
        prepare_nibble(core, True, node)
        nibble = code_nibble(core, core.coder, decoding, True, nibble, 0, (0, 0))
        if node:
            known, left = known << 4 | nibble, left - 1
        elif nibble < SMALL:
            return nibble
        else:
            left = nibble - SMALL + 1
        if left == 0:
            return known
        node, nibble = node << 4 | nibble, number >> 4 * (left - 1) & 15


@inline
def code_byte(spelling: Record, core: Record, decoding: bool, byte: int) -> int:
    """The caller has set the features of the spelling's mixer."""
    core.mixer = spelling.mixer
    code, node, known = spelling.codes[byte], 0, 0
    for depth in range(2):
        shift = 4 - 4 * depth
        prepare_nibble(core, False, node)
        nibble = code_nibble(core, core.coder, decoding, False, code >> shift & 15, depth, (0, 0))
        known, node = known | nibble << shift, nibble + 1
        if nibble < spelling.short:
            break
    return spelling.symbols[known]
