"""Token recipes with made-up vocabularies, which reach what the tokeniser would never write."""

import array
from typing import NamedTuple

import plans
import token_plans

from kkt_compress.models.mix import pieces
from kkt_compress.models.mix.recipe import Addend, Copy, Lexicon, Modelled, Plan, Raw, Tokenised, TokenRecipe
from kkt_compress.models.mix.tokens import state
from kkt_compress.models.transforms import TRANSFORMS, Transform

BRANCHES = 16
# Each transform changes one of these.
CHANGED = b"\xe8\x01\x02\x03\0", b"\x0f\x84\x05\0\0\xff", b"\1\0\0\x94" * 2 + b"\x94\x90" * 3, b"\r\n"
TEXTS = [
    *dict.fromkeys(text[: state.MAX_LENGTH] for text in token_plans.ODDITIES),
    *CHANGED,
    *(
        b"x" * 30 + b"y",
        b"a\tb,\n \t,c",
        b"," * 31,
        b"eight by",
        b"seventh",
        b"the",
        b"then",
        b"there",
        b"@",
        b"`",
        b"/",
        b":",
        b"9",
    ),
]


class Entry(NamedTuple):
    flags: int
    text: bytes
    parent: int


def _symbols(numbers):
    return memoryview(bytes(state.LEAD) + b"".join(n.to_bytes(state.TOKEN_BYTES) for n in numbers))


def _listing(entries):
    listing, before = bytearray(), b""
    for entry in entries:
        listed = bytes([state.ENTRY_BASE + entry.flags]) + entry.text
        shared = max(n for n in range(min(len(listed) + 1, state.ESCAPE)) if before[:n] == listed[:n])
        listing.append(shared)
        for byte in listed[shared:]:
            listing += bytes([state.ESCAPE] * (byte < state.TEXT_BASE) + [byte])
        before = listed
    return listing


def tokenised(entries, parents, run):
    """`parents` are those of the nodes, roots included. `run` is indexes into `entries`."""
    listing = _listing(entries)
    every_parent = memoryview(array.array("H", [*parents, *(entry.parent for entry in entries)]))
    text = Tokenised(_symbols(listing), every_parent, _symbols(state.FIRST_ENTRY + k for k in run))
    return Lexicon(len(entries), len(parents), len(listing), len(run)), text


def written(entries, run, joiner):
    """The bytes of each token."""
    texts, last = [], b""
    for entry in map(entries.__getitem__, run):
        is_joined = entry.flags & state.SPACED and (last.isalnum() or last >= b"\x80")
        texts.append(bytes([joiner] * is_joined) + entry.text)
        last = entry.text[-1:]
    return texts


def recipe(rng, lexicon, **fields):
    words, letters = (
        tuple(Addend(token_plans.context(rng), rng.randrange(128)) for _ in range(rng.randint(1, 3)))
        for _ in range(state.ROOTS)
    )
    return TokenRecipe(
        words, letters, 12, 8, 44, token_plans.context(rng), rng.randint(2, 8), 200, lexicon
    )._replace(**fields)


def whole(rng, entries, parents, run, **fields):
    """A plan that has one piece of tokens, and its data."""
    lexicon, text = tokenised(entries, parents, run)
    chosen = recipe(rng, lexicon, **fields)
    data = b"".join(written(entries, run, chosen.joiner))
    return Plan(12, 8, (chosen,), (Raw(1), Modelled(len(data), 0)), tokenised=(text,)), b"\0" + data


def vocabulary(rng):
    """Entries and the parents of nodes, then the entries under each root. One path is as long as can be."""
    parents, depths, roots, filled = [0, 0], [0, 0], [0, 1], [0, 0]

    def place(parent=None, deepest=state.MAX_DEPTH - 1):
        free = [k for k, depth in enumerate(depths) if filled[k] < BRANCHES and depth <= deepest]
        parent = rng.choice(free) if parent is None else parent
        filled[parent] += 1
        return parent

    for k in range(state.MAX_DEPTH + 3):
        parent = place((k and k + 1) if k < state.MAX_DEPTH - 1 else None, state.MAX_DEPTH - 2)
        for column, value in (parents, parent), (depths, depths[parent] + 1), (roots, roots[parent]):
            column.append(value)
        filled.append(0)
    # Each root can lead to both, and the deepest node is full.
    fixed = [(flags, root) for root in range(state.ROOTS) for flags in (state.SPACED, state.SPELLING)]
    fixed += [(rng.randrange(2), state.MAX_DEPTH)] * BRANCHES
    entries = [Entry(flags, rng.choice(TEXTS), place(parent)) for flags, parent in fixed]
    entries += (Entry(rng.choice([0, 1, 1, 2, 3]), text, place()) for text in TEXTS)
    entries.sort()
    return entries, parents, [[k for k, e in enumerate(entries) if roots[e.parent] == r] for r in (0, 1)]


def some_run(rng, entries, by_root, count):
    """Fresh tokens, and repeats that start at the same root."""
    run, roots = [], [0]
    while len(run) < count:
        start = rng.randint(0, len(run))
        is_repeat = roots[start] == roots[-1] and rng.random() < 0.15
        more = run[start:][: rng.choice([3, 9, 30])] if is_repeat else [rng.choice(by_root[roots[-1]])]
        run += more
        roots += (int(entries[k].flags & state.SPELLING > 0) for k in more)
    return run[:count]


def _append_piece(plan, data, piece, seen):
    """`seen` is the piece as its model sees it."""
    start = len(data)
    data += seen
    if isinstance(piece, Modelled) and (number := pieces.transforms_of(plan)[piece.recipe]):
        TRANSFORMS[number].inverse(memoryview(data), start, len(data))
    return plan._replace(pieces=(*plan.pieces, piece))


def extended(rng, plan, data, count, cuts=0, **fields):
    """With one more recipe, whose `count` tokens are cut in `cuts` places by pieces of every other kind."""
    entries, parents, by_root = vocabulary(rng)
    run = some_run(rng, entries, by_root, count)
    lexicon, text = tokenised(entries, parents, run)
    chosen, number, data = recipe(rng, lexicon, **fields), len(plan.recipes), bytearray(data)
    others = [k for k, other in enumerate(plan.recipes) if not isinstance(other, TokenRecipe)]
    plan = plan._replace(recipes=(*plan.recipes, chosen), tokenised=(*plan.tokenised, text))
    texts, edges = written(entries, run, chosen.joiner), sorted(rng.sample(range(1, count), cuts))
    for start, stop in zip([0, *edges], [*edges, count], strict=True):
        seen = b"".join(texts[start:stop])
        plan = _append_piece(plan, data, Modelled(len(seen), number), seen)
        if stop == count:
            break
        length = rng.choice([1, 2, 12]) * 24  # whole numbers of any width
        between = [None, Raw(1), Raw(pieces.MIN_IN_ORDER), Copy(len(seen), len(data) - rng.randrange(2))]
        if piece := rng.choice([*between, *(Modelled(length, k) for k in others)]):
            source = data[-piece.distance :] if isinstance(piece, Copy) else seen
            plan = _append_piece(plan, data, piece, (source * piece.length)[: piece.length])
    return plan, bytes(data)


def block(rng, count=150):
    """Any plan, and then one or two token recipes."""
    plan, data = rng.choice([plans.block, plans.in_order])(rng, 60)
    for _ in range(rng.randint(1, 2)):
        fields = {"transform": rng.randrange(len(Transform)), "sure": rng.choice([0, 200, 600, 1023])}
        fields |= {name: rng.choice(b" ,\t\n\0a") for name in ("joiner", "separator")}
        plan, data = extended(rng, plan, data, count, rng.choice([0, 2, 8]), **fields)
    return plan, data
