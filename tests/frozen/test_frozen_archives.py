"""Archives of format 1, which must decode for ever. If one fails, the change is wrong: never remake it."""

import hashlib
import itertools
import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import freeze
import pytest
from reference import container, exact, mix

from kkt_compress import decompress
from kkt_compress.models import REGISTRY
from kkt_compress.models.mix import presets
from kkt_compress.models.mix.features import FIELDS, SLOTS, Feature, SampleFeature
from kkt_compress.models.mix.recipe import Automaton, Transform
from kkt_compress.streams.options import LEVELS

HERE = Path(__file__).parent
MANIFEST = json.loads((HERE / "manifest.json").read_text())
SMALL = [name for name in MANIFEST if not name.startswith("long-")]
PLAIN = {1: mix.decode} | {number: partial(exact.decode, number) for number in exact.MODELS}
NOT_FROZEN = {14, 15}  # the models that no release has written
NEWER = {Feature.NUMBERS}


def archive(name):
    return (HERE / f"{name}.kkt").read_bytes()


def summary(original):
    return {"length": len(original), "sha256": hashlib.sha256(original).hexdigest()}


@pytest.fixture(scope="module")
def blocks():
    """Those of the small archives, which both decoders read."""
    return [block for name in SMALL for block in container.read_chain(archive(name))]


@pytest.fixture(scope="module")
def mix_plans(blocks):
    return [mix.read_plan(block.parameters, block.size) for block in blocks if block.model == 1]


def recipes_in_use(mix_plans, model):
    recipes = (
        plan.recipes[piece.kind - mix.FIRST_RECIPE]
        for plan in mix_plans
        for piece in plan.pieces
        if piece.kind >= mix.FIRST_RECIPE and piece.stop - piece.start >= 32
    )
    return [recipe for recipe in recipes if recipe.model is model]


def nibbles_read(recipes):
    contexts = [context for recipe in recipes for context in recipe.inputs + recipe.selectors]
    terms = [term for _, f, m, g, n in contexts for term in ((f, m), (g, n))]
    return {(word, k) for word, mask in terms for k in range(16) if mask >> k & 1}


def nibbles_of(words):
    """`words` are members of one enumeration, since the numbers of the two overlap."""
    fields = [field for field in FIELDS.values() if any(field.feature is word for word in words)]
    return {(field.feature, field.first + k) for field in fields for k in range(field.nibbles)}


@pytest.mark.parametrize("name", MANIFEST)
def test_the_package_decodes(name):
    assert summary(decompress(archive(name))) == MANIFEST[name]


def test_the_generic_build_decodes():
    command = [sys.executable, "-m", "kkt_compress", "-dc", *(HERE / f"{name}.kkt" for name in MANIFEST)]
    output = container.Cursor(subprocess.check_output(command, env=os.environ | {"KKT_CPU": "generic"}))
    assert {name: summary(output.take(entry["length"])) for name, entry in MANIFEST.items()} == MANIFEST
    assert not output.left()


@pytest.mark.parametrize("name", SMALL)
def test_the_plain_decoders_decode(name):
    assert summary(container.decode(archive(name), PLAIN)) == MANIFEST[name]


def test_the_manifest_lists_every_archive():
    assert {path.stem for path in HERE.glob("*.kkt")} == set(MANIFEST) == set(freeze.MAKERS)
    assert {f"{size}level-{level}" for size in ("", "long-") for level in LEVELS} <= set(MANIFEST)


def test_an_archive_is_never_remade():
    with pytest.raises(SystemExit, match="is frozen"):
        freeze.main(["container"])


def test_the_container_is_covered(blocks):
    assert {archive(name)[3] >> 7 for name in SMALL} == {0, 1}  # both forms of header
    assert {block.flags & 3 for block in blocks} == {0, 1, 2, 3}
    assert any(block.flags & container.ENDS_LINE for block in blocks)
    assert any(block.size == 0 for block in blocks)
    assert sum(block.flags & container.LAST for block in container.read_chain(archive("container"))) > 1
    assert archive("container").endswith(bytes(512))


def test_every_model_is_covered(blocks):
    assert {block.model for block in blocks} == {entry.number for entry in REGISTRY} - NOT_FROZEN
    parameters = {n: {block.parameters for block in blocks if block.model == n} for n in exact.MODELS}
    for takes_symbols in (2, 3, 4, 5, 6, 8):
        assert {w for w, *_ in parameters[takes_symbols]} == {1, 8}
    assert {(1, 0), (1, 28), (8, 0), (8, 3)} <= parameters[2]
    assert {dense < depth for depth, dense, _ in parameters[9]} == {False, True}
    assert all(len(parameters[has_option]) > 1 for has_option in (5, 9, 10, 13))


def test_every_kind_of_piece_is_covered(mix_plans):
    pieces = [piece for plan in mix_plans for piece in plan.pieces]
    assert {piece.kind for piece in pieces} >= {mix.RAW, mix.COPY, mix.FIRST_RECIPE, mix.FIRST_RECIPE + 1}
    copies = [piece for piece in pieces if piece.kind == mix.COPY]
    assert {piece.distance < piece.stop - piece.start for piece in copies} == {False, True}
    assert any(plan.recipes[0].preset and len(plan.pieces) > 2 for plan in mix_plans)


def test_byte_recipes_are_covered(mix_plans):
    recipes = recipes_in_use(mix_plans, mix.Bytes)
    every_preset = itertools.product(range(len(presets.PRESETS)), range(1, presets.MAX_SIZE + 1))
    assert {recipe.preset for recipe in recipes} == {None, *every_preset}
    assert {recipe.transform for recipe in recipes} == set(Transform)
    shaped = [recipe for recipe in recipes if (Feature.SHAPE, 0) in nibbles_read([recipe])]
    assert {recipe.automaton for recipe in shaped} == set(Automaton)
    of_records = {Feature.COLUMN, Feature.FAR_ABOVE}
    assert nibbles_read(r for r in recipes if r.stride) >= nibbles_of({*of_records, Feature.ABOVE})
    assert nibbles_read(r for r in recipes if not r.stride) >= nibbles_of(
        {*Feature, SLOTS} - of_records - NEWER
    )
    assert len({(bool(recipe.short), bool(recipe.medium)) for recipe in recipes}) == 4
    assert {context.forgetting for recipe in recipes for context in recipe.inputs} == set(range(8))
    assert {(len(recipe.inputs), len(recipe.selectors)) for recipe in recipes} >= {(1, 0), (24, 6)}
    assert {recipe.sure for recipe in recipes} >= {0, 1023}
    assert {recipe.match_length for recipe in recipes} >= {2, 16}


def test_sample_recipes_are_covered(mix_plans):
    recipes = recipes_in_use(mix_plans, mix.Samples)
    assert len({(recipe.width, recipe.big_endian, recipe.signed) for recipe in recipes}) == 4 * 2 * 2
    assert len({(recipe.channels > 1, recipe.row > 0) for recipe in recipes}) == 4
    assert nibbles_read(recipes) >= nibbles_of(SampleFeature)
    assert {recipe.train_bits > 0 for recipe in recipes} == {False, True}
    assert {len(recipe.inputs + recipe.selectors) == 1 for recipe in recipes} == {False, True}
