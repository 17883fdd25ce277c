"""Random plans: anything that the mixer's header can say, whether or not the encoder would choose it."""

import struct

import number_arrays
import samples

from kkt_compress.models.mix import header, pieces, presets, tables
from kkt_compress.models.mix.arrays.header import FORMS
from kkt_compress.models.mix.features import SLOTS, Feature, SampleFeature
from kkt_compress.models.mix.recipe import (
    ArrayRecipe,
    ByteRecipe,
    Copy,
    Mixing,
    Modelled,
    Plan,
    Preset,
    Raw,
    SampleRecipe,
    TallyRecipe,
)


def _context(rng, features):
    terms = (
        rng.choice([0, 3, 15, rng.getrandbits(16)]) << 4 | rng.choice([*features, SLOTS]) for _ in range(2)
    )
    return (next(terms) << 20 | next(terms)) << 3 | rng.randrange(8)


def _number(rng, least, greatest):
    """Mostly small, sometimes at a limit."""
    return rng.choice([least, greatest, *(rng.randint(least, min(greatest, least + 40)) for _ in range(4))])


def _mixing(rng, features):
    inputs, selectors = rng.choice([(1, 0), (1, 0), (1, 1), (2, 0), (3, 2), (4, 1), (24, 6)])
    contexts = [tuple(_context(rng, features) for _ in range(count)) for count in (inputs, selectors)]
    return Mixing(*contexts, _number(rng, 0, 1023), _number(rng, 0, 1023))


def _samples(rng):
    numbers = {name: _number(rng, *bounds) for name, bounds in header.SAMPLE_NUMBERS.items()}
    numbers["row"] *= numbers["row"] > numbers["channels"]
    windows = tuple(_number(rng, 4, header.MAX_REACH) for _ in range(rng.randint(1, 8)))
    return SampleRecipe(_mixing(rng, SampleFeature), windows=windows, **numbers)


def _array(rng):
    width, exponent_bits = rng.choice([*FORMS, *FORMS[-2:]])
    samples = _samples(rng)._replace(width=width, signed=0 if exponent_bits else rng.randrange(2))
    dropped = rng.choice([0, 0, _number(rng, 0, 8 * width - 1 - exponent_bits)])
    step = rng.choice([0.0, 0.0, 0.0, 0.01, 0.01, 2.0**-200, 2.0**200]) if exponent_bits else 0.0
    fill = rng.choice([None, 0, 256**width - 1])
    return ArrayRecipe(samples, exponent_bits, dropped, int.from_bytes(struct.pack(">d", step)), fill)


def _data(rng, length, recipe):
    if isinstance(recipe, ArrayRecipe) and recipe.exponent_bits and rng.random() < 0.8:
        form = "bfloat16" if (recipe.width, recipe.exponent_bits) == (2, 8) else f"float{8 * recipe.width}"
        return number_arrays.awkward(length, rng, form, "<>"[recipe.samples.big_endian])
    kind = rng.choice(
        [*samples.KINDS.values(), lambda size, _: bytes(rng.choices(b"\0\0\0\xff\xe8", k=size))]
    )
    return kind(length + 40, rng.random())[:length]


def recipe(rng):
    kind = rng.randrange(8)
    if kind == 7:
        width, lanes = rng.randint(1, 2), rng.choice([1, 2, 4])
        return TallyRecipe(width, rng.randrange(2), tuple(_number(rng, 0, 8 * width) for _ in range(lanes)))
    if kind >= 5:
        return _array(rng)
    if kind == 0:
        return presets.recipe(Preset(rng.randrange(len(presets.PRESETS)), rng.randint(1, presets.MAX_SIZE)))
    if kind <= 2:
        return _samples(rng)
    numbers = {name: _number(rng, *bounds) for name, bounds in header.BYTE_NUMBERS.items()}
    numbers |= rng.choice([{}, {"stride": 0, "separator": ord(",")}])
    symbols, short = bytes(rng.sample(range(256), 256)), rng.randrange(16)
    medium = _number(rng, 0, tables.max_medium(short))
    code = rng.choice([{}, {"short": symbols[:short], "medium": symbols[short : short + medium]}])
    machine = {"transform": rng.randrange(6), "automaton": rng.randrange(3)}
    return ByteRecipe(_mixing(rng, Feature), _context(rng, Feature), **numbers, **code, **machine)


def block(rng, longest=400):
    """A plan, and data that fits its copies."""
    recipes = tuple(recipe(rng) for _ in range(rng.randint(1, 3)))
    data, parts = bytearray(rng.randbytes(1)), [Raw(1)]
    for _ in range(rng.randint(1, 6)):
        length, number = rng.randint(1, longest), rng.randrange(-2, 2 * len(recipes)) // 2
        if number < 0 and rng.random() < 0.6:
            parts.append(Copy(length, rng.randint(1, len(data))))
            for _ in range(length):
                data.append(data[-parts[-1].distance])
            continue
        length *= getattr(recipes[number], "width", 1)
        parts.append(Raw(length) if number < 0 else Modelled(length, number))
        data += _data(rng, length, recipes[number])
    return Plan(rng.choice([12, 12, 16]), rng.choice([8, 12]), recipes, tuple(parts)), bytes(data)


def in_order(rng, longest=400):
    """As `block`, for model 15, with raw pieces about as long as those that interrupt the code."""
    plan, data = block(rng, longest)
    parts = list(plan.pieces)
    for _ in range(rng.randint(1, 3)):
        parts.append(Raw(pieces.MIN_IN_ORDER + rng.choice([-1, 0, 0, 300])))
        data += rng.choice([rng.randbytes, bytes])(parts[-1].length)
        if rng.random() < 0.7:
            number = rng.randrange(len(plan.recipes))
            parts.append(
                Modelled(rng.randint(1, longest) * getattr(plan.recipes[number], "width", 1), number)
            )
            data += _data(rng, parts[-1].length, plan.recipes[number])
    return plan._replace(pieces=tuple(parts), in_order=True), data


def encode(plan, data):
    """The parameters and the payload; None if the plan suits the data so badly that the encoder gives up."""
    payload = pieces.encode(plan, data, lambda *_: None)
    return None if payload is None else (header.write(plan), bytes(payload))
