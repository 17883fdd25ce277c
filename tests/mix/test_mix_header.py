"""A plan that the machine could not run is refused before anything is allocated."""

import pytest

from kkt_compress.encoder import levels, library
from kkt_compress.encoder.analysis.layouts import Layout, Samples
from kkt_compress.errors import CorruptError, UnsupportedError
from kkt_compress.models import mix
from kkt_compress.models.mix import header
from kkt_compress.models.mix.features import parse
from kkt_compress.models.mix.recipe import (
    ArrayRecipe,
    ByteRecipe,
    Copy,
    Mixing,
    Modelled,
    Plan,
    Raw,
    SampleRecipe,
    TallyRecipe,
)

SIZE = 101
MIXING = Mixing((parse("c1"),), (), 50, 20)
BYTES = ByteRecipe(MIXING, parse("length"), match_length=5, sure=16)
SAMPLES = SampleRecipe(MIXING, 2, 0, 1, 2, 0, (4, 8), 1, 64, 224, 32)


def parameters(recipe=BYTES, pieces=None, table_bits=16):
    return header.write(Plan(table_bits, 10, (recipe,), pieces or (Raw(1), Modelled(SIZE - 1, 0))))


def with_contexts(recipe, *contexts):
    return recipe._replace(mixing=MIXING._replace(contexts=contexts))


@pytest.mark.parametrize("recipe", [BYTES, SAMPLES])
def test_a_sound_plan_is_accepted(recipe):
    assert mix.MODEL.decode_memory(parameters(recipe), SIZE) > 1 << 16


@pytest.mark.parametrize(
    "bad",
    [
        (),
        parameters()[:-1],
        (*parameters(), 0),
        parameters(table_bits=32),
        parameters(pieces=(Modelled(SIZE, 0),)),
        parameters(pieces=(Raw(1), Modelled(SIZE, 0))),
        parameters(pieces=(Raw(1), Modelled(SIZE - 1, 1))),
        parameters(pieces=(Raw(1), Copy(SIZE - 1, 2))),
        parameters(pieces=(Raw(1), Copy(SIZE - 1, 0))),
        parameters(with_contexts(BYTES)),
        parameters(with_contexts(BYTES, *[0] * 25)),
        parameters(BYTES._replace(short=b"aa")),
        parameters(BYTES._replace(short=bytes(range(15)), medium=b"z\xff")),
        parameters(BYTES._replace(match_length=17)),
        parameters(SAMPLES._replace(width=3)),
        parameters(SAMPLES._replace(windows=(3,))),
        parameters(SAMPLES._replace(row=2)),
        parameters(SAMPLES._replace(solve_interval=1)),
        (0, 0),
        parameters(ArrayRecipe(SAMPLES, 8, 0, 0, None)),
        parameters(ArrayRecipe(SAMPLES._replace(signed=0), 11, 0, 0, None)),
        parameters(ArrayRecipe(SAMPLES._replace(signed=0), 8, 8, 0, None)),
        parameters(ArrayRecipe(SAMPLES._replace(signed=0), 8, 0, 1, None)),
        parameters(ArrayRecipe(SAMPLES, 0, 0, 0, 1 << 16)),
        parameters(TallyRecipe(1, 0, (9,))),
        parameters(TallyRecipe(2, 0, (0,) * 8)),
    ],
)
def test_an_unsound_plan_is_corrupt(bad):
    with pytest.raises(CorruptError):
        mix.MODEL.decode_memory(bad, SIZE)


@pytest.mark.parametrize(
    "newer",
    [
        (9, 5),
        (4, 2, 1, 6),
        parameters(BYTES._replace(transform=6)),
        parameters(BYTES._replace(automaton=3)),
        parameters(with_contexts(BYTES, 14 << 3)),
        parameters(with_contexts(SAMPLES, parse("s1"))),
    ],
)
def test_an_unknown_kind_of_thing_needs_a_newer_kkt(newer):
    with pytest.raises(UnsupportedError, match="newer kkt"):
        mix.MODEL.decode_memory(newer, SIZE)


@pytest.mark.parametrize("family", library.lines())
def test_every_recipe_of_the_library_survives_the_header(family):
    layout = Layout(family, samples=Samples(2, 0, 0, 0, 3, 300) if family in ("image", "sound") else None)
    assert len(library.lines()[family]) == levels.LEVELS[9].tier + 1
    for level in levels.LEVELS.values():
        recipe = library.recipe_for(layout, level)
        assert header.read(parameters(recipe), SIZE).recipes == (recipe,)
