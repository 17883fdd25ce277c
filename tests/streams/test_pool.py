import functools
import io
import subprocess
import sys
import threading
import time

import pytest
from archives import Pipe, noise, stored, text

import kkt_compress as kkt
from kkt_compress.streams import resources
from kkt_compress.streams.jobs import queue_compression, queue_decompression, write_all
from kkt_compress.streams.options import make_encoding
from kkt_compress.streams.pool import SMALL_TASK, Job, Pool, Task

BLOCK = SMALL_TASK
PATIENCE = 20  # seconds before a test that would hang fails


def task(function, size=BLOCK, memory=BLOCK):
    return Task(lambda data, progress: (function(progress),), b"", (), size, memory)


def run(pool, *tasks, progress=lambda nbytes: None):
    results = []
    job = Job(results.append, progress)
    with pool:
        for each in tasks:
            pool.put(each, job)
        pool.end(job)
        pool.drain()
    return results


def compress_file(source, target, plan, pool, progress=lambda nbytes: None):
    queue_compression(source, plan, pool, Job(functools.partial(write_all, target), progress))
    pool.drain()


def decompress_file(source, target, pool, progress, **bounds):
    queue_decompression(source, pool, Job(functools.partial(write_all, target), progress), **bounds)
    pool.drain()


def test_results_come_in_order_though_they_finish_out_of_order():
    second_done = threading.Event()
    results = run(Pool(2), task(lambda _: second_done.wait(PATIENCE)), task(lambda _: second_done.set()))
    assert results == [True, None]


def test_the_blocks_of_two_jobs_run_together():
    both, ends = threading.Barrier(2), []
    with Pool(2) as pool:
        for name in "ab":
            job = Job(lambda result: None, done=lambda error, name=name: ends.append((name, error)))
            pool.put(task(lambda _: both.wait(PATIENCE)), job)
            pool.end(job)
        pool.drain()
    assert ends == [("a", None), ("b", None)]


@pytest.mark.parametrize(("threads", "sizes"), [(4, [1 << 24]), (4, [100] * 9), (1, [1 << 24] * 3)])
def test_no_thread_starts_unless_it_helps(threads, sizes):
    tasks = [task(lambda _: threading.current_thread(), size) for size in sizes]
    assert set(run(Pool(threads), *tasks)) == {threading.current_thread()}


@pytest.mark.parametrize(("limit", "expected"), [(150, 1), (250, 2)])
def test_a_memory_limit_cuts_threads_first(limit, expected):
    running, together = set(), threading.Barrier(expected)

    def work(progress):
        running.add(threading.get_ident())
        together.wait(PATIENCE)
        time.sleep(0.01)
        count = len(running)
        together.wait(PATIENCE)
        running.remove(threading.get_ident())
        return count

    assert max(run(Pool(4, limit << 20), *[task(work, memory=100 << 20)] * 8)) == expected


def test_a_task_over_the_limit_is_refused(monkeypatch):
    with pytest.raises(kkt.MemoryLimitError, match=r"110\.0 MiB, with a limit of 105\.0 MiB"):
        run(Pool(2, 105 << 20, overhead=10 << 20), task(id, memory=100 << 20))
    monkeypatch.setattr(resources, "memory", lambda: 90 << 20)
    with pytest.raises(kkt.MemoryLimitError, match=r"limit of 90\.0 MiB"):
        run(Pool(2), task(id, memory=100 << 20))


def test_a_block_over_the_limit_is_refused_before_it_is_all_read():
    source = io.BytesIO(bytes(8 << 20))
    with pytest.raises(kkt.MemoryLimitError):
        compress_file(source, io.BytesIO(), make_encoding(model="store"), Pool(1, 1 << 20))
    assert source.tell() < 3 << 20


def test_a_slow_block_does_not_let_results_pile_up():
    started = []

    def slow(progress):
        time.sleep(0.2)
        return len(started)

    quick = task(lambda _: started.append(1), size=1 << 24)
    assert run(Pool(2), task(slow, size=1 << 24), *[quick] * 30)[0] <= 3


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("signal", [KeyboardInterrupt, ValueError])
def test_progress_cancels_running_tasks(threads, signal):
    stopped, callers = threading.Event(), set()

    def endless(progress):
        try:
            for _ in range(100 * PATIENCE):
                progress(1)
                time.sleep(0.01)
        except BaseException:
            stopped.set()
            raise

    def cancel(nbytes):
        callers.add(threading.current_thread())
        raise signal

    with pytest.raises(signal):
        run(Pool(threads), task(endless), task(endless), progress=cancel)
    assert stopped.wait(PATIENCE) and callers == {threading.current_thread()}


@pytest.mark.parametrize("threads", [1, 3])
def test_one_failing_job_spares_the_others(threads):
    data = noise(4 * BLOCK)
    good = stored(data, BLOCK)
    middle = len(good) // 2 + 99
    archives = [good, good[:-1], good[:middle] + b"??" + good[middle + 2 :], b"plain", good]
    outputs, errors = [io.BytesIO() for _ in archives], []
    with Pool(threads) as pool:
        for archive, output in zip(archives, outputs, strict=True):
            queue_decompression(io.BytesIO(archive), pool, Job(output.write, done=errors.append))
        pool.drain()
    assert list(map(type, errors)) == [
        type(None),
        kkt.TruncatedError,
        kkt.CorruptError,
        kkt.NotKktError,
        type(None),
    ]
    assert [output.getvalue() for output in outputs] == [data[: count * BLOCK] for count in (4, 3, 2, 0, 4)]


@pytest.mark.parametrize("lines", [False, True])
@pytest.mark.parametrize(("block_size", "most"), [(1024, 7), (BLOCK, 3000), (300_000, 100_000)])
@pytest.mark.parametrize("extra", [-1, 0, 1])
def test_read_sizes_write_sizes_and_threads_do_not_change_the_bytes(block_size, most, lines, extra):
    data = (text(9973) * 100)[: 3 * block_size + extra]
    expected = stored(data, block_size, lines=lines, threads=1)
    for threads in (1, 3):
        archive, output, counts = Pipe(most=most), Pipe(most=most), []
        plan = make_encoding(model="store", block_size=block_size, lines=lines)
        with Pool(threads) as pool:
            compress_file(Pipe(data, most), archive, plan, pool, counts.append)
            decompress_file(Pipe(expected, most), output, pool, counts.append)
        assert archive.content.getvalue() == expected
        assert output.content.getvalue() == data and sum(counts) == 2 * len(data)


@pytest.mark.parametrize("source", [io.BytesIO, Pipe])
@pytest.mark.parametrize(
    ("start", "stop", "blocks"),
    [
        (0, 0, 0),
        (5, 5, 0),
        (0, 1024, 1),
        (1023, 1025, 2),
        (1024, 2048, 1),
        (2047, 2049, 2),
        (4000, None, 1),
        (4000, 9999, 1),
        (9999, None, 0),
    ],
)
def test_a_range_decodes_only_its_blocks(source, start, stop, blocks):
    data, output, counts = noise(4096), io.BytesIO(), []
    archive = stored(data[:2048]) + stored(data[2048:])
    decompress_file(source(archive), output, Pool(), counts.append, start=start, stop=stop)
    assert output.getvalue() == data[start:stop] and sum(counts) == 1024 * blocks


FLOW = """
import sys
from kkt_compress.streams.jobs import queue_compression
from kkt_compress.streams.options import make_encoding
from kkt_compress.streams.pool import Job, Pool

class Zeros:
    left = 30 << 23
    def read(self, size):
        size = min(size, self.left)
        self.left -= size
        return bytes(size)

def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10

plan = make_encoding(model="store", block_size=1 << 23)
before = peak()
pool = Pool(int(sys.argv[1]))
queue_compression(Zeros(), plan, pool, Job(len))
pool.drain()
print(peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("threads", "blocks"), [(1, 1), (2, 5)])
def test_a_long_stream_holds_few_blocks(threads, blocks):
    growth = int(subprocess.check_output([sys.executable, "-c", FLOW, str(threads)]))
    assert growth < 8 * blocks + 7


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/a/b\n", {"a/b/memory.max": "max", "a/memory.max": "123456", "a/b/cpu.max": "50000 100000"}),
        ("0::/\n", {"memory.max": "123456", "cpu.max": "100000 100000"}),
        ("4:memory:/x\n0::/\n", {"memory/memory.limit_in_bytes": "123456", "cpu.max": "1 2"}),
        ("0::/\n", {"memory.max": "max", "memory.high": "123456", "cpu.max": "1 2"}),
        (
            "3:cpu,cpuacct:/x\n0::/\n",
            {
                "memory.max": "123456",
                "cpu/cpu.cfs_quota_us": "-1",
                "cpu/cpu.cfs_period_us": "100000",
                "cpu/x/cpu.cfs_quota_us": "50000",
                "cpu/x/cpu.cfs_period_us": "100000",
            },
        ),
    ],
)
def test_cgroup_limits_are_found(tmp_path, monkeypatch, membership, files):
    for name, content in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(resources, "CGROUP_ROOT", str(tmp_path))
    monkeypatch.setattr(resources, "CGROUP_MEMBERSHIP", str(tmp_path / "membership"))
    assert (resources.memory.__wrapped__(), resources.cores.__wrapped__()) == (123456, 1)
