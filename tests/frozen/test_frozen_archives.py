"""The frozen archives, which must decode for ever. If one fails, the change is wrong: never remake it."""

import itertools
import os
import subprocess
import sys
import typing
from functools import partial

import freeze
import frozen_files
import pytest
from frozen_files import FOLDER, MANIFEST, archive, is_original
from reference import arrays, container, exact, mix, tokens

from kkt_compress.models import LINKED, REGISTRY
from kkt_compress.models.mix import presets
from kkt_compress.models.mix.features import FIELDS, SLOTS, Feature, SampleFeature
from kkt_compress.models.mix.recipe import Automaton, Recipe, Transform
from kkt_compress.native.runtime import target
from kkt_compress.streams.options import LEVELS

SMALL = frozen_files.small()
# Each part's own tests run the plain decoders on its archives, to see which branches they take.
IN_NO_PART = [name for name in SMALL if not name.startswith(tuple(freeze.PARTS))]
MIXERS = {1: mix.decode, 15: mix.decode_in_order}
PLAIN = MIXERS | {number: partial(exact.decode, number) for number in exact.MODELS}


def chain(names):
    return [block for name in names for block in container.read_chain(archive(name))]


def plans_of(names):
    return [mix.read_plan(block.parameters, block.size) for block in chain(names) if block.model in MIXERS]


@pytest.fixture(scope="module")
def blocks():
    """Those of the small archives, which both decoders read."""
    return chain(SMALL)


@pytest.fixture(scope="module")
def mix_plans():
    return plans_of(SMALL)


def recipes_in_use(mix_plans, model):
    recipes = (
        plan.recipes[piece.kind - mix.FIRST_RECIPE]
        for plan in mix_plans
        for piece in plan.pieces
        if piece.kind >= mix.FIRST_RECIPE and piece.stop - piece.start >= 32
    )
    return [recipe for recipe in recipes if recipe.model is model]


def nibbles_read(recipes):
    return nibbles_in(context for recipe in recipes for context in recipe.inputs + recipe.selectors)


def nibbles_in(contexts):
    terms = [term for _, f, m, g, n in contexts for term in ((f, m), (g, n))]
    return {(word, k) for word, mask in terms for k in range(16) if mask >> k & 1}


def nibbles_of(words):
    """`words` are members of one enumeration, since the numbers of the two overlap."""
    fields = [field for field in FIELDS.values() if any(field.feature is word for word in words)]
    return {(field.feature, field.first + k) for field in fields for k in range(field.nibbles)}


@pytest.mark.parametrize("name", MANIFEST)
def test_the_package_decodes(name):
    assert is_original(name, frozen_files.decoded(name))


@pytest.mark.parametrize("build", ["generic", "avx2"])
def test_a_portable_build_decodes(build):
    if build == "avx2" and not target.current().has_avx2:
        pytest.skip("this machine has no AVX2")
    command, environment = [sys.executable, frozen_files.__file__], os.environ | {"KKT_CPU": build}
    assert subprocess.check_output(command, env=environment, text=True).split() == list(MANIFEST)


@pytest.mark.parametrize("name", IN_NO_PART)
def test_the_plain_decoders_decode(name):
    assert is_original(name, container.decode(archive(name), PLAIN))


def test_the_manifest_lists_every_file():
    releases = {name: release for name, (_, release) in freeze.every_maker().items()}
    assert {name: frozen_files.release(name) for name in MANIFEST} == releases
    assert {path.stem for path in FOLDER.glob("*.kkt")} == set(MANIFEST)
    references = {entry["reference"] for entry in MANIFEST.values() if "reference" in entry}
    assert {path.name for path in FOLDER.glob("*.reference*")} == references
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
    assert {block.model for block in blocks} == {entry.number for entry in REGISTRY} | set(LINKED)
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


def test_every_kind_of_recipe_is_covered(mix_plans):
    models = mix.Bytes, mix.Samples, tokens.Tokens, arrays.Array, arrays.Tally
    assert len(models) == len(typing.get_args(Recipe))
    assert all(recipes_in_use(mix_plans, model) for model in models)


def test_byte_recipes_are_covered(mix_plans):
    recipes = recipes_in_use(mix_plans, mix.Bytes)
    every_preset = itertools.product(range(len(presets.PRESETS)), range(1, presets.MAX_SIZE + 1))
    assert {recipe.preset for recipe in recipes} == {None, *every_preset}
    assert {recipe.transform for recipe in recipes} == set(Transform)
    shaped = [recipe for recipe in recipes if (Feature.SHAPE, 0) in nibbles_read([recipe])]
    assert {recipe.automaton for recipe in shaped} == set(Automaton)
    of_records = {Feature.COLUMN, Feature.FAR_ABOVE}
    assert nibbles_read(r for r in recipes if r.stride) >= nibbles_of({*of_records, Feature.ABOVE})
    assert nibbles_read(r for r in recipes if not r.stride) >= nibbles_of({*Feature, SLOTS} - of_records)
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
