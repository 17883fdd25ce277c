"""Size against speed, in both directions."""

import re

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from ...cli.console import escape
from ..bench import describe_inputs
from ..report import Report
from . import BLUE, GREY, INK, title
from .labels import Label, place


def draw(report: Report, figure: Figure) -> None:
    title(figure, f"Size against speed: {describe_inputs(report)}")
    results = sorted(report["results"], key=lambda result: result["name"])
    panels = dict(zip(("compress", "decompress"), figure.subplots(1, 2, sharey=True), strict=True))
    labels: dict[str, list[Label]] = {}
    for direction, axes in panels.items():
        levels: list[tuple[float, float]] = []
        labels[direction] = []
        for result in results:
            point = result[direction]["mb_per_second"], result["bytes"] / report["bytes"]
            is_kkt = result["name"].startswith("kkt")
            axes.plot(*point, "o" if is_kkt else "s", color=BLUE if is_kkt else GREY, markersize=6, zorder=3)
            name = escape(result["name"])
            if re.fullmatch(r"kkt -\d", name):
                name = name.removeprefix("kkt ") if levels else name  # the line joins them to the first
                levels.append(point)
            labels[direction].append(Label(name, point, BLUE if is_kkt else INK))
        axes.plot(*zip(*levels, strict=True), color=BLUE, linewidth=1.8)
        axes.set(title=f"{direction.title()}ion", xscale="log", xlabel="MB per CPU second (faster →)")
        axes.margins(x=0.2, y=0.08)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    panels["compress"].set_ylabel("(← smaller) size, as a share of the original")
    panels["compress"].yaxis.set_major_formatter(PercentFormatter(1))
    for direction, axes in panels.items():
        place(axes, labels[direction])
