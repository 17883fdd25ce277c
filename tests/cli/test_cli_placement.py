"""Where outputs go, and how much of the disk they take."""

import os
import signal
import subprocess

import pytest
from shell_tools import TEXT, kkt, names, noise, read, shell, stored, wait_until, write

from kkt_compress import compress

MIB = 1 << 20
IMAGE = bytes(MIB + 5) + noise(5000) + bytes(2 * MIB) + b"x" + bytes(MIB)


def test_output_dir_keeps_the_tree_both_ways():
    write("in/logs/a"), write("in/logs/deep/b"), write("in/c")
    kkt("-r", "--rm", "--model=store", "--output-dir", "new/out", "in/logs/", "in/c")
    assert names() == ["new/out/c.kkt", "new/out/logs/a.kkt", "new/out/logs/deep/b.kkt"]
    kkt("-dr", "--rm", "--output-dir=back", "new/out/.")
    assert {name: read(name) for name in names()} == dict.fromkeys(
        ["back/c", "back/logs/a", "back/logs/deep/b"], TEXT
    )


def test_output_dir_is_never_left():
    write("top/a"), os.mkdir("top/here")
    kkt("-r", "--model=store", "--output-dir=out", "..", cwd="top/here")
    assert names() == ["top/a", "top/here/out/a.kkt"]


def test_a_private_directory_stays_private():
    write("logs/secret/a"), os.chmod("logs/secret", 0o500), os.chmod("logs", 0o750)
    kkt("-r", "--model=store", "--output-dir=out", "logs")
    assert [os.stat(name).st_mode & 0o777 for name in ("out/logs", "out/logs/secret")] == [0o750, 0o700]


def test_output_dir_loses_nothing():
    write("x/a"), write("y/a"), write("file")
    kkt("--rm", "--output-dir=out", "x/a", "y/a", status=1, says="would both write out/a.kkt")
    kkt("--rm", "--output-dir=file", "x/a", status=1, says="Not a directory")
    assert names() == ["file", "x/a", "y/a"]


@pytest.mark.parametrize(
    ("line", "expected", "is_sparse"),
    [
        ("kkt -d a.kkt", IMAGE, True),
        ("kkt --recover a.kkt", IMAGE, True),
        ("kktcat a.kkt a.kkt > a", IMAGE * 2, True),
        ("{ kktcat a.kkt; printf end; } > a", IMAGE + b"end", True),
        ("kkt -d --no-sparse a.kkt", IMAGE, False),
        ("printf old > a; kktcat a.kkt >> a", b"old" + IMAGE, False),
        ("printf old > a; kktcat a.kkt 1<> a", IMAGE, False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_zeros_become_holes_where_that_is_safe(line, expected, is_sparse):
    write("a.kkt", compress(IMAGE, model="store", block_size=100_001))
    shell(line)
    assert read("a") == expected
    assert (os.stat("a").st_blocks * 512 < MIB) == is_sparse


def test_zeros_before_damage_are_written():
    write("a.kkt", stored(bytes(9000)) + b"junk")
    shell("kktcat a.kkt > a", status=1, says="a.kkt")
    assert read("a") == bytes(9000)


def test_a_process_that_may_start_no_thread_works_and_dies_tidily(inject):
    limited = inject("""
        import threading
        def refuse(thread): raise RuntimeError("can't start new thread")
        threading.Thread.start = refuse
    """)
    assert kkt("-d", "-T2", input=stored(), env=limited) == TEXT
    command = ["kkt", "--model=store", "-o", "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, env=limited) as process:
        wait_until(names)
        process.terminate()
        assert (process.stderr.read(), process.wait(), names()) == (b"", -signal.SIGTERM, [])
