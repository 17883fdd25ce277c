"""The `kkt`, `unkkt` and `kktcat` commands, and the `tools` that are built on them.

`plain` or `command` parses the `options`, `routes` makes a route for each input, and `run` does those.
Start-up is most of the time that a small file takes, so modules are imported only once they are needed.
"""

import gc
import os
import sys
from typing import NoReturn

from .. import require_system


def kkt() -> NoReturn:
    _main("kkt")


def unkkt() -> NoReturn:
    _main("unkkt", "-d")


def kktcat() -> NoReturn:
    _main("kktcat", "-dc")


def kktgrep() -> NoReturn:
    _tool("grep")


def kktless() -> NoReturn:
    _tool("less")


def kktdiff() -> NoReturn:
    _tool("diff")


def _tool(name: str) -> NoReturn:
    import importlib

    exit_if_unsupported(f"kkt{name}")
    sys.exit(importlib.import_module(f".tools.{name}", __name__).TOOL.main())


def exit_if_unsupported(program: str) -> None:
    """Call this before importing any module that needs Unix."""
    try:
        require_system()
    except RuntimeError as error:
        sys.exit(f"{program}: {error}")


def _main(program: str, *implied: str) -> NoReturn:
    exit_if_unsupported(program)

    from . import signals

    signals.watch()
    gc.set_threshold(50_000)  # imports create many objects and no garbage

    from .main import main

    # Nothing is buffered, and taking the interpreter apart is slower than compressing a small file.
    os._exit(main(program, implied))
