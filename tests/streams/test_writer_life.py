"""What reaches the file, whichever way a writer's life ends."""

import contextlib
import gc
import io
import mmap
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from archives import noise, stored, text

import kkt_compress as kkt
from kkt_compress.container import ending
from kkt_compress.streams import jobs

BLOCK = 1 << 15  # enough for a thread
STORE = {"model": "store", "block_size": BLOCK}
ROWS = b"".join(b"row %d\n" % n for n in range(3000))
PRELUDE = f"""
import atexit, io, logging.handlers, os, sys, threading, time, kkt_compress as kkt
path, ROWS = sys.argv[1], {ROWS.decode()!r}
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.kkt"


def run(program, path):
    child = subprocess.run([sys.executable, "-c", PRELUDE + program, path], capture_output=True, timeout=300)
    return child.returncode, child.stderr.decode()


def readable(archive):
    """What a reader gets, and whether the archive is whole."""
    output = io.BytesIO()
    with kkt.open(io.BytesIO(archive)) as file, contextlib.suppress(kkt.TruncatedError):
        while output.write(file.read1()):
            pass
        return output.getvalue(), True
    return output.getvalue(), False


WRAPPED = "out = io.TextIOWrapper(kkt.open(path, 'wb'), 'ascii'); out.writelines(ROWS.splitlines(True))"
ENDINGS = {
    "an early handler opens it": """
def save():
    with kkt.open(path, "wt") as file:
        file.write(ROWS)
    assert os.path.getsize(path) > 100
atexit.register(save)
kkt.open(io.BytesIO(), "wb").close()
""",
    "an early handler writes": """
atexit.register(lambda: file.write(ROWS[9:]))
file = kkt.open(path, "wt", block_size=1 << 14, threads=2); file.write(ROWS[:9])
""",
    "a handler forgets it": """
atexit.register(lambda: globals().update(file=kkt.open(path, "wt")) or file.write(ROWS))
""",
    "an executor is gone": """
from concurrent.futures import ThreadPoolExecutor
file = kkt.open(path, "wt", executor=ThreadPoolExecutor(1)); file.write(ROWS)
""",
    "a wrapper": WRAPPED,
    "a wrapper in a cycle": f"def function(): pass\n{WRAPPED}",
    "a wrapper that appends": WRAPPED.replace("'wb'", "'ab'"),
    "a wrapper as standard output": f"{WRAPPED}; sys.stdout = out",
    "a wrapper in a module that goes last": f"{WRAPPED}; os.out = out",
    "a finaliser writes": """
class Late:
    file = kkt.open(path, "ab")
    def __del__(self): self.file.write(self.rest)
late = Late(); late.file.write(ROWS[:-9].encode()); late.rest = ROWS[-9:].encode()
""",
    "a logging handler": """
target = logging.StreamHandler(kkt.open(path, "wt"))
logging.root.addHandler(logging.handlers.MemoryHandler(9999, target=target))
for row in ROWS.splitlines(): logging.warning(row)
""",
    "a daemon thread holds it": """
file = kkt.open(path, "wt"); file.write(ROWS)
threading.Thread(target=lambda held: time.sleep(999), args=(file,), daemon=True).start()
""",
    "sys.exit": """
with kkt.open(path, "wt") as file:
    file.write(ROWS); sys.exit(0)
""",
    "a forked child exits": """
import warnings; warnings.simplefilter("ignore")
with kkt.open(open(path, "wb"), "wt", model="store", block_size=1024) as file:
    file.write(ROWS)
    if not os.fork(): sys.exit(0)
    assert not os.wait()[1]
""",
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_everything_is_kept_however_the_process_ends(path, ending):
    assert run(ENDINGS[ending], path) == (0, "")
    assert kkt.decompress(path.read_bytes()) == ROWS
    assert path.stat().st_size < len(ROWS) // 2 or "fork" in ending


def test_a_forked_child_that_writes_is_told(path):
    program = "file = kkt.open(path, 'wb'); file.write(b'a'); os.wait() if os.fork() else file.write(b'b')"
    assert "belongs to the parent" in run(program, path)[1]
    assert kkt.decompress(path.read_bytes()) == b"a"


def test_close_raises_if_the_callers_buffer_cannot_be_written():
    class Full(io.BytesIO):
        def flush(self):
            raise OSError("full")

    with pytest.raises(OSError, match="full"), kkt.open(Full(), "wb") as file:
        file.write(b"lost")


@pytest.mark.parametrize("mode", ["wb", "wt"])
@pytest.mark.parametrize(
    ("error", "whole"),
    [(SystemExit(), True), (SystemExit(0), True), (GeneratorExit(), True), (SystemExit(1), False)],
)
def test_only_a_failure_leaves_the_file_truncated(path, mode, error, whole):
    with pytest.raises(type(error)), kkt.open(path, mode, **STORE) as file:
        file.write("kept" if "t" in mode else b"kept")
        raise error
    assert readable(path.read_bytes()) == (b"kept", whole)


def test_a_wrapper_that_is_collected_after_its_file_loses_nothing(path):
    cycle = [io.TextIOWrapper(kkt.open(path, "wb", **STORE), "ascii")]
    cycle.append(cycle)
    cycle[0].write("pending")
    del cycle
    gc.collect()
    assert kkt.decompress(path.read_bytes()) == b"pending"


@pytest.mark.parametrize("blocks", [1, 2])
def test_a_block_is_written_when_it_is_coded_with_no_further_call(path, monkeypatch, blocks):
    released, encode = threading.Event(), jobs.encode_block
    monkeypatch.setattr(jobs, "encode_block", lambda *given: released.wait(60) and encode(*given))
    data = noise(blocks * BLOCK + 1)
    with kkt.open(path, "wb", threads=2, **STORE) as file:
        for start in range(0, len(data), 1000):
            file.write(data[start : start + 1000])
        released.set()
        deadline = time.monotonic() + 60
        while readable(path.read_bytes())[0] != data[:-1]:
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.mark.parametrize("mode", ["wb", "at"])
def test_flush_block_writes_everything(path, mode):
    record = "record\n" if "t" in mode else b"record\n"
    with kkt.open(path, mode, **STORE) as file:
        for count in (1, 2):
            file.write(record)
            file.flush(kkt.FLUSH_BLOCK)
            file.flush(kkt.FLUSH_BLOCK)
            assert path.read_bytes() == count * stored(b"record\n")
        with pytest.raises(ValueError, match="FLUSH_BLOCK"):
            file.flush(7)
    assert path.read_bytes() == 2 * stored(b"record\n")


def test_a_failure_after_flush_block_is_marked(path):
    with pytest.raises(KeyError), kkt.open(path, "wb", **STORE) as file:
        file.write(b"kept")
        file.flush(file.FLUSH_BLOCK)
        raise KeyError
    assert readable(path.read_bytes()) == (b"kept", False)


def test_a_compressor_goes_on_after_flush_block():
    compressor = kkt.KktCompressor(**STORE)
    for data in (b"one", b"two"):
        assert compressor.compress(data) + compressor.flush(kkt.FLUSH_BLOCK) == stored(data)
    assert compressor.flush() == b""


def test_threads_share_a_writer(path):
    with kkt.open(path, "wb", model="store", block_size=1024) as file, ThreadPoolExecutor(3) as threads:
        list(threads.map(file.write, ROWS.splitlines(keepends=True)))
    assert sorted(kkt.decompress(path.read_bytes()).split(b"\n")) == sorted(ROWS.split(b"\n"))


def test_processes_append_at_once(path):
    program = """
children = [os.fork() for _ in range(2)]
for n in range(100):
    with kkt.open(path, "ab", model="store", block_size=1024) as file:
        file.write(b"%d " % os.getpid() * (1 + n % 2 * 500) + b"\\n")
assert not any(os.waitpid(child, 0)[1] for child in children[0 if children[1] else 2 :] if child)
"""
    assert run(program, path) == (0, "")
    lines = kkt.decompress(path.read_bytes()).splitlines()
    assert len(lines) == 400 and all(len(set(line.split())) == 1 for line in lines)


def test_two_appenders_on_one_thread_do_not_wait_for_each_other(path):
    data = noise(2 * BLOCK)
    with kkt.open(path, "ab", threads=1, **STORE) as first:
        first.write(data)
        with kkt.open(path, "ab", **STORE) as second:
            second.write(b"second")
        first.write(b"first")
    assert kkt.decompress(path.read_bytes()) == data + b"secondfirst"


def test_an_archive_that_was_cut_since_the_open_is_not_appended_to(path):
    with pytest.raises(kkt.TruncatedError), kkt.open(path, "ab", **STORE) as file:
        file.write(b"record")
        path.write_bytes(stored(b"other")[:-1])
    assert path.read_bytes() == stored(b"other")[:-1]


class Counting(io.BytesIO):
    reads = 0

    def read(self, size):
        self.reads += 1
        return super().read(size)


@pytest.mark.parametrize(
    "last", [stored(b"x"), stored(b"x") + bytes(9000), stored(stored(b"inner") + noise(9000), BLOCK)], ids=len
)
def test_an_append_reads_no_more_after_many_earlier_ones(last):
    targets = [Counting(stored(b"record") * earlier + last) for earlier in (1000, 100_000)]
    for target in targets:
        kkt.open(target, "ab").close()
    assert targets[0].reads == targets[1].reads


def test_every_cut_of_a_long_archive_is_refused():
    start, last = stored(b"record") * ending.FIRST_BLOCKS, stored(text(1000) + bytes(100))
    for length in range(1, len(last), 3):
        with pytest.raises(kkt.TruncatedError):
            kkt.open(io.BytesIO(start + last[:length]), "ab")


def test_a_buffer_that_changes_while_it_is_compressed_gives_an_archive_that_decodes(monkeypatch):
    live, encode = mmap.mmap(-1, 3000), jobs.encode_block

    def meddle(*given):
        live[:] = noise(3000, live[0])
        return encode(*given)

    monkeypatch.setattr(jobs, "encode_block", meddle)
    assert len(kkt.decompress(stored(memoryview(live).toreadonly()))) == 3000


def test_an_interrupted_decompressor_raises_from_then_on(monkeypatch):
    decompressor, decode = kkt.KktDecompressor(), jobs.decode_block

    def interrupt_the_second(payload, block, progress):
        if block.start:
            monkeypatch.undo()
            raise KeyboardInterrupt
        return decode(payload, block, progress)

    monkeypatch.setattr(jobs, "decode_block", interrupt_the_second)
    with pytest.raises(KeyboardInterrupt):
        decompressor.decompress(stored(noise(3000)))
    with pytest.raises(ValueError, match="interrupted"):
        decompressor.decompress(b"")
    assert not decompressor.eof


def test_an_append_is_refused_after_a_cut_at_the_end_of_a_stored_archive(path):
    inner = stored(b"inner")
    whole = stored(b"record") * 2 * ending.FIRST_BLOCKS + stored(b"before" + inner + bytes(100) + b"after")
    path.write_bytes(whole[: whole.index(inner) + len(inner) + 50])
    with pytest.raises(kkt.TruncatedError):
        kkt.open(path, "ab")
