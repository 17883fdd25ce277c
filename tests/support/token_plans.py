"""Random token recipes over awkward text. They need a tokeniser, as no plan can be made up without one."""

import samples

from kkt_compress.encoder.tokens.levels import LEVELS
from kkt_compress.encoder.tokens.tokeniser import tokenise
from kkt_compress.models.mix import header, pieces
from kkt_compress.models.mix.features import FEATURE_BITS, FORGETTING_BITS, TERM_BITS, TokenFeature
from kkt_compress.models.mix.recipe import Addend, Modelled, Plan, Raw, TokenRecipe
from kkt_compress.models.transforms import Transform

ODDITIES = [
    *(b" ", b"  ", b"\n", b"\r\n", b"\t", b",", b",,", b";", b"\0" * 40, b"\x1f", b"\x1e\x1f", b" " * 70),
    *(
        b"007",
        b"1.50",
        b"-0",
        b"-",
        b"1e999",
        b"nan",
        b"12345",
        b"x" * 31,
        b"y" * 32,
        b"Z" * 65,
        b"camelCase",
    ),
    *(b"(", b"[{<", b")", b"}>", b'"a,b"', b"a b", b"\x80", b"\xff\xfe", b"\xc3", b"\xe4\xb8"),
    *(word.encode() for word in ("naïve", "слово" * 5, "汉字", "’s", "🙂", "हिन्दी")),
]


def awkward_text(rng, size):
    """Mostly one kind of text, so that it has a vocabulary, with oddities strewn in."""
    clean, text = (
        rng.choice([samples.prose, samples.wide, samples.markup, samples.table])(size, rng.randrange(9)),
        b"",
    )
    while len(text) < size:
        text += clean[rng.randrange(size) :][: rng.randrange(60)] + rng.choice(ODDITIES) * rng.randint(1, 3)
        text += text[-rng.randint(1, len(text)) :][: rng.choice([0, 0, 90])]
    return text[:size]


def context(rng):
    terms = (rng.getrandbits(16) << FEATURE_BITS | rng.choice(list(TokenFeature)) for _ in range(2))
    first, second = (term & rng.choice([0xFF, 0xFFF, -1]) for term in terms)
    return (second * rng.randrange(2) << TERM_BITS | first) << FORGETTING_BITS | rng.randrange(8)


def block(rng, size):
    """A plan of one token recipe between raw pieces, and its data."""
    while True:
        data, parts, ranges = awkward_text(rng, size), [], []
        edges = sorted({1, size, *(rng.randrange(1, size) for _ in range(rng.choice([0, 2, 6])))})
        for number, (start, stop) in enumerate(zip([0, *edges], edges, strict=False)):
            is_text = number % 2 or rng.random() < 0.3 < number
            parts.append(Modelled(stop - start, 0) if is_text else Raw(stop - start))
            ranges += [range(start, stop)] if is_text else []
        joiner, level = rng.choice(b"  ,\t"), LEVELS[rng.choice([1, 9])]._replace(least=rng.choice([1, 2, 4]))
        if tokenised := tokenise(memoryview(data), ranges, level, joiner):
            break
    counts = (rng.choice([1, 2, 3, 7]) for _ in range(2))
    words, letters = (tuple(Addend(context(rng), rng.randrange(128)) for _ in range(n)) for n in counts)
    recipe = TokenRecipe(
        words,
        letters,
        table_bits=rng.choice([12, 16]),
        index_bits=rng.choice([8, 12]),
        trust_rate=rng.choice([0, 44, 1023]),
        hit_context=context(rng),
        match_length=rng.randint(2, 8),
        sure=rng.choice([0, 200, 600, 1023]),
        lexicon=tokenised[0],
        transform=Transform.NONE,
        separator=rng.choice([joiner, 9]),
        joiner=joiner,
    )
    return Plan(12, 8, (recipe,), tuple(parts), tokenised=tokenised[1:]), data


def encode(plan, data, step=pieces.SLICE):
    """The parameters and the payload, or None if the payload outgrew its room."""
    payload = pieces.encode(plan, data, lambda *_: None, step)
    return payload and (header.write(plan), bytes(payload))
