"""Arrays of numbers are recognised, and no way of coding a piece is blind to repeats."""

import bz2
import collections
import lzma
import math
import random

import number_arrays
import pytest
import samples
from number_arrays import WIDTHS, field, pack, weights, with_land

from kkt_compress import compress, decompress
from kkt_compress.encoder import mix
from kkt_compress.models.base import Settings
from kkt_compress.models.mix.recipe import ArrayRecipe, TallyRecipe

COUNT = 45_000
EVERY_FORM = pytest.mark.parametrize(("form", "order"), [(form, order) for form in WIDTHS for order in "<>"])


def only_recipe(data):
    (recipe,) = mix._plan(data, Settings()).recipes
    return recipe


def size_of(data):
    archive = compress(data)
    assert decompress(archive) == data
    return len(archive)


def best_peer(data):
    return min(len(lzma.compress(data)), len(bz2.compress(data)))


@EVERY_FORM
def test_a_field_is_forecast_by_its_rows(form, order):
    data = b"odd" + pack(field(COUNT), form, order)
    recipe = only_recipe(data)
    found = getattr(
        recipe, "samples", recipe
    )  # within an octave or two, narrow floats are as good as integers
    assert (found.width, found.big_endian, found.row) == (WIDTHS[form], order == ">", 150)
    assert size_of(data) < 0.9 * best_peer(data)


@pytest.mark.parametrize("form", ["float32", "float64"])
@pytest.mark.parametrize("fill", [-1e10, math.nan, 0.0])
def test_a_grid_and_a_fill_are_found(form, fill):
    data = pack(with_land([round(value, 3) for value in field(COUNT)], fill), form, ">")
    recipe = only_recipe(data)
    assert recipe.step.to_bytes(8) == pack([0.001], "float64", ">")
    assert recipe.fill.to_bytes(recipe.width) == pack([fill], form, ">")
    assert size_of(data) < 0.7 * best_peer(data)


def test_scaled_integers_cost_about_what_rounded_values_do():
    steps = [round(value * 300) for value in field(COUNT)]
    scaled, rounded = (pack([k * step for k in steps], "float32") for step in (0.00317432, 0.001))
    assert size_of(scaled) < 1.1 * size_of(rounded)


def test_widened_floats_cost_about_what_narrow_ones_do():
    narrow = pack(field(COUNT), "float32")
    assert size_of(pack(memoryview(narrow).cast("f"), "float64")) < 1.02 * size_of(narrow)


@EVERY_FORM
def test_weights_are_only_counted(form, order):
    data = pack(weights(160_000 // WIDTHS[form]), form, order)
    assert isinstance(only_recipe(data), TallyRecipe)
    assert size_of(data) < best_peer(data)


def test_bytes_that_say_nothing_of_each_other_cost_their_entropy():
    data = bytes(
        random.Random(0).choices(range(256), [math.exp(-abs(k - 128) / 20) for k in range(256)], k=1 << 20)
    )
    entropy = sum(count * math.log2(len(data) / count) for count in collections.Counter(data).values()) / 8
    assert isinstance(only_recipe(data), TallyRecipe)
    assert size_of(data) < 1.002 * entropy


@EVERY_FORM
def test_the_corners_of_a_format_survive(form, order):
    size_of(number_arrays.awkward(40_000, random.Random(1), form, order))


def test_a_smooth_table_does_not_make_its_neighbours_sound():
    rng = random.Random(1)
    codes = b"".join(int(rng.triangular(0, 6000)).to_bytes(2, "little") for _ in range(20_000))
    data = codes + drawn(rng, rng.randbytes(600), 6, 20_000)
    assert size_of(data) < best_peer(data)


def drawn(rng, pool, width, size):
    return b"".join(pool[k : k + width] for k in rng.choices(range(0, len(pool), width), k=size // width))


def edited_copies(rng, original, count):
    copies = bytearray(original * count)
    for place in range(len(original), len(copies), 500):
        copies[place + rng.randrange(100)] ^= 1
    return bytes(copies)


def mesh(rng, side=90):
    """Two triangles for each square of a rough surface, with every corner spelled out."""
    points = [
        pack([v + rng.gauss(1, 0.01) for v in (x / 9, y / 9, 0)], "float32")
        for y in range(side)
        for x in range(side)
    ]
    corners = 0, side, side + 1, 0, side + 1, 1
    return b"".join(points[k + corner] for k in range(side * (side - 1) - 1) for corner in corners)


REPETITIVE = {
    "triangles": mesh,
    "identifiers": lambda rng: drawn(rng, rng.randbytes(24_000), 16, 400_000),
    "noise, then identifiers": lambda rng: (
        rng.randbytes(200_000) + drawn(rng, rng.randbytes(24_000), 16, 200_000)
    ),
    "rows of weights": lambda rng: drawn(rng, pack(weights(64_000), "bfloat16"), 256, 400_000),
    "frames": lambda rng: edited_copies(rng, samples.image(72_000), 6),
    "a loop of sound": lambda rng: edited_copies(rng, samples.sound(72_000), 6),
    "a field that hardly changes": lambda rng: edited_copies(rng, pack(field(18_000), "float32"), 6),
}


@pytest.mark.parametrize("kind", REPETITIVE)
def test_repeats_beyond_a_trials_reach_are_not_lost(kind):
    data = REPETITIVE[kind](random.Random(1))
    assert size_of(data) < 1.1 * best_peer(data)


def test_a_picture_with_some_repeats_gains_from_both():
    picture = samples.image(360_000)
    data = picture + edited_copies(random.Random(1), picture[:72_000], 2)[72_000:]
    assert isinstance(only_recipe(data), ArrayRecipe)
    assert size_of(data) < 1.05 * size_of(picture)


@pytest.mark.parametrize("width", [8, 16, 20, 32])
def test_the_width_of_identifiers_is_found(width):
    rng = random.Random(1)
    assert only_recipe(drawn(rng, rng.randbytes(3000 * width), width, 400_000)).stride == width


def test_strings_of_many_lengths_have_no_width():
    assert only_recipe(samples.binary(400_000)).stride == 0


def test_identifiers_that_seldom_recur_cost_little_more_than_with_xz():
    rng = random.Random(1)
    names = [rng.randbytes(20) for _ in range(26_000)]
    data = b"".join(name for _ in range(4) for name in rng.sample(names, len(names)))
    assert size_of(data) < 1.1 * len(lzma.compress(data))
