"""The search for the recipes of bytes and of samples.

It grows a family's recipe greedily, tier by tier, to lower the mean log of the samples' sizes plus a charge
for the time that each feature takes.
"""

import functools
import math

import click

from kkt_compress.encoder import levels, library, planner
from kkt_compress.encoder.library import Tuning
from kkt_compress.models.mix import pieces
from kkt_compress.models.mix.features import SLOTS, Feature, parse, terms_of
from kkt_compress.models.mix.recipe import ByteRecipe, Modelled, Plan, Raw

# Contexts and selectors at each tier.
BYTE_TIERS = [(1, 0), (2, 0), (3, 0), (3, 1), (4, 1), (6, 1), (9, 2), (15, 3)]
CODE_TIERS = [*BYTE_TIERS[:-1], (16, 4)]  # source and markup go on gaining from more
SAMPLE_TIERS = [(1, 0), (1, 0), (1, 0), (2, 0), (2, 0), (3, 0), (4, 1), (7, 2)]
TIER_LEVELS = [next(level for level in levels.LEVELS.values() if level.tier == tier) for tier in range(8)]

# What keeping a feature costs, in units of one context's time.
FEATURE_COSTS = {Feature.WORDS: 0.15, Feature.SHAPE: 0.12, Feature.FOLLOWERS: 0.25, Feature.OUTLINE: 0.3}
FEATURE_COSTS[Feature.NUMBERS] = 0.3
LINES = (Feature.LINE, Feature.FIELDS, Feature.OLDER_FIELDS, Feature.ABOVE)
LINES_COST = 0.5

ORDERS = "none c1 c1-2 c1-3 c1-4 c1-5 c1-6 c1-8 c1-12"
GENERAL = f"{ORDERS} expected expected,c1 expected,length,c1-2 c1,f1-2 c1,g1 c1,g1-2 c1-2,g1-3 c2-3 c2 c1,c3"
WORDS = (
    "word,c1 word,c1-2 word,word1 word,word1,c1 word,word2,c1 word,word1-2,c1 word,expected word,s1-3 word,s2"
)
SHAPES = "s1-3 s1-4,c1 s1-6 s1-7,c1 s1-5,word s1-2,c1-2"
OUTLINES = "first,c1 first,indent,word offset,c1 n,c1 n,ne,nw,c1 sibling,word parent,word head,word"
OUTLINES += " head,c1-2 sibling,parent,s1-2 h0 h0,h1 h0,parent,sibling indent,s1"
SPARSE = "c3-4 c4 c2-4 c1,c4 c4,c8 c3-6 c1-4:1 c1,c2-3:1 c2,c4 c1,c4-5,c8 c5-8 s1-3 s1-4,c1 word,c1"
COLUMNS = (
    "column column,c1 column,c1-2 column,c1-3 column,c4 column,c2 column,c4,c8 column,c1,c4-5 column,c3-4"
)
COLUMNS += " column,c1:1,c4 column,expected column,c1-4 column,c2-4 column,c1,c5 column,c4-5,c8 column,c1-6"
ABOVE = "n,column n,nw,column n,c1 n,nw,c1 n,nn n,ne,nw,c1 n,ne:1,c1:1 n,nn,nne:1 n,nw,nww,c1-2"
ABOVE += " n,ne,nw,nn,nne,nnw"
ABOVE += " nn,column n,ne,column n,expected n,ne:1,nn,nne:1 n,c1-3 n,nw,nn,nnw"
FIELDS = (
    "h0,field c1-3,field h0-1,field h0,h2,field h0,h3,field h0-2,field h0-3,field h0,h4 h0,h5 h0,h6 h0,h7"
)
FIELDS += (
    " n,field,offset,agrees n,c1 n,ne,field,agrees,changed c1,field,offset h0,changed,field c1-2,field h0,n"
)
FIELDS += " expected,field,offset h0-1,h4-5 h0-1,h6 h0,h4-7 field,offset,agrees,changed word,field"
NUMBERS = "digit,gap,place,setting digit,gap,place,setting,c1 place,setting place,setting,c1 setting,c1-2"
NUMBERS += " place,setting,c1-3 digit,gap,place,setting,field digit,gap,place,expected"
X86 = "state state,c1 state,c1-2 state,s1 state,s1-2 state,s1-3 state,s1-4 state,s1-5 state,s1-7 state,s1,c1"
X86 += " state,s1-2,c1 state,s1-2,c1-2 state,s1-3,c1 state,s1-4,c1 state,s1-6,c1 state,s2-3 state,s1,s3-4"
X86 += " state,expected state,s1-2,expected state,c2-3 state,c3-4 state,s1,f1 state,g1-2 state,s1-2,c3-5"
DNA = "c1-7 c1-9 c1-10 c1-11 c1-16 c1-3,c5-6,c8 c3,c6,c9,c12,c15 expected,length,misses,c1-2 offset,c1 n,c1"
UTF16 = "c1-7 c1-10 c1-16 column,c2,c4 column,c1-4,c6 s1-6,column c1-2,c5-6"
SAMPLES = "spread,fraction,channel spread:1,size,channel spread,e1,channel value,channel"
SAMPLES += " ew,en,spread:1 e1,e2,channel dw,dn,spread:1,fraction dw,dn,dne"
SAMPLES += " ew,en,e1 value,spread,channel dw,fraction,spread,channel e1,dw,dn size,spread,fraction"
PIXELS = "n:1,c1:1 n,ne:1 n,ne:1,nw,c1 n,ne:1,nw,nn,nne:1 n:1,nn:1 n,nw,ne:1,nn"
MENUS = {
    "prose": f"{GENERAL} {WORDS} {SHAPES} offset,c1 first,c1 offset,s1",
    "code": f"{GENERAL} {WORDS} {SHAPES} {OUTLINES} setting,c1",
    "wide": f"{GENERAL} {WORDS} {SHAPES} c1-7 c1-10 c1,c3-4",
    "utf16": f"{GENERAL} {COLUMNS} {UTF16}",
    "logs": f"{GENERAL} {NUMBERS} {SHAPES} word,c1 word,word1 n,c1 offset,c1 head,c1-2",
    **dict.fromkeys(("table", "long-fields"), f"{GENERAL} {FIELDS} {NUMBERS} word,c1 word,word1 s1-4,c1"),
    "dna": f"{ORDERS} {DNA}",
    "x86": f"{GENERAL} {SPARSE} {X86}",
    "x86-64": f"{GENERAL} {SPARSE} {X86}",
    "arm64": f"{GENERAL} {SPARSE} {COLUMNS} column,c1,c4-5,c8 c4,c8,c12 c1-2,c5-6 column,c1-2,c5-6",
    "binary": f"{GENERAL} {SPARSE}",
    "strings": f"{GENERAL} {SPARSE} {SHAPES}",
    "scattered": f"{GENERAL} {COLUMNS} expected,length c1,length,misses column,length,misses",
    "records": f"{GENERAL} {SPARSE} {COLUMNS} {ABOVE}",
    "rows": f"{GENERAL} {SPARSE} {COLUMNS} {ABOVE} {PIXELS}",
    "image": SAMPLES,
    "sound": SAMPLES,
}
SELECTORS = (
    "none found known c1 c2 length,misses expected state state,s1 s1 s1-2 column field,agrees n spread"
)
SELECTORS += " offset gap,place setting g1 column,length,misses"
HITS = "expected,length,misses expected,length,c1 expected,c1-2 expected,misses,c1-2 length,misses"
HITS += " length,misses,column expected,length,misses,state expected,length,field,offset"
HITS += " expected,length,misses,s1 length,misses,place,setting"


def mean_log(sizes):
    """Large samples count for more, but not in proportion."""
    return sum(size**0.5 * math.log(size) for size in sizes) / sum(size**0.5 for size in sizes)


def reads(context):
    return {feature for feature, mask in terms_of(parse(context)) if mask}


class Search:
    def __init__(self, family, samples, spell_code):
        self.samples, self.menu = samples, list(dict.fromkeys(MENUS[family].split()))
        self.is_bytes = not samples[0][0].samples
        fields = {name for context in self.menu for name in context.replace(":1", "").split(",")}
        fields |= {"none", "found", "known", *(["length", "misses"] if self.is_bytes else [])}
        fields |= {"s1", "s1-2"} if "s1-3" in fields else set()
        self.selectors = [selector for selector in SELECTORS.split() if set(selector.split(",")) <= fields]
        self.hits = [hit for hit in HITS.split() if set(hit.split(",")) <= fields | {"expected"}]
        self.codes = [
            planner.symbol_code([data.count(b) for b in range(256)], levels.LEVELS[6]) for _, data in samples
        ]
        self.spell_code = spell_code
        self.gains = {}  # of each context when it was last tried; they mostly shrink as a recipe grows
        self.score = functools.cache(self._score)

    def _score(self, tuning, level):
        sizes = []
        for (layout, data), (short, medium) in zip(self.samples, self.codes, strict=True):
            recipe = library.build(layout, level, tuning)
            if isinstance(recipe, ByteRecipe) and self.spell_code:
                recipe = recipe._replace(short=short, medium=medium)
            parts = (Raw(1), Modelled(len(data) - 1, 0))
            table_bits, index_bits = library.table_sizes([recipe], parts, level)
            plan = Plan(min(table_bits, 25), index_bits, (recipe,), parts)
            sizes.append(len(pieces.encode(plan, data, lambda *_: None)))
        used = set().union(*map(reads, (*tuning.contexts, *tuning.selectors, tuning.hit_context))) - {SLOTS}
        cost = sum(FEATURE_COSTS.get(feature, 0) for feature in used) if self.is_bytes else 0.1 * len(used)
        cost += LINES_COST * (not self.samples[0][0].stride and any(feature in used for feature in LINES))
        return mean_log(sizes) + cost * 0.4 / len(tuning.contexts) ** 2.3

    def best(self, level, tunings):
        return min(tunings, key=lambda tuning: self.score(tuning, level))

    def add_context(self, tuning, level, tried):
        before = self.score(tuning, level) if tuning.contexts else 99
        used = {context.partition("@")[0] for context in tuning.contexts}
        ranked = sorted((c for c in self.menu if c not in used), key=lambda c: -self.gains.get(c, 99))
        grown = {c: tuning._replace(contexts=(*tuning.contexts, f"{c}@2")) for c in ranked[:tried]}
        self.gains |= {c: before - self.score(candidate, level) for c, candidate in grown.items()}
        return self.best(level, grown.values()) if grown else tuning

    def add_selector(self, tuning, level):
        count = len(tuning.selectors)
        tuning = tuning._replace(weight_rate=tuning.weight_rate * (2 + count) // (3 + count))
        unused = [selector for selector in self.selectors if selector not in tuning.selectors]
        return self.best(level, [tuning._replace(selectors=(*tuning.selectors, s)) for s in unused])

    def replace_oldest(self, tuning, level):
        others = tuning._replace(contexts=tuning.contexts[1:])
        return self.best(level, [tuning, self.add_context(others, level, 16)])

    def set_last_forgetting(self, tuning, level):
        *others, last = tuning.contexts
        variants = [(*others, f"{last.partition('@')[0]}@{forgetting}") for forgetting in (2, 0, 5)]
        return self.best(level, [tuning._replace(contexts=variant) for variant in variants])

    def set_numbers(self, tuning, level):
        if self.is_bytes:
            tuning = self.best(level, [tuning._replace(hit_context=hit) for hit in self.hits])
        for name in ("weight_rate", "bias_rate", "match_length")[: 2 + self.is_bytes]:
            for factor in (0.7, 1.4) if name != "match_length" else (0.8, 1.25):
                while True:
                    value = round(getattr(tuning, name) * factor)
                    moved = tuning._replace(
                        **{name: min(max(value, 3), 16 if name == "match_length" else 1023)}
                    )
                    if self.score(moved, level) > self.score(tuning, level) - 1e-4:
                        break
                    tuning = moved
        return tuning

    def tiers(self, sizes, tier_levels, nested):
        """Nested tiers only ever add, so that each is a prefix of the next."""
        tuning = Tuning((), (), "expected,length,misses" if self.is_bytes else "none", 90, 30, 6)
        for (contexts, selectors), level in zip(sizes, tier_levels, strict=True):
            for count in range(len(tuning.contexts), contexts):
                tuning = self.add_context(tuning, level, len(self.menu) if count in (0, 1, 2, 5) else 8)
                tuning = self.set_last_forgetting(tuning, level)
            if not nested and 1 < contexts < 6:
                tuning = self.replace_oldest(tuning, level)
            for _ in range(selectors - len(tuning.selectors)):
                tuning = self.add_selector(tuning, level)
            tuning = self.set_numbers(tuning, level)
            click.echo(f"{math.exp(self.score(tuning, level)):9.0f} {tuning}", err=True)
            yield tuning
