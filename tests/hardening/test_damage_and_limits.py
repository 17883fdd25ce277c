"""Damage to modelled blocks, and headers at and past the format's limits."""

import io
import os
import resource
import subprocess
import sysconfig

import pytest
import samples
from archives import flipped, forge

import kkt_compress as kkt
from kkt_compress.models import by_name, mix
from kkt_compress.models.base import MAX_BLOCK_SIZE, MAX_PARAMETERS
from kkt_compress.models.mix import header, presets
from kkt_compress.models.mix.recipe import Copy, Modelled, Plan, Preset, Raw
from kkt_compress.models.mix.state import MAX_CONTEXTS, MAX_SELECTORS
from kkt_compress.streams.jobs import list_blocks

MEMORY_CAP = 200_000_000
KKT = os.path.join(sysconfig.get_path("scripts"), "kkt")
RECIPE = presets.recipe(Preset(0, 3))._replace(preset=None)


@pytest.mark.parametrize("model", ["mix", "kkt", "ctw"])
def test_every_cut_and_flipped_bit_is_an_error_after_only_right_bytes(model):
    data = samples.prose(40).ljust(1024, b"\0") + samples.table(40).ljust(1024, b"\0") + bytes(99)
    archive = kkt.compress(data, model=model, block_size=1024)
    assert [block.model for block in list_blocks(io.BytesIO(archive))] == [model] * 3
    cuts = [archive[:length] for length in range(len(archive))]
    for damaged in cuts + [flipped(archive, bit) for bit in range(8 * len(archive))]:
        released = bytearray()
        with pytest.raises(kkt.KktError), kkt.open(io.BytesIO(damaged), threads=1) as file:
            while chunk := file.read1():
                released += chunk
        assert data.startswith(released)


def mixed(size=100, table_bits=12, index_bits=8, recipes=1, pieces=(), **mixing):
    recipe = RECIPE._replace(mixing=RECIPE.mixing._replace(**mixing))
    plan = Plan(table_bits, index_bits, (recipe,) * recipes, pieces or (Raw(1), Modelled(size - 1, 0)))
    return forge(b"data", model=mix.NUMBER, parameters=header.write(plan), size=size)


def exact(name, *parameters, size=100):
    return forge(b"data", model=by_name(name).number, parameters=parameters, size=size)


def test_headers_past_a_limit_are_refused_under_a_memory_cap(tmp_path):
    """At a limit on size, a header is valid, and only the cap refuses it."""
    copies = MAX_PARAMETERS // 3
    cases = [
        (mixed(size=MAX_BLOCK_SIZE + 1), "size is outside"),
        (mixed(size=MAX_BLOCK_SIZE), "needs more memory"),
        (mixed(table_bits=header.MAX_TABLE_BITS + 1), "table size"),
        (mixed(table_bits=header.MAX_TABLE_BITS), "needs more memory"),
        (mixed(index_bits=header.MAX_INDEX_BITS + 1), "index size"),
        (mixed(index_bits=header.MAX_INDEX_BITS), "needs more memory"),
        (mixed(recipes=header.MAX_RECIPES + 1), "recipe count"),
        (mixed(contexts=(0,) * (MAX_CONTEXTS + 1)), "context count"),
        (mixed(selectors=(0,) * (MAX_SELECTORS + 1)), "selector count"),
        (mixed(size=1 + copies, pieces=(Raw(1), *[Copy(1, 1)] * copies)), "number of parameters"),
        (exact("kkt", 1, 29), "out of range"),
        (exact("kkt", 1, 28, size=128 << 20), "needs more memory"),
        (exact("kkt", 1, 0, size=(128 << 20) + 1), "too long"),
        (exact("ctw", 48, 25, 0), "out of range"),
        (exact("ctw", 48, 0, 2**31 + 1), "out of range"),
        (exact("ctw", 48, 0, 2**31), "needs more memory"),
        (exact("willems", size=(64 << 10) + 1), "too long"),
    ]
    for number, (archive, _) in enumerate(cases):
        (tmp_path / f"{number:02}.kkt").write_bytes(archive)
    result = subprocess.run(
        [KKT, "-t", *sorted(tmp_path.iterdir())],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert result.returncode == 1
    for line, (_, expected) in zip(result.stderr.splitlines(), cases, strict=True):
        assert expected in line
