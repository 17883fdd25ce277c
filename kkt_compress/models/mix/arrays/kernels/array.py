"""The array model: the sample model, extended to floats, fill values and repeats.

A flag says that a word is the fill, or that it repeats an earlier one. Any other word is forecast. The number
line is cut into cells, the word's cell is coded as the sample model codes an integer, and its place in the
cell follows. Cells are the points of a grid, for floats that were rounded to one. Otherwise their size is a
power of two that follows the spread, so that each holds a power of two of floats, all about as likely.
A word that none of this suits is a stray, and is sent as it is.
"""

from typing import Any

from .....coder import HALF, steps
from .....native.compiler.jit import Record, View, entry, inline
from .....native.compiler.records import local_copy, read_u64
from .....native.compiler.scalars import bit_length, bits_to_float, choose, float_to_bits, shift_right
from ...kernels import forecast, samples
from ...kernels.matching import count_hit
from ...kernels.nibbles import HASH_A
from ...kernels.numbers import read_sample, write_sample
from ..state import COUNT_LENGTHS, DOUBLE_BIAS, DOUBLE_MANTISSA, OUTCOMES, ArrayModel
from . import forms
from .forms import GREATEST, LEAST, magnitude_of

MAX_CELL = 2.0**60  # processors differ on a float that no integer holds, so all are clamped first
MAX_SPREAD = 2.0**30  # in cells
MAX_STEPS = 1 << 30  # that the sample model's residual can reach
LIKELY = -HALF // 4  # an estimator of a repeat from which a flag is spent on it: a probability of 3/8
KEY_BYTES = 8  # before a word, that find and judge a repeat
LAST_HALF = -1 << 32  # of those, read as one number
MAX_SPREAD_RATIO = 16.0  # to the values at hand, so that an outlier is soon forgotten
SPREAD_UNIT = 1 << samples.SPREAD_BITS


@inline
def _flag(core: Record, decoding: bool, estimators: View, context: int, truth: bool) -> bool:
    bit = steps.code(core.coder, decoding, choose(truth, 1, 0), estimators[context] + HALF)
    estimators[context] = count_hit(core.constants, estimators[context], bit)
    return bit != 0


@inline
def _code_count(core: Record, model: Record, decoding: bool, context: int, count: int) -> int:
    """An unsigned number, as its bit length in unary and then the bits after its first."""
    length = 0
    while length < COUNT_LENGTHS - 1 and _flag(
        core, decoding, model.lengths, context * COUNT_LENGTHS + length, bit_length(count) > length
    ):
        length += 1
    return length and 1 << length - 1 | steps.code_bits(core.coder, decoding, count, length - 1)


@inline
def _floor(value: float) -> int:
    value = min(max(value, -MAX_CELL), MAX_CELL)
    return int(value) - choose(float(int(value)) > value, 1, 0)


@inline
def _is_free(form: Record) -> bool:
    """Whether the cells follow the spread."""
    return form.is_float != 0 and form.step == 0.0


@inline
def _cell_of(form: Record, key: int, scale: float) -> int:
    value = forms.value_of(form, key) * scale
    return _floor(abs(value)) ^ key >> 63 if _is_free(form) else _floor(value + 0.5)


@inline
def _code_on_grid(core: Record, model: Record, decoding: bool, key: int, cell: int, scale: float) -> int:
    """The key, as its distance from the last one in its cell, or else from the point of the grid."""
    form, place = model.form, cell & (len(model.cells) - 1)
    guess = model.cells[place]
    is_known = forms.is_number(form, guess) and _cell_of(form, guess, scale) == cell
    if not is_known:
        guess = forms.key_near(form, float(cell) * form.step)
    folded = _code_count(
        core, model, decoding, choose(is_known, 1, 0), (key - guess) << 1 ^ (key - guess) >> 63
    )
    key = guess + (shift_right(folded, 1) ^ -(folded & 1))
    model.cells[place] = forms.key_of(form, forms.word_of(form, key))
    return key


@inline
def _code_in_cell(core: Record, model: Record, decoding: bool, key: int, cell: int, size: float) -> int:
    """The key's low bits. The two cells beside zero hold many exponents, so there that comes first."""
    form, magnitude, cells = model.form, magnitude_of(key), magnitude_of(cell)
    bits = form.mantissa_bits
    first = forms.key_near(form, float(max(cells, 1)) * size)
    if cells:
        bits = max(bits + 1 - bit_length(cells), 0)
    else:
        below = choose(magnitude == 0, 0, (first >> bits) + 1 - (magnitude >> bits))
        below = _code_count(core, model, decoding, 0, below)
        first, bits = (((first >> bits) + 1 - below) << bits, bits) if below else (0, 0)
    magnitude = first + steps.code_bits(core.coder, decoding, magnitude - first, bits)
    return magnitude & form.magnitude_mask ^ cell >> 63


@inline
def _cell_size(form: Record, expected: float, spread: float) -> float:
    if not _is_free(form):
        return form.step if form.is_float else 1.0
    last_place = forms.power_below(expected) * bits_to_float(
        DOUBLE_BIAS - form.mantissa_bits << DOUBLE_MANTISSA
    )
    return max(forms.power_below(spread * (2 * samples.STEP_SHARE / 64)), last_place, LEAST)


@inline
def _code_fresh(core: Record, model: Record, decoding: bool, word: int) -> int:
    """Code a word by the forecast, and learn from it."""
    form, numbers = model.form, core.samples
    channel, places = numbers.channels[numbers.channel], samples.places_around(numbers)
    here, west, _, north_east = places
    base = numbers.values[west]
    predicted = min(max(base + forecast.predict(numbers, channel, base), -GREATEST), GREATEST)
    spread = (bits_to_float(numbers.spreads[west]) + bits_to_float(numbers.spreads[north_east])) * 0.5
    size = _cell_size(form, predicted, spread)
    scale = 1.0 / size
    quarters = _floor(predicted * scale * 4.0 + (0.0 if _is_free(form) else 2.0))
    fixed_spread = int(min(spread * scale, MAX_SPREAD) * SPREAD_UNIT)
    shift = samples.describe(core, places, quarters, fixed_spread, scale)

    key, residual, is_stray = forms.key_of(form, word), 0, False
    if not decoding:
        is_stray = forms.word_of(form, key) != word or not forms.is_number(form, key)
        if not is_stray:
            cell = _cell_of(form, key, scale)
            residual = cell - (quarters >> 2)
            is_stray = abs(residual) >> shift >= MAX_STEPS or abs(cell) >= MAX_CELL
    if _flag(core, decoding, model.strays, model.gaps[west], is_stray):
        word, residual = steps.code_bits(core.coder, decoding, word, 8 * numbers.width), 0
    else:
        residual = samples.code_residual(core, core.coder, decoding, False, residual, shift)
        cell = (quarters >> 2) + residual
        if not form.is_float:
            key = cell
        elif _is_free(form):
            key = _code_in_cell(core, model, decoding, key, cell, size)
        else:
            key = _code_on_grid(core, model, decoding, key, cell, scale)
        word = forms.word_of(form, key) & shift_right(-1, 64 - 8 * numbers.width)

    if _keep(numbers, model, word):
        value = numbers.values[here]
        spread += (abs(value - predicted) - spread) * (numbers.spread_rate / 256)
        most = (abs(value) + abs(base) + (0.0 if _is_free(form) else size)) * MAX_SPREAD_RATIO
        numbers.spreads[here], numbers.errors[here] = float_to_bits(max(min(spread, most), LEAST)), residual
        channel.seen += 1
        if channel.seen & numbers.train_mask == 0:
            usual = spread + size * (samples.SPREAD_FLOOR / SPREAD_UNIT)
            forecast.train(numbers, channel, value - base, 1.0 / (usual * usual))
    return word


@inline
def _keep(numbers: Record, model: Record, word: int) -> bool:
    """Put a word in the rings, and say if it is a number. A gap takes the value to its west."""
    key = forms.key_of(model.form, word)
    here, west, _, _ = samples.places_around(numbers)
    is_number = forms.is_number(model.form, key) and not (model.has_fill and word == model.fill)
    samples.set_value(numbers, here, forms.value_of(model.form, key) if is_number else numbers.values[west])
    numbers.spreads[here], numbers.errors[here] = numbers.spreads[west], 0
    model.gaps[here] = choose(is_number, 0, 1)
    return is_number


@inline
def _grade(data: View, position: int, distance: int) -> int:
    """How many halves of the KEY_BYTES before `position` equal those `distance` earlier, from the last."""
    if position - distance < KEY_BYTES:
        return 0
    difference = read_u64(data, position - KEY_BYTES) ^ read_u64(data, position - distance - KEY_BYTES)
    return 0 if difference & LAST_HALF else 1 if difference else 2


@inline
def _follow(model: Record, data: View, position: int, width: int) -> int:
    """Choose the distance at which a repeat is expected, and return its grade."""
    if position < KEY_BYTES:
        return 0
    last = read_u64(data, position - KEY_BYTES)
    slot = shift_right((last & LAST_HALF if width == 4 else last) * HASH_A, model.index_shift)
    found, model.index[slot] = position - model.index[slot], position
    grade, found_grade = _grade(data, position, model.distance), _grade(data, position, found)
    if found_grade > grade:
        model.distance = found
    return max(grade, found_grade)


@inline
def _code_word(core: Record, model: Record, decoding: bool, position: int, word: int) -> int:
    """As the fill, as a repeat, or else afresh."""
    numbers, gaps = core.samples, model.gaps
    grade = _follow(model, core.data, position, numbers.width)
    if model.has_fill:
        _, west, north, north_east = samples.places_around(numbers)
        context = gaps[west] | gaps[north] << 1 | gaps[north_east] << 2
        if _flag(core, decoding, model.fills, context, word == model.fill):
            _keep(numbers, model, model.fill)
            return model.fill

    earlier = read_sample(core.data, position - model.distance, numbers) if model.distance <= position else 0
    context = grade * OUTCOMES + model.outcomes
    estimator = model.repeats[context]
    if estimator >= LIKELY and steps.code(
        core.coder, decoding, choose(word == earlier, 1, 0), estimator + HALF
    ):
        word = earlier
        _keep(numbers, model, word)
    else:
        word = _code_fresh(core, model, decoding, word)
    hit = choose(word == earlier, 1, 0)
    model.repeats[context] = count_hit(core.constants, estimator, hit)
    model.outcomes = (2 * model.outcomes + hit) & (OUTCOMES - 1)
    return word


def code_array(decoding: bool) -> Any:
    @entry(ArrayModel)
    def run(model: Record, stop: int) -> int:
        """Code the whole words from `core.position` to `stop`."""
        core = local_copy(model.core)
        data, numbers = core.data, core.samples
        for position in range(core.position, stop, numbers.width):
            word = 0 if decoding else read_sample(data, position, numbers)
            word = _code_word(core, model, decoding, position, word)
            if decoding:
                write_sample(data, position, numbers, word)
            samples.advance(numbers)
        model.core.coder = core.coder
        return 0

    return run
