"""Dying by a signal, promptly and tidily.

A Python handler runs only when the main thread returns from a kernel or a slow system call. So the signals
are blocked everywhere, and one thread waits for them, runs the cleanups and lets the signal end the process.
"""

import contextlib
import os
import signal
import threading
from collections.abc import Callable
from typing import NoReturn

FATAL = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGXCPU)

cleanups: set[Callable[[], None]] = set()

# Hold this to do something and register its cleanup, with no death in between.
postponed = threading.RLock()


def watch() -> None:
    """Call before any other thread starts. A signal that the parent ignores, as nohup does, stays ignored."""
    watched = [number for number in FATAL if signal.getsignal(number) != signal.SIG_IGN]
    watched.append(signal.SIGPIPE)  # Python ignores it from the start, so the parent's choice is unknown
    signal.pthread_sigmask(signal.SIG_BLOCK, watched)
    for number in watched:
        signal.signal(number, signal.SIG_DFL)
    try:
        threading.Thread(target=lambda: die(signal.sigwait(watched)), daemon=True).start()
    except RuntimeError:  # the process may start no thread, so handlers have to do, though they are later
        for number in watched:
            signal.signal(number, _handle)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, watched)


def _handle(number: int, frame: object) -> None:
    signal.signal(number, signal.SIG_DFL)
    die(number)


def die(number: int) -> NoReturn:
    postponed.acquire()
    for cleanup in list(cleanups):
        with contextlib.suppress(OSError):
            cleanup()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process is immune to its own signals
