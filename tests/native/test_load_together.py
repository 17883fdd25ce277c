"""Kernels that compile side by side. A stand-in for the compiler lets each test decide how it goes."""

import functools
import threading
import time

import pytest
from sample_state import Sample

from kkt_compress.native.runtime import launch
from kkt_compress.native.runtime.kernel import MAX_COMPILERS, Kernel, Request, load_together

PATIENCE = 20  # seconds before a test that would hang fails


@functools.cache
def compiled():
    return launch.compile_in_child(Request("sample_kernels", "read_word", ()))


@pytest.fixture
def compile_with(monkeypatch, tmp_path):
    """Makes every kernel `read_word`, once the given function has returned."""
    entry = compiled()
    monkeypatch.setenv("KKT_CACHE_DIR", str(tmp_path / "cache"))

    def install(wait):
        def stand_in(request):
            wait(request[1])
            return entry

        monkeypatch.setattr(launch, "compile_in_child", stand_in)

    return install


def kernels(count):
    return [Kernel("module", str(number)) for number in range(count)]


def works(loaded):
    job, data = Sample(), b"abcd"
    job.bits.point_at(data)
    return loaded.load(may_compile=False) and loaded(job) == 0x64636261


def test_each_compiles_once_and_a_few_at_a_time(compile_with):
    together, running, counts = threading.Barrier(MAX_COMPILERS), set(), []

    def wait(name):
        running.add(name)
        together.wait(PATIENCE)
        time.sleep(0.1)  # time for one too many to start
        counts.append(len(running))
        running.remove(name)

    compile_with(wait)
    wanted = kernels(2 * MAX_COMPILERS)
    load_together(*wanted, *wanted)
    assert (len(counts), max(counts)) == (len(wanted), MAX_COMPILERS)
    assert all(map(works, wanted))


def test_progress_is_reported_while_others_still_compile(compile_with):
    reported = threading.Event()

    def wait(name):
        assert name == "0" or reported.wait(PATIENCE)

    compile_with(wait)
    load_together(*kernels(3 * MAX_COMPILERS), on_ready=reported.set)


def test_a_failure_on_another_thread_reaches_the_caller(compile_with):
    compile_with(lambda name: 1 / int(name))
    with pytest.raises(ZeroDivisionError):
        load_together(*reversed(kernels(2)))


def test_without_threads_they_compile_in_turn(compile_with, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    compile_with(lambda name: None)
    monkeypatch.setattr(threading.Thread, "start", refuse)
    wanted = kernels(3)
    load_together(*wanted)
    assert all(map(works, wanted))
