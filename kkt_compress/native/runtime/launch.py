"""Running the compiler in a child process.

numba's memory, its global state and its settings from the environment and the current folder then never
touch the caller, and neither does a crash in LLVM.
"""

import importlib.util
import marshal
import os
import resource
import signal
import subprocess
import sys

from .cache import PACKAGE, Entry
from .image import Image
from .kernel import Request, no_fork

# The child's result follows this on its standard output, where start-up hooks may print as well.
RESULT_MARK = b"\0kkt kernel\0"

AMPLE_ADDRESS_SPACE = 1 << 30  # bytes; a compiler maps about 400 MB

_COMPILER = os.path.join(PACKAGE, "native", "compiler")
_LIBRARIES = ("numba", "llvmlite", "numpy", "xxhash")  # what the child imports
_SETTINGS = {
    "NUMBA_OPT": "0",  # the child optimises once, after inlining
    "OPENBLAS_NUM_THREADS": "1",  # numpy would start a thread for each core
}
_LIMITS = {resource.RLIMIT_AS: "-v", resource.RLIMIT_DATA: "-d"}
_CURE = "run `kkt --compile` once where that works, with the same KKT_CACHE_DIR"


def compile_in_child(request: Request) -> Entry:
    """Raises RuntimeError, with one line that gives the cause and the cure."""
    failure = f"could not compile {request.module}.{request.name}"
    try:
        status, output, errors = _run_child(request)
    except OSError as error:
        cause = "no more processes may start" if isinstance(error, BlockingIOError) else error.strerror
        raise RuntimeError(f"{failure}: cannot run {sys.executable or 'Python'}: {cause}; {_CURE}") from error
    _, marked, result = output.partition(RESULT_MARK)
    if status or not marked:
        report = errors.decode(errors="replace").strip()
        problem = RuntimeError(f"{failure}: {_cause(status, report)}; {_CURE}")
        problem.add_note(report)
        raise problem
    image, sources = marshal.loads(result)
    return Entry(Image(*image), sources)


def _run_child(request: Request) -> tuple[int, bytes, bytes]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    script = os.path.join(_COMPILER, "child.py")
    lifeline, held_open = os.pipe()
    try:
        with no_fork:
            child = subprocess.Popen(
                [sys.executable or "", "-P", script, repr(tuple(request)), *_search_path()],
                cwd=_COMPILER,
                env=environment | _SETTINGS,
                stdin=lifeline,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # what Ctrl-C means is for the parent to decide
            )
        with child:
            try:
                output, errors = child.communicate()
            finally:
                child.kill()
    finally:
        os.close(lifeline)
        os.close(held_open)
    return child.returncode, output, errors


def _search_path() -> list[str]:
    """sys.path without the script's folder and the current one, unless libraries are installed there."""
    specs = map(importlib.util.find_spec, _LIBRARIES)
    packages = [spec.origin for spec in specs if spec and spec.origin and spec.submodule_search_locations]
    homes = {os.path.abspath(os.path.dirname(os.path.dirname(origin))) for origin in packages}
    return [
        os.path.abspath(entry)
        for index, entry in enumerate(sys.path)
        if (index and os.path.isabs(entry)) or os.path.abspath(entry) in homes
    ]


def _cause(status: int, report: str) -> str:
    """A lack of memory shows up in many disguises, such as a library that cannot be found."""
    for kind, option in _LIMITS.items():
        if 0 <= (limit := resource.getrlimit(kind)[0]) < AMPLE_ADDRESS_SPACE:
            return f"ulimit {option} {limit >> 10} leaves too little memory"
    if status == -signal.SIGKILL:
        return "the compiler was killed, probably for lack of memory"
    ending = signal.strsignal(-status) if status < 0 else f"status {status}"
    return report.rpartition("\n")[2].rstrip(".") or f"the compiler ended with {ending}"
