import array
import itertools
import multiprocessing
import pickle
import random
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy
import pytest
from archives import flipped, noise, pieces, stored, text

import kkt_compress as kkt

DATA = text(70_000)


def test_the_manual(pytestconfig, tmp_path, monkeypatch):
    examples = re.findall(
        r"```python\n(.*?)```", (pytestconfig.rootpath / "docs/api.md").read_text("utf-8"), re.DOTALL
    )
    assert len(examples) > 10
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples), {})


def test_every_public_name_exists():
    assert all(hasattr(kkt, name) and name in dir(kkt) for name in kkt.__all__)
    assert not hasattr(kkt, "absent")


def test_a_small_call_imports_nothing_heavy():
    program = (
        "import sys, kkt_compress as kkt; kkt.decompress(kkt.compress(b'text ' * 200));"
        "print(*{'numpy', 'numba', 'click', 'tqdm', 'concurrent.futures'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b""


@pytest.mark.parametrize(
    "buffer",
    [
        bytearray(b"abc"),
        memoryview(b"abcdef")[::2],
        array.array("i", range(2000)),
        numpy.arange(600.0).reshape(20, 30),
        numpy.arange(600).reshape(20, 30).T,
        numpy.zeros((0, 3)),
        numpy.array(7),
    ],
    ids=itertools.count(),
)
def test_any_buffer(buffer):
    archive = stored(buffer)
    assert kkt.decompress(numpy.frombuffer(archive, "u1")) == memoryview(buffer).tobytes()


@pytest.mark.parametrize(
    "options",
    [
        {"level": 0},
        {"level": 10},
        {"model": "none"},
        {"block_size": 1023},
        {"block_size": 2**30 + 1},
        {"threads": -1},
        {"memory_limit": -1},
        {"model": "store", "order": 3},
        {"order": 99},
    ],
    ids=str,
)
def test_bad_options(options):
    with pytest.raises(ValueError):
        kkt.compress(b"", **options)


@pytest.mark.parametrize(
    "call",
    [
        lambda: kkt.compress("text"),
        lambda: kkt.decompress(None),
        lambda: kkt.compress(b"", level="9"),
        lambda: kkt.compress(b"", preset=1),
    ],
)
def test_bad_types(call):
    with pytest.raises(TypeError):
        call()


def test_an_order_or_a_schedule_implies_the_kkt_model():
    expected = kkt.compress(DATA, model="kkt", order=3)
    assert kkt.compress(DATA, order=3) == kkt.compress(DATA, schedule=lambda n: 3) == expected


def test_the_output_limit_covers_all_streams():
    archive = 2 * stored(bytes(3000))
    assert kkt.decompress(archive, output_limit=6000) == bytes(6000)
    with pytest.raises(kkt.OutputLimitError):
        kkt.decompress(archive, output_limit=5999)


def round_trip(level):
    archive = kkt.compress(DATA, level, block_size=1 << 14, threads=2)
    assert kkt.decompress(archive, threads=2) == DATA
    return archive


def test_calls_from_several_threads():
    with ThreadPoolExecutor(4) as executor:
        assert set(executor.map(round_trip, [1] * 8)) == {round_trip(1)}


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_calls_after_a_fork():
    expected = round_trip(1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(round_trip, [1]).get(60) == expected


def test_a_process_executor_gives_the_same_bytes_and_errors():
    archive = round_trip(1)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        assert kkt.compress(DATA, 1, block_size=1 << 14, executor=executor) == archive
        assert kkt.decompress(archive, executor=executor) == DATA
        with pytest.raises(kkt.CorruptError) as caught:
            kkt.decompress(flipped(archive, 8 * len(archive) - 1), executor=executor)
    assert caught.value.position == len(archive) - len(pieces(archive)[-1])


def test_blocks_decode_alone_after_pickling(tmp_path):
    path = tmp_path / "a.kkt"
    path.write_bytes(round_trip(1) + bytes(2) + stored(b"second"))
    blocks = pickle.loads(pickle.dumps(kkt.blocks(path)))
    assert len(blocks) == 6
    for block in reversed(blocks):
        assert kkt.read_block(path, block) == (DATA + b"second")[block.start : block.stop]
    with pytest.raises(kkt.MemoryLimitError):
        kkt.read_block(path, blocks[0], memory_limit=10)
    path.write_bytes(noise(blocks[0].end_position))
    with pytest.raises(kkt.CorruptError):
        kkt.read_block(path, blocks[0])
    with pytest.raises(kkt.TruncatedError):
        kkt.read_block(path, blocks[1])


@pytest.mark.parametrize("threads", [1, 2])
def test_a_compressor_gives_the_same_bytes_from_a_reused_buffer(threads):
    compressor, rng = kkt.KktCompressor(1, block_size=1 << 14, threads=threads), random.Random(0)
    archive, position, buffer = b"", 0, bytearray()
    while position < len(DATA):
        buffer[:] = DATA[position : position + rng.choice([0, 1, 900, 20_000])]
        position += len(buffer)
        archive += compressor.compress(buffer)
    assert archive + compressor.flush() == round_trip(1)
    for call in (compressor.flush, lambda: compressor.compress(b"")):
        with pytest.raises(ValueError):
            call()


def test_a_compressor_that_failed_cannot_complete_its_stream():
    compressor = kkt.KktCompressor(model="store", block_size=1024, memory_limit=1000)
    with pytest.raises(kkt.MemoryLimitError):
        compressor.compress(bytes(1030))
    with pytest.raises(ValueError):
        compressor.flush()


@pytest.mark.parametrize("seed", range(10))
def test_a_decompressor_under_random_feeding(seed):
    rng = random.Random(seed)
    data = noise(rng.choice([0, 1024, 5000]))
    rest, output, decompressor = stored(data) + b"after", b"", kkt.KktDecompressor()
    while not decompressor.eof:
        count = rng.choice([1, 30, 3000]) if decompressor.needs_input else 0
        assert rest or not count
        limit = rng.choice([-1, 0, 1, 700, 1024])
        piece = decompressor.decompress(rest[:count], limit)
        assert limit < 0 or len(piece) <= limit
        rest, output = rest[count:], output + piece
    assert output == data and decompressor.unused_data + rest == b"after"
    with pytest.raises(EOFError):
        decompressor.decompress(b"")


@pytest.mark.parametrize(
    ("limit", "error"), [("memory_limit", kkt.MemoryLimitError), ("output_limit", kkt.OutputLimitError)]
)
def test_a_decompressor_applies_its_limits_to_the_header(limit, error):
    decompressor = kkt.KktDecompressor(**{limit: 500})
    for data in (stored(bytes(1000))[:30], b""):
        with pytest.raises(error):
            decompressor.decompress(data)


def test_the_documented_defaults_can_be_passed():
    defaults = {"threads": 0, "executor": None, "memory_limit": None, "progress": None}
    archive = kkt.compress(DATA, None, model="store", **defaults)
    assert kkt.decompress(archive, output_limit=None, **defaults) == DATA
