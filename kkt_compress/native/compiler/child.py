"""The script that `launch` runs to compile: `child.py REQUEST [SEARCH PATH]...`.

Its standard input is a pipe that nobody writes to. That closes when the parent dies, however it dies, and
the child then follows.
"""

import ast
import gc
import importlib
import marshal
import os
import signal
import sys
import threading
from pathlib import Path

STDIN, STDOUT = 0, 1  # a start-up hook may have replaced sys.stdin and sys.stdout
UNWANTED = ("scipy", "cffi")  # numba imports these if it can, which is slow


def exit_with_parent() -> None:
    os.read(STDIN, 1)
    os._exit(1)


def main(request: str, *search_path: str) -> None:
    gc.disable()  # numba makes many objects, and this process is short
    signal.pthread_sigmask(signal.SIG_SETMASK, [])  # the command blocks some, and a child inherits that
    threading.Thread(target=exit_with_parent, daemon=True).start()
    sys.modules.update(dict.fromkeys(UNWANTED))  # type: ignore[arg-type]
    # The package must be this copy, whichever others are installed, and its neighbours must shadow nothing.
    package = Path(__file__).parents[2]
    sys.path[:0] = [str(package.parent), *search_path]
    importlib.import_module(package.name)
    del sys.path[0]
    # Nothing that is compiled runs here, so numba need not insist on memory that is writable and executable.
    vars(importlib.import_module("llvmlite.binding"))["check_jit_execution"] = lambda: None
    mark = importlib.import_module(f"{package.name}.native.runtime.launch").RESULT_MARK
    entry = importlib.import_module(f"{package.name}.native.compiler.emit").build(*ast.literal_eval(request))
    with open(STDOUT, "wb") as output:
        output.write(mark + marshal.dumps((tuple(entry.image), entry.sources)))
    os._exit(0)  # the parent is waiting, and numba is slow to take apart


if __name__ == "__main__":
    main(*sys.argv[1:])
