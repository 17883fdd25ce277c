"""The package against the plain decoder, and blocks that break one rule each."""

import io
import mmap
import os
import random
import subprocess
import sys
import weakref
from pathlib import Path

import fuzz_linked
import pytest
import samples
from linked_blocks import (
    dictionary_block,
    edits_payload,
    framed,
    long_block,
    patch_block,
    program,
    random_archive,
)
from reference import container, linked

import kkt_compress as kkt
from kkt_compress.container import linked as history
from kkt_compress.models.base import Coded
from kkt_compress.models.linked import dictionary, long
from kkt_compress.models.linked.copies import Copy
from kkt_compress.models.mix import presets
from kkt_compress.models.mix.recipe import Modelled, Plan, Preset, Raw

TESTS = Path(__file__).parents[1]
BASE = samples.prose(100)
EARLIER = long_block(BASE, reach=200)
RECIPE = presets.recipe(Preset(0, 2))


@pytest.mark.parametrize("seed", range(40))
def test_both_decoders_read_any_block(seed):
    original, archive, reference = random_archive(random.Random(seed))
    assert kkt.decompress(archive, patch_from=reference) == linked.decode(archive, reference) == original


@pytest.mark.parametrize("option", ["patch_from", "dictionary"])
def test_the_plain_decoder_reads_the_encoder(option):
    base, data = program(0, 40), (program(16, 40) + samples.prose(300)) * 3
    assert linked.decode(kkt.compress(data, 1, long=True, block_size=2048, **{option: base}), base) == data


def test_edits_agree_where_addresses_wrap():
    old, new, source = program(0), program(200), (1 << 32) - 1000
    with mmap.mmap(-1, source + len(old), access=mmap.ACCESS_COPY) as base:  # only a page or two is touched
        base[source:] = old
        listed = [Copy(0, 2000, source, 1), Copy(2200, 2000, source + 2000, 1)]
        plain = linked.Edits(base, listed, edits_payload(memoryview(base), new, listed))
        assert [*map(plain.decode, listed)] == [new[:2000], new[2200:]]


def altered(block, extra=b"", **changes):
    """`changes` are to parameters, by place, as in p6=1."""
    data, (model, parameters, payload) = block
    parameters = tuple(changes.get(f"p{place}", number) for place, number in enumerate(parameters))
    return data, Coded(model, parameters, payload + extra)


def primed(*pieces, recipe=RECIPE, primer=50):
    return patch_block(BASE, BASE[:20], (), [range(primer)], Plan(12, 8, (recipe,), pieces))


def copying(listed, sources=(100,), reach=200):
    return [EARLIER, long_block(BASE[:8] * 2, listed, sources, reach)]


WHOLE = [Copy(0, 100, 0)]
BROKEN = {
    "another reach": lambda: [EARLIER, long_block(BASE, reach=201)],
    "a source beyond the reach": lambda: copying([], (201,)),
    "a source that is no block": lambda: copying([], (99,)),
    "a source that is not listed": lambda: copying([Copy(0, 8, -100)], ()),
    "a copy out of its source": lambda: copying([Copy(8, 8, -4)]),
    "a copy over itself": lambda: [long_block(bytes(9), [Copy(1, 8, 0)])],
    "an edited repeat": lambda: copying([Copy(0, 8, -100, 1)]),
    "a short copy": lambda: copying([Copy(0, 7, -100)]),
    "a long block in a long block": lambda: [long_block(BASE, code_rest=lambda _: EARLIER[1])],
    "more script than repeats": lambda: [
        altered(long_block(bytes(16), [Copy(8, 8, 0)]), b"\0", p3=4, p4=4),
    ],
    "more script than copies": lambda: [altered(patch_block(BASE, BASE, WHOLE), b"\0", p7=5, p8=5)],
    "a code for no edits": lambda: [altered(patch_block(BASE, BASE, WHOLE), b"\0", p6=1)],
    "more edits than payload": lambda: [altered(patch_block(BASE, BASE, [Copy(0, 100, 0, 1)]), p6=99)],
    "more payload than streams": lambda: [altered(primed(Raw(1), Modelled(69, 0)), b"\0")],
    "a copy out of the base": lambda: [patch_block(BASE, BASE, [Copy(0, 100, 1)])],
    "a primer of one byte": lambda: [primed(Raw(1), Modelled(20, 0), primer=1)],
    "two raw bytes": lambda: [primed(Raw(2), Modelled(68, 0))],
    "a transform of text": lambda: [
        primed(Raw(1), Modelled(69, 0), recipe=RECIPE._replace(transform=4, preset=None))
    ],
}


@pytest.mark.parametrize("name", BROKEN)
def test_both_decoders_refuse(name):
    _, archive = framed(BROKEN[name]())
    with pytest.raises(container.Invalid):
        linked.decode(archive, BASE)
    with pytest.raises(kkt.CorruptError):
        kkt.decompress(archive, patch_from=BASE)
    with pytest.raises(kkt.CorruptError), kkt.open(io.BytesIO(archive), patch_from=BASE) as file:
        file.read()


def test_the_window_does_not_keep_the_buffer_that_a_rest_lies_in():
    layout, buffer = long.read(EARLIER[1].parameters, len(BASE)), bytearray(1 << 20) + BASE
    data = long.assemble(layout, [], memoryview(buffer)[-len(BASE) :], [], len(BASE))
    assert data == BASE and data.obj is not buffer


def test_an_archive_cannot_make_a_dictionary_keep_several_states_of_one_effort(monkeypatch):
    _, archive = framed([dictionary_block(kkt.Dictionary(BASE), way, BASE) for way in (1, 5, 2, 5, 3, 4)])
    made, teach = [], dictionary._Taught

    def watched(*arguments):
        assert sum(state() is not None for state in made) <= 1
        made.append(weakref.ref(state := teach(*arguments)))
        return state

    monkeypatch.setattr(dictionary, "_Taught", watched)
    assert kkt.decompress(archive, dictionary=BASE, threads=1) == BASE * 6
    assert len(made) == 5


def interleaved_chains(count, rounds):
    """Each block copies the one `count` blocks before it, so its chain reaches far beyond the window."""
    parts, back = [samples.noise(8, seed) for seed in range(count)], 8 * count
    first = [long_block(part, reach=back) for part in parts]
    return framed(first + [long_block(part, [Copy(0, 8, -back)], [back], back) for part in parts] * rounds)


def test_reading_on_after_a_seek_takes_linear_time(monkeypatch):
    original, archive = interleaved_chains(4, 60)
    fetched, decode = [], history.decode_parts
    monkeypatch.setattr(history, "decode_parts", lambda *given: fetched.append(given) or decode(*given))
    with kkt.open(io.BytesIO(archive)) as file:
        middle = file.seek(len(original) // 2)
        assert file.read() == original[middle:]
    assert 0 < len(fetched) < 2 * len(original) // 8


def test_fetching_the_whole_window_passes_over_damage_that_is_not_needed():
    original, archive = interleaved_chains(4, 60)
    blocks, damaged = kkt.blocks(io.BytesIO(archive)), bytearray(archive)
    damaged[blocks[0].payload_position] ^= 1
    with kkt.open(io.BytesIO(damaged)) as file:
        for block in blocks[101::4] + blocks[102::4]:
            file.seek(block.start)
            assert file.read(8) == original[block.start : block.stop]
        file.seek(blocks[100].start)
        with pytest.raises(kkt.CorruptError):
            file.read(8)


def test_a_short_run_of_the_fuzzer_in_checked_kernels():
    paths = os.pathsep.join(filter(None, [str(TESTS / "support"), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"KKT_CHECKED": "1", "PYTHONPATH": paths}
    run = subprocess.run([sys.executable, fuzz_linked.__file__, "40"], env=environment, capture_output=True)
    assert run.stdout.startswith(b"40 linked archives"), run.stderr.decode()
