"""A linear forecast of the next sample, fitted to the recent past by weighted least squares.

The taps are earlier samples less the last one of the same channel. Everything is IEEE float64 arithmetic in a
fixed order. Moments and weights are rounded to a grid, which keeps them clear of denormals.
"""

import ctypes

from ....native.compiler import lanes
from ....native.compiler.jit import Record, inline
from ....native.compiler.records import reader, writer
from ....native.runtime.buffers import vector
from ..state import MAX_TAPS, WINDOW

Window = vector(ctypes.c_double, WINDOW)
read_window, write_window, whole_window = reader(Window), writer(Window), lanes.filler(Window)

TARGET_ROW = MAX_TAPS * MAX_TAPS
GRID = 2.0**12  # (x + GRID) - GRID drops what is below 2^-41
MAX_WEIGHT = 64.0
RIDGE = 2.0**-3  # added to the diagonal, so that few samples give small weights
RELATIVE_RIDGE = 1.0 + 2.0**-30
FIRST_SOLVE = 8


@inline
def predict(model: Record, channel: Record, base: float) -> float:
    """The forecast, less `base`."""
    total = whole_window(0.0)
    for k in range(model.window_count):
        taps = read_window(model.values, (model.count - model.windows[k]) & (len(model.errors) - 1)) - base
        write_window(model.taps, k * WINDOW, taps)
        total += taps * read_window(channel.weights, k * WINDOW)
    return lanes.sum_of_four(total)


@inline
def _add_row(channel: Record, row: int, model: Record, count: int, factor: float) -> None:
    for column in range(0, count, WINDOW):
        moments = read_window(channel.moments, row + column)
        write_window(channel.moments, row + column, moments + read_window(model.taps, column) * factor)


@inline
def _solve(model: Record, channel: Record, count: int) -> None:
    """Gaussian elimination on the lower triangle, from the last tap up, then substitution back down."""
    moments, factor, weights = channel.moments, model.factor, channel.weights
    for i in range(count + 1):
        row = i * MAX_TAPS if i < count else TARGET_ROW
        for column in range(0, min(i + 1, count), WINDOW):
            window = read_window(moments, row + column)
            write_window(factor, row + column, window)
            write_window(moments, row + column, (window * model.retention + GRID) - GRID)
        if i < count:
            factor[row + i] = factor[row + i] * RELATIVE_RIDGE + RIDGE
    for pivot in range(count - 1, -1, -1):
        source = pivot * MAX_TAPS
        diagonal = factor[source + pivot]
        inverse = 1.0 / diagonal if diagonal > RIDGE / 2 else 0.0
        for i in range(pivot):
            ratio = factor[source + i] * inverse
            factor[TARGET_ROW + i] -= factor[TARGET_ROW + pivot] * ratio
            for column in range(0, i + 1, WINDOW):
                reduced = (
                    read_window(factor, i * MAX_TAPS + column) - read_window(factor, source + column) * ratio
                )
                write_window(factor, i * MAX_TAPS + column, reduced)
        factor[source + pivot] = inverse
    for i in range(count):
        rest = factor[TARGET_ROW + i]
        for j in range(i):
            rest -= factor[i * MAX_TAPS + j] * weights[j]
        weight = rest * factor[i * MAX_TAPS + i]
        weights[i] = (weight + GRID) - GRID if -MAX_WEIGHT < weight < MAX_WEIGHT else 0.0


@inline
def train(model: Record, channel: Record, target: float, importance: float) -> None:
    """Add the last forecast's taps and outcome. Solve often at first, then at the recipe's interval."""
    count = model.window_count * WINDOW
    for i in range(count):
        _add_row(channel, i * MAX_TAPS, model, i + 1, model.taps[i] * importance)
    _add_row(channel, TARGET_ROW, model, count, target * importance)
    channel.trained += 1
    if channel.trained >= channel.next_solve:
        channel.next_solve += min(channel.next_solve + FIRST_SOLVE, model.solve_interval)
        _solve(model, channel, count)
