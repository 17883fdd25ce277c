"""Charts of reports. Each verb's module has `draw(report, figure)`."""

import importlib
import textwrap
import warnings
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from ..report import Report

# Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
GREY, INK = "#6b6b6b", "#222222"

STYLE: Any = {
    "font.size": 10,
    "text.color": INK,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "svg.hashsalt": "kkt",  # the same report gives the same file
}


def save(report: Report, path: Path) -> None:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        figure = Figure(figsize=(10, 4.8), dpi=150, layout="constrained")
        importlib.import_module(f".{report['verb']}", __name__).draw(report, figure)
        figure.savefig(path, metadata={"Date": None})


def title(figure: Figure, text: str) -> None:
    """The text may hold a file's name, whose dollar signs are not mathematics."""
    lines = textwrap.fill(text, 95, max_lines=3)
    figure.suptitle(
        lines, x=0.008, horizontalalignment="left", fontsize=12, fontweight="bold", parse_math=False
    )
