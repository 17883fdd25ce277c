"""The search for the recipes of tokens: add the best context at each root, then adjust the rates."""

import functools
import math
from concurrent.futures import ThreadPoolExecutor

import click
from search_bytes import mean_log, reads

from kkt_compress.encoder import levels
from kkt_compress.encoder.tokens import library
from kkt_compress.encoder.tokens.alphabet import SPACE
from kkt_compress.encoder.tokens.levels import LEVELS as TOKEN_LEVELS
from kkt_compress.encoder.tokens.library import Tuning
from kkt_compress.encoder.tokens.tokeniser import tokenise
from kkt_compress.models.mix import pieces
from kkt_compress.models.mix.features import TokenFeature
from kkt_compress.models.mix.header import MIN_INDEX_BITS, MIN_TABLE_BITS
from kkt_compress.models.mix.recipe import Modelled, Plan, Raw
from kkt_compress.models.mix.tokens.header import MAX_ADDEND_RATE

MENUS = {
    "words": """t1 none t1-2 k1:1 k1 c1-3 c1-2 c1 t1-3 t2 k1:1,k2:1,k3:1 k1-2 k1,k2:1 guess guess,t1
        expected,k1:1 separators separators,k1:1 separators,t1 width,k1:1 break,k1:1 break,t1 break c1-6 t1,t3
        t3 t2-3 t2,t4 t4 k2,c1 k1:1,k2:1,k3:1,k4:1,k5:1""",
    "letters": """c1 c1-2 c1-3 t1 none c1-4 c1-6 t1-2 guess guess,c1 c1-5 t1,t3 t1,k2 t1,k2:1 c1,k2 separators
        t1,separators c1,separators t1,break c2-3 t1-3 c1-2,k1 c1-7""",
}
TABLE_MENUS = {
    "words": """separators separators,t1 separators,t2 separators,t3 separators,t4 separators,k1 separators,k2
        separators,k3 separators,t1-2 separators,k1:1,k2:1 separators,k1:1,k2:1,k3:1,k4:1 separators,k5-6
        separators,guess t1 guess""",
    "letters": """separators,c1 separators,t1 t1-2 c1-2 c1-3 c1-4 c1-6 t1 t1,t3 guess,c1 separators
        separators,c1-2""",
}
# Tokens win on tables of measurements, which these suit. A free search would serve those that bytes win on.
TABLE_START = ("separators@6*90", "separators,k1:1,k2:1@3*90"), ("t1@3*100", "separators,c1@3*100")
HITS = [
    f"length,misses,roots,{more}"
    for more in ("expected", "expected:1", "k1", "expected:1,k1:1", "separators")
]
PLACE_COST = 0.25  # of keeping that feature, in units of one context's time
FULL_SEARCHES, RETRIED = (0, 1, 3, 7), 8  # with so many contexts all are tried; else the likeliest few
MAX_POLISHED, RECHOSEN = 9, (2, 6)  # contexts with which the rates, and the contexts too, are tried again
MIN_GAIN = 2e-4


def with_settings(context, forgetting=None, factor=1):
    name, _, settings = context.partition("@")
    old_forgetting, rate = map(int, settings.split("*"))
    forgetting = old_forgetting if forgetting is None else forgetting
    return f"{name}@{forgetting}*{min(max(round(rate * factor), 2), MAX_ADDEND_RATE)}"


class Search:
    def __init__(self, samples):
        self.samples = []
        for layout, data in samples:
            joiner = library.joiner_for(layout, [data.count(byte) for byte in range(256)])
            text = tokenise(memoryview(data), [range(1, len(data))], TOKEN_LEVELS[levels.DEFAULT], joiner)
            if text:
                self.samples.append((layout, joiner, data, *text))
        is_table = self.samples[0][1] != SPACE
        self.menus, self.start = (TABLE_MENUS, TABLE_START) if is_table else (MENUS, ((), ()))
        self.gains = {}  # of each context when it was last tried
        self.score = functools.cache(self._score)

    def _score(self, tuning, level):
        sizes = []
        for layout, joiner, data, lexicon, text in self.samples:
            recipe = library.build(layout, joiner, TOKEN_LEVELS[level.token_level], lexicon, tuning)._replace(
                transform=0
            )
            parts = (Raw(1), Modelled(len(data) - 1, 0))
            plan = Plan(MIN_TABLE_BITS, MIN_INDEX_BITS, (recipe,), parts, tokenised=(text,))
            sizes.append(len(pieces.encode(plan, data, lambda *_: None)))
        contexts = (
            context.partition("*")[0] for context in (*tuning.words, *tuning.letters, tuning.hit_context)
        )
        cost = PLACE_COST * any(TokenFeature.PLACE in reads(context) for context in contexts)
        return mean_log(sizes) + cost * 0.4 / len(tuning.words) ** 2.3

    def best(self, level, tunings):
        """The first, unless another is clearly better."""
        with ThreadPoolExecutor() as threads:
            scores = list(threads.map(lambda tuning: self.score(tuning, level), tunings))
        return tunings[scores.index(min(scores))] if min(scores) < scores[0] - MIN_GAIN else tunings[0]

    def choose(self, tuning, level, root, place, tried):
        """The best of the menu's contexts for one place."""
        contexts = getattr(tuning, root)
        used = {context.partition("@")[0] for context in contexts}
        unused = [name for name in self.menus[root].split() if name not in used]
        names = sorted(unused, key=lambda name: -self.gains.get((root, name), math.inf))[:tried]
        settings = contexts[place].partition("@")[2]
        variants = [self.placed(tuning, root, place, f"{name}@{settings}") for name in names]
        best = self.best(level, [tuning, *variants])
        for name, variant in zip(names, variants, strict=True):
            self.gains[root, name] = self.score(tuning, level) - self.score(variant, level)
        return best

    @staticmethod
    def placed(tuning, root, place, context):
        contexts = list(getattr(tuning, root))
        contexts[place] = context
        return tuning._replace(**{root: tuple(contexts)})

    def adjust(self, tuning, level, root, place):
        for changes in (
            ({"factor": 0.7}, {"factor": 1.35}),
            ({"forgetting": f} for f in (1, 3, 6) if place < 4),
        ):
            context = getattr(tuning, root)[place]
            variants = [
                self.placed(tuning, root, place, with_settings(context, **change)) for change in changes
            ]
            tuning = self.best(level, [tuning, *variants])
        return tuning

    def grow(self, tuning, level):
        """Add a context at each root. The others then learn more slowly, since their steps add up."""
        count = len(tuning.words)
        slower = ((count + 0.5) / (count + 1.5)) ** 0.6
        newest = f"none@2*{round(MAX_ADDEND_RATE / (count + 1) ** 0.6)}"
        grown = {
            root: (*(with_settings(c, factor=slower) for c in getattr(tuning, root)), newest)
            for root in MENUS
        }
        tuning = tuning._replace(**grown)
        for root in MENUS:
            tuning = self.choose(tuning, level, root, count, None if count in FULL_SEARCHES else RETRIED)
            tuning = self.adjust(tuning, level, root, count)
        return tuning

    def polish(self, tuning, level):
        for root in MENUS:
            for place in (
                range(len(self.start[0]), len(tuning.words)) if len(tuning.words) <= MAX_POLISHED else ()
            ):
                if len(tuning.words) in RECHOSEN:
                    tuning = self.choose(tuning, level, root, place, RETRIED)
                tuning = self.adjust(tuning, level, root, place)
        for name, values in (
            ("hit_context", HITS),
            ("trust_rate", [round(tuning.trust_rate * factor) for factor in (0.5, 0.75, 1.3)]),
            ("match_length", (4, 5, 6)),
        ):
            tuning = self.best(level, [tuning, *(tuning._replace(**{name: value}) for value in values)])
        return tuning

    def lines(self, most):
        """One for each number of contexts that a level uses, up to `most`."""
        by_count = {TOKEN_LEVELS[level.token_level].contexts: level for level in levels.LEVELS.values()}
        tuning = Tuning(*self.start, HITS[0], 60, 5)
        for count, level in sorted(item for item in by_count.items() if item[0] <= most):
            while len(tuning.words) < count:
                tuning = self.grow(tuning, level)
            tuning = self.polish(tuning, level)
            click.echo(f"{math.exp(self.score(tuning, level)):9.0f} {tuning}", err=True)
            yield tuning
