"""The JPEG payload against its plain decoder, and the kernels under their bounds checks."""

import os
import subprocess
import sys
from pathlib import Path

import jpegs
import pytest
from reference.container import Cursor
from reference.jpeg import Model
from reference.wrapper import undo_jpeg

from kkt_compress.models.transforms import jpeg
from kkt_compress.models.transforms.resizing import SideReader

TESTS = Path(__file__).parents[1]
SAMPLING = (2, 2), (1, 1), (2, 1)


@pytest.mark.parametrize("largest", [2, 40, 16000])
@pytest.mark.parametrize(
    ("scans", "unsent"),
    [
        (jpegs.SEQUENTIAL, [[0] * 64] * 3),
        (jpegs.PROGRESSIVE[:5], [[1] + [2] * 63, [1] * 64, [1] + [0] * 63]),
    ],
    ids=["sequential", "unfinished"],
)
def test_the_plain_decoder_finds_the_coefficients(scans, unsent, largest):
    blocks = {}
    data = jpegs.written(scans, SAMPLING, (64, 48), largest=largest, blocks=blocks)
    _, output, side = jpeg.forward(memoryview(data), [2], jpegs.meter())
    reader = SideReader(side)
    table_bits, plain_size = reader.number(16, 22), reader.number(1, len(output))
    steps = [[k + 1 << low for k, low in enumerate(lows)] for lows in unsent]
    decoded = Model(output[plain_size:], table_bits).picture(4, 3, SAMPLING, steps, unsent)
    for (c, *_), block in blocks.items():
        block[0] &= -1 << unsent[c][0]
        block[1:] = [int(value / (1 << unsent[c][1])) << unsent[c][1] for value in block[1:]]
    assert decoded == blocks


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_the_plain_decoder_rebuilds_a_photo(mode, progressive):
    data = jpegs.photo(27, 20, mode, progressive=progressive, restart_marker_blocks=3)
    size, output, side = jpeg.forward(memoryview(data), [2], jpegs.meter())
    assert undo_jpeg(bytes(output), Cursor(side), size) == data[:-2]


def test_a_short_run_of_the_fuzzer_in_checked_kernels():
    search_path = os.pathsep.join(map(str, (TESTS.parent, TESTS / "support")))
    environment = os.environ | {"KKT_CHECKED": "1", "PYTHONPATH": search_path}
    subprocess.run([sys.executable, TESTS / "hardening" / "fuzz_jpeg.py", "300"], env=environment, check=True)
