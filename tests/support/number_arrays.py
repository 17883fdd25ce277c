"""Seeded arrays of floats."""

import math
import random
import struct

WIDTHS = {"float16": 2, "bfloat16": 2, "float32": 4, "float64": 8}
AWKWARD = (0.0, -0.0, math.inf, -math.inf, math.nan, 6e-8, 1e-45, 5e-324, 65504.0)


def pack(values, form, order="<"):
    if form == "bfloat16":
        kept = slice(2, 4) if order == "<" else slice(0, 2)
        return b"".join(struct.pack(f"{order}f", value)[kept] for value in values)
    return struct.pack(f"{order}{len(values)}{'efd'[WIDTHS[form] // 4]}", *values)


def field(count, seed=0, columns=150):
    """Streaks that run down a map, around 10."""
    rng, values = random.Random(seed), []
    row = [10 + rng.gauss(0, 2) for _ in range(columns)]
    while len(values) < count:
        row = [10 + (value - 10) * 0.999 + rng.gauss(0, 0.1) for value in row]
        values += row
    return values[:count]


def with_land(values, fill, columns=150):
    return [
        fill if math.sin(k % columns / 9) + math.cos(k // columns / 7) > 0.8 else v
        for k, v in enumerate(values)
    ]


def weights(count, seed=0):
    rng = random.Random(seed)
    return [rng.gauss(0, 0.05) for _ in range(count)]


def awkward(size, rng, form, order):
    """Values of a field or weights, some rounded, among repeats and the corners of the format."""
    values = rng.choice([field, weights])(size // WIDTHS[form] + 1, rng.random())
    decimals = rng.choice([2, 20])
    for k, value in enumerate(values):
        values[k] = rng.choices(
            [round(value, decimals), rng.choice(AWKWARD), values[max(k - 7, 0)]], [12, 1, 6]
        )[0]
    return pack(values, form, order)[:size]
