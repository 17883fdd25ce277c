"""The compressors that `bench` runs, and what one of their processes costs."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Program(NamedTuple):
    """In a command, `{}` stands for a file's name. A command without one takes the whole current folder."""

    name: str
    compress: list[str]
    decompress: list[str]
    suffix: str


def _peer(name: str, compress: str, decompress: str, suffix: str) -> Program:
    return Program(name, compress.split(), decompress.split(), suffix)


PEERS = {
    "gzip": _peer("gzip -9", "gzip -9 -n -k {}", "gzip -d -k {}.gz", ".gz"),
    "bzip2": _peer("bzip2 -9", "bzip2 -9 -k {}", "bzip2 -d -k {}.bz2", ".bz2"),
    "xz": _peer("xz -9e", "xz -9e -T1 -k {}", "xz -d -T1 -k {}.xz", ".xz"),
    "zstd": _peer("zstd -19", "zstd -19 -T1 -q {}", "zstd -d -q {}.zst", ".zst"),
    "bzip3": _peer("bzip3 -b 16", "bzip3 -e -b 16 {}", "bzip3 -d {}.bz3", ".bz3"),
    "zpaq": _peer("zpaq -m5", "zpaq a {}.zpaq {} -m5 -t1", "zpaq x {}.zpaq -t1", ".zpaq"),
}
PEER_SETTINGS = ("GZIP", "BZIP", "BZIP2", "XZ_OPT", "XZ_DEFAULTS")  # variables that would add options


def kkt(options: str) -> Program:
    command = [sys.executable, "-P", "-m", "kkt_compress", "-T1"]
    return Program(
        f"kkt {options}", [*command, *shlex.split(options), "-r", "."], [*command, "-dr", "."], ".kkt"
    )


class Cost(NamedTuple):
    seconds: float  # user and system CPU
    memory: int  # peak resident bytes


# A process's peak memory starts from that of the process that forked it, and survives exec. So a bare shell
# forks the command and exits, and the launcher adopts the orphan in order to read its usage. The command
# waits on a pipe until the shell has gone, or the shell could collect it first.
LAUNCHER = """
import ctypes, os, subprocess, sys
PR_SET_CHILD_SUBREAPER = 36
if sys.platform == "linux":
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    script = 'exec 3<&0; (read _ <&3; exec "$@" >/dev/null 3<&-) &'
    shell = subprocess.Popen(["sh", "-c", script, "sh", *sys.argv[1:]], stdin=subprocess.PIPE)
    shell.wait()
    shell.stdin.close()
else:
    command = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait3(0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
"""


def run(name: str, command: list[str], folder: Path) -> Cost:
    environment = {key: value for key, value in os.environ.items() if key not in PEER_SETTINGS}
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", LAUNCHER, *command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        process_group=0,
    ) as launcher:
        try:
            usage, complaints = launcher.communicate()
        except BaseException:
            os.killpg(launcher.pid, signal.SIGKILL)
            raise
    if launcher.returncode:
        reason = os.fsdecode(complaints).strip().rpartition("\n")[2]
        raise RuntimeError(f"{name} failed: {reason or 'it gave no reason'}")
    seconds, memory = usage.split()
    return Cost(float(seconds), int(memory))
