import pytest
from shell_tools import TEXT, blocks_of, flip, kkt, names, noise, read, stored, write

from kkt_compress import compress
from kkt_compress.container.header import encode_header

ARCHIVE = stored()
BLOCKS = blocks_of(ARCHIVE)


def wipe(data, start, length):
    return data[:start] + b"\xaa" * length + data[start + length :]


def without(data, start, stop):
    return data[:start] + bytes(stop - start) + data[stop:]


@pytest.mark.parametrize("index", [0, 1, 2])
def test_every_other_block_is_rescued_in_its_place(index):
    block = BLOCKS[index]
    write("a.kkt", wipe(ARCHIVE, block.position, 12))
    kkt("--recover", "a.kkt", "-o", "out", status=1, says=f"lost bytes {block.start}:{block.stop}, filled")
    assert read("out") == without(TEXT, block.start, block.stop)


@pytest.mark.parametrize("index", [0, 1, 2])
def test_a_damaged_payload_is_written_as_unverified(index):
    block = BLOCKS[index]
    write("a.kkt", wipe(ARCHIVE, block.payload_position, 12))
    kkt("--recover", "a.kkt", "-o", "out", status=1, says=f"bytes {block.start}:{block.stop} are unverified")
    assert read("out") == wipe(TEXT, block.start, 12)


def test_a_cut_block_gives_its_start():
    says = ["bytes 3072:3400 are unverified", "lost bytes 3400:3500"]
    assert kkt("--recover", input=ARCHIVE[:-100], status=1, says=says) == without(TEXT, 3400, 3500)


def test_a_flipped_bit_is_repaired_with_status_0():
    archive = compress(TEXT, order=10, block_size=1024)
    block = blocks_of(archive)[1]
    for position in (block.position + 8, block.payload_position + 100):
        report = f"repaired a flipped bit in the block at offset {block.position}"
        assert kkt("--recover", input=flip(archive, position, 16), says=report) == TEXT


def test_a_cut_archive_gives_its_whole_blocks():
    kkt("--recover", write("a.kkt", ARCHIVE[: BLOCKS[2].position]), status=1, says="missing at byte 2048")
    assert read("a") == TEXT[:2048]


def test_an_archive_inside_a_damaged_stored_block_is_not_mistaken_for_the_outer_one():
    original = noise(1100) + compress(b"inner" * 50, model="store") + noise(2000)
    archive = stored(original)
    damaged = wipe(archive, blocks_of(archive)[1].position, 12)
    assert kkt("--recover", input=damaged, status=1, says="1024:2048") == without(original, 1024, 2048)


def test_a_bogus_offset_does_not_fill_the_disk():
    payload = TEXT[3072:]
    stray = encode_header(BLOCKS[3].header._replace(offset=1 << 50), payload) + payload
    write("a.kkt", ARCHIVE[: BLOCKS[3].position] + stray)
    kkt("--recover", "a.kkt", status=1, says="too many to fill")
    assert read("a") == TEXT


def test_without_anything_to_rescue_there_is_no_output():
    files = [write("a.kkt", TEXT).name, write("b.kkt", ARCHIVE[:9]).name]
    kkt("--recover", *files, status=1, says=["not a kkt file", "nothing could be recovered"])
    assert names() == files
