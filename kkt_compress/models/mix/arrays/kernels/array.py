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
from ..state import COUNT_LENGTHS, DOUBLE_BIAS, DOUBLE_MANTISSA, PATTERN_BITS, ArrayModel
from . import forms
from .forms import GREATEST, LEAST, magnitude_of

MAX_CELL = 2.0**60
MAX_SPREAD = 2.0**30  # in cells
MAX_STEPS = 1 << 30  # that the sample model's residual can reach
LIKELY = -HALF // 4  # an estimator of a repeat from which a flag is spent on it: a probability of 3/8
KEY_BYTES = 8  # before a word, that find and judge a repeat
MIN_AGREEMENT = 4
HISTORY_BITS = 11  # for each distance, so that six fill 64 bits
MAX_SPREAD_RATIO = 256.0  # to the values at hand, so that an outlier is soon forgotten
STEADY = 4  # distances in a row that the pattern must have foretold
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
    here, west, north, north_east = places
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
        residual = samples._code_residual(core, core.coder, decoding, False, residual, shift)
        cell = (quarters >> 2) + residual
        if not form.is_float:
            key = cell
        elif _is_free(form):
            key = _code_in_cell(core, model, decoding, key, cell, size)
        else:
            key = _code_on_grid(core, model, decoding, key, cell, scale)
        word = forms.word_of(form, key) & shift_right(-1, 64 - 8 * numbers.width)

    beside_gap = model.gaps[west] | model.gaps[north] | model.gaps[north_east]
    if _keep(core, model, word):
        value = numbers.values[here]
        spread += (abs(value - predicted) - spread) * (numbers.spread_rate / 256)
        most = (abs(value) + abs(base) + (0.0 if _is_free(form) else size)) * MAX_SPREAD_RATIO
        numbers.spreads[here], numbers.errors[here] = float_to_bits(max(min(spread, most), LEAST)), residual
        channel.seen += 1
        if channel.seen & numbers.train_mask == 0 and not beside_gap:
            usual = spread + size * (samples.SPREAD_FLOOR / SPREAD_UNIT)
            forecast.train(numbers, channel, value - base, 1.0 / (usual * usual))
    return word


@inline
def _keep(core: Record, model: Record, word: int) -> bool:
    """Put a word in the rings, and say if it is a number. A gap takes a neighbour's value."""
    numbers, gaps, key = core.samples, model.gaps, forms.key_of(model.form, word)
    here, west, north, north_east = samples.places_around(numbers)
    is_number = forms.is_number(model.form, key) and not (model.has_fill and word == model.fill)
    source = west if is_number or gaps[north] & gaps[north_east] else north_east if gaps[north] else north
    samples.set_value(numbers, here, forms.value_of(model.form, key) if is_number else numbers.values[source])
    numbers.spreads[here], numbers.errors[here], gaps[here] = (
        numbers.spreads[source],
        0,
        choose(is_number, 0, 1),
    )
    return is_number


@inline
def _catch_up(core: Record, model: Record) -> None:
    """Read the words that other pieces hold, so that rows stay in line across them."""
    numbers = core.samples
    count = core.position // numbers.width
    numbers.count = max(numbers.count, count - len(model.gaps))
    while numbers.count < count:
        _keep(
            core,
            model,
            read_sample(core.data, core.position - (count - numbers.count) * numbers.width, numbers),
        )
        numbers.count += 1
    numbers.column = count % numbers.row if numbers.row else count
    numbers.channel = numbers.column % len(numbers.channels)


@inline
def _agreement(data: View, position: int, distance: int) -> int:
    """How many of the KEY_BYTES before `position` equal those `distance` earlier, from the last back."""
    if position - distance < KEY_BYTES:
        return 0
    difference = read_u64(data, position - KEY_BYTES) ^ read_u64(data, position - distance - KEY_BYTES)
    return (64 - bit_length(difference)) >> 3


@inline
def _follow(model: Record, data: View, position: int, width: int) -> int:
    """Choose the distance at which a repeat is expected. Return a grade for the evidence, from 0 to 3."""
    if position < KEY_BYTES:
        return 0
    last = read_u64(data, position - KEY_BYTES)
    entry = shift_right((last & -1 << 32 if width == 4 else last) * HASH_A, model.index_shift)
    found, model.index[entry] = position - model.index[entry], position
    agreed, other = _agreement(data, position, model.distance), _agreement(data, position, found)
    if other < MIN_AGREEMENT:
        found = 0
    elif other > agreed:
        model.distance, agreed = found, other

    # Where words are reused in a pattern, as the corners of a mesh are, six distances give the next.
    before = shift_right(model.history * HASH_A, 64 - PATTERN_BITS)
    model.streak = choose(model.patterns[before] == found, model.streak + 1, 0)
    model.patterns[before], model.history = found, model.history << HISTORY_BITS ^ found
    foretold = model.patterns[shift_right(model.history * HASH_A, 64 - PATTERN_BITS)]
    if model.streak >= STEADY and foretold:
        model.distance = foretold
        return 3
    return agreed // MIN_AGREEMENT


@inline
def _gaps_around(numbers: Record, gaps: View) -> int:
    _, west, north, north_east = samples.places_around(numbers)
    ring, step = len(gaps) - 1, len(numbers.channels)
    near = gaps[west] | gaps[north] << 1 | gaps[north_east] << 2
    return near | gaps[(north - step) & ring] << 3 | gaps[(west - step) & ring] << 4


def code_array(decoding: bool) -> Any:
    @entry(ArrayModel)
    def run(model: Record, stop: int) -> int:
        """Code the whole words from `core.position` to `stop`."""
        core = local_copy(model.core)
        data, numbers = core.data, core.samples
        _catch_up(core, model)
        for position in range(core.position, stop, numbers.width):
            word = 0 if decoding else read_sample(data, position, numbers)
            grade = _follow(model, data, position, numbers.width)
            is_within = numbers.width <= model.distance <= position
            earlier = read_sample(data, position - model.distance, numbers) if is_within else 0
            expects_fill = model.has_fill != 0 and earlier == model.fill
            is_known = False
            if model.has_fill:
                context = _gaps_around(numbers, model.gaps) | choose(expects_fill, 32, 0) | grade << 6
                is_known = _flag(core, decoding, model.fills, context, word == model.fill)
                word = model.fill if is_known else word
            is_open, context = not is_known and not expects_fill, model.outcomes | grade << 6
            if is_open and model.repeats[context] >= LIKELY:
                is_known = (
                    steps.code(
                        core.coder, decoding, choose(word == earlier, 1, 0), model.repeats[context] + HALF
                    )
                    != 0
                )
                word = earlier if is_known else word
            if is_known:
                _keep(core, model, word)
            else:
                word = _code_fresh(core, model, decoding, word)
            if is_open:
                hit = choose(word == earlier, 1, 0)
                model.repeats[context] = count_hit(core.constants, model.repeats[context], hit)
                model.outcomes = (2 * model.outcomes + hit) & 63
            if decoding:
                write_sample(data, position, numbers, word)
            samples.advance(numbers)
        model.core.coder = core.coder
        return 0

    return run
