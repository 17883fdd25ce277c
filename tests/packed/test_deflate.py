"""The deflate transform, against zlib's streams and against its plain twin."""

import subprocess
import zlib

import pytest
import samples
from packed_files import RAW, ZLIB, deflated, wayward
from reference.container import Cursor
from reference.wrapper import undo_deflate

from kkt_compress.encoder.packed import habits
from kkt_compress.encoder.packed.deflate import after
from kkt_compress.models.base import ignore_progress
from kkt_compress.models.transforms import deflate
from kkt_compress.models.transforms.deflate.state import Status
from kkt_compress.models.transforms.resizing import Meter, Overworked

LONG = samples.prose(150_000) + samples.records(60_000) + samples.noise(70_000) + samples.markup(60_000)
SHORT = samples.prose(5000) + bytes(700) + samples.noise(400) + samples.records(1500)
# Frequencies that grow like Fibonacci's numbers ask for codes of over 15 bits.
SKEWED = b"".join(bytes([byte]) * round(1.62**byte) for byte in range(1, 19))
ZLIB_OPTIONS = [
    *({"level": level} for level in range(10)),
    *(
        {"strategy": strategy}
        for strategy in (zlib.Z_FILTERED, zlib.Z_HUFFMAN_ONLY, zlib.Z_RLE, zlib.Z_FIXED)
    ),
    {"memory": 1},
    {"memory": 9, "level": 9},
    {"window": -10, "level": 4},
]


def meter():
    return Meter(1 << 40, ignore_progress)


def inflate(stream, lead=0, window=b"", room=1 << 19):
    return deflate.inflate(memoryview(stream), lead, window, memoryview(bytearray(room)), meter())


def transformed(inflated):
    """The range's bytes and its side data, with which the inverse has given those back."""
    size, side = deflate.forward(inflated, *habits.guess(inflated, None, meter()))
    rebuilt = memoryview(bytearray(size))
    assert deflate.inverse(inflated.plain, memoryview(side), rebuilt, False, meter()) == size
    assert rebuilt == inflated.packed[:size]
    return bytes(rebuilt), side


def assert_twin_agrees(inflated):
    original, side = transformed(inflated)
    assert undo_deflate(bytes(inflated.plain), Cursor(side), len(original)) == original


@pytest.mark.skipif("ng" in zlib.ZLIB_RUNTIME_VERSION, reason="this Python's zlib is zlib-ng")
@pytest.mark.parametrize("options", ZLIB_OPTIONS, ids=str)
def test_zlibs_corrections_cost_under_one_percent(options):
    stream = deflated(LONG, **{"window": RAW} | options)
    inflated = inflate(stream)
    original, side = transformed(inflated)
    assert (inflated.plain, original) == (LONG, stream)
    assert len(side) < len(stream) / 100


@pytest.mark.parametrize("level", "169")
def test_gzips_corrections_cost_under_one_percent(level):
    stream = subprocess.run(["gzip", f"-n{level}"], input=LONG, capture_output=True, check=True).stdout[10:]
    original, side = transformed(inflate(stream))
    assert original == stream[:-8]  # its CRC and length stay plain
    assert len(side) < len(stream) / 100


@pytest.mark.parametrize("options", [*ZLIB_OPTIONS, {"flush_every": 900}], ids=str)
def test_the_plain_twin_rebuilds_zlibs_streams(options):
    assert_twin_agrees(inflate(deflated(SHORT, **{"window": RAW} | options)))


def test_the_plain_twin_limits_code_lengths():
    assert_twin_agrees(inflate(deflated(SKEWED, window=ZLIB, strategy=zlib.Z_HUFFMAN_ONLY), lead=16))


@pytest.mark.parametrize("seed", range(8))
def test_a_compressor_with_no_habits(seed):
    data = samples.noise(6000, seed) + SHORT  # the noise leaves room for long corrections
    stream = wayward(data, seed)
    inflated = inflate(stream)
    assert zlib.decompress(stream, RAW) == inflated.plain == data
    assert_twin_agrees(inflated)


def test_a_stream_in_pieces_that_share_bytes():
    stream, pieces, lead, window = deflated(SHORT * 2, window=RAW, memory=1), [], 0, b""
    while rest := stream[sum(map(len, pieces)) :]:
        inflated = inflate(rest, lead, window, room=len(window) + 8000)
        assert_twin_agrees(inflated)
        pieces.append(transformed(inflated)[0])
        lead, window = after(inflated).lead, after(inflated).window
    assert len(pieces) > 1
    assert b"".join(pieces) == stream


def test_a_cut_stream_gives_its_whole_blocks():
    inflated = inflate(deflated(LONG, window=RAW, memory=4)[:20_000])
    assert inflated.status == Status.CUT
    assert len(transformed(inflated)[0]) > 17_000


def test_the_start_of_the_plain_bytes_gives_the_start_of_the_stream():
    inflated = inflate(deflated(SHORT, window=RAW, memory=1))
    original, side = transformed(inflated)
    for length in range(0, len(SHORT), 97):
        target = memoryview(bytearray(len(original)))
        filled = deflate.inverse(inflated.plain[:length], memoryview(side), target, True, meter())
        assert original.startswith(target[:filled])
    assert filled > len(original) * 0.8


def test_the_meter_stops_a_slow_search():
    inflated = inflate(deflated(samples.dna(100_000), 9, RAW))
    with pytest.raises(Overworked):
        habits.guess(inflated, None, Meter(100_000, ignore_progress))
