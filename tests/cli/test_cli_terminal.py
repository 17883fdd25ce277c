"""Terminals, the progress bar and signals."""

import contextlib
import os
import pty
import re
import signal
import subprocess
import termios
from pathlib import Path

import pytest
from shell_tools import (
    TEXT,
    kkt,
    names,
    noise,
    run,
    shell,
    stored,
    text,
    wait_until,
    with_variables,
    write,
)

from kkt_compress import TruncatedError, decompress

NO_DELAY = "from kkt_compress.cli import progress; progress.DELAY = -1"


def on_terminal(*arguments, streams=("stderr",), status=0, **options):
    """What the screen receives, with `streams` on a terminal at which Ctrl-D has been typed."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    os.write(screen, b"\x04\x04")
    ends = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL} | dict.fromkeys(streams, terminal)
    process = subprocess.Popen(["kkt", *arguments], **ends, **options)
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as file, contextlib.suppress(OSError):  # Linux ends it with EIO
        while data := file.read(4096):
            shown += data
    assert process.wait() == status, shown
    return shown


def test_compressed_data_is_not_written_to_a_terminal():
    write("a"), write("a.kkt", stored(b"plain text"))
    both = ("stdout", "stderr")
    for arguments in (["-c", "a", "a"], ["a", "-o", "/dev/stdout"], []):
        (line,) = on_terminal(*arguments, streams=both, status=1).splitlines()
        assert b"not written to a terminal" in line
    assert on_terminal("-cf", "--model=store", "a", streams=both).endswith(TEXT)
    assert on_terminal("-dc", "a.kkt", streams=both) == b"plain text"


def test_compressed_data_is_not_read_from_a_terminal():
    both = ("stdin", "stderr")
    for flag in ("-d", "-t", "-l"):
        assert b"not read from a terminal" in on_terminal(flag, streams=both, status=1)
    assert b"truncated" in on_terminal("-tf", streams=both, status=1)
    assert on_terminal("--model=store", streams=both) == b""


def test_the_bar_is_for_long_jobs_on_a_terminal(inject):
    write("a.kkt", stored())
    long = inject(NO_DELAY)
    assert b"a.kkt:  29%|" in on_terminal("-t", "a.kkt", env=long)
    assert on_terminal("-t", "a.kkt", env=inject(NO_DELAY.replace("-1", "600"))) == b""
    assert on_terminal("-t", "--no-progress", "a.kkt", env=long) == b""
    assert on_terminal("-tq", "a.kkt", env=long) == b""
    assert on_terminal("-dc", "a.kkt", streams=("stdout", "stderr"), env=long) == TEXT
    kkt("-t", "a.kkt", env=long)


def test_a_requested_bar_needs_no_terminal_and_leaves_the_data_alone():
    write("a.kkt", stored())
    assert shell("kkt -d --progress < a.kkt 2> file && cat a.kkt | kkt -d --progress 2> pipe") == 2 * TEXT
    assert "100%" in Path("file").read_text()
    assert "3.42kB" in Path("pipe").read_text()


def test_progress_in_a_file_is_a_few_whole_lines():
    shell(f"kkt -dv --progress {write('a.kkt', stored(TEXT * 100))} 2> log")
    first, *_, last = lines = Path("log").read_bytes().splitlines(keepends=True)
    assert all(re.fullmatch(rb"[!-~][ -~]*\n", line) for line in lines)
    assert (b" 0%" in first, b"100%" in last) == (True, True)
    assert len(lines) < 30  # of 342 blocks


def test_the_bar_moves_within_a_block():
    write("a", text(3 << 20) * 3)
    shown = on_terminal("--progress", "-T1", "--order=8", "a", env=with_variables(TQDM_MININTERVAL="0"))
    assert len(set(re.findall(rb"(\d+)%", shown))) > 2


def test_the_first_run_says_once_that_it_compiles(tmp_path):
    cold = with_variables(KKT_CACHE_DIR=str(tmp_path / "cache"))
    arguments = ("--no-progress", "-1", "-c", write("a"))  # several kernels, which compile side by side
    (line,) = on_terminal(*arguments, env=cold).splitlines()
    assert b"compiling" in line
    assert on_terminal(*arguments, env=cold) == b""
    (tmp_path / "cache").chmod(0o777)
    assert b"set KKT_CACHE_DIR" in on_terminal("--no-progress", "--order=1", "-c", "a", env=cold)
    kkt("--order=1", "-c", "a", env=cold, says="compiling on every run")


def test_compiling_in_advance(inject, tmp_path):
    one_kernel = inject("""
        from kkt_compress.models.mix.machine import EDGE
        from kkt_compress.native.runtime import catalogue
        catalogue.kernels = lambda: [EDGE.unloaded()]
    """)
    cold = one_kernel | {"KKT_CACHE_DIR": str(tmp_path / "cache")}
    assert b"1/1" in on_terminal("--compile", env=cold)
    assert any((tmp_path / "cache").iterdir())
    kkt("--compile", env=cold)
    kkt("--compile", env=one_kernel | {"KKT_CACHE_DIR": "/dev/null/cache"}, status=1, says="cannot keep")


@pytest.mark.parametrize("command", ["kkt", "kkt-lab"])
def test_windows_gets_one_line(inject, command):
    windows = inject("""
        import signal
        sys.platform, sys.modules["fcntl"], sys.modules["resource"] = "win32", None, None
        del signal.SIGHUP
    """)
    run(command, "--help", env=windows, status=1, says=f"{command}: Windows is not supported")


def start(*arguments, ignored=(), **options):
    def set_signals():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN if number in ignored else signal.SIG_DFL)

    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(["kkt", *arguments], preexec_fn=set_signals, **pipes, **options)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE])
def test_a_signal_cleans_up_and_kills_even_inside_a_call_that_never_returns(inject, number):
    stuck = inject("""
        import ctypes
        from kkt_compress.models.store import Store
        def deadlock(*_):
            mutex, libc = ctypes.create_string_buffer(128), ctypes.CDLL(None)
            libc.pthread_mutex_init(mutex, None), libc.pthread_mutex_lock(mutex)
            os.write(1, b".")
            libc.pthread_mutex_lock(mutex)
        Store.encode = deadlock
    """)
    process = start("--model=store", "--rm", write("a"), stdout=subprocess.PIPE, env=stuck)
    process.stdout.read(1)
    assert len(names()) == 2
    process.send_signal(number)
    assert process.communicate(timeout=30) == (b"", b"")
    assert (process.returncode, names()) == (-number, ["a"])


def test_a_signal_that_the_parent_ignores_stays_ignored():
    process = start("-o", "out", ignored=[signal.SIGHUP])
    wait_until(names)
    process.send_signal(signal.SIGHUP)
    process.communicate(TEXT)
    assert (process.returncode, names()) == (0, ["out"])


def test_a_reader_that_leaves_ends_the_command_silently():
    write("a.kkt", stored(noise(300_000)))
    script = "kkt -dc a.kkt | head -c 1 > /dev/null; echo ${PIPESTATUS[0]}"
    assert int(shell(script)) == 128 + signal.SIGPIPE


def test_sigkill_leaves_nothing_under_the_final_name_and_the_remains_read_as_truncated():
    process = start("--model=store", "--block-size=1k", "-o", "out")
    process.stdin.write(TEXT), process.stdin.flush()
    (remains,) = wait_until(lambda: [path for path in Path().iterdir() if path.stat().st_size > 3072])
    process.kill(), process.communicate()
    assert names() == [remains.name] != ["out"]
    with pytest.raises(TruncatedError):
        decompress(remains.read_bytes())
