"""What has been written while the input keeps the command waiting."""

import contextlib
import subprocess

import pytest
from shell_tools import blocks_of, noise, read, wait_until

from kkt_compress import compress, decompress

BLOCK = 1 << 15  # enough for a thread


@contextlib.contextmanager
def started(*arguments):
    """The pipe to a command that writes the file `out`."""
    with open("out", "wb") as output:
        process = subprocess.Popen(["kkt", "-T2", *arguments], stdin=subprocess.PIPE, stdout=output)
    with process:
        yield lambda data: (process.stdin.write(data), process.stdin.flush())
    assert process.returncode == 0


@pytest.mark.parametrize("blocks", [1, 3])
def test_finished_blocks_are_written_in_both_directions(blocks):
    data = noise(blocks * BLOCK + 1)
    archive = compress(data, model="store", block_size=BLOCK)
    finished = blocks_of(archive)[-1].position
    with started("--model=store", f"--block-size={BLOCK}") as send:
        send(data)
        wait_until(lambda: read("out") == archive[:finished])
    with started("-d") as send:
        send(archive[:finished])
        wait_until(lambda: read("out") == data[:-1])
        send(archive[finished:])


def test_a_flush_timeout_writes_everything():
    one, two = (compress(line, model="store") for line in (b"one\n", b"two\n"))
    with started("--model=store", "--flush-timeout=10") as send:
        send(b"one\n")
        wait_until(lambda: read("out") == one)
        send(b"two\n")
        wait_until(lambda: read("out") == one + two)
    assert decompress(read("out")) == b"one\ntwo\n"
