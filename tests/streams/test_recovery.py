import errno
import io
import itertools
import random
import re

import pytest
import samples
from archives import Pipe, flipped, forge, noise, pieces, stored

from kkt_compress import NotKktError, OutputLimitError, UnsupportedError, compress
from kkt_compress.container.header import MAGIC
from kkt_compress.streams import recovery
from kkt_compress.streams.jobs import list_blocks
from kkt_compress.streams.pool import Pool
from kkt_compress.streams.recovery import Loss, recover_file

BLOCK = 1024
DATA = noise(5 * BLOCK + 300)
ARCHIVE = stored(DATA)
PROSE = samples.prose(60_000)


def recover_all(archive, threads=1, source=io.BytesIO, **limit):
    output = io.BytesIO()
    with Pool(threads) as pool:
        result = recover_file(source(bytes(archive)), output, pool, **limit)
    assert result.size == len(output.getvalue())
    return output.getvalue(), result


def recover(archive, **how):
    """With zeros for the unverified bytes too, so that every other byte must be right."""
    output, result = recover_all(archive, **how)
    for loss in result.losses:
        if loss.unverified:
            output = overwritten(output, loss.start, loss.size, b"\0")
    return output, result


def blocks_of(archive):
    return list(list_blocks(io.BytesIO(archive)))


def overwritten(archive, position, count, filler=b"\xa5"):
    return archive[:position] + filler * count + archive[position + count :]


def without(data, *blocks):
    """What recovery should give when these blocks' headers are gone."""
    for block in blocks:
        data = data[: block.start] if block.header.last else overwritten(data, block.start, block.size, b"\0")
    return data


@pytest.mark.parametrize("source", [io.BytesIO, Pipe])
def test_an_intact_archive_loses_nothing(source):
    output, result = recover(ARCHIVE + bytes(9) + compress(b"") + ARCHIVE + ARCHIVE + bytes(3), source=source)
    assert (output, result.losses, result.repairs) == (3 * DATA, [], [])


@pytest.mark.parametrize("size", [0, 40, BLOCK + 20])
def test_every_flipped_bit_is_repaired(size):
    data = noise(size)
    archive = stored(data)
    blocks = blocks_of(archive)
    for bit in range(8 * len(archive)):
        if 60 < bit // 8 < BLOCK and bit % 37:
            continue
        output, result = recover(flipped(archive, bit))
        hit = [block.position for block in blocks if block.position <= bit // 8 < block.end_position]
        assert (output, result.losses, result.repairs) == (data, [], hit), bit


def test_a_flip_in_every_header_and_every_payload_is_repaired():
    damaged = ARCHIVE
    for index, block in enumerate(blocks_of(ARCHIVE)):
        damaged = flipped(flipped(damaged, 8 * block.position + 13 * index), 8 * block.end_position - 9)
    output, result = recover(damaged)
    assert (output, result.losses, len(result.repairs)) == (DATA, [], 6)


def test_a_flip_in_a_modelled_block_is_repaired_on_threads():
    data = b"".join(b"line %d of the text\n" % n for n in range(4000))
    archive = compress(data, level=1, block_size=1 << 15)
    output, result = recover(flipped(archive, 4 * len(archive)), threads=2)
    assert (output, result.losses, len(result.repairs)) == (data, [], 1)


def test_damage_that_looks_like_one_flip_is_not_accepted():
    """Adding the CRC's own polynomial leaves the CRC as it was: only the checksum can tell."""
    block = blocks_of(ARCHIVE)[1]
    damaged = bytearray(flipped(ARCHIVE, 8 * block.payload_position + 3))
    for index, byte in enumerate((0x1DB710641).to_bytes(5, "little")):
        damaged[block.payload_position + 100 + index] ^= byte
    output, result = recover(damaged)
    assert (output, result.losses) == (without(DATA, block), [Loss(BLOCK, BLOCK, True, True)])


@pytest.mark.parametrize("filler", [b"\0", b"\xa5"])
def test_any_set_of_destroyed_headers_loses_only_those_blocks(filler):
    blocks = blocks_of(ARCHIVE)
    for count in (1, 2, 3):
        for lost in itertools.combinations(blocks, count):
            damaged = ARCHIVE
            for block in lost:
                damaged = overwritten(damaged, block.position, block.header_size, filler)
            output, result = recover(damaged)
            assert output == without(DATA, *lost)[: max(block.stop for block in blocks if block not in lost)]
            assert result.losses


def test_neighbouring_losses_are_named_as_one_range():
    blocks = blocks_of(ARCHIVE)
    output, result = recover(overwritten(ARCHIVE, blocks[1].end_position - 50, 1200))
    assert output == without(DATA, *blocks[1:4])
    assert result.losses == [Loss(BLOCK, BLOCK, True, True), Loss(2 * BLOCK, 2 * BLOCK, True)]


@pytest.mark.parametrize("change", [-700, -1, 1, 700])
def test_bytes_removed_from_or_added_to_a_payload(change):
    block = blocks_of(ARCHIVE)[2]
    at = block.payload_position + 10
    output, result = recover(ARCHIVE[:at] + b"x" * change + ARCHIVE[at - min(change, 0) :])
    assert output == without(DATA, block)
    assert result.losses[0] == Loss(2 * BLOCK, BLOCK + min(change, 0), True, True)
    assert sum(loss.size for loss in result.losses) == BLOCK


def test_a_truncated_archive_gives_its_whole_blocks():
    blocks = blocks_of(ARCHIVE)
    for length in range(0, len(ARCHIVE), 7):
        output, result = recover(ARCHIVE[:length])
        whole = max((block.stop for block in blocks if block.end_position <= length), default=0)
        assert output[:whole] == DATA[:whole] and not any(output[whole:])
        assert result.losses[0].start == whole


@pytest.mark.parametrize(
    ("order", "lost"),
    [
        ("021345", ""),
        ("102345", ""),
        ("0112345", ""),
        ("0012345", ""),
        ("012354", ""),
        ("01345", "2"),
        ("12345", "0"),
    ],
)
def test_dropped_repeated_and_reordered_blocks(order, lost):
    parts, blocks = pieces(ARCHIVE), blocks_of(ARCHIVE)
    output, result = recover(b"".join(parts[int(digit)] for digit in order))
    assert output == without(DATA, *(blocks[int(digit)] for digit in lost))
    assert bool(result.losses) == bool(lost)


@pytest.mark.parametrize("index", range(6))
def test_a_foreign_block_is_left_out(index):
    parts = pieces(ARCHIVE)
    parts[index] = pieces(stored(noise(len(DATA), seed=9)))[index]
    output, result = recover(b"".join(parts))
    assert output == without(DATA, blocks_of(ARCHIVE)[index]) and result.losses


@pytest.mark.parametrize("inner_block", [1024, 4096, 1 << 20])
@pytest.mark.parametrize("inner_text", [False, True])
@pytest.mark.parametrize(("before", "after"), [(0, 0), (700, 900), (4096, 5000), (9000, 9000)])
@pytest.mark.parametrize("inner_size", [1500, 20000])
def test_a_nested_archive_is_not_mistaken_for_the_outer_one(
    inner_block, inner_text, before, after, inner_size
):
    content = (
        bytes(random.Random(1).choices(b"abcd", k=3 * inner_size)) if inner_text else noise(inner_size, 2)
    )
    inner = compress(content, level=1, block_size=inner_block)
    data = noise(before, 3) + inner + noise(after, 4)
    archive = stored(data, 4096)
    for block in blocks_of(archive):
        output, result = recover(overwritten(archive, block.position + 3, block.header_size - 3))
        assert output == without(data, block) and result.losses
        output, result = recover(overwritten(archive, block.end_position - 2, 2))
        assert output == overwritten(data, block.start, block.size, b"\0")
        output, result = recover(archive[: block.end_position - 1])
        assert output == data[: block.start] + bytes(block.size)


def test_a_nested_archive_is_recognised_though_a_block_edge_splits_one_of_its_headers():
    """Both have one block size, so the nested blocks would fit the outer stream."""
    inner = compress(bytes(random.Random(1).choices(b"abcd", k=60000)), level=1, block_size=4096)
    split = blocks_of(inner)[-5].position + 5
    data = noise(4 * 4096 - split) + inner
    archive = stored(data, 4096)
    block = blocks_of(archive)[4]
    assert recover(archive[: block.end_position - 1])[0] == data[: block.start] + bytes(block.size)
    assert recover(overwritten(archive, block.position + 3, block.header_size - 3))[0] == without(data, block)


@pytest.mark.parametrize("second", [DATA, noise(3000, 5), noise(90, 6)], ids=["same", "other", "small"])
def test_damage_in_one_stream_spares_the_other(second):
    archive, data = ARCHIVE + stored(second), DATA + second
    for block in blocks_of(archive):
        output, result = recover(overwritten(archive, block.position + 3, 10))
        kept = b"" if block.header.last else bytes(block.size)
        assert output == data[: block.start] + kept + data[block.stop :] and len(result.losses) == 1


def test_random_damage_never_gives_wrong_bytes():
    rng, blocks = random.Random(0), blocks_of(ARCHIVE)
    for _ in range(300):
        damaged = ARCHIVE
        for _ in range(rng.randint(1, 3)):
            at, lengths = rng.randrange(len(damaged) + 1), [0, 1, 9, 600, 1500]
            damaged = damaged[:at] + rng.randbytes(rng.choice(lengths)) + damaged[at + rng.choice(lengths) :]
        intact = [block for block, part in zip(blocks, pieces(ARCHIVE), strict=True) if part in damaged]
        if intact:
            output, result = recover(damaged)
            assert all(output[block.start : block.stop] == DATA[block.start : block.stop] for block in intact)
            assert all(byte in (0, true) for byte, true in zip(output, DATA, strict=False))
            assert output == DATA or result.losses


def test_a_stream_appended_to_a_cut_one_is_found():
    output, result = recover(ARCHIVE[:1500] + ARCHIVE)
    assert output == DATA[:BLOCK] + bytes(BLOCK) + DATA
    kept = 1500 - blocks_of(ARCHIVE)[1].payload_position
    assert result.losses == [
        Loss(BLOCK, kept, True, True),
        Loss(BLOCK + kept, BLOCK - kept, True),
        Loss(2 * BLOCK, None, False),
    ]


def test_short_streams_appended_to_a_cut_modelled_block_are_found():
    archive = compress(PROSE, level=1)
    output, _ = recover(archive[:5000] + stored(b"one ") + stored(b"two"))
    assert output == bytes(len(PROSE)) + b"one two"


@pytest.mark.parametrize("model", ["store", "auto", "kkt"])
def test_a_cut_block_gives_its_start_as_unverified(model):
    archive = compress(PROSE, level=1, model=model, block_size=1 << 15)
    output, result = recover_all(archive[:-100], threads=2)
    unverified, lost = result.losses
    assert unverified == Loss(1 << 15, lost.start - (1 << 15), True, True)
    assert output == PROSE[: lost.start] + bytes(lost.size) and lost.size < 1000


def test_a_modelled_block_ends_at_a_blank_sector_and_a_stored_one_goes_on():
    output, result = recover_all(overwritten(compress(PROSE, level=1), 4096, 512, b"\0"))
    kept = result.losses[0].size
    assert output == PROSE[:kept].ljust(len(PROSE), b"\0") and kept > 8000
    output, result = recover_all(overwritten(stored(PROSE, 1 << 20), 4096, 512, b"\0"))
    assert sum(map(int.__ne__, output, PROSE)) == 512 and result.losses == [Loss(0, len(PROSE), True, True)]


@pytest.mark.parametrize("sector", range(len(ARCHIVE) // 512))
def test_an_unreadable_sector_is_damage_like_any_other(sector):
    class Failing(io.BytesIO):
        def read(self, size):
            if self.tell() < 512 * (sector + 1) and self.tell() + size > 512 * sector:
                raise OSError(errno.EIO, "Input/output error")
            return super().read(size)

    output, result = recover_all(ARCHIVE, source=Failing)
    blank_output, blank = recover_all(overwritten(ARCHIVE, 512 * sector, 512, b"\0"))
    assert (output, result.losses, result.unreadable) == (blank_output, blank.losses, 512)


@pytest.mark.parametrize("model", ["store", "auto"])
@pytest.mark.parametrize("gap", [0, 700])
def test_archives_in_a_cut_or_damaged_block_stay_its_content(model, gap):
    """The gap is that between the members of a tar."""
    parts = [stored(noise(size, size)) + bytes(gap) for size in (900, 3000, 50, 5000, 2000) * 3]
    data = b"".join(part + PROSE[: gap // 7] for part in parts) if gap else b"".join(parts)
    archive = compress(data, level=1, model=model, block_size=1 << 13)
    inner_ends = [match.start() for match in re.finditer(MAGIC, archive)]
    for length in (*range(100, len(archive), 997), *inner_ends[1:]):
        output, _ = recover_all(archive[:length])
        assert len(output) <= len(data)
        assert all(byte in (0, true) for byte, true in zip(output, data, strict=False)), length
    for block in blocks_of(archive)[1:]:
        output, _ = recover(overwritten(archive, block.position - 100, 200, b"\0"))
        assert len(output) <= len(data)
        assert all(byte in (0, true) for byte, true in zip(output, data, strict=False)), block


def test_the_output_limit_covers_blocks_and_zeros():
    assert recover(ARCHIVE, output_limit=len(DATA))[0] == DATA
    for archive in (ARCHIVE, forge(b"rescued", offset=1 << 20, previous=5)):
        with pytest.raises(OutputLimitError):
            recover(archive, output_limit=len(DATA) - 1)


def test_trailing_garbage_may_have_been_a_stream():
    assert recover(ARCHIVE + b"garbage")[1].losses == [Loss(len(DATA), None, False)]


def test_a_bogus_offset_does_not_fill_the_disk():
    output, result = recover(forge(b"rescued", offset=1 << 50, previous=5))
    assert (output, result.losses) == (b"rescued", [Loss(0, 1 << 50, False)])


def test_many_bogus_sizes_share_one_allowance(monkeypatch):
    monkeypatch.setattr(recovery, "FILL_AT_LEAST", 1 << 20)
    output, result = recover(100 * forge(b"x", size=1 << 19))
    assert len(output) == 1 << 20 and not result.losses[-1].filled


def test_false_headers_cost_linear_reading():
    class Counting(io.BytesIO):
        total = 0

        def read(self, size):
            Counting.total += len(data := super().read(size))
            return data

    false_headers = (MAGIC + b"\x82\0\0" + bytes(58)) * 6000  # each claims 128 KiB
    output, _ = recover(false_headers + ARCHIVE, source=Counting)
    assert output == DATA and Counting.total < 6000 * (1 << 17) // 4


def test_other_formats_are_named():
    with pytest.raises(NotKktError, match="gzip"):
        recover(b"\x1f\x8b" + bytes(50))
    with pytest.raises(UnsupportedError):
        recover(forge(b"x", version=2))
