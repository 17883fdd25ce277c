"""Makers of the frozen archives of token recipes, of word 13 and of model 15. See `freeze.py`."""

import random
from functools import partial

import made_up_text
import plans
import samples
import token_plans
import vocabularies
from freeze import bytewise, chosen, joined, planned, whole
from vocabularies import BRANCHES, Entry

from kkt_compress.models.mix.features import parse
from kkt_compress.models.mix.pieces import MIN_IN_ORDER
from kkt_compress.models.mix.recipe import Addend, Copy, Modelled, Plan, Raw
from kkt_compress.models.mix.tokens.header import MAX_ENTRIES, MAX_NODES
from kkt_compress.models.mix.tokens.state import SPACED, SPELLING
from kkt_compress.models.transforms import Transform

# Between them, these read every field of every word.
TOKENS = "c1-8 t1-4@1 k1-8@2 expected,length,misses,roots,guess@3 width,separators,break@4 known,found@5"
NUMBERS = "digit gap place setting digit,gap,place,setting"
# Each field alone, where it recurs often enough to find its slot again.
NARROW = "c1@6 t1@7 k1 k2 expected guess roots length,misses width separators break"
TEXT_SIZES = {"chatter": 540_000, "log": 200_000, "readings": 200_000}  # from which some levels choose tokens


def addends(contexts, rate=40):
    return tuple(Addend(parse(context), rate) for context in contexts.split())


def made_up(seed, count, cuts=0, **fields):
    start = Plan(12, 8, (), (Raw(3),))
    return planned(*vocabularies.extended(random.Random(seed), start, b"abc", count, cuts, **fields))


def words():
    reading = {"words": addends(f"{TOKENS} {NARROW}"), "letters": addends(f"{NARROW} {TOKENS}", 9)}
    return made_up(0, 200, **reading, hit_context=parse("length,misses,roots"), joiner=44, separator=44)


def joiners():
    """Each is the separator, and is not."""
    reading = {"words": addends("c1-2 separators"), "letters": addends("c1 width")}
    return joined(
        made_up(joiner, 70, **reading, joiner=joiner, separator=separator)
        for joiner in b" \t\n\0a\xff"
        for separator in (joiner, ord(","))
    )


def transforms():
    return joined(made_up(number, 250, 5, transform=number) for number in Transform)


def matches():
    hit_context = parse("length")
    return joined(
        made_up(length, 200, match_length=length, sure=sure, hit_context=hit_context)
        for length, sure in zip(range(2, 9), (0, 100, 300, 512, 600, 1023, 200), strict=True)
    )


def extremes():
    """The highest and lowest rates, the most inputs, and a line and a match that outgrow their fields."""
    rng = random.Random(0)
    entries = [Entry(SPACED, text, 0) for text in (b"a,b,c,d,e", b"f", b"\n")]
    entries += Entry(SPELLING, b"g", 0), Entry(0, b"h", 1)
    flips = [k for _ in range(40) for k in [rng.randrange(2)] * rng.randint(1, 12)]
    run = [*[0] * 300, 2, *flips, 3, 4, *[1] * 1100]

    def one(count, contexts, rate, **fields):
        inputs = {"words": addends(contexts, rate), "letters": addends(contexts, rate)}
        fields |= {"hit_context": parse("none"), "separator": ord(",")}
        return planned(*vocabularies.whole(rng, entries, [0, 0], run[:count], **inputs, **fields))

    return joined(
        [
            one(600, "none@7 " * 24, 127, trust_rate=1023, sure=0),
            one(len(run), "width,separators", 0, trust_rate=0, sure=0),
            one(len(run), "length@7", 127, trust_rate=1023, sure=1023, table_bits=20, index_bits=16),
        ]
    )


def saturation():
    """One input must say alone that three bits never change, since the match is no help."""
    rng, entries = random.Random(0), [Entry(0, bytes([byte]), 0) for byte in b"abcdef"]
    inputs = {"words": addends("none@7", 127), "letters": addends("none")}
    fields = {"trust_rate": 0, "sure": 0, "hit_context": parse("none")}
    return planned(*vocabularies.whole(rng, entries, [0, 0], rng.choices([4, 5], k=3000), **inputs, **fields))


def among_others():
    plan = Plan(12, 8, (bytewise("c1-2 expected,length"),), (Raw(1), Modelled(99, 0)))
    blocks = [vocabularies.extended(random.Random(0), plan, samples.prose(100), 100, 20)]
    blocks += (vocabularies.block(random.Random(seed), 60) for seed in range(6))
    return joined(planned(*block) for block in blocks)


def by_the_tokeniser():
    return joined(planned(*token_plans.block(random.Random(seed), 500)) for seed in range(4))


def numbers():
    """Gaps of every size, and numbers that run past the last place."""
    rng = random.Random(0)
    steps = b"".join(b"n=%d\nn=%d\n" % (50, 50 + step) for step in range(-9, 10))
    long = b"".join(b"id %d/%d:\n" % (10**18 + rng.randrange(10**5), rng.randrange(999)) for _ in range(6))
    data = (
        b"42"
        + steps
        + long
        + (b"9" * 15 + b"90\n") * 2
        + made_up_text.log(400)
        + b"\xff" * 9
        + b"1 2 3 4 5 6 7 8 9 0"
    )
    return joined(
        [
            whole(bytewise(NUMBERS, "gap place", sure=0), data),
            whole(bytewise("c1", stride=7)._replace(hit_context=parse("digit,gap,place")), data),
        ]
    )


def in_order():
    """Raw pieces on both sides of the threshold: first, last, side by side, and as the source of a copy."""
    text, noise, parts, data = samples.prose(200), samples.noise(MIN_IN_ORDER + 1), [], b""
    for turn, length in enumerate([MIN_IN_ORDER, MIN_IN_ORDER - 1, MIN_IN_ORDER + 1]):
        parts += Raw(length), Modelled(len(text) - turn, 0)
        data += noise[:length] + text[turn:]
    parts += Copy(40, len(data)), Raw(MIN_IN_ORDER), Raw(MIN_IN_ORDER)
    data += data[:40] + noise[1:] + bytes(MIN_IN_ORDER)
    streams = [planned(Plan(12, 8, (bytewise("c1"),), tuple(parts), in_order=True), data)]
    return joined([*streams, *(planned(*plans.in_order(random.Random(seed), 60)) for seed in range(4))])


def largest_vocabulary():
    """Every entry and node that a header allows, under one root, and the most estimators of hits."""
    rng, parents = random.Random(0), [0, 0, *[0] * BRANCHES]
    parents += (2 + k // BRANCHES for k in range(MAX_NODES - len(parents)))
    leaves = range(parents[-1] + 1, MAX_NODES)
    entries = [Entry(SPACED, b"%05d" % k, leaves[-1 - k % len(leaves)]) for k in range(MAX_ENTRIES)]
    run = [0, MAX_ENTRIES - 1, *rng.choices(range(MAX_ENTRIES), k=500)] * 80
    inputs = {"words": addends("t1 k1 guess"), "letters": addends("c1-2 expected,length,misses")}
    fields = {"table_bits": 20, "index_bits": 16, "match_length": 6, "hit_context": parse("guess")}
    return planned(*vocabularies.whole(rng, entries, parents, run, **inputs, **fields))


def chosen_text(kind, level):
    return chosen(getattr(made_up_text, kind)(TEXT_SIZES[kind]), level=level)


MAKERS = {
    "tokens-words": words,
    "tokens-joiners": joiners,
    "tokens-transforms": transforms,
    "tokens-matches": matches,
    "tokens-extremes": extremes,
    "tokens-saturation": saturation,
    "tokens-among-others": among_others,
    "tokens-tokeniser": by_the_tokeniser,
    "tokens-numbers": numbers,
    "tokens-in-order": in_order,
    "long-tokens-vocabulary": largest_vocabulary,
    "long-tokens-in-order": lambda: chosen(
        made_up_text.log(9000) + samples.noise(45_000) + samples.prose(9000)
    ),
    **{
        f"long-tokens-{kind}-{level}": partial(chosen_text, kind, level)
        for kind in TEXT_SIZES
        for level in (1, 6, 9)
    },
}
del MAKERS["long-tokens-chatter-9"]  # for which the encoder chooses nothing new
