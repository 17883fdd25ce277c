"""The frozen archives of token recipes, of word 13 and of model 15 use all that those have."""

import functools
import itertools

import pytest
from frozen_files import archive, is_original, names, small
from reference import container, mix, tokens
from test_frozen_archives import MIXERS, nibbles_in, nibbles_of, nibbles_read, plans_of, recipes_in_use
from watching import watched

from kkt_compress.models.mix.features import SLOTS, Feature, TokenFeature
from kkt_compress.models.mix.recipe import Transform
from kkt_compress.models.mix.tokens.header import MAX_ENTRIES, MAX_NODES

NAMES, SMALL = names("tokens"), small("tokens")
BOTH = False, True
SHARED_WORDS = Feature.RECENT, Feature.MATCH, SLOTS  # whose fields are named for the byte model


def token_branches(v):
    model, is_sure = v.self, v.e >= 512 - v.recipe.sure << 22
    yield "flag", is_sure, v.number == v.guessed
    yield "roots", v.roots
    yield "grade", v.grade
    yield "misses", model.misses
    yield "hits at the last count", v.count == 1023
    if v.number >= 256:
        yield "entry", v.token.spaced, v.token.spelling, v.token.inner
        yield "joined", bool(v.joined), model.recipe.joiner == model.recipe.separator
        yield "path", len(v.token.path)
        yield "text", len(v.token.text)
        yield "line", v.token.breaks, v.token.separators > 0
        yield "place at the limit", model.columns == 255, model.fields == 255


def match_branches(v):
    if hasattr(v, "same"):
        yield "candidate", v.same


def lesson_branches(v):
    yield "slot", v.slot.state
    yield "count", v.c
    yield from (("counter", counter > 0) for counter in v.slot.counter if abs(counter) > 32700)


def number_branches(v):
    yield "gap", v.self.gap
    yield "digits", v.self.place
    yield "earlier digit", v.digit


# For functions of the plain decoders: the branches that a call took, from its variables as it returns.
BRANCHES = {
    tokens.Tokens.next_token: token_branches,
    tokens.Tokens.follow_match: match_branches,
    tokens.Summer.nibble: lambda v: [("hint", max(v.hint, 765), v.stage)],
    tokens.Summer.find: lambda v: [("home", v.key & 255 in v.checks, v.home)],
    tokens.Summer.learn: lesson_branches,
    tokens.split_listing: lambda v: [("listed", byte) for byte in v.listing],
    mix.Bytes.take_digit: lambda v: number_branches(v) if reads_numbers(v.self.recipe) else (),
}
EXPECTED = {
    "flag": [BOTH, BOTH],
    "roots": [(0, 2, 4, 6)],
    "grade": [range(15)],
    "misses": [range(4)],
    "hits at the last count": [BOTH],
    "entry": [BOTH, BOTH, BOTH],
    "joined": [BOTH, BOTH],
    "path": [range(1, 8)],
    "text": [(1, 6, 7, 8, 31)],
    "line": [BOTH, BOTH],
    "place at the limit": [[True], BOTH],
    "candidate": [(0, *range(2, 9))],  # the tokens before the last were hashed, so 1 would be a collision
    "hint": [(765, 766, 767), range(4)],
    "home": [BOTH, (0, 1)],
    "slot": [range(1, 16)],
    "count": [range(16)],
    "counter": [BOTH],  # at each limit
    "listed": [(0, 1, 30, 31, 32, 48, 49, 50, 51, 255)],
    "gap": [range(-7, 8)],
    "digits": [range(16)],
    "earlier digit": [range(12)],  # those above 10 come from digits that share the last place
}


def reads_numbers(recipe):
    return any(context.f == Feature.NUMBERS for context in recipe.inputs)


@functools.cache
def plainly_decoded(name):
    return watched(BRANCHES, lambda: container.decode(archive(name), MIXERS))


@pytest.mark.parametrize("name", SMALL)
def test_the_plain_decoders_decode(name):
    assert is_original(name, plainly_decoded(name)[0])


@pytest.mark.parametrize("choice", EXPECTED)
def test_every_branch_is_covered(choice):
    taken = {branch[1:] for name in SMALL for branch in plainly_decoded(name)[1] if branch[0] == choice}
    assert not set(itertools.product(*EXPECTED[choice])) - taken


def test_token_recipes_are_covered():
    recipes = recipes_in_use(plans_of(SMALL), tokens.Tokens)
    for root in range(2):
        inputs = [recipe.inputs[i] for recipe in recipes for i in recipe.by_root[root]]
        assert nibbles_in(context for context, _ in inputs) >= nibbles_of([*TokenFeature, *SHARED_WORDS])
        assert {context.forgetting for context, _ in inputs} == set(range(8))
        assert {rate for _, rate in inputs} >= {0, 127}
        assert {len(recipe.by_root[root]) for recipe in recipes} >= {1, 24}
    assert {recipe.transform for recipe in recipes} == set(Transform)
    assert {recipe.joiner for recipe in recipes} >= set(b" ,\t\n\0a\xff")
    assert {recipe.match_length for recipe in recipes} == set(range(2, 9))
    assert {recipe.sure for recipe in recipes} & {recipe.trust_rate for recipe in recipes} >= {0, 1023}


@pytest.mark.parametrize("transform", set(Transform) - {Transform.NONE})
def test_each_transform_matters(transform):
    block = list(container.read_chain(archive("tokens-transforms")))[transform]
    parameters = list(block.parameters)
    (recipe,) = mix.read_plan(parameters, block.size).recipes
    place = 7 + 2 * len(recipe.inputs)
    assert parameters[place] == recipe.transform == transform
    parameters[place] = Transform.NONE
    assert len({bytes(mix.decode(p, block.payload, block.size)) for p in (block.parameters, parameters)}) == 2


def test_tokens_resume_after_every_kind_of_piece():
    def kind_of(plan, piece):
        return (
            plan.recipes[piece.kind - mix.FIRST_RECIPE].model
            if piece.kind >= mix.FIRST_RECIPE
            else piece.kind
        )

    before = {
        kind_of(plan, earlier)
        for plan in plans_of(SMALL)
        for k, (earlier, piece) in enumerate(itertools.pairwise(plan.pieces))
        if kind_of(plan, piece) is tokens.Tokens and piece.kind in [p.kind for p in plan.pieces[: k + 1]]
    }
    assert before >= {mix.RAW, mix.COPY, mix.Bytes, tokens.Tokens}
    assert any(len(recipes_in_use([plan], tokens.Tokens)) > 1 for plan in plans_of(SMALL))


def test_the_limits_of_size_are_covered():
    recipes = recipes_in_use(plans_of(NAMES), tokens.Tokens)
    assert {(recipe.entries, recipe.nodes) for recipe in recipes} >= {(MAX_ENTRIES, MAX_NODES), (5, 2)}
    assert {mix.bits(recipe.count) for recipe in recipes} >= {9, 11, 16}  # around the sizes of `hits`


@pytest.mark.parametrize("level", [1, 6, 9])
def test_the_encoders_own_recipes_are_covered(level):
    plans = plans_of(name for name in NAMES if name.endswith(f"-{level}"))
    assert recipes_in_use(plans, tokens.Tokens)
    assert level == 1 or nibbles_read(recipes_in_use(plans, mix.Bytes)) >= nibbles_of([Feature.NUMBERS])


def test_raw_pieces_in_order_are_covered():
    (plan, *_) = plans_of(["tokens-in-order"])
    lengths = [(piece.stop - piece.start) * (piece.kind == mix.RAW) for piece in plan.pieces]
    assert set(lengths) >= {511, 512, 513}
    assert lengths[0] == lengths[-2] == lengths[-1] == 512
    for name in "tokens-in-order", "long-tokens-in-order":
        assert {block.model for block in container.read_chain(archive(name))} == {15}
    assert 15 in {block.model for block in container.read_chain(archive("tokens-among-others"))}
