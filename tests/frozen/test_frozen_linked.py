"""Archives of models 16 to 18, which must decode for ever, and between them use all that the format has."""

import itertools

import pytest
from frozen_files import archive, is_original, reference, small
from reference import container, linked, mix
from reference.linked import DICTIONARY, LONG, PATCH
from test_frozen_archives import chain

SMALL = small("linked")
BOTH = {False, True}


def read(reader, model, names=SMALL):
    return [reader(b.parameters, b.payload, b.size) for b in chain(names) if b.model == model]


def neighbours(copies):
    return itertools.pairwise([linked.Copy(0, 0, 0, 0), *copies])


@pytest.fixture(scope="module")
def longs():
    return read(linked.read_long, LONG)


@pytest.fixture(scope="module")
def patches():
    return read(linked.read_patch, PATCH)


@pytest.mark.parametrize("name", SMALL)
def test_the_plain_decoder_decodes(name):
    assert is_original(name, linked.decode(archive(name), reference(name)))


@pytest.mark.parametrize("kind", ["longs", "patches"])
def test_scripts_are_covered(kind, request):
    blocks = request.getfixturevalue(kind)
    pairs = [pair for block in blocks for pair in neighbours(block.copies)]
    changes = {(b.source - b.start) - (a.source - a.start) for a, b in pairs}
    assert min(changes) < -64 and 0 in changes and max(changes) > 64  # numbers of two bytes
    assert {a.start + a.length == b.start for a, b in pairs} == BOTH
    assert min(copy.length for _, copy in pairs) == 8
    assert {b.copies[-1].start + b.copies[-1].length == b.size for b in blocks if b.copies} == BOTH
    assert {block.script.model for block in blocks} > {None, 0}
    assert {block.rest.model for block in blocks} >= {None, 0, 1}


def test_long_blocks_are_covered(longs):
    assert {block.rest.model for block in longs} >= {14, PATCH, DICTIONARY}
    assert {block.reach for block in longs} >= {1, 2**40}
    assert {len(block.distances) for block in longs} >= {0, 1, 2}
    assert any(block.reach in block.distances for block in longs)
    copies = [(copy, block) for block in longs for copy in block.copies]
    assert any(-copy.source in block.distances for copy, block in copies)
    assert any(copy.source + copy.length == 0 for copy, _ in copies)
    own = [copy for copy, _ in copies if copy.source >= 0]
    assert {copy.source + copy.length == copy.start for copy in own} == BOTH
    assert any(c.source == earlier.start for c, block in copies for earlier in block.copies)  # a copy's copy
    assert [block.model for block in chain(["linked-repeats"])[:3]] == [LONG, 0, LONG]


def test_patches_are_covered(patches):
    places = {
        (c.edited, c.source == 0, c.source + c.length == p.base_size) for p in patches for c in p.copies
    }
    assert places >= {(edited, *ends) for edited in (0, 1) for ends in ((0, 0), (0, 1), (1, 0))}
    assert len({(bool(patch.primer), bool(patch.edits)) for patch in patches}) == 4
    assert {patch.primer for patch in patches} > {0, 2}
    assert {len(patch.excerpts) for patch in patches} >= {0, 1, 2, 3}
    assert {bool(excerpt) for patch in patches for excerpt in patch.excerpts} == BOTH
    assert any(patch.base_size == 0 for patch in patches)


def test_priming_is_covered(patches):
    primed = [patch for patch in patches if patch.primer]
    gaps = [(patch, gap) for patch in primed for gap in linked.gaps_between(patch.copies, patch.size)]
    assert {linked.place_to_follow(patch, gap) is None for patch, gap in gaps if gap.start} == BOTH
    assert any(gap.start == 0 for _, gap in gaps)
    in_excerpts = [(p.plan, linked.stretches(p.plan, 1, p.primer)) for p in primed]
    in_gaps = [
        (p.plan, linked.stretches(p.plan, p.primer + gap.start, p.primer + gap.stop)) for p, gap in gaps
    ]
    for cut in in_excerpts, in_gaps:
        assert {len(stretches) > 1 for _, stretches in cut} == BOTH
        used = [
            plan.recipes[n] for plan, stretches in cut for start, stop, n in stretches if stop - start >= 32
        ]
        assert {recipe.transform for recipe in used} == {0, 1, 2, 3}
        assert {bool(recipe.preset) for recipe in used} == {bool(recipe.stride) for recipe in used} == BOTH
        assert {recipe.sure > 0 for recipe in used} == BOTH
        words = {word for r in used for _, f, m, g, n in r.inputs for word, mask in ((f, m), (g, n)) if mask}
        assert words >= set(range(13))


@pytest.mark.parametrize("machine", ["x86", "x86-64", "arm64"])
@pytest.mark.parametrize("step", ["apply", "undo"])
def test_each_transform_matters_in_excerpts_and_in_gaps(machine, step, monkeypatch):
    name = f"linked-primed-{machine}"
    monkeypatch.setattr(
        linked if step == "apply" else mix, f"{step}_{machine.split('-')[0]}", lambda *_: None
    )
    with pytest.raises(container.Invalid, match="checksum"):
        linked.decode(archive(name), reference(name))


class WatchedEdits(linked.Edits):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.sums = set()

    def squash(self, j):
        self.sums.add(j)
        return super().squash(j)


def test_the_edit_model_is_covered(monkeypatch):
    models, looks, moved = [], set(), linked.Moves.moved

    def watched(table, word, key, *shift):
        looks.add((bool(shift), "empty" if key % 2**16 not in table else table[key % 2**16][0] == key))
        return moved(table, word, key, *shift)

    monkeypatch.setattr(linked.Moves, "moved", watched)
    for name in "linked-addresses", "linked-edit-extremes":
        for patch in read(linked.read_patch, PATCH, [name]):
            models.append(WatchedEdits(reference(name), patch.copies, patch.edits))
            for copy in patch.copies:
                if copy.edited:
                    models[-1].decode(copy)
    assert looks == set(
        itertools.product(BOTH, ["empty", *BOTH])
    )  # in each table: none, another key, the key
    groups = {group for model in models for group in model.weights}
    assert {group // 9 for group in groups} == set(range(10))  # every phase, for the flag and for the bits
    assert {group % 9 for group in groups if group // 9 % 2} == set(range(9))
    assert {group % 9 for group in groups if group // 9 % 2 == 0} == {0, 1, 3, 4}
    assert {counter.count for model in models for counter in model.counters.values()} >= {255, 1023}
    sums = {j for model in models for j in model.sums}
    assert min(sums) < -2048 and max(sums) > 2047
    assert {model.k for model in models} == {16, 17}


def test_dictionaries_are_covered():
    blocks = [block for block in chain(SMALL) if block.model == DICTIONARY]
    assert {block.parameters[1] for block in blocks} == set(range(13))
    assert any(block.size == 1 for block in blocks) and any(block.offset for block in blocks)
    assert reference("linked-empty-reference") == b""
    assert DICTIONARY in {block.model for block in chain(["linked-empty-reference"])}


def test_the_limits_of_size_are_covered():
    name = "long-linked-large"
    primed = [block for block in chain([name]) if block.model == DICTIONARY]
    assert len(reference(name)) > 2**21 and max(block.size for block in primed) == 2**20
    assert {(block.parameters[1] - 1) // 4 for block in primed} == {0, 1, 2}
    digits = {mix.bits(patch.copies[0].length) for patch in read(linked.read_patch, PATCH, [name])}
    assert {digit + 2 for digit in digits} == {20, 22, 23}  # below the largest table, at it, and cut to it
