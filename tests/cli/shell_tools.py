"""Running the installed commands, and making things to give them."""

import io
import os
import random
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import kkt_compress
from kkt_compress.streams.jobs import list_blocks

SCRIPTS = sysconfig.get_path("scripts")


def text(size, seed=0):
    rng = random.Random(seed)
    words = [bytes(rng.choices(b"etaoinshrdlu", k=rng.randrange(2, 9))) for _ in range(200)]
    return b" ".join(rng.choices(words, k=size // 3 + 1))[:size]


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


TEXT = text(3500)


def stored(data=TEXT):
    """An archive with a block for each KiB, which needs no kernel."""
    return kkt_compress.compress(data, model="store", block_size=1024)


def blocks_of(archive):
    return list(list_blocks(io.BytesIO(archive)))


def flip(data, position, mask=1):
    return data[:position] + bytes([data[position] ^ mask]) + data[position + 1 :]


def write(name, data=TEXT):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def read(name):
    return Path(name).read_bytes()


def names():
    """Every file under the current folder, hidden ones included."""
    return sorted(str(path) for path in Path().rglob("*") if path.is_symlink() or not path.is_dir())


def run(*command, status=0, says=None, **options):
    """Standard output. Standard error must be empty or, given `says`, have one line for each text in it."""
    if "stdin" not in options:
        options.setdefault("input", b"")
    options.setdefault("stdout", subprocess.PIPE)
    result = subprocess.run(command, stderr=subprocess.PIPE, timeout=300, **options)
    lines = result.stderr.decode().splitlines()
    expected = [says] if isinstance(says, str) else says or []
    assert (result.returncode, len(lines)) == (status, len(expected)), lines
    for line, part in zip(lines, expected, strict=True):
        assert part in line
        assert "internal error" not in line
    return result.stdout


def kkt(*arguments, **options):
    return run("kkt", *arguments, **options)


def shell(script, **options):
    return run("bash", "-o", "pipefail", "-c", script, **options)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def peak_memory(script):
    """The largest resident size, in bytes, of any process in a shell script."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(run(sys.executable, "-c", measure, "bash", "-o", "pipefail", "-c", script))
    return peak if sys.platform == "darwin" else peak << 10


def with_variables(**variables):
    return os.environ | variables
