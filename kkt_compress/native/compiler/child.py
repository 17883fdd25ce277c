"""The script that `kernel` runs to compile: `child.py REQUEST [SEARCH PATH]...`.

Its standard input is a pipe that nobody writes to. That closes when the parent dies, however it dies, and
the child then follows.
"""

import ast
import gc
import importlib
import os
import signal
import sys
import threading
from pathlib import Path


def exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main(request: str, *search_path: str) -> None:
    gc.disable()  # numba makes many objects, and this process is short
    signal.pthread_sigmask(signal.SIG_SETMASK, [])  # the command blocks some, and a child inherits that
    threading.Thread(target=exit_with_parent, daemon=True).start()
    # The package must be this copy, whichever others are installed, and its neighbours must shadow nothing.
    package = Path(__file__).parents[2]
    sys.path[:0] = [str(package.parent), *search_path]
    importlib.import_module(package.name)
    del sys.path[0]
    importlib.import_module(f"{package.name}.native.compiler.emit").main(*ast.literal_eval(request))
    sys.stdout.flush()
    os._exit(0)  # the parent is waiting, and numba is slow to take apart


if __name__ == "__main__":
    main(*sys.argv[1:])
