"""Redundancy against length, on logarithmic axes."""

import itertools
import textwrap

from matplotlib.figure import Figure

from ..report import Report
from ..simulate import describe_bounds, describe_source, series
from . import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY, title

# The three slow schedules usually coincide, so they differ by marker alone.
LOOKS = {
    "kt": (GREY, "."),
    "kkt sqrt-log": (RED, "x"),
    "kkt log-log": (RED, "+"),
    "kkt log-over-loglog": (RED, "s"),
    "kkt half-log": (ORANGE, "o"),
    "kkt best": (BLUE, "."),
    "ctw": (SKY, "D"),
    "ptw": (GREEN, "o"),
    "willems": (PURPLE, "^"),
    "shamir-merhav": (PURPLE, "v"),
    "willems-quadratic": (PURPLE, "*"),
}


def draw(report: Report, figure: Figure) -> None:
    figure.set_size_inches(9, 5.6)
    title(figure, f"Redundancy on {describe_source(report)}")
    figure.supxlabel(textwrap.fill(describe_bounds(report), 135), x=0.008, ha="left", fontsize=9)
    axes = figure.subplots()
    for name, values in series(report, "redundancy").items():
        colour, marker = LOOKS[name]
        axes.plot(*zip(*values.items(), strict=True), color=colour, marker=marker, mfc="none", label=name)
    for (name, values), dashes in zip(series(report, "bounds").items(), itertools.cycle([":", "--", "-."])):
        axes.plot(*zip(*values.items(), strict=True), color=INK, linestyle=dashes, linewidth=1, label=name)
    axes.set_xscale("log", base=2)
    axes.set_yscale("log", nonpositive="mask")
    axes.set(xlabel="length n, in bits", ylabel="excess bits per symbol")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
