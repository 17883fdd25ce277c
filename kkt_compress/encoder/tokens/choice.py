"""Whether a block's text is coded as tokens or as bytes."""

from collections.abc import Sequence
from typing import NamedTuple

from ...models.mix import pieces
from ...models.mix.layout import size_of
from ...models.mix.recipe import ByteRecipe, Modelled, Plan, Raw, Recipe, Tokenised, TokenRecipe
from ...models.mix.tokens import model
from ...models.transforms import Transform
from ...native.runtime.kernel import load_together
from ..analysis.layouts import Family, Layout, SavedAs
from ..analysis.segments import count_bytes, length_of
from ..analysis.survey import Surveyor
from ..levels import MIN_TOKENISED, Level, beside_tokens
from ..library import digit_percent, table_sizes
from . import library, tokeniser
from .alphabet import SPACE
from .levels import LEVELS

WORDY_DIGITS = 6  # percent; text with fewer digits is words, which tokens suit unless size is all that counts
MINOR_SHARE = 4  # text that is under one part in this many of the main one joins it, and shares its matches
# A sample sees few of a table's values often enough to list them, and the longer they are, the fewer.
# So it may cost one percent more for so many percent of digits.
DIGITS_PER_ALLOWANCE = 3
VERSIONS_ECHO = 90  # percent of its bytes that are each end of a repeat, which no sample would show
TRIAL_SHARE, MIN_TRIAL, MAX_TRIAL = 32, 3 << 14, 1 << 19


class Text(NamedTuple):
    """The bytes of one of a plan's recipes."""

    number: int
    layout: Layout
    ranges: list[range]
    joiner: int
    digits: int  # percent


def with_tokens(plan: Plan, layouts: Sequence[Layout], surveyor: Surveyor, level: Level) -> Plan:
    """`plan`, with one token recipe in place of the byte recipes that it suits. Each recipe has a layout."""
    texts = texts_of(plan, layouts, surveyor)
    if sum(length_of(text.ranges) for text in texts) < MIN_TOKENISED:
        return plan
    is_plain = all(text.layout.saved_as == SavedAs.PLAIN for text in texts)
    data = surveyor.data if is_plain else pieces.transformed(plan, surveyor.data)
    chosen: list[Text] = []
    for text in texts:
        main = chosen[0] if chosen else text
        if (text.layout.saved_as, text.joiner) != (main.layout.saved_as, main.joiner):
            continue
        is_minor = length_of(text.ranges) < max(MIN_TRIAL, length_of(main.ranges) // MINOR_SHARE)
        if bool(chosen) if is_minor else _suits(data, text, plan.recipes[text.number], level):
            chosen.append(text)
    ranges = sorted((part for text in chosen for part in text.ranges), key=lambda part: part.start)
    if length_of(ranges) < MIN_TOKENISED or not (tokenised := _tokenised(data, ranges, chosen[0], level)):
        return plan
    return _replaced(plan, [text.number for text in chosen], *tokenised, level)


def memory_with_tokens(coding: int, size: int, level: Level) -> int:
    """`coding` is what the rest of a block takes. The tokeniser is done before the machine is built."""
    spending = LEVELS[level.token_level]
    lexicon = tokeniser.largest_lexicon(size, spending)
    recipe = library.recipe_for(Layout(Family.CODE), SPACE, spending, lexicon)
    coding += size_of([model.parts(recipe, decoding=False)])
    return tokeniser.result_memory(lexicon) + max(size + tokeniser.memory(size, spending), coding)


def texts_of(plan: Plan, layouts: Sequence[Layout], surveyor: Surveyor) -> list[Text]:
    """The longest first."""
    ranges: list[list[range]] = [[] for _ in layouts]
    for start, stop, piece in pieces.placed(plan):
        if isinstance(piece, Modelled):
            ranges[piece.recipe].append(range(start, stop))
    texts = []
    for number, layout in enumerate(layouts):
        if layout.family in library.FAMILIES and not _is_versions(surveyor, ranges[number]):
            counts = count_bytes(surveyor, ranges[number])
            joiner = library.joiner_for(layout, counts)
            texts.append(Text(number, layout, ranges[number], joiner, digit_percent(counts)))
    return sorted(texts, key=lambda text: -length_of(text.ranges))


def _is_versions(surveyor: Surveyor, ranges: list[range]) -> bool:
    """Text that nearly all repeats would list every word, and pay for it again where it first occurs."""
    return surveyor.echoes_in(ranges).long * 100 >= 2 * length_of(ranges) * VERSIONS_ECHO


def _tokenised(
    data: memoryview, ranges: list[range], text: Text, level: Level
) -> tuple[TokenRecipe, Tokenised] | None:
    spending = LEVELS[level.token_level]
    load_together(model.CODE[False], tokeniser.LEX, tokeniser.BUILD_TREE, model.LOAD)
    result = tokeniser.tokenise(data, ranges, spending, text.joiner)
    return result and (library.recipe_for(text.layout, text.joiner, spending, result[0]), result[1])


def _suits(data: memoryview, text: Text, bytewise: Recipe, level: Level) -> bool:
    spending = LEVELS[level.token_level]
    if text.layout.family in (Family.PROSE, Family.CODE) and length_of(text.ranges) < spending.shortest:
        return False
    if text.layout.family != Family.TABLE and text.digits < WORDY_DIGITS and spending.trusted:
        return True
    percent = trial(data, text, bytewise, level)
    for_values = 0 if text.joiner == SPACE else text.digits // DIGITS_PER_ALLOWANCE
    return percent is not None and percent <= spending.allowance + for_values


def trial(data: memoryview, text: Text, bytewise: Recipe, level: Level) -> int | None:
    """What a sample costs as tokens, in percent of its cost as bytes."""
    assert isinstance(bytewise, ByteRecipe)
    sample = _sample(data, text.ranges)
    if not (tokenised := _tokenised(sample, [range(1, len(sample))], text, level)):
        return None
    parts, costs = (Raw(1), Modelled(len(sample) - 1, 0)), []
    for recipe in (
        tokenised[0]._replace(transform=Transform.NONE),
        bytewise._replace(transform=Transform.NONE),
    ):
        plan = Plan(*table_sizes([recipe], parts, level), (recipe,), parts, tokenised=tokenised[1:])
        costs.append(len(pieces.encode(plan, sample, lambda *_: None) or sample))
    return 100 * costs[0] // costs[1]


def _sample(data: memoryview, ranges: list[range]) -> memoryview:
    """Bytes in a row, from the first of a few places that is not mostly zeros, as half of split UTF-16 is."""
    size = length_of(ranges)
    wanted = min(max(size // TRIAL_SHARE, MIN_TRIAL), MAX_TRIAL)
    samples = (_joined(data, ranges, (size - wanted) * sevenths // 7, wanted) for sevenths in (3, 1, 6))
    return memoryview(min(samples, key=lambda sample: 2 * sample.count(0) > wanted))


def _joined(data: memoryview, ranges: list[range], skip: int, wanted: int) -> bytearray:
    sample = bytearray()
    for part in ranges:
        taken = part[skip:][: wanted - len(sample)]
        sample += data[taken.start : taken.stop]
        skip = max(skip - len(part), 0)
    return sample


def _replaced(plan: Plan, numbers: list[int], recipe: Recipe, tokenised: Tokenised, level: Level) -> Plan:
    """The new recipe comes first."""
    kept = [number for number in range(len(plan.recipes)) if number not in numbers]
    renumbered = dict.fromkeys(numbers, 0) | {old: new for new, old in enumerate(kept, 1)}
    recipes = (recipe, *(plan.recipes[number] for number in kept))
    parts = tuple(
        piece._replace(recipe=renumbered[piece.recipe]) if isinstance(piece, Modelled) else piece
        for piece in plan.pieces
    )
    return Plan(*table_sizes(recipes, parts, beside_tokens(level)), recipes, parts, tokenised=(tokenised,))
