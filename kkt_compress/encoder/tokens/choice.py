"""Whether a block's text is coded as tokens or as bytes."""

from collections.abc import Sequence

from ...models.mix import pieces
from ...models.mix.layout import size_of
from ...models.mix.recipe import ByteRecipe, Modelled, Plan, Raw, Recipe, Tokenised
from ...models.mix.tokens import model
from ...models.transforms import Transform
from ..analysis.layouts import Family, Layout, SavedAs
from ..analysis.segments import count_bytes, length_of
from ..analysis.survey import Surveyor
from ..levels import MIN_TOKENISED, Level
from . import library, tokeniser
from .levels import LEVELS

TEXT_FAMILIES = (Family.PROSE, Family.CODE, Family.WIDE, Family.TABLE)
DIGITS = b"0123456789"
WORDY_DIGITS = 6  # percent; text with fewer digits is words, which tokens always suit at the faster levels
TRIAL_SHARE, MIN_TRIAL, MAX_TRIAL = 32, 3 << 14, 1 << 19


def with_tokens(plan: Plan, layouts: Sequence[Layout], surveyor: Surveyor, level: Level) -> Plan:
    """`plan`, with one token recipe in place of the byte recipes that it suits. Each recipe has a layout."""
    ranges: list[list[range]] = [[] for _ in layouts]
    for start, stop, piece in pieces.placed(plan):
        if isinstance(piece, Modelled):
            ranges[piece.recipe].append(range(start, stop))
    texts = [number for number, layout in enumerate(layouts) if layout.family in TEXT_FAMILIES]
    texts.sort(key=lambda number: -length_of(ranges[number]))
    if sum(length_of(ranges[number]) for number in texts) < MIN_TOKENISED:
        return plan
    data = pieces.transformed(plan, surveyor.data)
    chosen: list[int] = []
    for number in texts:
        layout, where = layouts[number], ranges[number]
        if chosen and layout.saved_as != layouts[chosen[0]].saved_as:
            continue
        if length_of(where) < MIN_TRIAL:
            chosen += [number] if chosen else []
        elif _is_wordy(surveyor, layout, where, level) or _wins(
            data, where, layout, plan.recipes[number], level
        ):
            chosen.append(number)
    text = sorted((part for number in chosen for part in ranges[number]), key=lambda part: part.start)
    tokenised = (
        tokeniser.tokenise(data, text, LEVELS[level.token_level])
        if length_of(text) >= MIN_TOKENISED
        else None
    )
    if not tokenised:
        return plan
    return _replaced(
        plan,
        chosen,
        library.recipe_for(layouts[chosen[0]], LEVELS[level.token_level], tokenised[0]),
        tokenised[1],
        level,
    )


def memory_with_tokens(coding: int, size: int, level: Level) -> int:
    """`coding` is what a block takes without them. The tokeniser is done before the machine is built."""
    lexicon = tokeniser.largest_lexicon(size)
    recipe = library.recipe_for(Layout(Family.CODE), LEVELS[level.token_level], lexicon)
    machine = size_of([model.parts(recipe, decoding=False)])
    return tokeniser.result_memory(lexicon) + max(
        size + tokeniser.memory(size, LEVELS[level.token_level]), coding + machine
    )


def _is_wordy(surveyor: Surveyor, layout: Layout, ranges: list[range], level: Level) -> bool:
    """Whether to spare the trial."""
    if not LEVELS[level.token_level].trusted or layout.family == Family.TABLE:
        return False
    counts = count_bytes(surveyor, ranges)
    size = sum(counts) // (2 if layout.saved_as == SavedAs.LATIN_UTF16 else 1)
    return sum(counts[digit] for digit in DIGITS) * 100 < size * WORDY_DIGITS


def trial(
    data: memoryview, ranges: list[range], layout: Layout, bytewise: Recipe, level: Level
) -> int | None:
    """What a sample costs as tokens, in percent of its cost as bytes."""
    assert isinstance(bytewise, ByteRecipe)
    sample = _sample(data, ranges)
    tokenised = tokeniser.tokenise(sample, [range(1, len(sample))], LEVELS[level.token_level])
    if not tokenised:
        return None
    tokenwise = library.recipe_for(layout, LEVELS[level.token_level], tokenised[0])
    parts, costs = (Raw(1), Modelled(len(sample) - 1, 0)), []
    for recipe in tokenwise._replace(transform=Transform.NONE), bytewise._replace(transform=Transform.NONE):
        plan = Plan(*library.table_sizes([recipe], parts, level), (recipe,), parts, tokenised=(tokenised[1],))
        costs.append(len(pieces.encode(plan, sample, lambda *_: None) or sample))
    return 100 * costs[0] // costs[1]


def _wins(data: memoryview, ranges: list[range], layout: Layout, bytewise: Recipe, level: Level) -> bool:
    percent = trial(data, ranges, layout, bytewise, level)
    return percent is not None and percent <= LEVELS[level.token_level].allowance


def _sample(data: memoryview, ranges: list[range]) -> memoryview:
    """Bytes in a row from a third of the way through the ranges, which for UTF-16 is not yet its zeros."""
    size = length_of(ranges)
    wanted = min(max(size // TRIAL_SHARE, MIN_TRIAL), MAX_TRIAL)
    skip, sample = (size - wanted) // 3, bytearray()
    for part in ranges:
        taken = part[skip:][: wanted - len(sample)]
        sample += data[taken.start : taken.stop]
        skip = max(skip - len(part), 0)
    return memoryview(sample)


def _replaced(plan: Plan, numbers: list[int], recipe: Recipe, tokenised: Tokenised, level: Level) -> Plan:
    """The new recipe comes first."""
    kept = [number for number in range(len(plan.recipes)) if number not in numbers]
    renumbered = dict.fromkeys(numbers, 0) | {old: new for new, old in enumerate(kept, 1)}
    recipes = (recipe, *(plan.recipes[number] for number in kept))
    parts = tuple(
        piece._replace(recipe=renumbered[piece.recipe]) if isinstance(piece, Modelled) else piece
        for piece in plan.pieces
    )
    return Plan(*library.table_sizes(recipes, parts, level), recipes, parts, tokenised=(tokenised,))
