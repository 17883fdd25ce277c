"""`kkt --compile`, and what the command says when it has to compile on the way."""

import threading

from ..native.runtime.kernel import compile_listeners
from .console import Console
from .options import Options
from .progress import Bar


def compile_kernels(options: Options, console: Console) -> None:
    from ..native.runtime import catalogue

    count = len(catalogue.kernels())
    wanted = console.is_watched if options.progress is None else options.progress
    bar = Bar(lambda: count, wanted, at_once=True, unit=" kernels")
    try:
        bar.advance(0, "compiling")
        catalogue.compile_all(lambda: bar.advance(1, "compiling"))
    finally:
        bar.close()
    console.detail(f"{count} kernels are compiled")


def explain_compiling(console: Console) -> None:
    """From now on. A first run is explained only on a terminal; a cost on every run is, anywhere."""
    first = threading.Lock()  # taken once, by whichever thread is first

    def explain() -> None:
        from ..native.runtime.catalogue import cache_problem

        if first.acquire(blocking=False):
            if problem := cache_problem():
                console.note(problem)
            elif console.is_watched:
                console.note("compiling for this processor, which takes a few seconds the first time")

    compile_listeners.append(explain)
