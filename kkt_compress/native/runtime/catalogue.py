"""Every kernel of the package, and what a command needs to manage them.

| To | Call |
|---|---|
| Refuse Windows, before anything else is imported | `require_platform()` |
| Compile in advance | `compile_all(advance)`, with a bar whose total is `len(kernels())` |
| Explain a pause | Append a function to `compile_listeners`. It is called before each compilation |
| Warn that every run will compile | In that function, show `cache_problem()` unless it is None |

This module imports on any platform. Each failure is a RuntimeError whose text is one line for the user.
"""

import importlib
import itertools
import os
from collections.abc import Callable

from . import target
from .kernel import Kernel, compile_listeners, declared, load_together

__all__ = ["cache_problem", "compile_all", "compile_listeners", "kernels", "require_platform"]

_TOP = __name__.partition(".")[0]
SHARED_FOLDER_MODE = 0o755  # what is compiled in advance is often for other users


def require_platform() -> None:
    """Raise RuntimeError unless kernels can run on this operating system and processor."""
    target.architecture()


def kernels() -> list[Kernel]:
    """All of them, not yet loaded. There is no list to keep: each module that names `Kernel` is imported."""
    from pathlib import Path

    package = Path(__file__).parents[2]
    for path in sorted(package.rglob("*.py")):
        parts = path.relative_to(package).with_suffix("").parts
        if parts[0] != "native" and b"Kernel(" in path.read_bytes():
            importlib.import_module(".".join((_TOP, *itertools.takewhile("__init__".__ne__, parts))))
    ours = [request for request in list(declared) if request.module.startswith(f"{_TOP}.")]
    return [Kernel(module, name, *variant) for module, name, variant in ours]


def compile_all(advance: Callable[[], None] = lambda: None) -> None:
    """Fill the cache, so that nothing compiles afterwards. `advance` is called once for each kernel."""
    require_platform()
    from . import cache

    cache.prepare(SHARED_FOLDER_MODE)
    if (problem := _why_unusable()) and not _all_cached():
        raise RuntimeError(f"cannot keep compiled code: {problem}")
    load_together(*kernels(), on_ready=advance)
    if not _all_cached():
        raise RuntimeError(f"cannot keep compiled code in {cache.folder()}: is its disk full?")


def cache_problem() -> str | None:
    """One line on why what is compiled now cannot be kept, and the cure. None if it can be."""
    problem = _why_unusable()
    return problem and f"compiling on every run: {problem}"


def _why_unusable() -> str | None:
    from . import cache

    if cache.prepare():
        return None
    try:
        folder = cache.folder()
    except OSError as error:
        cause = str(error)
    else:
        is_writable = os.path.isdir(folder) and os.access(folder, os.W_OK)
        cause = f"other users can change {folder}" if is_writable else f"cannot write to {folder}"
    return f"{cause}; set KKT_CACHE_DIR to a private, writable folder"


def _all_cached() -> bool:
    return all(kernel.load(may_compile=False) for kernel in kernels())
