"""Words, keys and values.

A word is a number's bits. Its key leaves out the dropped bits, and is in the order of the numbers: for a
float, the magnitude, complemented if the sign is set. A key's value is a double. It is only ever used to
predict, so a float's is that of a normal float with the same fields, and no arithmetic meets a denormal.
"""

from .....native.compiler.jit import Record, inline
from .....native.compiler.scalars import bits_to_float, choose, float_to_bits, shift_right
from ..state import DOUBLE_BIAS, DOUBLE_MANTISSA, MAX_OCTAVES

LEAST, GREATEST = 2.0**-MAX_OCTAVES, 2.0**MAX_OCTAVES
LEAST_BITS, GREATEST_BITS = ((DOUBLE_BIAS + n) << DOUBLE_MANTISSA for n in (-MAX_OCTAVES, MAX_OCTAVES))


@inline
def magnitude_of(key: int) -> int:
    return key ^ key >> 63


@inline
def key_of(form: Record, word: int) -> int:
    kept = shift_right(word, form.dropped)
    if not form.is_float:
        return kept
    magnitude = kept & form.magnitude_mask
    return choose(kept == magnitude, magnitude, ~magnitude)


@inline
def word_of(form: Record, key: int) -> int:
    """Any key gives a word, but for an integer it may be too wide."""
    if form.is_float:
        sign_bit = form.magnitude_mask + 1
        key = magnitude_of(key) & form.magnitude_mask | choose(key < 0, sign_bit, 0)
    return key << form.dropped


@inline
def _double_bits(form: Record, key: int) -> int:
    """Of the middle of the magnitudes that would be cut down to the key's."""
    spare = DOUBLE_MANTISSA - form.mantissa_bits
    return (magnitude_of(key) << spare) + (1 << spare >> 1) + form.rebias


@inline
def is_number(form: Record, key: int) -> bool:
    """Whether it has a value. Infinities and NaNs have none, nor has what is too large to forecast."""
    is_finite = magnitude_of(key) >> form.mantissa_bits < form.magnitude_mask >> form.mantissa_bits
    return not form.is_float or (is_finite and _double_bits(form, key) < GREATEST_BITS)


@inline
def value_of(form: Record, key: int) -> float:
    if not form.is_float:
        return float(key)
    bits = choose(magnitude_of(key) == 0, 0, _double_bits(form, key))
    return bits_to_float(choose(bits < LEAST_BITS, 0, bits) | key & -1 << 63)


@inline
def key_near(form: Record, value: float) -> int:
    """The key of the float that `value` is cut down to."""
    bits = float_to_bits(value)
    magnitude = max((bits & ~(-1 << 63)) - form.rebias, 0) >> DOUBLE_MANTISSA - form.mantissa_bits
    return min(magnitude, form.magnitude_mask) ^ bits >> 63


@inline
def power_below(value: float) -> float:
    """The greatest power of two that is at most the size of `value`, or 0."""
    return bits_to_float(float_to_bits(value) & 0x7FF << DOUBLE_MANTISSA)
