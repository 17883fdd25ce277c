"""Sorting a block's bytes into groups, each of which gets one recipe."""

import itertools
from collections.abc import Iterator

from ..models.mix.machine import Machine
from ..models.mix.recipe import Modelled, Plan
from ..native.runtime.buffers import allocate
from . import levels
from .analysis.findings import CHUNK, Repeat
from .analysis.forms import BINARY, STORE, TEXT, Form, forms_of, is_strings, plain_text_form
from .analysis.survey import Surveyor
from .levels import Level

MAX_GROUPS = 12
# A stretch takes up to 6 parameters, and a copy takes 3 and may split a stretch. With MAX_COPIES, that leaves
# some 4,000 of a header's MAX_PARAMETERS for the recipes.
MAX_STRETCHES = 1 << 12
MIN_MODELLED = 8  # fewer bytes than this are stored
MIN_FORM = 1 << 14  # bytes of a special form that pay for its recipe, beside others
MAX_PRESET = 1 << 17  # up to this many bytes, a preset's short name outweighs a tuned recipe
TRIAL_SHARE = 48  # a trial takes one byte in this many
MIN_TRIAL, MAX_TRIAL = 1 << 12, 1 << 17
MAX_RIVALS = 2  # forms of larger groups that a group is also tried with
COUNTED = 1 << 12  # bytes counted at each of a few places
BORDER_REACH, BORDER_STEPS = 1 << 18, 32
LONG_ROW, MAX_LONG_ROWS = 1 << 13, 2  # a picture's recipe keeps its last rows, so few may be longer than this
LONGEST_RECORD = 96  # a longer stride is more likely a row of a picture, and its columns mean little

Stretch = tuple[int, int]
Groups = dict[Form, list[Stretch]]


def groups_of(surveyor: Surveyor, level: Level) -> tuple[list[Repeat], Groups]:
    """The copies, and the stretches between them, in order, that each recipe will code."""
    repeats, regions = surveyor.survey()
    formed = [item for region in regions for item in forms_of(surveyor, region, level.cell)]
    groups = _settle(surveyor, _gather(_without(formed, repeats)), levels.for_trials(level))
    return repeats, _move_borders(surveyor, groups)


def length_of(stretches: list[Stretch]) -> int:
    return sum(stop - start for start, stop in stretches)


def count_bytes(surveyor: Surveyor, stretches: list[Stretch]) -> list[int]:
    """Byte counts at up to 32 places, spread evenly."""
    step = max(length_of(stretches) // 32, COUNTED)
    counted: list[list[int]] = []
    skip = 0
    for start, stop in stretches:
        places = range(start + skip, stop, step)
        counted += (surveyor.count(place, min(place + COUNTED, stop)) for place in places)
        skip += len(places) * step - (stop - start)
    return counted[0] if len(counted) == 1 else list(map(sum, zip(*counted, strict=True)))


def _without(formed: list[tuple[int, int, Form]], repeats: list[Repeat]) -> Iterator[tuple[int, int, Form]]:
    """What the copies leave of each stretch. A block with very many stretches gets coarser ones."""
    merge = len(formed) // MAX_STRETCHES + 1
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


def _gather(formed: Iterator[tuple[int, int, Form]]) -> Groups:
    """The stretches of each form. Forms too small or too many for their own recipes become plain ones."""
    groups: Groups = {}
    for start, stop, form in formed:
        groups.setdefault(form, []).append((start, stop))
    for rank, form in enumerate(sorted(groups, key=lambda form: -length_of(groups[form]))):
        is_minor = rank >= MAX_GROUPS - 2 or (rank and length_of(groups[form]) < MIN_FORM)
        if is_minor and form not in (TEXT, BINARY):
            stretches = groups.pop(form)
            groups.setdefault(TEXT if form.family in ("table", "wide") else BINARY, []).extend(stretches)
    return groups


def _settle(surveyor: Surveyor, groups: Groups, level: Level) -> Groups:
    """Give each group one family of the library, by trial where its form leaves a choice."""
    settled: Groups = {}
    for form, stretches in sorted(groups.items(), key=lambda group: -length_of(group[1])):
        if length_of(stretches) < MIN_MODELLED:
            form = STORE
        elif form.family == TEXT.family:
            form = plain_text_form(count_bytes(surveyor, stretches))._replace(transform=form.transform)
        elif form.family in ("random", "binary", "records") and form != BINARY:
            rivals = [other for other in settled if other.stride or other.samples][:MAX_RIVALS]
            is_full = sum(map(_has_long_rows, settled)) >= MAX_LONG_ROWS
            candidates = [other for other in _candidates(form) if not (is_full and _has_long_rows(other))]
            form = _by_trial(surveyor, candidates, rivals, _joined(stretches), level)
        settled.setdefault(form, []).extend(stretches)
    if BINARY in settled and is_strings(count_bytes(surveyor, settled[BINARY])):
        settled[Form("strings")] = settled.pop(BINARY)
    return {form: _joined(stretches) for form, stretches in settled.items()}


def _has_long_rows(form: Form) -> bool:
    return form.samples is not None and form.samples.row > LONG_ROW


def _joined(stretches: list[Stretch]) -> list[Stretch]:
    """In order, with neighbours made one."""
    joined: list[Stretch] = []
    for start, stop in sorted(stretches):
        if joined and joined[-1][1] == start:
            start = joined.pop()[0]
        joined.append((start, stop))
    return joined


def _candidates(form: Form) -> list[Form]:
    candidates = [STORE, BINARY] if form.family == "random" else [BINARY]
    if form.stride:
        candidates.append(Form("records" if form.stride <= LONGEST_RECORD else "rows", form.stride))
    if form.samples and form.samples.row:
        candidates.append(Form("image", samples=form.samples))
    if form.samples and (form.samples.width > 1 or not form.samples.row):
        # Two equal channels look like one, and one costs little more when it is read as two.
        samples = form.samples._replace(row=0, channels=max(form.samples.channels, 2))
        candidates.append(Form("sound", samples=samples))
    return candidates


def _by_trial(
    surveyor: Surveyor, candidates: list[Form], rivals: list[Form], stretches: list[Stretch], level: Level
) -> Form:
    """The best form for a sample. A rival's model will have learned more than its trial shows."""
    stride = max(form.stride for form in candidates + rivals)
    wanted = min(max(length_of(stretches) // TRIAL_SHARE, MIN_TRIAL, 16 * stride), MAX_TRIAL)
    start, stop = max(stretches, key=lambda stretch: stretch[1] - stretch[0])
    length = min(wanted, stop - start) // 24 * 24
    if length == 0:
        return BINARY
    # The busiest of a few places, since that is where the compressed bytes go.
    places = (start + (stop - start - length) * sixths // 6 for sixths in (3, 1, 5))
    start = min(places, key=lambda place: max(surveyor.count(place, place + min(length, 2 * COUNTED))))
    # A model that looks a record or a row back goes on gaining after a trial, unless its group is short.
    looking_back = 94 if length_of(stretches) > MAX_PRESET else 102

    def cost(form: Form) -> int:
        if form in rivals:
            handicap = 100 if STORE in candidates else 90
        else:
            handicap = looking_back if form.stride or form.family == "image" else 100
        return _trial(surveyor.data, start, length, form, level) * handicap

    costs = {form: cost(form) for form in dict.fromkeys(candidates + rivals)}
    if wide := [form for form in candidates if form.samples and form.samples.width > 1]:
        mirrored = _mirrored(min(wide, key=costs.__getitem__))
        costs[mirrored] = cost(mirrored)
    return min(costs, key=costs.__getitem__)


def _mirrored(form: Form) -> Form:
    """The other byte order, with the high bytes in the same places. A loud signal looks alike in both."""
    assert form.samples
    width, phase, big_endian, *_ = form.samples
    phase = (phase + (1 if big_endian else -1)) % width
    return form._replace(samples=form.samples._replace(phase=phase, big_endian=1 - big_endian))


def _trial(data: memoryview, start: int, length: int, form: Form, level: Level) -> int:
    """What the second half of a sample costs, once the model has learned from the first."""
    if form == STORE:
        return length // 2 * 99 // 100  # modelling must gain 1% to be worth its time
    recipes = (levels.recipe_for(form, level),)
    first = 1 + (form.samples.phase - start - 1) % form.samples.width if form.samples else 1
    sample, payload = data[start : start + length], allocate(length)
    plan = Plan(*levels.table_sizes(recipes, (Modelled(length, 0),), level), recipes, ())
    machine = Machine(plan, sample, payload, decoding=False)
    middle = first + length // 2 - 12
    machine.code(0, first, middle)
    learning = machine.written
    machine.code(0, middle, middle + length // 2)
    return machine.written - learning


def _move_borders(surveyor: Surveyor, groups: Groups) -> Groups:
    """Forms are found a cell at a time. Where one signal meets another, look for the border more closely."""
    ordered = sorted((*stretch, form) for form, stretches in groups.items() for stretch in stretches)
    moved = {}
    for (start, border, before), (other_start, stop, after) in itertools.pairwise(ordered):
        reach = min((border - start) // 2, (stop - border) // 2, BORDER_REACH)
        if border == other_start and before.samples and after.samples and reach >= 4 * CHUNK:
            lags = [
                (s.width * s.channels, s.width * (s.row or s.channels))
                for s in (before.samples, after.samples)
            ]
            if max(*lags[0], *lags[1]) <= border - reach:
                moved[border] = _best_border(surveyor, border - reach, border + reach, lags)
    return {
        form: [(moved.get(start, start), moved.get(stop, stop)) for start, stop in stretches]
        for form, stretches in groups.items()
    }


def _best_border(surveyor: Surveyor, start: int, stop: int, lags: list[tuple[int, int]]) -> int:
    """The place before which the first lags fit best, and after which the second do."""
    edges = [start + (stop - start) * step // BORDER_STEPS for step in range(BORDER_STEPS + 1)]
    excess = []
    for edge in itertools.pairwise(edges):
        surveyor.pick_places(*edge, 16)
        before, after = (sum(surveyor.best_lag(lag, lag)[0] for lag in pair) for pair in lags)
        excess.append(before - after)
    return min(zip(itertools.accumulate(excess[:-1]), edges[1:-1], strict=True))[1]
