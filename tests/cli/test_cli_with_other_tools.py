"""The command inside other people's scripts."""

import os
import random
import subprocess
import threading

import pytest
from shell_tools import SCRIPTS, TEXT, kkt, names, noise, read, run, shell, text, write

from kkt_compress import decompress


@pytest.mark.parametrize("program", ["kkt", "kkt -9"])
def test_tar(program):
    write("tree/a"), write("tree/b/c", noise(20_000)), os.mkdir("copy")
    run("tar", "--use-compress-program", program, "-cf", "tree.tkkt", "tree")
    run("tar", "--use-compress-program", program, "-xf", "tree.tkkt", "-C", "copy")
    run("diff", "-r", "tree", "copy/tree")
    kkt("-t", "tree.tkkt")


def test_find_exec():
    write("a.log"), write("deep/b c.log")
    shell(r"find . -name '*.log' -exec kkt --rm {} + && find . -name '*.kkt' -exec unkkt --rm {} \;")
    assert {name: read(name) for name in names()} == {"a.log": TEXT, "deep/b c.log": TEXT}


def test_process_substitution():
    write("a")
    shell("cmp a <(kktcat <(kkt -c <(cat a))) && kkt -t <(kkt < a) && kkt -l <(kkt < a)")


def test_a_bare_environment_like_crons():
    bare = {"KKT_CACHE_DIR": os.environ["KKT_CACHE_DIR"]}
    run(f"{SCRIPTS}/kkt", "--rm", write("é"), env=bare, stdin=subprocess.DEVNULL, start_new_session=True)
    assert decompress(read("é.kkt")) == TEXT


def trickle(arguments, data, rng):
    """Run a filter between non-blocking pipes, fed and drained in random amounts."""
    (source, feed), (drain, sink) = os.pipe(), os.pipe()
    os.set_blocking(source, False), os.set_blocking(sink, False)
    process = subprocess.Popen(["kkt", *arguments], stdin=source, stdout=sink)
    os.close(source), os.close(sink)

    def write_pieces():
        rest, sizes = memoryview(data), random.Random(1)
        while rest:
            rest = rest[os.write(feed, rest[: sizes.choice([1, 3, 100, 5000])]) :]
        os.close(feed)

    threading.Thread(target=write_pieces, daemon=True).start()
    output = b"".join(iter(lambda: os.read(drain, rng.choice([1, 50, 3000])), b""))
    os.close(drain)
    assert process.wait() == 0
    return output


def test_pipes_with_random_read_and_write_sizes_give_the_same_bytes_as_files():
    data, rng = text(100_000) + noise(200_000), random.Random(0)
    kkt("-T1", "--block-size=100000", write("a", data))
    assert trickle(["-T3", "--block-size=100000"], data, rng) == read("a.kkt")
    assert trickle(["-d"], read("a.kkt"), rng) == data
