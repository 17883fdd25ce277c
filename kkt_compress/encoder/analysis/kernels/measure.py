"""The entry to everything that the encoder measures before it picks recipes."""

from ....native.compiler.jit import Record, entry
from ..findings import Survey, Task
from . import kinds, lags, repeats

COUNT, PICK_PLACES = Task.COUNT.value, Task.PICK_PLACES.value
BEST_LAG, SAMPLE_COST = Task.BEST_LAG.value, Task.SAMPLE_COST.value
COUNT_RECURRING = Task.COUNT_RECURRING.value


@entry(Survey)
def measure(survey: Record, task: int) -> int:
    if task == BEST_LAG:
        return lags.best_lag(survey)
    if task == SAMPLE_COST:
        return lags.sample_cost(survey, survey.phase)
    if task == COUNT_RECURRING:
        return repeats.count_recurring(survey)
    if task == PICK_PLACES:
        lags.pick_places(survey)
    elif task == COUNT:
        kinds.count_bytes(survey, survey.start, survey.stop)
    else:
        repeats.find_repeats(survey)
        kinds.classify(survey)
    return 0
