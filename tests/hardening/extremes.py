"""Round-trip inputs that strain the models' arithmetic. Run with KKT_CHECKED=1.

The argument is the length of each run or wave. Plans are forced, since the planner would copy these.
"""

import itertools
import math
import random
import sys

import plans
from fuzz_decoder import EXACT, SLOW
from fuzz_encoder import repeated

from kkt_compress import code_length, compress, decompress
from kkt_compress.encoder import levels, library
from kkt_compress.encoder.analysis.layouts import Layout, Samples
from kkt_compress.models.mix import header, pieces, presets
from kkt_compress.models.mix.machine import Machine
from kkt_compress.models.mix.recipe import ArrayRecipe, Modelled, Plan, Preset, Raw, SampleRecipe, TallyRecipe

CANDIDATES = 12  # tried for each least likely byte or sample


def recipes():
    """The library's at the lowest and highest levels, the presets, and random ones with extreme rates."""
    for level in (levels.LEVELS[1], levels.LEVELS[9]):
        for family in ("code", "table", "dna", "x86-64", "records"):
            yield library.recipe_for(Layout(family, stride=12 * (family == "records")), level)
        for width, (family, row) in itertools.product((1, 2, 3, 4), (("sound", 0), ("image", 50))):
            samples = Samples(width, 0, big_endian=width % 2, signed=int(not row), channels=2, row=row)
            yield library.recipe_for(Layout(family, samples=samples), level)
    for number in range(len(presets.PRESETS)):
        yield presets.recipe(Preset(number, 6))
    for seed in range(16):
        yield with_extreme_rates(plans.recipe(random.Random(seed)))


def with_extreme_rates(recipe):
    if isinstance(recipe, ArrayRecipe):
        return recipe._replace(samples=with_extreme_rates(recipe.samples))
    if isinstance(recipe, TallyRecipe):
        return recipe
    return recipe._replace(mixing=recipe.mixing._replace(weight_rate=1023, bias_rate=1023), preset=None)


def width_of(recipe):
    return getattr(recipe, "width", 1)


def full_scale(recipe):
    """The least and the greatest sample."""
    if not isinstance(recipe, SampleRecipe):
        return b"\0" * width_of(recipe), b"\xff" * width_of(recipe)
    bits, order = 8 * recipe.width, "big" if recipe.big_endian else "little"
    return [(value ^ recipe.signed << bits - 1).to_bytes(recipe.width, order) for value in (0, 2**bits - 1)]


def waves(low, high, length):
    """Each ends in a surprise, when the model is as sure as it will get."""
    surprise = (high + low) * 6 + random.Random(0).randbytes(48)
    for unit in (low, high, low + high, low * 2 + high * 2, low * 257 + high * 257, low * 5000 + high):
        yield repeated(unit, length // 24 * 24) + surprise


def plan_of(recipe, length):
    return Plan(14, 10, (recipe,), (Raw(1), Modelled(length, 0)))


def least_likely(recipe, count):
    """At each step, the costliest of some candidates. Each is tried from a copy of the machine's state."""
    rng, width = random.Random(count), width_of(recipe)
    data, payload = bytearray(1 + count * width), bytearray(64 * count)
    machine = Machine(plan_of(recipe, count * width), data, payload, decoding=False)

    def cost(candidate):
        machine.restore(saved)
        data[position : position + width] = candidate
        machine.code(0, position, position + width)
        return 8 * machine.written - math.log2(machine._core.coder.range)

    for position in range(1, len(data), width):  # noqa: B007
        saved = machine.snapshot()
        cost(max([*full_scale(recipe), *(rng.randbytes(width) for _ in range(CANDIDATES))], key=cost))
    return bytes(data[1:])


def forced_by_payload(recipe, byte, length):
    """A payload of zeros or of ones takes the same side of every decision, however unlikely."""
    return bytes(pieces.decode(plan_of(recipe, length), byte * 64 * length, 1 + length, lambda _: None)[1:])


def check_mixer(length):
    pieces.SLACK = 8 * length + (1 << 20)  # so that the encoder never gives up
    checked = 0
    for recipe in recipes():
        inputs = [*waves(*full_scale(recipe), length), least_likely(recipe, min(length // 256, 400))]
        inputs += [forced_by_payload(recipe, byte, 1200) for byte in (b"\0", b"\xff")]
        for data in inputs:
            block = b"\0" + data
            parameters, payload = plans.encode(plan_of(recipe, len(data)), block)
            assert pieces.decode(header.read(parameters, len(block)), payload, len(block), int) == block, (
                recipe
            )
        checked += len(inputs)
    return checked


def least_likely_bits(name, options, count):
    digits = ""
    for _ in range(8 * count):
        digits = max(digits + "0", digits + "1", key=lambda longer: code_length(longer, name, **options))
    return int(digits, 2).to_bytes(count)


def check_exact(length):
    checked = 0
    for name, options in EXACT:
        size = 4 * SLOW[name] if name in SLOW else length // 4
        inputs = [*waves(b"\0", b"\xff", size), b"\x55" * size + b"\xaa", b"\x33" * size + b"\xff"]
        if "symbols" not in options:
            inputs.append(least_likely_bits(name, options, min(length // 1024, SLOW.get(name, 200))))
        for data in inputs:
            assert decompress(compress(data, model=name, **options)) == data, (name, options)
        checked += len(inputs)
    return checked


if __name__ == "__main__":
    length = int(sys.argv[1])
    print(
        f"{check_mixer(length)} inputs round-tripped in the mixer, {check_exact(length)} in the exact models"
    )
