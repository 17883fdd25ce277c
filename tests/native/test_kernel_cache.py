"""Whatever state the cache is in, a kernel runs."""

import os
import resource
import select
import shutil
import signal
import subprocess
import sys

import pytest
from fresh_process import compilations, start

from kkt_compress.native.runtime import cache
from kkt_compress.native.runtime.image import Image
from kkt_compress.native.runtime.kernel import MAX_COMPILERS

ENTRY = cache.Entry(Image(b"object code", 3, 32), {"errors.py": cache.source_digest("errors.py")})


@pytest.fixture
def entry_file(folder):
    cache.write("key", ENTRY)
    assert cache.read("key")[:2] == ENTRY[:2]
    (path,) = folder.iterdir()
    return path


def test_of_eight_cold_starts_one_compiles(folder):
    assert sum(map(compilations, [start() for _ in range(8)])) == 1
    assert folder.stat().st_mode & 0o777 == 0o700
    warm = "use(); assert not {'numba', 'llvmlite', 'numpy', 'subprocess'} & set(sys.modules)"
    assert compilations(start(warm)) == 0


def test_a_damaged_entry_is_replaced(folder):
    compilations(start())
    (path,) = folder.glob("*.kernel")
    path.write_bytes(path.read_bytes()[:-100])
    assert [compilations(start()), compilations(start())] == [1, 0]


def test_damage_anywhere_in_an_entry_is_noticed(entry_file):
    intact = entry_file.read_bytes()
    for i in range(len(intact)):
        for damaged in (intact[:i], intact[:i] + bytes([intact[i] ^ 1]) + intact[i + 1 :]):
            entry_file.write_bytes(damaged)
            assert cache.read("key") is None


def test_an_entry_under_another_name_is_ignored(entry_file, folder):
    cache.write("other", ENTRY)
    (other,) = set(folder.iterdir()) - {entry_file}
    shutil.copy(other, entry_file)
    assert cache.read("key") is None


def test_an_edit_to_a_source_file_replaces_the_entry(folder, tmp_path):
    source = tmp_path / "source.py"
    source.write_text("rate = 1")
    cache.write("key", ENTRY._replace(sources={str(source): cache.source_digest(str(source))}))
    assert cache.read("key")
    source.write_text("rate = 2")
    cache.source_digest.cache_clear()  # as in the next process
    assert cache.read("key") is None


@pytest.mark.parametrize("mode", [0o770, 0o707, 0o1777])
def test_a_folder_that_others_can_write_to_is_not_used(entry_file, folder, mode):
    folder.chmod(mode)
    assert cache.read("key") is None
    cache.write("other", ENTRY)
    with cache.turn_to_compile("other"):
        assert list(folder.iterdir()) == [entry_file]


def test_an_entry_that_others_can_write_to_is_not_used(entry_file):
    entry_file.chmod(0o666)
    assert cache.read("key") is None


def test_a_folder_of_another_user_is_not_used(entry_file, monkeypatch):
    stranger = entry_file.stat().st_uid + 1
    monkeypatch.setattr(os, "geteuid", lambda: stranger)
    monkeypatch.setattr(cache, "ROOT", stranger + 1)  # the tests may be run by root
    assert cache.read("key") is None
    assert not cache.prepare()


def test_a_folder_of_root_is_trusted_by_every_user(entry_file, monkeypatch):
    owner = entry_file.stat().st_uid
    monkeypatch.setattr(cache, "ROOT", owner)
    monkeypatch.setattr(os, "geteuid", lambda: owner + 1)
    assert cache.read("key")
    assert entry_file.stat().st_mode & 0o777 == 0o644


def test_the_system_folder_is_read_unless_another_is_chosen(entry_file, folder, monkeypatch, tmp_path):
    monkeypatch.setattr(cache, "SYSTEM_FOLDER", str(folder))
    monkeypatch.setenv("KKT_CACHE_DIR", str(tmp_path / "chosen"))
    assert cache.read("key") is None
    monkeypatch.delenv("KKT_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    assert cache.read("key")


def test_a_copy_of_the_package_elsewhere_uses_the_same_entries(tmp_path):
    compilations(start())
    shutil.copytree(cache.PACKAGE, tmp_path / "kkt_compress")
    program = f"use(); assert sys.modules['kkt_compress'].__file__.startswith({str(tmp_path)!r})"
    assert compilations(start(program, env=os.environ | {"PYTHONPATH": str(tmp_path)})) == 0


def test_a_read_only_cache_for_other_processors_is_used(folder):
    assert compilations(start(env=os.environ | {"KKT_CPU": "generic"})) == 1
    assert compilations(start("os.access = lambda *_: False; use()")) == 0  # a mode would not stop root


def test_a_home_that_cannot_be_written_to(tmp_path):
    home = tmp_path / "home"
    home.touch()  # stops root too, which a folder's mode would not
    assert compilations(start(env={"HOME": str(home)})) == 1


def test_a_read_only_cache_is_still_read(entry_file, folder):
    folder.chmod(0o500)
    assert cache.read("key")[:2] == ENTRY[:2]


@pytest.mark.parametrize(
    ("system", "caches", "expected"),
    [
        ("linux", "", "/home/user/.cache/kkt"),
        ("linux", "relative", "/home/user/.cache/kkt"),
        ("linux", "/caches", "/caches/kkt"),
        ("darwin", "", "/home/user/Library/Caches/kkt"),
    ],
)
def test_the_default_folder(monkeypatch, system, caches, expected):
    monkeypatch.setattr(os, "environ", {"HOME": "/home/user", "XDG_CACHE_HOME": caches})
    monkeypatch.setattr(sys, "platform", system)
    assert cache.folder() == expected


def test_a_user_without_a_home(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("KKT_CACHE_DIR", "XDG_CACHE_HOME", "HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    with cache.turn_to_compile("key"):
        cache.write("key", ENTRY)
    assert cache.read("key") is None
    assert not list(tmp_path.iterdir())


def test_a_full_disk_leaves_no_partial_entry(folder):
    process = start(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert compilations(process) == 1
    assert [path.suffix for path in folder.iterdir()] == [".lock"]


def test_the_current_folder_and_numba_settings_do_not_reach_the_compiler(folder, tmp_path):
    (tmp_path / ".numba_config.yaml").write_text("disable_jit: 1\n")
    for stray in ("numpy.py", "yaml.py"):
        (tmp_path / stray).write_text("raise SystemExit('stray module')")
    settings = {"NUMBA_DISABLE_JIT": "1", "NUMBA_DEBUG_CACHE": "1"}
    program = "sys.path.insert(0, os.getcwd()); use()"  # as for a script in that folder
    assert compilations(start(program, cwd=tmp_path, env=os.environ | settings)) == 1


def start_endless_compilers(tmp_path, count, program):
    """Each module being compiled holds a FIFO open, whose other end shows when its compiler has gone."""
    for number in range(count):
        os.mkfifo(fifo := tmp_path / f"fifo{number}")
        module = f"import time; pipe = open({str(fifo)!r}, 'w'); time.sleep(60)"
        (tmp_path / f"endless{number}.py").write_text(module)
    parent = start(
        f"sys.path.append({str(tmp_path)!r})\n"
        f"endless = [Kernel(f'endless{{number}}', 'run') for number in range({count})]\n{program}",
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    return parent, [os.open(tmp_path / f"fifo{number}", os.O_RDONLY) for number in range(count)]


def wait_for_compilers_to_end(fifos):
    for fifo in fifos:
        assert select.select([fifo], [], [], 30)[0]
        os.close(fifo)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_compilers_die_with_their_parent(folder, tmp_path, number):
    parent, fifos = start_endless_compilers(tmp_path, 2, "load_together(*endless)")
    parent.send_signal(number)
    wait_for_compilers_to_end(fifos)
    parent.communicate()
    assert parent.returncode == -number


def test_a_fork_can_compile_while_its_parent_runs_all_the_compilers_it_may(folder, tmp_path):
    program = """
import signal, threading, warnings
warnings.simplefilter("ignore", DeprecationWarning)
threading.Thread(target=load_together, args=endless, daemon=True).start()
sys.stdin.read()
if not os.fork():
    signal.alarm(50)
    use()
    os._exit(0)
assert os.wait()[1] == 0
"""
    parent, fifos = start_endless_compilers(tmp_path, MAX_COMPILERS, program)
    assert compilations(parent) == MAX_COMPILERS + 1
    wait_for_compilers_to_end(fifos)


def test_a_suspended_compilation_does_not_block_others(folder):
    with cache.turn_to_compile("key"):
        waiter = start(
            "from kkt_compress.native.runtime import cache; cache.PATIENCE = 0.2\n"
            "with cache.turn_to_compile('key'): print('compiled')"
        )
        assert compilations(waiter) == 1


def test_kernels_load_after_a_fork_that_interrupts_loading():
    program = """
import signal, threading, warnings
warnings.simplefilter("ignore", DeprecationWarning)
use()
def keep_loading():
    for _ in range(200):
        use(Kernel("sample_kernels", "read_word"))
thread = threading.Thread(target=keep_loading)
thread.start()
statuses = []
while thread.is_alive():
    if not os.fork():
        signal.alarm(10)
        use(), use(Kernel("sample_kernels", "read_word"))
        os._exit(0)
    statuses.append(os.wait()[1])
assert not any(statuses)
"""
    compilations(start(program))


def test_a_failed_compilation_says_why_in_one_line(folder):
    _, errors = start("Kernel('sample_kernels', 'absent').load()").communicate()
    assert "RuntimeError: could not compile sample_kernels.absent: AttributeError" in errors
