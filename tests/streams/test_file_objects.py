import gc
import io
import os
import random
import subprocess
import sys

import pytest
from archives import Pipe, flipped, noise, stored, text

import kkt_compress as kkt
from kkt_compress.streams import jobs

BLOCK = 1 << 17  # more than the file's buffer, and enough for a thread
DATA = (text(9973) * 70)[: 5 * BLOCK + 77]
ARCHIVE = stored(DATA, BLOCK)
STORE = {"model": "store", "block_size": BLOCK}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.kkt"


@pytest.fixture
def decoded(monkeypatch):
    """The indices of the blocks that are decoded."""
    indices, decode = [], jobs.decode_block

    def spy(payload, block, progress):
        indices.append(block.start // BLOCK)
        return decode(payload, block, progress)

    monkeypatch.setattr(jobs, "decode_block", spy)
    return indices


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("block_size", [1024, BLOCK])
def test_random_operations_agree_with_a_plain_file(threads, block_size):
    rng, plain = random.Random(threads), io.BytesIO(DATA)
    source = io.BytesIO(
        b"before" + stored(DATA[:9], block_size) + stored(b"") + bytes(7) + stored(DATA[9:], block_size)
    )
    source.seek(6)
    with kkt.open(source, threads=threads) as file:
        for _ in range(1000):
            target = rng.choice([rng.randrange(len(DATA)), rng.randrange(6) * BLOCK + 9, len(DATA), 0])
            name, *arguments = rng.choice(
                [
                    ("seek", target),
                    ("seek", target - plain.tell(), os.SEEK_CUR),
                    ("seek", target - len(DATA), os.SEEK_END),
                    ("read", rng.choice([0, 1, 5000, BLOCK, 2 * BLOCK, -1])),
                    ("read", 70_000),
                    ("readline",),
                    ("tell",),
                ]
            )
            assert getattr(file, name)(*arguments) == getattr(plain, name)(*arguments)
    assert not source.closed


def test_a_seek_decodes_only_the_block_it_needs(decoded):
    with kkt.open(io.BytesIO(ARCHIVE), threads=3) as file:
        assert file.seek(0, os.SEEK_END) == file.seek(1 << 60) == len(DATA)
        for position in (3 * BLOCK + 100_000, 3 * BLOCK, 4 * BLOCK, 5, 2 * BLOCK - 10):
            file.seek(position)
            assert file.read(10) == DATA[position : position + 10]
    assert decoded == [3, 4, 0, 1]


def test_reading_on_decodes_each_block_once(decoded):
    with kkt.open(Pipe(ARCHIVE), threads=3) as file:
        assert not file.seekable()
        with pytest.raises(io.UnsupportedOperation):
            file.seek(1 << 20)
        assert list(file) == DATA.splitlines(keepends=True)
    assert sorted(decoded) == list(range(6))


@pytest.mark.parametrize("threads", [1, 3])
def test_damage_stops_reading_in_its_place_and_can_be_sought_past(threads):
    with kkt.open(io.BytesIO(flipped(ARCHIVE, 8 * (2 * BLOCK + 999))[:-1]), threads=threads) as file:
        assert file.read(2 * BLOCK) == DATA[: 2 * BLOCK]
        for _ in range(2):
            with pytest.raises(kkt.CorruptError):
                file.read(1)
        file.seek(3 * BLOCK)
        assert file.read(2 * BLOCK) == DATA[3 * BLOCK : 5 * BLOCK]
        for _ in range(2):
            with pytest.raises(EOFError):
                file.read(1)


def test_the_output_limit():
    with kkt.open(io.BytesIO(ARCHIVE), output_limit=BLOCK) as file:
        assert file.read(BLOCK) == DATA[:BLOCK]
        with pytest.raises(kkt.OutputLimitError):
            file.read(1)


@pytest.mark.parametrize("threads", [1, 3])
def test_small_writes_and_flushes_do_not_change_the_archive(path, threads):
    with kkt.open(path, "wt", encoding="ascii", threads=threads, **STORE) as file:
        for line in DATA.decode().splitlines(keepends=True):
            file.write(line)
            file.flush()
        assert file.buffer.tell() == len(DATA)
    assert path.read_bytes() == ARCHIVE


@pytest.mark.parametrize("mode", ["wb", "wt", "ab", "at", "x"])
@pytest.mark.parametrize("size", [0, 10, BLOCK, 3 * BLOCK + 1])
@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_an_exception_leaves_a_truncated_file(path, mode, size, error):
    old = b"old" * ("a" in mode)
    if old:
        path.write_bytes(stored(old))
    with pytest.raises(error), kkt.open(path, mode, **STORE) as file:
        file.write(DATA[:size].decode() if "t" in mode else DATA[:size])
        raise error
    assert file.closed
    output = io.BytesIO()
    with kkt.open(path) as source, pytest.raises(kkt.TruncatedError):
        while output.write(source.read1()):
            pass
    assert output.getvalue() == old + DATA[:size]


def test_a_failed_write_is_never_followed_by_a_complete_stream():
    class FullOnce(io.BytesIO):
        failed = False

        def write(self, data):
            if len(data) == BLOCK and not self.failed:
                self.failed = True
                raise OSError("full")
            return super().write(data)

    target = FullOnce()
    file = kkt.open(target, "wb", threads=1, **STORE)
    for call in (lambda: file.write(DATA), file.close):
        with pytest.raises(OSError, match="full"):
            call()
    assert file.closed
    with pytest.raises(kkt.TruncatedError):
        kkt.decompress(target.getvalue())


def test_appending(path):
    for mode in ("a", "ab", "at"):
        with kkt.open(path, mode, **STORE) as file:
            file.write(mode if "t" in mode else mode.encode())
    target = io.BytesIO(path.read_bytes())
    with kkt.open(target, "a", **STORE) as file:
        file.write(b"!")
    assert kkt.decompress(target.getvalue()) == b"aabat!"


@pytest.mark.parametrize("content", [ARCHIVE[:-1], ARCHIVE + b"\x8fKT", b"plain text"], ids=len)
def test_appending_to_anything_but_a_whole_archive_is_refused(path, content):
    path.write_bytes(content)
    with path.open("ab") as write_only:
        for target in (path, write_only, io.BytesIO(content)):
            with pytest.raises(kkt.KktError):
                kkt.open(target, "ab")
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("mode", "options", "error"),
    [
        ("w", {"level": 11}, ValueError),
        ("w", {"threads": -1}, ValueError),
        ("w", {"encoding": "ascii"}, ValueError),
        ("w", {"output_limit": 1}, ValueError),
        ("wt", {"encoding": "none"}, LookupError),
        ("wt", {"newline": "x"}, ValueError),
        ("wbt", {}, ValueError),
        ("w+", {}, ValueError),
        ("r", {"level": 1}, ValueError),
        ("x", {}, FileExistsError),
    ],
)
def test_a_refused_open_destroys_nothing(path, mode, options, error):
    path.write_bytes(b"precious")
    with pytest.raises(error):
        kkt.open(path, mode, **options)
    assert path.read_bytes() == b"precious"


def test_the_wrong_direction_and_a_closed_file(path):
    with kkt.open(path, "w") as writing, kkt.open(path) as reading:
        assert (writing.mode, reading.mode, reading.name) == ("wb", "rb", str(path))
        for call in (writing.read, writing.peek, lambda: writing.seek(0), lambda: reading.write(b"")):
            with pytest.raises(io.UnsupportedOperation):
                call()
    for call in (reading.read, reading.tell, writing.flush, writing.fileno):
        with pytest.raises(ValueError, match="closed"):
            call()


def test_a_forgotten_file_in_a_cycle_is_completed(path):
    cycle = [kkt.open(path, "wt", **STORE)]
    cycle.append(cycle)
    cycle[0].write("forgotten")
    del cycle
    gc.collect()
    assert kkt.decompress(path.read_bytes()) == b"forgotten"


@pytest.mark.parametrize("size", [100, 20_000, 100_000])
def test_a_forgotten_file_is_completed_at_exit(path, size):
    program = (
        "import sys, kkt_compress;"
        "file = kkt_compress.open(sys.argv[1], 'w', order=2, block_size=1 << 14, threads=2);"
        "file.write(sys.stdin.buffer.read())"
    )
    child = subprocess.run([sys.executable, "-c", program, path], input=noise(size), capture_output=True)
    assert child.stderr == b"" and kkt.decompress(path.read_bytes()) == noise(size)
