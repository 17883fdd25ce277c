"""Labelling points so that the labels keep clear of each other, of the points and of the lines."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

GAP = 7  # points between a marker and its label
SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1), (1, 1), (-1, -1))  # best first
HORIZONTAL: Any = {1: "left", 0: "center", -1: "right"}
VERTICAL: Any = {1: "bottom", 0: "center", -1: "top"}


class Label(NamedTuple):
    text: str
    point: tuple[float, float]
    colour: str


def place(axes: Axes, labels: Iterable[Label]) -> None:
    """Call this last: it works on the finished layout."""
    labels, figure = list(labels), axes.get_figure(root=True)
    assert figure
    figure.draw_without_rendering()
    radius = GAP * figure.dpi / 72 / 2
    taken = [Bbox([axes.transData.transform(label.point)] * 2).padded(radius) for label in labels]
    joined = (line for line in axes.lines if line.get_linestyle() != "None")
    lines = [axes.transData.transform_path(line.get_path()) for line in joined]
    for label in labels:
        text = axes.annotate(label.text, label.point, (0, 0), textcoords="offset points", color=label.colour)
        text.set(in_layout=False, parse_math=False)

        def clashes(side: tuple[int, int], text: Any = text) -> int:
            x, y = side
            distance = GAP * (0.7 if x and y else 1)
            text.set(position=(x * distance, y * distance), ha=HORIZONTAL[x], va=VERTICAL[y])
            box = text.get_window_extent()
            outside = axes.bbox.count_contains(box.corners()) < 4
            crossed = sum(line.intersects_bbox(box, filled=False) for line in lines)
            return 3 * outside + 2 * box.count_overlaps(taken) + crossed

        clashes(min(SIDES, key=clashes))
        taken.append(text.get_window_extent().padded(1))
