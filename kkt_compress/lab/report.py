"""What the verbs share: reports, tables and progress bars."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeVar

from tabulate import tabulate
from tqdm import tqdm

from ..cli.console import escape

Report = dict[str, Any]
Item = TypeVar("Item")


def format_table(headings: Sequence[str], rows: Iterable[Sequence[str]], left: Collection[int] = (0,)) -> str:
    """Columns are aligned right, except those numbered in `left`."""
    cells = [[escape(cell) for cell in row] for row in rows]
    alignment = ["left" if column in left else "right" for column in range(len(headings))]
    return tabulate(cells, headings, colalign=alignment if cells else None, disable_numparse=True)


def with_progress(items: Iterable[Item]) -> Iterable[Item]:
    """A bar, if standard error is a terminal and the work is long."""
    tqdm.monitor_interval = 0  # its thread is not needed, and warns where none may start
    return tqdm(items, disable=None, leave=False, delay=1)
