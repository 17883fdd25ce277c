"""Makers of the frozen archives of array and tally recipes. See `freeze.py`."""

import itertools
import math
import random
import struct
from functools import partial

import number_arrays
import samples
import xxhash
from archives import forge
from freeze import edited, joined, planned, signal, whole
from number_arrays import WIDTHS, field, pack, with_land

from kkt_compress.models.mix import header, pieces
from kkt_compress.models.mix.recipe import ArrayRecipe, Copy, Modelled, Plan, Raw, TallyRecipe

EXPONENT_BITS = {"float16": 5, "bfloat16": 8, "float32": 8, "float64": 11}
COLUMNS = 12
FINEST, COARSEST = 2.0**-200, 2.0**200


def floats(form, order="<", dropped=0, step=0.0, fill=None, channels=1, row=COLUMNS):
    """`fill` is a value."""
    words = signal(WIDTHS[form], int(order == ">"), 0, channels, row, (4, COLUMNS + 2))
    fill = fill if fill is None else int.from_bytes(pack([fill], form, ">"))
    return ArrayRecipe(words, EXPONENT_BITS[form], dropped, int.from_bytes(struct.pack(">d", step)), fill)


def integers(width, big_endian=0, signed=0, dropped=0, fill=None, channels=1, row=0):
    return ArrayRecipe(signal(width, big_endian, signed, channels, row, (4, 9)), 0, dropped, 0, fill)


def after_a_byte(recipe, data):
    """The first word then has no whole word before it."""
    return planned(Plan(14, 10, (recipe,), (Raw(1), Modelled(len(data), 0))), b"\x07" + data)


def cut_down(data, width, order, dropped):
    """Most words lose their low bits."""
    name = "big" if order == ">" else "little"
    words = [int.from_bytes(data[k : k + width], name) for k in range(0, len(data), width)]
    kept = (word >> dropped << dropped if k % 16 else word for k, word in enumerate(words))
    return b"".join(word.to_bytes(width, name) for word in kept)


def float_forms(form):
    """In each byte order: free, on a grid with a fill, and with some or all of the mantissa dropped."""
    rng, width = random.Random(form), WIDTHS[form]
    mantissa = 8 * width - 1 - EXPONENT_BITS[form]

    def streams(order):
        def awkward():
            return number_arrays.awkward(100 * width, rng, form, order)

        yield after_a_byte(floats(form, order, row=0), awkward())
        yield whole(floats(form, order, step=0.01, fill=math.inf, channels=2), awkward())
        for dropped, step in (mantissa // 2, 0.0), (mantissa, 0.0), (2, 0.3):
            recipe = floats(form, order, dropped, step, fill=0.0, channels=3, row=0)
            yield whole(recipe, cut_down(awkward(), width, order, dropped))

    return joined(stream for order in "<>" for stream in streams(order))


def integer_forms():
    def one(number, width, big_endian, signed):
        dropped, fill = (0, 0, 3, 0, 8 * width - 1)[number % 5], (None, 0, 256**width - 1)[number % 3]
        data = samples.sound(80 * width, number, width, "big" if big_endian else "little")
        data = cut_down(data, width, "<>"[big_endian], dropped)
        data += b"".join(bytes([byte]) * 3 * width for byte in b"\0\xff\x80\x7f") + data[: 20 * width]
        recipe = integers(width, big_endian, signed, dropped, fill, 1 + number // 3 % 2, 7 * (number % 2))
        return whole(recipe, data)

    forms = itertools.product((1, 2, 3, 4), (0, 1), (0, 1))
    return joined(one(number, *form) for number, form in enumerate(forms))


def gaps():
    """Fills and other words that are no numbers, in every arrangement."""
    rng = random.Random(0)
    values = [rng.choices([round(v, 1), -1e10, math.nan], [6, 4, 1])[0] for v in field(500, 0, COLUMNS)]
    return whole(floats("float32", ">", step=0.1, fill=-1e10), pack(values, "float32", ">"))


def drawn(rng, width, distinct, longest, count):
    """Runs of words from one pool."""
    pool, data = rng.randbytes(width * distinct), bytearray()
    while len(data) < width * count:
        start = width * rng.randrange(distinct)
        data += pool[start : start + width * rng.randint(1, longest)]
    return bytes(data[: width * count])


def repeats():
    """Runs that are too short to foresee, then longer ones. Indexes of several sizes overflow."""
    rng = random.Random(0)
    recipes = integers(1), floats("float16"), integers(3), floats("float32"), floats("float64")
    return joined(
        whole(recipe, drawn(rng, recipe.width, 40, 2, 150) + drawn(rng, recipe.width, 60, 14, 400))
        for recipe in recipes
    )


def extremes():
    """Values that drive the forecast, the spread and the cells to each of their limits."""
    rng = random.Random(0)
    clipped = [math.ldexp(max(min(1.3 * math.sin(k / 4), 0.999), -0.999), 200) for k in range(120)]
    sizes = [
        math.ldexp(rng.uniform(-2, 2), rng.choice([-1060, -201, -200, -199, 0, 198, 199, 200]))
        for _ in range(80)
    ]
    tiny = [math.ldexp(rng.uniform(-4, 4), -200) for _ in range(60)]
    steady = [1 + rng.randrange(3) * 2**-52 for _ in range(60)]
    wide = [clipped, sizes, tiny + sizes[:20] + tiny[::-1], steady]
    streams = [
        whole(floats("float64", step=step, row=0), pack(values, "float64"))
        for values, step in itertools.product(wide, (0.0, FINEST, COARSEST))
    ]
    # Cells that share a place in the table, and a grid that is wider and finer than the floats.
    colliding = [rng.randrange(-2, 3) * 65536 + rng.randrange(2) + 0.25 for _ in range(80)]
    streams.append(whole(floats("float32", step=1.0), pack(colliding, "float32")))
    halves = [rng.choice([-65504, 65504, 6e-8, -6e-8, 0, rng.uniform(-6e4, 6e4)]) for _ in range(80)]
    streams += (whole(floats("float16", step=step), pack(halves, "float16")) for step in (0.0, 1e-9, 2.4e-5))
    return joined(streams)


def decoded(recipe, payload, count):
    """Whatever `payload` decodes to. That reaches cells and keys which no encoder would write."""
    size = 1 + count * recipe.width
    plan = Plan(14, 10, (recipe,), (Raw(1), Modelled(size - 1, 0)))
    data = bytes(pieces.decode(plan, payload, size, lambda _: None))
    checksum = xxhash.xxh64_intdigest(data) % 2**32
    return data, forge(payload, model=1, parameters=header.write(plan), size=size, checksum=checksum)


def any_payload():
    rng = random.Random(0)
    recipes = [floats(form, step=step) for form in WIDTHS for step in (0.0, 0.5)]
    recipes += integers(1), integers(4, dropped=9), TallyRecipe(2, 0, (15, 3))
    streams = [decoded(recipe, rng.randbytes(100), 40) for recipe in recipes for _ in range(3)]
    streams += (decoded(recipe, b"\xff" * 40, 40) for recipe in recipes)
    for step in 0.0, 1e5:
        recipe = floats("float16", step=step)
        streams += (decoded(recipe, rng.randbytes(300), 150) for _ in range(4))
        # The raw byte, no repeat, no stray, the nibble of a small residual, and then a very long count.
        streams += (
            decoded(recipe, bytes([0, first, 0, 0, 0, 0, 0x5A, 0xA5]), 4) for first in (0xF4, 0xF8, 0xFC)
        )
    return joined(streams)


def tallies():
    def one(number, width, big_endian, lanes):
        rng, bits = random.Random(number), 8 * width
        raw_bits = tuple((0, 3, bits - 1, bits, 4)[(number + lane) % 5] for lane in range(lanes))
        values = (int(rng.gauss(100, 3) * 256 ** (width - 1)) for _ in range(160 * lanes))
        data = b"".join(value.to_bytes(width, "big" if big_endian else "little") for value in values)
        return whole(TallyRecipe(width, big_endian, raw_bits), data)

    forms = itertools.product((1, 2), (0, 1), (1, 2, 4))
    return joined(one(number, *form) for number, form in enumerate(forms))


def fading_tally():
    """Past the longest interval, with symbols so rare that they lose their shares."""
    rng = random.Random(0)
    data = bytes(rng.randrange(256) if rng.random() < 0.002 else 9 for _ in range(120_000))
    return whole(TallyRecipe(1, 0, (0,)), bytes(range(256)) + data)


def pieces_in_turn():
    """Recipes resume, out of line with their last piece, and repeat words that other pieces hold."""
    recipes = floats("float32", channels=2), TallyRecipe(2, 1, (4, 16)), integers(2, fill=0)
    words = pack(field(70, 0, COLUMNS), "float32")
    data, parts = b"", []
    for turn in range(3):
        data += bytes([turn]) + words[: 4 * (67 + turn)] + words + words
        data += data[-50:]
        parts += Raw(1), Modelled(4 * (67 + turn), 0), Modelled(280, 1), Modelled(280, 2), Copy(50, 50)
    return planned(Plan(14, 10, recipes, tuple(parts)), data)


def long_repeats():
    """The largest index, across several slices."""
    return whole(floats("float32"), drawn(random.Random(0), 4, 2000, 600, 270_000))


def long_field():
    """Many fits, and rings that go round many times."""
    values = with_land([round(value, 2) for value in field(30_000, 0, COLUMNS)], -99.0, COLUMNS)
    return whole(floats("float32", ">", step=0.01, fill=-99.0), pack(values, "float32", ">"))


def long_tally():
    """Every symbol of a wide lane is shared out, across several slices."""
    return whole(TallyRecipe(2, 0, (0, 0)), edited(b"\x80\x3f\x80\xbf", 400_000, 600))


MAKERS = {
    **{f"arrays-{form}": partial(float_forms, form) for form in WIDTHS},
    "arrays-integers": integer_forms,
    "arrays-gaps": gaps,
    "arrays-repeats": repeats,
    "arrays-extremes": extremes,
    "arrays-any-payload": any_payload,
    "arrays-tallies": tallies,
    "arrays-fading-tally": fading_tally,
    "arrays-pieces": pieces_in_turn,
    "long-arrays-repeats": long_repeats,
    "long-arrays-field": long_field,
    "long-arrays-tally": long_tally,
}
