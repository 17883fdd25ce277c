"""The open writers, and what happens to them when the process forks or exits.

Holding them here also keeps their files out of the garbage collector's reach, which would otherwise close
the layers of a forgotten file in any order.
"""

import atexit
import contextlib
import gc
import io
import os
import weakref
from collections.abc import Sequence
from typing import Protocol


class Mortal(Protocol):
    def settle(self, exiting: bool) -> None:
        """Complete the file now, and keep it complete if more is written."""

    def disown(self) -> None:
        """Leave the file to the parent process."""


_writers: dict[Mortal, weakref.ref[object]] = {}  # each with the file object that the caller holds
_kept: list[object] = []


def register(writer: Mortal, file: object) -> None:
    _writers[writer] = weakref.ref(file)
    if not _AfterExitHandlers.armed:
        _AfterExitHandlers.armed = True
        atexit.register(id, _AfterExitHandlers())


def unregister(writer: Mortal) -> None:
    _writers.pop(writer, None)


def keep(file: object) -> None:
    """Keep `file` from being collected while the interpreter takes its modules apart."""
    _kept.append(file)


class _AfterExitHandlers:
    """`atexit` releases its handlers' arguments once all of them have run, in whatever order they came.

    That is the last moment at which imports still work, and so the last at which a block can be coded.
    """

    armed = False

    def __del__(self) -> None:
        type(self).armed = False
        with contextlib.ExitStack() as every:  # one failure must not cost the other files
            for writer in list(_writers):
                every.callback(writer.settle, exiting=True)
            for wrapper in _wrappers(
                [file for reference in list(_writers.values()) if (file := reference())]
            ):
                with contextlib.suppress(Exception):  # if the writer has failed, settling reports it
                    wrapper.flush()


def _wrappers(files: Sequence[object]) -> list[io.TextIOWrapper | io.BufferedWriter]:
    """The `io` module's buffers above these files. Left to the interpreter, some are flushed too late."""
    referrers = gc.get_referrers(*files) if files else []
    above = [each for each in referrers if isinstance(each, io.TextIOWrapper | io.BufferedWriter)]
    return above + _wrappers([each for each in above if isinstance(each, io.BufferedWriter)]) if above else []


def _disown_all() -> None:
    while _writers:
        _writers.popitem()[0].disown()


os.register_at_fork(after_in_child=_disown_all)
