"""Bits per byte along a file, coloured by recipe. Area is compressed size."""

from collections import Counter

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from ...cli.console import escape
from ..profile import describe_input, windows
from ..report import Report
from . import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY, title

COLUMNS = 200
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, INK)


def draw(report: Report, figure: Figure) -> None:
    title(figure, describe_input(report))
    axes, columns = figure.subplots(), windows(report, COLUMNS)
    edges = [0, *(column.stop for column in columns)]
    named = [name for name, _ in Counter(column.recipe for column in columns).most_common(len(COLOURS))]
    groups = [column.recipe if column.recipe in named else "others" for column in columns]
    colours = dict(zip(named, COLOURS, strict=False))
    for name in dict.fromkeys(groups):
        heights = [
            column.bits_per_byte * (group == name) for column, group in zip(columns, groups, strict=True)
        ]
        axes.stairs(heights, edges, fill=True, color=colours.get(name, GREY), label=escape(name))
    axes.set(xlabel="offset", ylabel="bits per byte", xlim=(0, report["bytes"]))
    axes.xaxis.set_major_formatter(EngFormatter("B"))
    figure.legend(loc="outside lower center", ncols=2)
