"""The models side by side, and kKT's curve over k."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..compare import describe_input, schedules_by_order
from ..report import Report
from . import BLUE, ORANGE, RED, title
from .labels import Label, place


def draw(report: Report, figure: Figure) -> None:
    figure.set_figheight(5.4)
    title(figure, describe_input(report))
    bars, curve = figure.subplots(1, 2, width_ratios=(2, 3))
    size = report["bytes"]
    models = sorted((row for row in report["models"] if row["bytes"] == size), key=lambda row: -row["bits"])
    colours = [ORANGE if row["symbols"] == "bytes" else BLUE for row in models]
    drawn = bars.barh([row["name"] for row in models], [row["bits"] / size for row in models], color=colours)
    bars.bar_label(drawn, fmt="{:.3f}", padding=3, fontsize=9)
    bars.set(title="Over bits (blue) and bytes (orange)", xlabel="bits per byte")
    bars.margins(x=0.22, y=0.02)
    bars.grid(False)
    bars.tick_params("y", length=0, labelsize=9)

    rates = [bits / size for bits in report["bits_by_order"]]
    curve.plot(rates, ".-", color=BLUE)
    curve.set(title="kKT over bits, and each schedule's choice", xlabel="order k", ylabel="bits per byte")
    curve.xaxis.set_major_locator(MaxNLocator(integer=True))
    curve.margins(y=0.2)
    labels = [Label("\n".join(names), (k, rates[k]), RED) for k, names in schedules_by_order(report).items()]
    for label in labels:
        curve.plot(*label.point, "o", color=RED)
    place(curve, labels)
