"""The JPEG transform: what it rebuilds, what it leaves plain, and what it refuses to decode."""

import random
import struct

import jpegs
import pytest
from jpegs import PROGRESSIVE, SEPARATE, SEQUENTIAL, photo, rebuilt, round_trip, written

from kkt_compress.encoder.packed.limits import limits_for
from kkt_compress.errors import CorruptError
from kkt_compress.models.base import Settings, ignore_progress
from kkt_compress.models.transforms import jpeg
from kkt_compress.models.transforms.jpeg import markers, planes
from kkt_compress.models.transforms.resizing import Meter, Overworked

END = 2  # the closing marker stays outside the range
SCRIPTS = pytest.mark.parametrize("scans", [SEQUENTIAL, SEPARATE, PROGRESSIVE], ids=["one", "two", "nine"])


def forward(data):
    return jpeg.forward(memoryview(data), [2], jpegs.meter())


def resized(data, width, height):
    at = max(data.find(b"\xff" + bytes([marker]) + b"\x00\x11") for marker in (0xC0, 0xC1, 0xC2)) + 5
    return data[:at] + struct.pack(">HH", height, width) + data[at + 4 :]


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"subsampling": 0, "quality": 92},
        {"subsampling": 1, "optimize": True},
        {"subsampling": 2, "quality": 30},
        {"mode": "L"},
        {"mode": "CMYK"},
        {"restart_marker_blocks": 7},
        {"restart_marker_rows": 1},
    ],
    ids=str,
)
def test_a_photo_is_rebuilt_and_shrinks(options, progressive):
    data = photo(331, 250, progressive=progressive, **options)
    size, packed = round_trip(data)
    assert size == len(data) - END
    assert packed < 0.82 * size


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("steps", [(1, 1), (300, 1)], ids=str)
def test_extreme_steps_still_gain(steps, progressive):
    data = photo(331, 250, progressive=progressive, qtables=[[step] * 64 for step in steps])
    size, packed = round_trip(data)
    assert size == len(data) - END
    assert packed < 0.88 * size


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("size", [(1, 1), (8, 8), (17, 9), (1, 700), (700, 1), (900, 500)], ids=str)
def test_any_shape(size, progressive):
    data = photo(*size, progressive=progressive)
    assert round_trip(data)[0] == len(data) - END


@SCRIPTS
@pytest.mark.parametrize(
    "options",
    [
        {"sampling": ((4, 1), (1, 1), (2, 1))},
        {"sampling": ((1, 1), (3, 2), (1, 4))},
        {"interval": 1},
        {"interval": 4},
        {"longest_run": 1},
        {"longest_run": 3, "interval": 11},
        {"largest": 16000},
    ],
    ids=str,
)
def test_the_choices_of_other_writers(scans, options):
    data = written(scans, **options)
    assert round_trip(data)[0] == len(data) - END


def test_padding_with_zeros_ends_what_is_transformed():
    data = written(size=(70, 330), pads=(0,))
    assert 0.8 * len(data) < round_trip(data)[0] < len(data) - END
    assert round_trip(written(PROGRESSIVE, pads=(0,)))[0] == 0


def test_a_progression_may_stop_early():
    data = written(PROGRESSIVE[:5])
    assert round_trip(data)[0] == len(data) - END


def test_bytes_between_scans_are_kept():
    data = written(SEPARATE)
    second = data.rindex(b"\xff\xda")
    data = data[:second] + b"junk\xff\x00\xff\xff" + jpegs.segment(0xFE, b"remark") + data[second:]
    assert round_trip(data)[0] == len(data) - END


@pytest.mark.parametrize("progressive", [False, True])
def test_a_cut_file_gains_on_its_start(progressive):
    data = photo(400, 400, progressive=progressive, quality=90)
    size, packed = round_trip(data[: len(data) * 4 // 5])
    assert size > len(data) // 2
    assert packed < 0.85 * size


@SCRIPTS
def test_every_cut_is_safe(scans):
    data = written(scans, size=(20, 20), interval=3)
    for length in range(data.index(b"\xff\xda") - 5, len(data), 7):
        assert round_trip(data[:length])[0] <= length


def test_damage_ends_the_range_at_the_row_before():
    data = bytearray(photo(200, 200))
    middle = len(data) * 2 // 3
    data[middle : middle + 2] = b"\xff\xd3"
    assert len(data) // 2 < round_trip(data)[0] <= middle


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param(b"\xff\xc1\x00\x11\x08", b"\xff\xc9\x00\x11\x08", id="arithmetic"),
        pytest.param(b"\xff\xc1\x00\x11\x08", b"\xff\xc3\x00\x11\x08", id="lossless"),
        pytest.param(b"\xff\xc1\x00\x11\x08", b"\xff\xc1\x00\x11\x0c", id="12 bits"),
        pytest.param(b"\x11\x08\x00\x2d", b"\x11\x08\x00\x00", id="no height"),
        pytest.param(b"\xff\xc4", b"\xff\xfe", id="no Huffman tables"),
        pytest.param(b"\xff\xdb", b"\xff\xfe", id="no steps"),
    ],
)
def test_other_kinds_stay_plain(old, new):
    assert forward(written().replace(old, new, 1)) is None


def test_a_scan_that_repeats_bits_ends_the_range():
    once = written(PROGRESSIVE[:3])
    assert round_trip(written(PROGRESSIVE[:3] + PROGRESSIVE[2:]))[0] == len(once) - END


def test_a_picture_that_fails_leaves_the_others_whole():
    good, bad = photo(), resized(photo(progressive=True), 160, 200)
    starts = [2, len(good) + 2, len(good + bad) + 2]
    assert round_trip(good + bad + good, starts)[0] == len(good + bad + good) - END


def test_pictures_share_what_the_model_learned():
    files = [photo(96, 96, seed=seed) for seed in range(12)]
    assert jpegs.packed_size(b"".join(files)) < sum(map(jpegs.packed_size, files)) - 50 * len(files)


def test_memory_is_flat_for_one_scan_and_limited_for_several():
    def layout(progressive, width, height):
        data = resized(photo(progressive=progressive), width, height)
        return planes.Layout(list(markers.Reader(data, 2)))

    assert layout(False, 6000, 4000).memory < 4 << 20
    assert layout(False, 65535, 65535).is_allowed(1 << 20)
    assert layout(True, 6000, 4000).is_allowed(1 << 20)
    assert not layout(True, 6000, 4000).is_allowed(10_000)
    assert not layout(True, 9000, 9000).is_allowed(1 << 24)


@pytest.mark.parametrize("level", [3, 6])
def test_the_encoder_has_the_memory_for_a_picture_that_fills_its_block(level):
    for size in (int(1.3**power) for power in range(26, 64)):
        limits = limits_for(Settings(level=level), size)
        assert size + limits.room(0, 0) + jpeg.memory(size) <= limits.memory <= 230 << 20


def test_a_stated_size_costs_no_more_than_the_data():
    for progressive in (False, True):
        data = resized(photo(progressive=progressive), 4000, 65535)
        assert jpeg.forward(memoryview(data), [2], Meter(100_000, ignore_progress)) is None


def test_the_inverse_works_in_slices_and_stops_when_the_meter_does():
    size, output, side = forward(photo(1200, 900))
    calls = []
    rebuilt(output, side, size, meter=lambda: Meter(1 << 40, calls.append))
    assert len(calls) > 10
    with pytest.raises(Overworked):
        rebuilt(output, side, size, meter=lambda: Meter(50_000, ignore_progress))


def test_a_cut_output_gives_a_true_start():
    data = photo(1200, 900) + photo(progressive=True)
    size, output, side = jpeg.forward(memoryview(data), [2, data.rindex(b"\xff\xd8") + 2], jpegs.meter())
    starts = [rebuilt(output[: len(output) * n // 8], side, size, cut=True) for n in range(8)]
    assert all(data.startswith(start) for start in starts)
    assert len(starts[-1]) > size // 2


def test_a_wrong_size_or_side_is_corrupt():
    size, output, side = forward(photo())
    for arguments in (side, size - 1), (side, size + 1), (side[:-1], size), (side + b"\0", size), (b"", size):
        with pytest.raises(CorruptError):
            rebuilt(output, *arguments)
    with pytest.raises(CorruptError):
        rebuilt(random.Random(0).randbytes(len(output)), side, size)
