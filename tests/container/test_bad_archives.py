import io
import itertools
import pickle
import tracemalloc
import zlib

import pytest
from archives import Pipe, flipped, forge, frame, noise, pieces, stored, text

import kkt_compress as kkt
from kkt_compress.container.block import encode_block
from kkt_compress.container.integers import encode_integers
from kkt_compress.container.reader import Reader, resembles_archive
from kkt_compress.container.splitter import Splitter
from kkt_compress.models import store
from kkt_compress.models.base import Settings, ignore_progress
from kkt_compress.streams.jobs import list_blocks, quick_check

DATA = noise(2100)
ARCHIVE = stored(DATA)


def read_file(archive):
    with kkt.open(io.BytesIO(archive)) as file:
        return file.read()


def check_quickly(archive):
    quick_check(io.BytesIO(archive))


def decompress_incrementally(archive):
    decompressor = kkt.KktDecompressor()
    decompressor.decompress(archive)
    if not decompressor.eof:
        raise kkt.TruncatedError


READERS = [kkt.decompress, read_file, check_quickly]


@pytest.mark.parametrize(
    "read", [*READERS, decompress_incrementally, lambda data: list(list_blocks(Pipe(data)))]
)
def test_every_proper_prefix_is_truncated(read):
    for length in range(len(ARCHIVE)):
        with pytest.raises(kkt.TruncatedError):
            read(ARCHIVE[:length])


def test_a_cut_second_stream_is_truncated():
    small = stored(b"small")
    for length in range(1, len(small)):
        with pytest.raises(EOFError):
            kkt.decompress(small + bytes(3) + small[:length])


def test_listing_finds_a_cut_in_a_payload_that_it_seeks_over():
    with pytest.raises(kkt.TruncatedError):
        list(list_blocks(io.BytesIO(stored(bytes(50_000), 1 << 20)[:-1])))


@pytest.mark.parametrize("read", [kkt.decompress, check_quickly])
@pytest.mark.parametrize(
    "make",
    [
        lambda: stored(b""),
        lambda: 2 * stored(b"small"),
        lambda: ARCHIVE,
        lambda: kkt.compress(b"ab" * 1100, order=8, block_size=1024),
    ],
    ids=["empty", "two streams", "stored", "modelled"],
)
def test_every_flipped_bit_is_corrupt_and_placed(read, make):
    archive = make()
    for block in list_blocks(io.BytesIO(archive)):
        for bit in range(8 * block.position, 8 * block.end_position):
            with pytest.raises(kkt.CorruptError) as caught:
                read(flipped(archive, bit))
            assert caught.value.position == block.position


@pytest.mark.parametrize("read", READERS)
def test_only_the_blocks_in_order_are_accepted(read):
    parts = pieces(ARCHIVE)
    for count in range(1, 5):
        for order in itertools.product(range(3), repeat=count):
            if order != (0, 1, 2):
                with pytest.raises((kkt.CorruptError, kkt.TruncatedError)):
                    read(b"".join(parts[index] for index in order))


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("index", range(3))
def test_a_block_of_a_file_that_differs_only_at_its_start_is_foreign(read, index):
    parts = pieces(ARCHIVE)
    parts[index] = pieces(stored(b"?" + DATA[1:]))[index]
    with pytest.raises(kkt.CorruptError, match="another archive"):
        read(b"".join(parts))


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("garbage", [b"x", b"garbage!", bytes(5000) + b"x", b"\x1f\x8b\x08\0\0\0\0"])
def test_trailing_garbage(read, garbage):
    with pytest.raises(kkt.CorruptError, match="trailing garbage") as caught:
        read(ARCHIVE + garbage)
    assert caught.value.position == len(ARCHIVE) + len(garbage) - len(garbage.lstrip(b"\0"))


@pytest.mark.parametrize("zeros", [1, 5, 6, 7, 4095, 4096, 4097, 10_000])
def test_zeros_may_follow_a_stream_but_not_a_block(zeros):
    large = stored(DATA * 9, 1 << 20)
    archive = ARCHIVE + bytes(zeros) + large + bytes(zeros) + stored(b"end") + bytes(zeros)
    assert kkt.decompress(archive) == DATA * 10 + b"end"
    assert list(list_blocks(io.BytesIO(archive))) == list(list_blocks(Pipe(archive)))
    with pytest.raises(kkt.CorruptError):
        kkt.decompress(bytes(zeros).join(pieces(ARCHIVE)))


@pytest.mark.parametrize(
    ("lead", "message"),
    [
        (b"\x1f\x8b\x08", "gzip"),
        (b"\xfd7zXZ\0", "xz"),
        (b"\x28\xb5\x2f\xfd", "zstd"),
        (b"BZh9", "bzip2"),
        (b"a", "not a kkt file$"),
        (bytes(40), "not a kkt file$"),
    ],
)
def test_other_data_is_named(lead, message):
    assert not resembles_archive(lead)
    with pytest.raises(kkt.NotKktError, match=message):
        kkt.decompress(lead)


@pytest.mark.parametrize("read", [*READERS, decompress_incrementally])
@pytest.mark.parametrize("field", [{"version": 2}, {"flags": 9}, {"model": 999}])
def test_what_is_unknown_needs_a_newer_kkt(read, field):
    with pytest.raises(kkt.UnsupportedError, match="needs a newer kkt"):
        read(forge(b"data", **field))


def test_a_newer_version_may_have_any_body():
    with pytest.raises(kkt.UnsupportedError):
        kkt.decompress(frame(encode_integers([2]) + noise(40)))


@pytest.mark.parametrize("read", [kkt.decompress, read_file, decompress_incrementally])
@pytest.mark.parametrize(
    "archive",
    [
        forge(b"data", size=2**30 + 1),
        forge(b"data", size=2**30),
        forge(b"data", size=2**64 - 1),
        forge(b"data", payload_size=2**30),
        forge(b"data", payload_size=2**36),
        forge(b"data", payload_size=2**64 - 1),
        forge(b"data", parameters=(1,)),
        forge(b"data", parameters=(0,) * 65537),
        forge(b"data", offset=0),
        forge(b"data", offset=2**63),
        forge(b"data", offset=1, previous=2**32),
        forge(b"data", checksum=1),
        forge(b"data", flags=5),
        forge(b"", flags=0) + forge(b"data"),
        frame(encode_integers([1, 1, 4]) + bytes(8)),
        frame(bytes(20)),
        frame(b""),
        b"\x8fKT\xff\xff\xff",
    ],
    ids=itertools.count(),
)
def test_extreme_fields_with_valid_crcs_are_refused_in_little_memory(read, archive):
    tracemalloc.start()
    try:
        with pytest.raises(kkt.KktError):
            read(archive)
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()


def test_limits_apply_before_the_payload_is_read():
    header = forge(b"", size=1 << 30, payload_size=1 << 30)
    with pytest.raises(kkt.MemoryLimitError) as caught:
        kkt.decompress(header, memory_limit=200 << 20)
    assert (caught.value.needed, caught.value.limit) == (1 << 30, 200 << 20)
    with pytest.raises(kkt.OutputLimitError):
        kkt.decompress(header, output_limit=1000)


def test_a_payload_changed_under_a_repaired_crc_is_caught():
    archive = kkt.compress(text(9000), order=8, block_size=8192)
    block = next(list_blocks(io.BytesIO(archive)))
    payload = flipped(archive[block.payload_position : block.end_position], 99)
    body = archive[6 : block.header_size - 8] + zlib.crc32(payload).to_bytes(4)
    damaged = frame(body) + payload + archive[block.end_position :]
    check_quickly(damaged)
    with pytest.raises(kkt.CorruptError):
        kkt.decompress(damaged)


@pytest.mark.parametrize("edge", [2**31, 2**32, 2**62])
def test_offsets_cross_the_edges_of_fixed_width_integers(edge):
    (first, *_) = list_blocks(io.BytesIO(ARCHIVE))
    offset = edge - 1025
    before = first._replace(start=offset - 1024, header=first.header._replace(offset=offset - 1024))
    splitter = Splitter(1024, lines=False)
    splitter._offset, splitter._previous = offset, before.header.checksum
    rest = b"".join(
        b"".join(encode_block(data, chunk, store.MODEL, Settings("store"), ignore_progress))
        for data, chunk in splitter.split(memoryview(DATA))
    )
    assert [block.start for block in Reader(io.BytesIO(rest), before)] == [edge - 1025, edge - 1, edge + 1023]


@pytest.mark.parametrize(
    "error", [kkt.CorruptError("why", 7), kkt.MemoryLimitError(2 << 20, 1 << 20), kkt.OutputLimitError(5)]
)
def test_errors_survive_pickling(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), vars(copy)) == (str(error), vars(error))
