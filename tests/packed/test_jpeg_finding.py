"""Finding JPEG pictures in a block."""

import random
import subprocess
import sys

import jpegs
import pytest
from jpegs import find, photo

from kkt_compress.encoder.packed.pictures import group_at
from kkt_compress.models.base import ignore_progress
from kkt_compress.models.transforms.resizing import Meter, Overworked

NOISE = random.Random(0).randbytes(1 << 20)


def test_a_range_runs_from_the_tables_to_the_closing_marker():
    data = b"before" + photo(comment="remark")
    assert find(data + b"after") == [(data.index(b"\xff\xdb"), len(data), [0])]


def test_the_last_scan_of_a_progressive_picture_is_not_taken_for_a_cut_one():
    data = photo(progressive=True)
    ((start, stop, starts),) = find(data + b"after")
    assert start + jpegs.round_trip(data[start:stop], starts)[0] == len(data) - 2


def test_a_thumbnail_and_its_owner_are_one_group():
    data = jpegs.with_thumbnail(photo(300, 200), photo(seed=1)) + b"trailing bytes"
    (group,) = find(memoryview(data))
    assert len(group.starts) == 2
    assert jpegs.packed_size(data) < 0.8 * len(data)


def test_only_near_pictures_are_grouped():
    data = photo() + bytes(1000) + photo(progressive=True) + NOISE[:10_000] + photo()
    assert [len(group.starts) for group in find(data)] == [2, 1]


def test_a_tiny_picture_is_worth_finding_only_in_company():
    assert find(photo(32, 32)) == []
    assert len(find(photo(32, 32) * 20)) == 1


def test_nothing_is_found_in_other_data():
    assert find(NOISE) == find(b"") == find(b"\xff\xd8\xff\xe0") == find(b"\xff" * 1000) == []


def test_false_starts_are_charged_to_the_meter():
    with pytest.raises(Overworked):
        group_at(b"\xff\xd8\xff\xe0\x00\x04" * 2000, Meter(1 << 24, ignore_progress))


def test_the_thumbnail_of_an_unusual_picture_is_found():
    data = jpegs.with_thumbnail(photo().replace(b"\xff\xc0", b"\xff\xc9"), photo(seed=1))
    assert [len(group.starts) for group in find(data)] == [1]


def test_finding_needs_no_kernel():
    script = (
        "import sys; from kkt_compress.encoder.packed.pictures import group_at;"
        "from kkt_compress.models.transforms.resizing import Meter;"
        "from kkt_compress.native.runtime.kernel import Kernel; Kernel.load = Kernel.__call__ = None;"
        "assert group_at(sys.stdin.buffer.read(), Meter(1 << 30, int))"
    )
    subprocess.run([sys.executable, "-c", script], input=photo(), check=True)
