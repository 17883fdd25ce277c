"""The frozen archives of arrays and tallies decode alike everywhere, and take every branch of the format."""

import ctypes
import functools
import itertools
import platform
import sys

import pytest
from frozen_files import archive, decoded, is_original, names, small
from reference import arrays, container, mix
from test_frozen_archives import nibbles_of, nibbles_read, plans_of, recipes_in_use
from watching import watched

from kkt_compress.models.mix.arrays.header import FORMS
from kkt_compress.models.mix.features import SampleFeature

NAMES, SMALL = names("arrays"), small("arrays")
BOTH = False, True
# Which word of glibc's fenv_t has the bits that treat denormals as zero, and those bits.
FLUSH_TO_ZERO = {"x86_64": (7, 0x8040), "aarch64": (0, 1 << 24)}


def side(value, least, greatest):
    return "below" if value < least else "above" if value > greatest else "within"


def unit_source(v):
    limits = {"spread": arrays.power(v.s * 0.4375), "guess": arrays.power(v.guess) * 2**-v.self.m}
    return next((name for name, limit in limits.items() if limit == v.unit), "least")


def fresh_branches(v):
    model = v.self
    yield "guess", v.guess if abs(v.guess) == 2**200 else "within"
    yield "quarters", v.quarters if abs(v.quarters) == 2**60 else "within"
    yield "neighbours at the limit", any(abs(x) == 2**60 for x in v.neighbours)
    yield "spread at the limit", v.s / v.unit > 2**30
    yield "gap", model.gap[v.t]
    if model.free and model.gap[v.t]:  # which leaves `s` as it was
        yield "unit", unit_source(v)
    if not model.gap[v.t]:
        spread = model.spread[v.t]
        yield "spread", "least" if spread == 2**-200 else "capped" if spread < v.s else "as it is"
    if not v.recipe.e and hasattr(v, "cell"):
        yield "integer key", side(v.cell << v.recipe.dropped, 0, 256**v.recipe.width - 1)


def value_branches(v):
    if v.self.recipe.e:
        is_special = v.magnitude >> v.self.m == 2**v.self.recipe.e - 1
        size = side(v.x, 823 << 52, (1223 << 52) - 1) if v.magnitude else "zero"
        yield "value", "special" if is_special else size, v.key < 0


def near_branches(v):
    model = v.self
    yield "near", side(arrays.bits_of(abs(v.v)) - model.rebias >> 52 - model.m, 0, model.most), v.v < 0


def cell_branches(v):
    beside_zero = "exponent" if getattr(v, "z", 0) else "zero"
    kind = beside_zero if v.c == 0 else "wide" if v.c.bit_length() <= v.m + 1 else "narrow"
    yield "cell", kind, v.cell < 0
    yield "magnitude", side(v.magnitude, 0, v.self.most)


def grid_branches(v):
    yield "grid", v.known, "same" if v.z == 0 else "down" if v.z & 1 else "up"
    yield "grid key too wide", v.self.key_of(v.self.word_of(v.key)) != v.key


def lane_branches(v):
    if v.self.b:
        is_escape = v.share >= v.start[-1]
        yield "escape", is_escape and ("seen" if v.self.count[v.s] > 256 else "new")


# For functions of the plain decoders: the branches that a call took, from its variables as it returns.
BRANCHES = {
    arrays.Array.fresh: fresh_branches,
    arrays.Array.value_of: value_branches,
    arrays.Array.near: near_branches,
    arrays.Array.in_cell: cell_branches,
    arrays.Array.on_grid: grid_branches,
    arrays.Array.flag: lambda v: [(*v.name, v.bit)],
    arrays.Array.grade: lambda v: [("grade near the start", v.p - v.d < 8)],
    arrays.Array.follow: lambda v: [("followed", v.self.recipe.width, v.self.distance == v.found)],
    arrays.Array.decode_next: lambda v: [("no earlier word", v.self.distance > v.p)],
    arrays.Array.repeat_or_fresh: lambda v: [("repeat", v.grade, v.e >= -(2**29), v.word == v.earlier)],
    arrays.Lane.decode: lane_branches,
    arrays.Lane.share_out: lambda v: [("shared out", v.self.b)],
    mix.Decoder.point: lambda v: [("point past the last", v.self.code // v.self.unit >= 2**v.n)],
}
SIDES = "below", "within", "above"
EXPECTED = {
    "guess": [("within", 2.0**200, -(2.0**200))],
    "quarters": [("within", 2**60, -(2**60))],
    "neighbours at the limit": [BOTH],
    "spread at the limit": [BOTH],
    "gap": [BOTH],
    "unit": [("spread", "guess", "least")],
    "spread": [("least", "capped", "as it is")],
    "integer key": [SIDES],
    "value": [("special", "zero", *SIDES), BOTH],
    "near": [SIDES, BOTH],
    "cell": [("zero", "exponent", "wide", "narrow"), BOTH],
    "magnitude": [SIDES],
    "grid": [BOTH, ("same", "down", "up")],
    "grid key too wide": [BOTH],
    "fills": [BOTH, BOTH, BOTH, BOTH],
    "strays": [BOTH, BOTH],
    "lengths": [[True], range(64), [True]],
    "grade near the start": [BOTH],
    "followed": [(1, 2, 3, 4, 8), BOTH],
    "no earlier word": [BOTH],
    "repeat": [range(3), BOTH, BOTH],
    "escape": [(False, "new", "seen")],
    "shared out": [(0, 1, 8, 16)],
    "point past the last": [BOTH],
}


@functools.cache
def plainly_decoded(name):
    """The original, and the branches that gave it."""
    return watched(BRANCHES, lambda: container.decode(archive(name), {1: mix.decode}))


@pytest.mark.parametrize("name", SMALL)
def test_the_plain_decoders_decode(name):
    assert is_original(name, plainly_decoded(name)[0])


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="sets glibc's fenv_t")
def test_flushing_denormals_changes_nothing():
    libm, usual, least = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)(), sys.float_info.min
    libm.fegetenv(usual)
    flushing, (word, bits) = type(usual)(*usual), FLUSH_TO_ZERO[platform.machine()]
    flushing[word] |= bits
    libm.fesetenv(flushing)
    try:
        denormal, found = least / 2, [decoded(name, threads=1) for name in NAMES]
    finally:
        libm.fesetenv(usual)
    assert denormal == 0
    assert all(map(is_original, NAMES, found))


@pytest.mark.parametrize("choice", EXPECTED)
def test_every_branch_is_covered(choice):
    taken = {branch[1:] for name in SMALL for branch in plainly_decoded(name)[1] if branch[0] == choice}
    assert not set(itertools.product(*EXPECTED[choice])) - taken


def test_array_recipes_are_covered():
    recipes = recipes_in_use(plans_of(SMALL), arrays.Array)
    floats, integers = ([r for r in recipes if bool(r.e) == is_float] for is_float in (True, False))
    float_forms = [form for form in FORMS if form[1]]
    options = {((r.width, r.e), r.big_endian, r.dropped > 0, r.step > 0) for r in floats}
    assert options == set(itertools.product(float_forms, BOTH, BOTH, BOTH))
    assert {(r.width, r.e) for r in floats if r.dropped == 8 * r.width - 1 - r.e} == set(float_forms)
    assert {r.step for r in floats} >= {2.0**-200, 2.0**200}
    assert len({(r.width, r.big_endian, r.signed) for r in integers}) == 4 * 2 * 2
    assert len({(r.width, r.dropped > 0) for r in integers}) == 4 * 2
    assert len({(r.width, r.e, r.fill is None) for r in recipes}) == 2 * len(FORMS)
    assert any(r.signed and r.fill is not None for r in integers)
    assert len({(r.channels > 1, r.row > 0) for r in recipes}) == 4
    assert nibbles_read(recipes) >= nibbles_of(SampleFeature)


def test_tally_recipes_are_covered():
    recipes = recipes_in_use(plans_of(SMALL), arrays.Tally)
    forms = {(r.lane_width, r.big_endian, len(r.raw)) for r in recipes}
    assert forms == set(itertools.product((1, 2), BOTH, (1, 2, 4)))
    raw = {(r.lane_width, raw) for r in recipes for raw in r.raw}
    assert raw >= {(1, 0), (1, 7), (1, 8), (2, 0), (2, 15), (2, 16)}
    (plan,) = plans_of(["arrays-fading-tally"])
    assert plan.pieces[-1].stop > 4 * 16384  # the interval has stopped growing


def test_sizes_and_pieces_are_covered():
    plans = [p for p in plans_of(NAMES) if any(recipe.model is arrays.Array for recipe in p.recipes)]
    assert {side(plan.pieces[-1].stop.bit_length() - 2, 8, 18) for plan in plans} == set(SIDES)
    (plan,) = plans_of(["arrays-pieces"])
    kinds = [piece.kind for piece in plan.pieces]
    assert {recipe.model for recipe in plan.recipes} == {arrays.Array, arrays.Tally}
    assert all(kinds.count(kind) > 1 for kind in range(mix.FIRST_RECIPE + len(plan.recipes)))
