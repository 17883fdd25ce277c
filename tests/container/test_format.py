"""The writer against docs/format.md and the plain reader."""

import re

import pytest
from archives import flipped, noise, stored, text
from reference import container as reference

import kkt_compress as kkt
from kkt_compress.container.checks import CRC16, CRC32
from kkt_compress.container.header import Header, decode_header, encode_header
from kkt_compress.container.recovery.repair import locate_flips
from kkt_compress.models.base import MAX_PARAMETERS

HEADER = Header(1, (), 0, 4096, 0, 0, 0, 0, last=True, ends_line=False, short=False)


def test_the_documented_example(pytestconfig):
    example = (pytestconfig.rootpath / "docs/format.md").read_text("utf-8").split("```")[1]
    columns = re.findall(r"^(?:[0-9A-F]{2} )+", example, re.MULTILINE)
    assert stored(b"hello") == bytes.fromhex("".join(columns))


def test_the_documented_crcs():
    assert CRC16.of(b"123456789") == reference.crc16(b"123456789") == 0x29B1
    assert CRC32.of(b"123456789") == reference.crc32(b"123456789") == 0xCBF43926


@pytest.mark.parametrize("size", [0, 1, 1023, 1024, 1025, 2048, 2049, 8192, 8193])
@pytest.mark.parametrize("block_size", [1024, 1 << 20])
@pytest.mark.parametrize("lines", [False, True])
def test_the_plain_reader_agrees(size, block_size, lines):
    archive = stored(text(size), block_size, lines=lines)
    assert reference.decode(archive + bytes(5) + archive) == 2 * text(size)


def test_the_plain_reader_sees_the_same_parameters(tmp_path):
    archive = kkt.compress(text(3000), order=9, block_size=1024)
    (tmp_path / "a").write_bytes(archive)
    assert list(reference.read_blocks(archive)) == [
        (
            block.header.model,
            block.header.parameters,
            archive[block.payload_position : block.end_position],
            block.size,
        )
        for block in kkt.blocks(tmp_path / "a")
    ]


def test_the_plain_reader_refuses_damage():
    archive = stored(b"hello")
    for bit in range(8 * len(archive)):
        with pytest.raises(reference.Invalid):
            reference.decode(flipped(archive, bit))


def test_the_worst_small_header_takes_24_bytes():
    assert len(encode_header(HEADER._replace(model=15, parameters=(15, 15)), bytes(8192))) == 24


@pytest.mark.parametrize("size", [0, 1, 1000, 4096])
@pytest.mark.parametrize("make", [text, noise])
@pytest.mark.parametrize("options", [{}, {"level": 1}, {"order": 20}], ids=str)
def test_a_small_input_has_at_most_24_bytes_of_overhead(size, make, options):
    archive = kkt.compress(make(size), **options)
    ((_, _, payload, _),) = reference.read_blocks(archive)
    assert len(archive) - len(payload) <= 24


@pytest.mark.parametrize("count", [11, 12, 13, MAX_PARAMETERS])
def test_the_longest_parameters_fit(count):
    parameters = (2**64 - 1,) * count
    assert decode_header(encode_header(HEADER._replace(parameters=parameters), b"")).parameters == parameters


def test_incompressible_data_hardly_grows():
    data = noise(3 << 20)
    archive = kkt.compress(data, block_size=1 << 20)
    assert len(archive) < 1.0001 * len(data) and kkt.decompress(archive) == data


def test_blocks_end_at_line_ends_where_they_can(tmp_path):
    data = b"a" * 1000 + b"\n" + b"b" * 2000 + b"\n" + b"c" * 100
    (tmp_path / "a").write_bytes(stored(data, lines=True))
    found = [(block.size, block.header.ends_line) for block in kkt.blocks(tmp_path / "a")]
    assert found == [(1001, True), (1024, False), (977, True), (100, False)]


@pytest.mark.parametrize(("crc", "size"), [(CRC16, 1), (CRC16, 8192), (CRC32, 2), (CRC32, 300_001)])
def test_a_crc_locates_a_flipped_bit(crc, size):
    data = noise(size)
    for bit in (0, 7, 4 * size + 1, 8 * size - 8, 8 * size - 1):
        places = list(locate_flips(crc, crc.of(data) ^ crc.of(flipped(data, bit)), size))
        assert bit in places and len(places) <= (3 if crc is CRC16 else 1)
