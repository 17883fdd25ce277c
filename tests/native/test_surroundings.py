"""Kernels compile and load in unusual processes and installations, or fail with one line."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from fresh_process import compilations, start

from kkt_compress.native.runtime import cache
from kkt_compress.native.runtime.kernel import Kernel

NO_SUCH_SETTING = 77
DENY_WRITE_EXECUTE = f"""
import ctypes
PR_SET_MDWE, REFUSE_EXEC_GAIN = 65, 1
if sys.platform != "linux" or ctypes.CDLL(None).prctl(PR_SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0):
    sys.exit({NO_SUCH_SETTING})
use()
"""


def test_where_written_memory_may_not_become_executable(folder):
    cold = start(DENY_WRITE_EXECUTE)
    if cold.wait() == NO_SUCH_SETTING:
        pytest.skip("needs Linux 6.3 or later")
    assert [compilations(cold), compilations(start(DENY_WRITE_EXECUTE))] == [1, 0]


def test_a_crowded_address_space():
    """Small gaps on both sides of 3 GB, where code and its constants could land far apart."""
    program = """
import mmap
reserve = lambda size: mmap.mmap(-1, size, mmap.MAP_PRIVATE, prot=0)
gap, large, small = reserve(4096), reserve(3 << 30), [reserve(4096) for _ in range(500)]
gap.close()
use()
"""
    compilations(start(program))


def test_a_start_up_hook_that_prints(folder, tmp_path):
    hook = "import atexit, io, sys; print('hello', flush=True); print('more'); sys.stdout = io.StringIO()"
    (tmp_path / "sitecustomize.py").write_text(hook)
    assert compilations(start(f"os.environ['PYTHONPATH'] = {str(tmp_path)!r}; use()")) == 1


@pytest.mark.parametrize("entry", ["''", "os.getcwd()"])
def test_libraries_in_the_first_folder_of_the_path(folder, tmp_path, entry):
    """As after `pip install --target`, with a Python that has none of its own."""
    target, bare = tmp_path / "target", tmp_path / "bare"
    target.mkdir()
    (target / "kkt_compress").symlink_to(cache.PACKAGE)
    for library in Path(numba.__file__).parents[1].iterdir():
        if not (target / library.name).exists():
            (target / library.name).symlink_to(library)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", bare], check=True)
    options = {"python": [bare / "bin" / "python"], "cwd": target, "env": {"KKT_CACHE_DIR": folder}}
    assert compilations(start(f"sys.path[0] = {entry}; use()", **options)) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_too_little_memory_to_compile(folder):
    program = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (200_000 << 10,) * 2)
try:
    use()
except RuntimeError as error:
    sys.exit(error)
"""
    (line,) = start(program).communicate()[1].splitlines()
    assert "ulimit -v 200000" in line
    assert "kkt --compile" in line


def test_no_process_to_compile_in(folder, monkeypatch):
    def refuse(*arguments, **options):
        raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))  # root is exempt from `ulimit -u`

    monkeypatch.setattr(subprocess, "Popen", refuse)
    with pytest.raises(RuntimeError, match=r"^[^\n]*no more processes[^\n]*kkt --compile[^\n]*$"):
        Kernel("sample_kernels", "read_word").load()


def test_windows_gets_one_line():
    program = """
import ctypes, os, sys, threading
sys.platform = "win32"
del os.register_at_fork, os.uname
sys.modules.update(fcntl=None, resource=None)
from kkt_compress.native.runtime import catalogue, kernel
for step in (catalogue.require_platform, catalogue.compile_all, kernel.Kernel("module", "run").load):
    try:
        step()
    except RuntimeError as error:
        print(error)
"""
    lines = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert [line.partition(":")[0] for line in lines] == ["Windows is not supported"] * 3
