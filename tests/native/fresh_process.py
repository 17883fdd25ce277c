"""Using a kernel in a new process, which says each time that it starts a compiler."""

import subprocess
import sys
from pathlib import Path

PRELUDE = f"""
import os, sys
sys.path.append({str(Path(__file__).parent)!r})
from sample_state import Sample
from kkt_compress.native.runtime.kernel import Kernel, load_together

def announce(event, arguments):
    if event == "subprocess.Popen":
        os.write(1, b"compiled ")
sys.addaudithook(announce)

def use(kernel=Kernel("sample_kernels", "read_word")):
    job, data = Sample(), b"abcd"
    job.bits.point_at(data)
    assert kernel(job) == 0x64636261
"""


def start(program="use()", python=(sys.executable, "-P"), **options):
    command = [*python, "-B", "-c", PRELUDE + program]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def compilations(process):
    output, errors = process.communicate(timeout=120)
    assert (process.returncode, errors) == (0, "")
    return output.count("compiled")
