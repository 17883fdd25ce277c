"""Long windows, patches, dictionaries and rsyncable output, through the API."""

import contextlib
import io
import pickle
import random
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

import kkt_compress as kkt
from kkt_compress.container import linked
from kkt_compress.container.header import encode_header
from kkt_compress.encoder.linked import nested, runs
from kkt_compress.models.base import Settings, ignore_progress
from kkt_compress.models.linked import reference
from kkt_compress.streams.options import open_reference
from kkt_compress.streams.pool import Pool
from kkt_compress.streams.recovery import recover_file

BLOCK = 1 << 15


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def records(count, seed=0):
    rng = random.Random(seed)
    words = [bytes(random.Random(n).choices(b"abcdefghijklmnop", k=7)) for n in range(200)]
    return [
        b'{"id": %d, "text": "%s"}\n' % (rng.randrange(10**4), b" ".join(rng.choices(words, k=12)))
        for _ in range(count)
    ]


def edited(data, count, seed=0):
    rng, data = random.Random(seed), bytearray(data)
    for _ in range(count):
        place = rng.randrange(len(data))
        data[place : place + rng.randrange(9)] = rng.randbytes(rng.randrange(9))
    return bytes(data)


def program(padding):
    """Functions that call each other, with `padding` bytes in the middle."""
    rng, code = random.Random(1), bytearray()
    places = [30 * n + padding * (n >= 1000) for n in range(2000)]
    for place in places:
        code += bytes(place - len(code)) + rng.randbytes(25) + b"\xe8"
        code += struct.pack("<i", rng.choice(places) - len(code) - 4)
    return bytes(code)


def blocks(archive):
    return kkt.blocks(io.BytesIO(archive))


def recovered(archive, **given):
    output = io.BytesIO()
    with Pool(1) as pool:
        result = recover_file(io.BytesIO(archive), output, pool, reference=open_reference(**given))
    return output.getvalue(), result.losses


FIRST = noise(4 * BLOCK)
SNAPSHOTS = FIRST + edited(FIRST, 40) + noise(BLOCK, 1) + edited(edited(FIRST, 40), 40, 1)
OLD = b"".join(records(600))
NEW = edited(OLD, 10) + b"".join(records(20, 1))
CASES = {
    "long": (SNAPSHOTS, {"long": True, "block_size": BLOCK}, {}),
    "patch": (NEW, {"block_size": BLOCK}, {"patch_from": OLD}),
    "program": (program(48), {}, {"patch_from": program(0)}),
    "dictionary": (b"".join(records(5, 2)), {}, {"dictionary": kkt.Dictionary(OLD)}),
    "all": (NEW + FIRST + NEW, {"long": 20, "rsyncable": True, "block_size": BLOCK}, {"patch_from": OLD}),
}


@pytest.fixture(scope="module")
def snapshots():
    return kkt.compress(SNAPSHOTS, long=True, block_size=BLOCK)


@pytest.mark.parametrize("name", CASES)
def test_every_way_in_and_out_agrees(name):
    data, options, given = CASES[name]
    archive = kkt.compress(data, threads=1, **options, **given)
    compressor = kkt.KktCompressor(threads=3, **options, **given)
    pieces = [compressor.compress(data[start : start + 9999]) for start in range(0, len(data), 9999)]
    assert b"".join(pieces) + compressor.flush() == archive
    assert kkt.decompress(archive * 2, threads=3, output_limit=2 * len(data), **given) == data * 2
    assert kkt.KktDecompressor(**given).decompress(archive) == data
    with ThreadPoolExecutor(2) as executor:
        assert kkt.decompress(archive, executor=executor, **pickle.loads(pickle.dumps(given))) == data
    for block in blocks(archive):
        assert kkt.read_block(io.BytesIO(archive), block, **given) == data[block.start : block.stop]
    rng = random.Random(0)
    with kkt.open(io.BytesIO(archive * 2), **given) as file:
        for _ in range(4):
            place = file.seek(rng.randrange(2 * len(data)))
            assert file.read(3 * BLOCK) == (data * 2)[place : place + 3 * BLOCK]


@pytest.mark.parametrize("size", [0, 1, 2, 13, 1500])
@pytest.mark.parametrize("given", [b"", b"x", OLD[:2000]], ids=len)
@pytest.mark.parametrize("option", ["patch_from", "dictionary"])
def test_tiny_inputs_and_references(size, given, option):
    for data in (OLD[:size], noise(size), bytes(size)):
        archive = kkt.compress(data, 1, long=True, rsyncable=True, block_size=1024, **{option: given})
        assert kkt.decompress(archive, **{option: given}) == data


def test_edited_repeats_cost_little(snapshots):
    assert len(snapshots) < 5 * BLOCK * 1.03
    assert len(kkt.compress(SNAPSHOTS, block_size=BLOCK)) > len(SNAPSHOTS)


def test_the_window_slides_and_is_charged():
    archive = kkt.compress(FIRST * 4, long=len(FIRST), block_size=BLOCK)
    assert len(archive) < 1.02 * len(FIRST)
    assert max(block.window() for block in blocks(archive)) == len(FIRST) + BLOCK
    needed = max(block.memory() for block in blocks(archive))
    assert kkt.decompress(archive, memory_limit=needed) == FIRST * 4
    with pytest.raises(kkt.MemoryLimitError):
        kkt.decompress(archive, memory_limit=needed - 1)
    assert len(kkt.compress(FIRST * 2, long=BLOCK, block_size=BLOCK)) > 2 * len(FIRST)


def test_an_ordinary_block_is_charged_for_the_window_around_it():
    data = FIRST + OLD[:BLOCK] + FIRST
    long, plain = (kkt.compress(data, long=long, block_size=BLOCK) for long in (True, False))
    replaced, ordinary = blocks(long)[4], blocks(plain)[4]
    mixed = long[: replaced.position] + plain[ordinary.position : ordinary.end_position]
    needed = ordinary.memory() + len(FIRST)
    assert kkt.KktDecompressor(memory_limit=needed).decompress(mixed) == data[: 5 * BLOCK]
    with pytest.raises(kkt.MemoryLimitError):
        kkt.KktDecompressor(memory_limit=needed - 1).decompress(mixed)


def test_restoring_a_dictionary_is_charged_to_each_block():
    shared = kkt.Dictionary(OLD[:2000])
    with pytest.raises(kkt.OutputLimitError):
        kkt.decompress(kkt.compress(b"x", 9, dictionary=shared) * 10, dictionary=shared, output_limit=5000)
    archive = kkt.compress(NEW[:4096], 9, dictionary=shared, block_size=1024)
    assert kkt.decompress(archive, dictionary=shared, output_limit=4096) == NEW[:4096]


def test_a_block_fetches_only_what_it_needs(monkeypatch):
    archive = kkt.compress(FIRST * 2, long=True, block_size=BLOCK)
    fetched, decode = [], linked.decode_parts
    monkeypatch.setattr(
        linked, "decode_parts", lambda *given: fetched.append(given[1].start) or decode(*given)
    )
    assert kkt.read_block(io.BytesIO(archive), blocks(archive)[6]) == FIRST[2 * BLOCK : 3 * BLOCK]
    assert fetched == [2 * BLOCK]


def test_damage_costs_a_block_and_what_is_copied_from_it():
    data = FIRST + noise(BLOCK // 2, 1) + FIRST
    archive = bytearray(kkt.compress(data, long=True, block_size=BLOCK))
    second = blocks(archive)[1]
    archive[second.payload_position + 99] ^= 4
    assert recovered(archive) == (data, [])
    archive[second.position : second.end_position] = bytes(second.compressed_size)
    output, losses = recovered(archive)
    assert output == data.replace(FIRST[BLOCK : 2 * BLOCK], bytes(BLOCK))
    assert [(loss.start, loss.size) for loss in losses] == [(BLOCK, BLOCK), (11 * BLOCK // 2, BLOCK)]


@pytest.mark.parametrize("name", CASES)
def test_a_cut_archive_gives_only_right_bytes_and_zeros(name):
    data, options, given = CASES[name]
    archive = kkt.compress(data, **options, **given)
    for lost in (5, blocks(archive)[-1].header.payload_size // 3):
        output, losses = recovered(archive[:-lost], **given)
        assert losses and any(output)
        assert all(byte in (0, right) for byte, right in zip(output, data, strict=False))


def test_a_stream_with_too_many_parameters_gets_a_simpler_model():
    stream, _ = nested.encode_nested(OLD, nested.MIX, Settings(), ignore_progress, room=0)
    assert stream.numbers() == (len(OLD), len(OLD), 0, 0)


def test_patches_are_small():
    assert len(kkt.compress(NEW, patch_from=OLD)) < 900
    assert len(kkt.compress(program(48), patch_from=program(0))) < 500  # a thousand addresses have changed


def test_changed_text_is_coded_as_gaps_where_that_is_shorter(monkeypatch):
    lines = records(600)
    lines[::8] = [line[:-20] + other[-20:] for line, other in zip(lines[::8], records(75, 1), strict=True)]
    archive = kkt.compress(new := b"".join(lines), patch_from=OLD)
    assert kkt.decompress(archive, patch_from=OLD) == new
    monkeypatch.setattr(runs, "edits_are_text", lambda *_: False)
    assert len(archive) < 0.9 * len(kkt.compress(new, patch_from=OLD))


def test_a_mapped_base_must_not_change(tmp_path, monkeypatch):
    monkeypatch.setattr(reference, "MAX_READ", 0)
    (path := tmp_path / "old").write_bytes(OLD)
    base = kkt.Dictionary(path)
    assert kkt.compress(NEW, patch_from=base) == kkt.compress(NEW, patch_from=OLD)
    with pytest.raises(ValueError, match="own base"):
        kkt.open(path, "wb", patch_from=base)
    path.write_bytes(OLD + b"more")
    with pytest.raises(OSError, match="changed"):
        kkt.compress(NEW, patch_from=base)


def test_a_dictionary_serves_many_threads_and_remembers_no_record():
    lines, shared = records(40, 3), kkt.Dictionary(OLD)
    with ThreadPoolExecutor(4) as executor:
        archives = [*executor.map(lambda line: kkt.compress(line, dictionary=shared), lines)]
    assert archives[-1] == kkt.compress(lines[-1], dictionary=OLD)
    assert [kkt.decompress(archive, dictionary=shared) for archive in reversed(archives)] == lines[::-1]
    assert sum(map(len, archives)) < 0.6 * sum(len(kkt.compress(line)) for line in lines)


@pytest.mark.parametrize("option", ["patch_from", "dictionary"])
@pytest.mark.parametrize("wrong", [None, OLD[:-1] + b"?"], ids=["missing", "wrong"])
def test_the_right_reference_is_required(option, wrong):
    archive = kkt.compress(NEW, 1, long=True, block_size=BLOCK, **{option: OLD})
    with pytest.raises(kkt.MissingReferenceError, match=str(blocks(archive)[0].need())):
        kkt.KktDecompressor(**{option: wrong}).decompress(archive, 1)


def test_rsyncable_blocks_survive_an_edit_and_lost_headers():
    data = noise(20 * BLOCK)
    before, after = (kkt.compress(each, rsyncable=True, block_size=BLOCK) for each in (data, b"x\n" + data))
    assert len({b.stop + 2 for b in blocks(before)} - {b.stop for b in blocks(after)}) <= 2
    damaged, expected = bytearray(before), bytearray(data)
    for lost in blocks(before)[1:-1:3]:
        damaged[lost.position : lost.payload_position] = bytes(lost.header_size)
        expected[lost.start : lost.stop] = bytes(lost.size)
        assert recovered(damaged)[0] == expected


@pytest.mark.parametrize("name", CASES)
def test_forged_blocks_are_refused(name):
    data, options, given = CASES[name]
    archive, rng = kkt.compress(data, **options, **given), random.Random(0)
    for _ in range(15):
        block = rng.choice(blocks(archive))
        parameters = [*block.header.parameters]
        payload = bytearray(archive[block.payload_position : block.end_position])
        if rng.random() < 0.5 or not payload:
            place = rng.randrange(min(len(parameters), 16))
            parameters[place] = rng.choice([0, 1, 16, 17, 18, parameters[place] + 1, parameters[place] // 2])
        else:
            payload[rng.randrange(min(len(payload), 60))] = rng.randrange(256)
        header = encode_header(block.header._replace(parameters=tuple(parameters)), payload)
        forged = archive[: block.position] + header + payload + archive[block.end_position :]
        with contextlib.suppress(kkt.KktError):
            assert kkt.decompress(forged, memory_limit=1 << 28, **given) == data
        with contextlib.suppress(kkt.KktError):
            recovered(forged[block.position : block.end_position], **given)


def test_dask_fetches_sources(tmp_path):
    from kkt_compress.integrations.dask import read_text

    (path := tmp_path / "a").write_bytes(
        kkt.compress(OLD * 2, 1, long=True, block_size=BLOCK, dictionary=NEW)
    )
    lines = read_text(path, partition_size=BLOCK, dictionary=NEW).compute(scheduler="sync")
    assert "".join(lines).encode() == OLD * 2
