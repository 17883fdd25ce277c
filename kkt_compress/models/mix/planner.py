"""The encoder's policy: from a survey of a block to a plan for it.

Every choice is made from the bytes, in integers, with work in proportion to the block's length.
"""

import itertools
from collections.abc import Iterator

from ...native.buffers import Buffer, allocate
from . import header, levels, presets, tables
from .findings import Repeat
from .forms import BINARY, TEXT, Form, forms_of, is_prose
from .levels import Level
from .machine import Machine
from .recipe import ByteRecipe, Copy, Modelled, Piece, Plan, Preset, Raw, Recipe, SampleRecipe
from .survey import Surveyor

MAX_RECIPES = 12
MAX_STRETCHES = 1 << 13  # with the copies, this keeps a plan within a header
MIN_MODELLED = 8  # fewer bytes than this are stored
MIN_FORM = 1 << 14  # bytes of a special form that pay for its recipe, beside others
MAX_PRESET = 1 << 17  # up to this many bytes, a preset's short name outweighs a tuned recipe
TRIAL_SHARE = 48  # a trial takes one byte in this many
MIN_TRIAL, MAX_TRIAL = 1 << 12, 1 << 17
MAX_RIVALS = 2  # forms of larger groups that a group is also tried with
TRIAL_LEVEL = levels.LEVELS[3]
COUNTED = 1 << 12  # bytes counted at each of a few places, to choose a symbol code
RECIPE_MEMORY, CONTEXT_MEMORY = 1 << 20, 3 << 16
STORE = Form("raw")

Stretch = tuple[int, int]


def plan_for(data: Buffer, level: Level) -> Plan:
    surveyor = Surveyor(data)
    repeats, groups = groups_of(surveyor)
    placed: list[tuple[int, Piece]] = [
        (repeat.start, Copy(repeat.length, repeat.distance)) for repeat in repeats
    ]
    recipes: list[Recipe] = []
    for form, stretches in groups.items():
        if form != STORE:
            recipes.append(_recipe(surveyor, form, stretches, level))
        for start, stop in joined(stretches):
            placed += cut(start, stop, form, len(recipes) - 1)
    pieces = tuple(piece for _, piece in sorted(placed))
    preset = presets.number_of(recipes[0]) if recipes else None
    if preset and len(pieces) == 2 and not repeats:
        return presets.plan(preset, len(data))
    return Plan(*table_sizes(recipes, pieces, level), tuple(recipes), pieces)


def groups_of(surveyor: Surveyor) -> tuple[list[Repeat], dict[Form, list[Stretch]]]:
    """The copies, and the stretches between them that each recipe will code."""
    repeats, regions = surveyor.survey()
    formed = [item for region in regions for item in forms_of(surveyor, region)]
    return repeats, _settle(surveyor, _group(_without(formed, repeats)))


def memory(size: int, level: Level) -> int:
    """The most that planning and encoding allocate: the tables, a transformed copy, the payload, the recipes."""
    contexts = max(len(levels.recipe_for(BINARY, level).mixing.contexts), level.preset_size)
    tables_size = min(2 * 64 * size * contexts, 1 << level.table_bits) + min(16 * size, 4 << level.index_bits)
    recipes = min(MAX_RECIPES, 2 + size // MIN_FORM)
    return tables_size + 2 * size + recipes * (RECIPE_MEMORY + contexts * CONTEXT_MEMORY)


def _length(stretches: list[Stretch]) -> int:
    return sum(stop - start for start, stop in stretches)


def _without(formed: list[tuple[int, int, Form]], repeats: list[Repeat]) -> Iterator[tuple[int, int, Form]]:
    """What the copies leave of each stretch. A block with very many stretches gets coarser ones."""
    merge = -(-len(formed) // MAX_STRETCHES)
    holes = [(repeat.start, repeat.start + repeat.length) for repeat in reversed(repeats)]
    for index in range(0, len(formed), merge):
        start, _, form = formed[index]
        stop = formed[index : index + merge][-1][1]
        while holes and holes[-1][0] < stop:
            if start < holes[-1][0]:
                yield start, holes[-1][0], form
            start = max(start, holes[-1][1])
            if start > stop:
                break
            holes.pop()
        if start < stop:
            yield start, stop, form


def _group(formed: Iterator[tuple[int, int, Form]]) -> dict[Form, list[Stretch]]:
    """The stretches of each form. Forms too small or too many for their own recipes become plain ones."""
    groups: dict[Form, list[Stretch]] = {}
    for start, stop, form in formed:
        groups.setdefault(form, []).append((start, stop))
    for rank, form in enumerate(sorted(groups, key=lambda form: -_length(groups[form]))):
        if (
            form not in (TEXT, BINARY)
            and rank
            and (rank >= MAX_RECIPES - 2 or _length(groups[form]) < MIN_FORM)
        ):
            stretches = groups.pop(form)
            groups.setdefault(TEXT if form.family in ("table", "wide") else BINARY, []).extend(stretches)
    return groups


def _settle(surveyor: Surveyor, groups: dict[Form, list[Stretch]]) -> dict[Form, list[Stretch]]:
    """Give each group one family of the library, by trial where its form leaves a choice."""
    settled: dict[Form, list[Stretch]] = {}
    for form, stretches in sorted(groups.items(), key=lambda group: -_length(group[1])):
        if _length(stretches) < MIN_MODELLED:
            form = STORE
        elif form == TEXT:
            form = Form("prose" if is_prose(_counts(surveyor, stretches)) else "code")
        elif form.family in ("random", "binary", "records") and form != BINARY:
            taken = [other for other in settled if other.stride or other.samples][:MAX_RIVALS]
            form = _by_trial(surveyor.data, _candidates(form), taken, stretches)
        settled.setdefault(form, []).extend(stretches)
    return settled


def _candidates(form: Form) -> list[Form]:
    candidates = [STORE, BINARY] if form.family == "random" else [BINARY]
    if form.stride:
        candidates.append(Form("records", form.stride))
    if form.samples and form.samples.row:
        candidates.append(Form("image", samples=form.samples))
    if form.samples and (form.samples.width > 1 or not form.samples.row):
        # Two equal channels look like one, and one costs little more when it is read as two.
        samples = form.samples._replace(row=0, channels=max(form.samples.channels, 2))
        candidates.append(Form("sound", samples=samples))
    return candidates


def _by_trial(data: memoryview, candidates: list[Form], taken: list[Form], stretches: list[Stretch]) -> Form:
    """The best form for a sample. One that is taken already has learned more than its trial shows."""
    stride = max(candidate.stride for candidate in candidates + taken)
    start, stop = max(joined(stretches), key=lambda stretch: stretch[1] - stretch[0])
    wanted = max(min(_length(stretches) // TRIAL_SHARE, MAX_TRIAL), MIN_TRIAL, min(8 * stride, MAX_TRIAL))
    length = min(wanted, stop - start) // 24 * 24
    start = (start + stop - length) // 2
    if length == 0:
        return BINARY
    handicaps = dict.fromkeys(candidates, 100) | dict.fromkeys(taken, 100 if STORE in candidates else 94)
    return min(handicaps, key=lambda form: _trial(data, start, length, form) * handicaps[form])


def _trial(data: memoryview, start: int, length: int, form: Form) -> int:
    """What the second half of a sample costs, once the model has learned from the first."""
    if form == STORE:
        return length // 2 * 99 // 100  # modelling must gain 1% to be worth its time
    recipe = levels.recipe_for(form, TRIAL_LEVEL)
    first = 1 + (form.samples.phase - start - 1) % form.samples.width if form.samples else 1
    sample, payload = data[start : start + length], allocate(length)
    plan = Plan(*table_sizes([recipe], (Modelled(length, 0),), TRIAL_LEVEL), (recipe,), ())
    machine = Machine(plan, sample, payload, decoding=False)
    middle = first + length // 2 - 12
    machine.code(0, first, middle)
    learning = machine.written
    machine.code(0, middle, middle + length // 2)
    return machine.written - learning


def joined(stretches: list[Stretch]) -> list[Stretch]:
    """In order, with neighbours made one."""
    result: list[Stretch] = []
    for start, stop in sorted(stretches):
        if result and result[-1][1] == start:
            start = result.pop()[0]
        result.append((start, stop))
    return result


def cut(start: int, stop: int, form: Form, recipe: int) -> list[tuple[int, Piece]]:
    """A stretch as a modelled piece. The block's first byte, and bytes outside whole samples, are raw."""
    first, width = max(start, 1), 1
    if form.samples:
        width = form.samples.width * form.samples.channels
        first += (form.samples.phase - first) % width
    last = first + (stop - first) // width * width
    if form == STORE or last <= first:
        return [(start, Raw(stop - start))]
    pieces = [(start, Raw(first - start)), (first, Modelled(last - first, recipe)), (last, Raw(stop - last))]
    return [(position, piece) for position, piece in pieces if piece.length]


def _counts(surveyor: Surveyor, stretches: list[Stretch]) -> list[int]:
    """Byte counts at up to 32 places, spread evenly."""
    step = max(_length(stretches) // 32, COUNTED)
    counted, skip = [], 0
    for start, stop in stretches:
        places = range(start + skip, stop, step)
        counted += (surveyor.count(place, min(place + COUNTED, stop)) for place in places)
        skip += len(places) * step - (stop - start)
    return counted[0] if len(counted) == 1 else list(map(sum, zip(*counted, strict=True)))


def _recipe(surveyor: Surveyor, form: Form, stretches: list[Stretch], level: Level) -> Recipe:
    size = _length(stretches)
    if size <= MAX_PRESET and form.family in presets.FAMILIES:
        return presets.recipe(Preset(presets.FAMILIES.index(form.family), level.preset_size))
    recipe = levels.recipe_for(form, level)
    if isinstance(recipe, ByteRecipe) and size > MAX_PRESET:
        short, medium = symbol_code(_counts(surveyor, stretches))
        return recipe._replace(short=short, medium=medium)
    return recipe


def symbol_code(counts: list[int]) -> tuple[bytes, bytes]:
    """The bytes that get one nibble and two, for the fewest nibbles in all."""
    ranked = bytes(sorted(range(256), key=lambda byte: -counts[byte]))
    beyond = [*itertools.accumulate(counts[byte] for byte in reversed(ranked))][::-1] + [0]
    extra, short = min((beyond[n] + beyond[n + tables.max_medium(n)], n) for n in range(16))
    if extra * 10 > beyond[0] * 9:
        return b"", b""  # not worth spelling out
    seen = 256 - counts.count(0)
    medium = ranked[short : min(short + tables.max_medium(short), seen)]
    return bytes(sorted(ranked[:short])), bytes(sorted(medium))


def table_sizes(recipes: list[Recipe], pieces: tuple[Piece, ...], level: Level) -> tuple[int, int]:
    """Room for a slot in most contexts at every byte, up to the level's limit. Samples use few contexts."""
    slots = indexed = 0
    for piece in pieces:
        if isinstance(piece, Modelled):
            recipe = recipes[piece.recipe]
            is_samples = isinstance(recipe, SampleRecipe)
            slots += piece.length * len(recipe.mixing.contexts) // (64 if is_samples else 2)
            indexed += 0 if is_samples else piece.length
    table_bits = min(max((32 * slots).bit_length(), header.MIN_TABLE_BITS), level.table_bits)
    return table_bits, min(max(indexed.bit_length(), header.MIN_INDEX_BITS), level.index_bits)
