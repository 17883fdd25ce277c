"""One bar for the whole run, in original bytes. tqdm is imported only when the bar appears."""

import contextlib
import functools
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from . import signals
from .console import escape, write_stderr
from .files import STDERR

DELAY = 1.0  # seconds of work after which a route counts as long
LINE_INTERVAL = 5.0  # seconds between lines, where there is no terminal to redraw a bar on
NAME_WIDTH = 24
BAR_MEMORY = 5 << 20  # tqdm and what it imports


class _Stderr:
    """What tqdm needs of a file."""

    def __init__(self) -> None:
        self.encoding = sys.getfilesystemencoding()
        self.write = write_stderr if os.isatty(STDERR) else _write_line

    def fileno(self) -> int:
        return STDERR


def _write_line(text: str) -> None:
    """Drop the carriage returns and blanks with which tqdm redraws and clears."""
    if line := text.strip():
        write_stderr(f"{line}\n")


class Bar:
    """`total` is asked only when the bar appears. A bar that is shown `at_once` also stays on the screen."""

    def __init__(self, total: Callable[[], int | None], wanted: bool, at_once: bool, unit: str = "B") -> None:
        self.has_room: Callable[[int], bool] = lambda memory: True
        self._unit = unit
        self.total = functools.cache(total)
        self._wanted = wanted
        self._at_once = at_once
        self._due: float | None = None
        self._done = 0
        self._tqdm: Any = None
        self._lock = threading.RLock()  # messages and signals come from other threads

    def advance(self, nbytes: int, name: str) -> None:
        with self._lock:
            if not self._wanted:
                return
            self._done += nbytes
            self._due = self._due or time.monotonic() + DELAY
            if self._tqdm is not None:
                self._tqdm.set_description_str(_label(name), refresh=False)
                self._tqdm.update(nbytes)
            elif self._at_once or time.monotonic() > self._due:
                self._wanted = self.has_room(BAR_MEMORY)
                if self._wanted:
                    self._show(name)

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        """Clear the bar's line for a message. The next `advance` draws it again."""
        with self._lock:
            if self._tqdm is not None:
                self._tqdm.clear()
            yield

    def close(self) -> None:
        with self._lock:
            self._wanted = False
            if self._tqdm is not None:
                self._tqdm.close()

    def _show(self, name: str) -> None:
        from tqdm import tqdm

        tqdm.set_lock(threading.RLock())  # its own is a semaphore, which dying by a signal would leak
        tqdm.monitor_interval = 0
        signals.cleanups.add(self._abandon)
        look: dict[str, Any] = (
            {"dynamic_ncols": True} if os.isatty(STDERR) else {"ncols": 0, "mininterval": LINE_INTERVAL}
        )
        self._tqdm = tqdm(
            desc=_label(name),
            total=self.total(),
            initial=self._done,
            file=_Stderr(),
            leave=self._at_once,
            miniters=0,
            unit=self._unit,
            unit_scale=self._unit == "B",
            unit_divisor=1024,
            **look,
        )

    def _abandon(self) -> None:
        """Close the bar, but do not wait for a terminal that has stopped taking output."""
        closing = threading.Thread(target=self.close, daemon=True)
        with contextlib.suppress(RuntimeError):  # the process may start no thread
            closing.start()
            closing.join(timeout=0.1)


def _label(name: str) -> str:
    name = escape(name)
    return name if len(name) <= NAME_WIDTH else "..." + name[3 - NAME_WIDTH :]
