"""What the default model unpacks, and the wrapper that it writes."""

import multiprocessing
import random
import subprocess
import sys
import zlib
from concurrent.futures import ProcessPoolExecutor

import jpegs
import pytest
import samples
from archives import forge
from packed_files import ZLIB, blocks_of, deflated, png, round_trip, zipped
from reference import container
from reference import wrapper as plain_wrapper

from kkt_compress import CorruptError, KktCompressor, MemoryLimitError, UnsupportedError, compress, decompress
from kkt_compress.encoder import auto, scout_for
from kkt_compress.encoder.packed import limits
from kkt_compress.encoder.packed.sites import Sites
from kkt_compress.models.base import MAX_PARAMETERS, Settings, ignore_progress
from kkt_compress.models.transforms.resizing import Kind
from kkt_compress.models.wrapper import MODEL, header
from kkt_compress.models.wrapper.header import Section, Stream

TEXT = samples.prose(60_000)
LONG = deflated(samples.prose(600_000), memory=5)
STORED_A = Stream(1, 1)  # of the payload b"a"


def described(archive):
    return " | ".join(block.describe() for block in blocks_of(archive))


def sections_of(archive):
    (block,) = blocks_of(archive)
    return header.read(block.header.parameters, block.size)


def wrapped(*sections, payload=b"a", size=1):
    return forge(payload, model=header.NUMBER, parameters=header.write(sections), size=size)


@pytest.fixture
def small_sections(monkeypatch):
    monkeypatch.setattr(limits, "SECTION_ROOMS", (1, 1, 1))
    monkeypatch.setattr(limits, "ROOM_UNITS", 128)  # so a section holds 128 KiB


@pytest.mark.parametrize(
    "data",
    [
        deflated(TEXT),
        b"%PDF-1.4\nstream\n" + deflated(TEXT, 9, ZLIB) + b"\nendstream",
        zipped(*(TEXT[start : start + 2000] for start in range(0, len(TEXT), 2000))),
        deflated(zipped(deflated(TEXT))),
        b"\x1f\x8b\x08\x1e" + bytes(6) + b"\2\0abname\0comment\0cc" + deflated(TEXT)[10:],
    ],
    ids=["gzip", "zlib", "zip", "nested", "gzip with every field"],
)
def test_packed_text_costs_little_more_than_the_text(data):
    headers = 30 * data.count(b"PK\3\4")
    assert len(round_trip(data)) < len(compress(TEXT)) * 1.01 + 200 + headers


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_png_becomes_its_pixels(channels):
    data = png(120, 100, channels)
    archive = round_trip(data)
    assert described(archive).startswith("png-chunks, deflate, png-filters")
    assert len(archive) < len(data) * 0.95


@pytest.mark.parametrize("options", [{"interlaced": 1}, {"filters": (0, 5)}], ids=str)
def test_an_unusual_png_keeps_its_filters(options):
    assert described(round_trip(png(120, 100, **options))).startswith("png-chunks, deflate to")


def test_a_jpeg_in_a_zip():
    data = zipped(jpegs.photo(320, 240), TEXT[:3000])
    archive = round_trip(data)
    assert "jpeg" in described(archive)
    assert len(archive) < len(data) * 0.9


def test_the_plain_decoder_agrees():
    data = zipped(TEXT[:2500], png(20, 20), deflated(TEXT[3000:5000], 1, ZLIB))
    archive = round_trip(data, level=3)
    assert "png-filters" in described(archive)
    assert container.decode(archive, plain_wrapper.MODELS) == data


@pytest.mark.parametrize("level", [1, 2])
def test_the_fast_levels_unpack_nothing(level):
    assert blocks_of(compress(deflated(TEXT), level=level))[0].model != "wrapper"


@pytest.mark.parametrize(
    "make", [samples.prose, samples.noise, samples.x86_64, samples.image, samples.records]
)
def test_ordinary_data_has_no_sites(make):
    assert Sites(make(300_000)).first() is None


def test_chance_signatures_are_no_sites():
    rng = random.Random(0)
    starts = b"x\x9c", b"x^", b"H\x89", b"\xff\xd8\xff\xe0\x00"
    assert Sites(b"".join(start + rng.randbytes(90) for start in starts * 2000)).first() is None


def test_text_imports_nothing_that_unpacks():
    script = "import sys, kkt_compress; kkt_compress.compress(b'x^2 + y^2 ' * 999); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.split()
    assert not [
        name for name in modules if name.endswith((b".wrapper", b".sections", b".jpeg", b".follower"))
    ]


def test_a_high_level_gives_up_contexts_before_it_gives_up_unpacking():
    rng = random.Random(0)
    lines = [samples.prose(300, seed) for seed in range(6)]
    text = b"".join(rng.choice(lines) for _ in range(2000))
    data = deflated(text)
    data += samples.noise(len(text) // 50 - len(data))
    assert sections_of(round_trip(data, level=9))[0].main.length > len(text)


def test_a_bomb_is_not_unpacked():
    assert "wrapper" not in [block.model for block in blocks_of(round_trip(deflated(bytes(20 << 20), 9)))]


def test_a_stream_of_empty_blocks():
    round_trip(b"x\x9c" + b"\0\0\0\xff\xff" * 5000)


def test_copies_of_a_packed_file_cost_no_more_than_they_would_packed(small_sections):
    for data in (LONG * 3, jpegs.photo(320, 240) * 4):
        assert len(round_trip(data)) <= len(compress(data, model="mix"))


def test_damaged_and_cut_streams_lose_nothing():
    rng, whole = random.Random(0), zipped(TEXT[:9000], png()) + png() + deflated(TEXT[:9000], memory=1)
    for _ in range(30):
        data = bytearray(whole[: rng.randrange(len(whole) // 2, len(whole))])
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        round_trip(bytes(data))


def test_a_long_stream_spans_sections(small_sections):
    archive = round_trip(LONG)
    assert len(sections_of(archive)) > 4
    assert all(section.main.length <= 128 << 10 for section in sections_of(archive))
    assert len(archive) < len(LONG) * 0.95


def test_plain_bytes_and_pictures_fill_sections(small_sections):
    data = samples.prose(300_000) + png(200, 150) + png(200, 150, seed=1) + png(300, 200) + TEXT
    assert len(sections_of(round_trip(data))) > 4


def test_a_stream_is_followed_from_block_to_block():
    archive = round_trip(LONG, block_size=50_000)
    assert [block.model for block in blocks_of(archive)[:3]] == ["wrapper"] * 3
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        assert compress(LONG, block_size=50_000, executor=executor) == archive
    compressor = KktCompressor(block_size=50_000)
    pieces = [compressor.compress(LONG[start : start + 7777]) for start in range(0, len(LONG), 7777)]
    assert b"".join(pieces) + compressor.flush() == archive


@pytest.mark.parametrize("level", [0, 6])
def test_deflate_blocks_that_are_longer_than_kkts(level):
    round_trip(deflated(samples.prose(150_000), level) + deflated(TEXT), block_size=9000)


def test_a_memory_limit_that_admits_plain_bytes_admits_packed_ones():
    limit = len(LONG) + auto.ENCODER.encode_memory(Settings(), len(LONG))
    assert decompress(compress(LONG, memory_limit=limit), memory_limit=limit) == LONG
    with pytest.raises(MemoryLimitError):
        compress(LONG, memory_limit=limit - 1)


@pytest.mark.parametrize("megabytes", [72, 100])
def test_with_less_memory_a_block_is_unpacked_in_shorter_sections(megabytes):
    data, settings, limit = LONG + jpegs.photo(320, 240), Settings(), megabytes << 20
    assert limits.limits_for(settings, len(data)).memory > limit
    encoder = auto.Scout(settings, lambda memory: memory <= limit).encoder_for(data, last=True)
    assert len(data) + encoder.encode_memory(settings, len(data)) <= limit
    coded = encoder.encode(data, settings, ignore_progress)
    assert MODEL.decode_memory(coded.parameters, len(data)) <= limit
    assert MODEL.decode(coded.parameters, coded.payload, len(data), ignore_progress) == data


def test_without_the_memory_to_unpack_a_block_is_plain():
    assert type(auto.Scout(Settings(), lambda memory: False).encoder_for(LONG, last=True)) is auto.Plain


def test_only_a_block_with_something_packed_asks_for_more_memory():
    settings = Settings()
    plain, packed = (scout_for(settings)(data, True) for data in (TEXT, LONG))
    assert plain.encode_memory(settings, len(TEXT)) == auto.ENCODER.encode_memory(settings, len(TEXT))
    assert packed.encode_memory(settings, len(LONG)) > plain.encode_memory(settings, len(LONG))
    assert limits.limits_for(settings, 16 << 20).memory + (16 << 20) < 220 << 20


@pytest.mark.parametrize("direction", [compress, decompress])
def test_progress_adds_up(direction, small_sections):
    data, reports = zipped(LONG), []
    direction(data if direction is compress else compress(data), progress=reports.append)
    assert sum(reports) == len(data)


def test_a_cut_payload_gives_the_start(small_sections):
    data = png(100, 100) + LONG
    coded = auto.ENCODER.encode(data, Settings(), ignore_progress)
    for tenths in range(11):
        payload = coded.payload[: len(coded.payload) * tenths // 10]
        start = MODEL.decode_partial(coded.parameters, payload, len(data), ignore_progress).start
        assert data.startswith(start)
        assert len(start) >= len(data) * (tenths - 2) // 10
    assert start == data


def test_many_parameters_are_packed():
    count = MAX_PARAMETERS // 8
    parameters = header.fitted(header.write([Section(1, {}, 0, 0, Stream(0), STORED_A)] * count))
    assert len(parameters) <= MAX_PARAMETERS
    payload = bytes(number % 251 for number in range(count))
    assert MODEL.decode(parameters, payload, count, ignore_progress) == payload
    assert plain_wrapper.decode(parameters, payload, count) == payload


def test_an_unknown_transform_needs_a_newer_kkt():
    with pytest.raises(UnsupportedError, match="needs a newer kkt"):
        decompress(wrapped(Section(1, {99: 1}, 0, 0, Stream(0), STORED_A)))


def test_the_limits_on_depth_and_expansion():
    section = Section(1, {}, 0, 0, Stream(0), STORED_A)
    for _ in range(header.MAX_DEPTH):
        assert decompress(wrapped(section)) == b"a"
        section = section._replace(main=Stream(1, 1, header.NUMBER, header.write([section])))
    with pytest.raises(CorruptError, match="one inside another"):
        decompress(wrapped(section))
    with pytest.raises(CorruptError, match="expands"):
        decompress(wrapped(Section(1, {}, 0, 0, Stream(0), Stream(header.MAX_EXPANSION + 1, 1))))


def test_sections_share_the_limit_on_expansion():
    section = Section(1, {}, 0, 0, Stream(0), Stream(header.MAX_EXPANSION + 1, 0, 1, (1, 1)))
    for method in (MODEL.decode_memory, MODEL.decode_work):
        with pytest.raises(CorruptError, match="expands"):
            method(header.write([section] * 100), 100)


def test_an_inner_wrapper_may_expand_as_far_as_the_block_allows():
    inner = Section(1, {}, 0, 0, Stream(0), Stream(1000, 1000))
    outer = Section(100, {}, 0, 0, Stream(0), Stream(1, 1000, header.NUMBER, header.write([inner])))
    assert MODEL.decode_memory(header.write([outer]), 100) > 1000


def test_only_the_outermost_parameters_may_be_packed():
    packed = header.packed(header.write([Section(1, {}, 0, 0, Stream(0), STORED_A)]))
    assert MODEL.decode(packed, b"a", 1, ignore_progress) == b"a"
    with pytest.raises(CorruptError, match="has packed parameters"):
        decompress(wrapped(Section(1, {}, 0, 0, Stream(0), Stream(1, 1, header.NUMBER, packed))))


def test_a_transform_is_listed_once():
    with pytest.raises(CorruptError, match="twice"):
        header.read((header.PLAIN, 1, 2, Kind.DIGITS, 1, Kind.DIGITS, 1), 1)


@pytest.mark.parametrize("lie", ["steps", "extents", "between"])
def test_a_section_is_held_to_its_header(lie):
    data = png(120, 100)
    coded = auto.ENCODER.encode(data, Settings(), ignore_progress)
    (section,) = header.read(coded.parameters, len(data))
    lies = {"steps": section.steps - 1, "extents": section.extents | {Kind.PNG_CHUNKS: 1}, "between": 1}
    with pytest.raises(CorruptError, match="than its header says"):
        MODEL.decode(
            header.write([section._replace(**{lie: lies[lie]})]), coded.payload, len(data), ignore_progress
        )


def test_a_wrong_checksum_in_a_trailer_is_kept():
    round_trip(zlib.compress(TEXT)[:-1] + b"?")
