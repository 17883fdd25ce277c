"""Random plans: anything that the mixer's header can say, whether or not the encoder would choose it."""

import samples

from kkt_compress.models.mix import header, pieces, presets, tables
from kkt_compress.models.mix.features import SLOTS, Feature, SampleFeature
from kkt_compress.models.mix.recipe import ByteRecipe, Copy, Mixing, Modelled, Plan, Preset, Raw, SampleRecipe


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


def recipe(rng):
    kind = rng.randrange(5)
    if kind == 0:
        return presets.recipe(Preset(rng.randrange(len(presets.PRESETS)), rng.randint(1, presets.MAX_SIZE)))
    if kind <= 2:
        numbers = {name: _number(rng, *bounds) for name, bounds in header.SAMPLE_NUMBERS.items()}
        numbers["row"] *= numbers["row"] > numbers["channels"]
        windows = tuple(_number(rng, 4, header.MAX_REACH) for _ in range(rng.randint(1, 8)))
        return SampleRecipe(_mixing(rng, SampleFeature), windows=windows, **numbers)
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
        kind = rng.choice(
            [*samples.KINDS.values(), lambda size, _: bytes(rng.choices(b"\0\0\0\xff\xe8", k=size))]
        )
        data += kind(length + 40, rng.random())[:length]
    return Plan(rng.choice([12, 12, 16]), rng.choice([8, 12]), recipes, tuple(parts)), bytes(data)


def encode(plan, data):
    """The parameters and the payload; None if the plan suits the data so badly that the encoder gives up."""
    payload = pieces.encode(plan, data, lambda *_: None)
    return None if payload is None else (header.write(plan), bytes(payload))
