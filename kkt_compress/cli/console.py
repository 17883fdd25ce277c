"""Messages on standard error, and the exit status that they add up to."""

import contextlib
import os
import sys
from collections.abc import Callable

from .files import STDERR, STDOUT, STDOUT_NAME, naming, write_all

OK, ERROR, SKIPPED = 0, 1, 2


def escape(text: str) -> str:
    r"""`text` on one line, with nothing that a terminal would act on. An undecodable byte reads `\xff`."""
    return text if text.isprintable() else "".join(map(_escape_character, text))


def _escape_character(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"\\x{os.fsencode(character).hex()}"
    return character if character.isprintable() else repr(character)[1:-1]


def _encode(text: str) -> bytes:
    return text.encode(sys.getfilesystemencoding(), "backslashreplace")


def explain(error: BaseException, name: str | None = None) -> str:
    """`error` in one line, after the name of the file that it concerns."""
    if isinstance(error, OSError) and error.strerror:
        name, reason = error.filename or name, error.strerror
    elif isinstance(error, MemoryError):
        reason = str(error) or "out of memory"
    elif isinstance(error, LookupError | TypeError | AttributeError | ArithmeticError | AssertionError):
        reason = f"internal error: {error!r}"
    else:
        reason = str(error)
    return reason if name is None else f"{name}: {reason}"


class Console:
    """Each -v adds one to `verbosity`. Each -q takes one away: first warnings go, then errors."""

    def __init__(self, program: str) -> None:
        self.program = program
        self.verbosity = 0
        self.status = OK
        self.make_room: Callable[[], contextlib.AbstractContextManager[object]] = contextlib.nullcontext

    @property
    def is_watched(self) -> bool:
        return os.isatty(STDERR) and self.verbosity >= 0

    def error(self, message: str) -> None:
        self.status = ERROR
        self._say(-1, message)

    def usage_error(self, message: str) -> None:
        self.error(f"{message.rstrip('.')} (see {self.program} --help)")

    def skip(self, message: str) -> None:
        self.status = self.status or SKIPPED
        self._say(0, message)

    def note(self, message: str) -> None:
        self._say(0, message)

    def detail(self, message: str) -> None:
        self._say(1, message)

    def _say(self, verbosity: int, message: str) -> None:
        if self.verbosity >= verbosity:
            with self.make_room():
                write_stderr(f"{self.program}: {escape(message)}\n")


def write_stdout(text: str) -> None:
    with naming(STDOUT_NAME):
        write_all(STDOUT, _encode(text))


def write_stderr(text: str) -> None:
    with contextlib.suppress(OSError):  # there is nowhere left to report it
        write_all(STDERR, _encode(text))
