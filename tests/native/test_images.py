"""What a kernel may contain, and each way of making it runnable."""

import ctypes
import errno
import math
import sys
from pathlib import Path

import pytest
from sample_state import Sample

from kkt_compress.native.runtime import image, launch
from kkt_compress.native.runtime.kernel import Request

PLACES = ["_copy", "_map_cached_file", "_map_memory_file"]


@pytest.fixture(scope="module")
def compile_sample():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.path", [*sys.path, str(Path(__file__).parent)])
        yield lambda name: launch.compile_in_child(Request("sample_kernels", name, ()))


@pytest.fixture(scope="module")
def sample(compile_sample):
    return compile_sample("use_constants_and_libc").image


def run(function, step):
    job, bits, result = Sample(), bytearray(range(40)), ctypes.c_int64()
    job.bits.point_at(bits)
    return function(ctypes.byref(result), ctypes.byref(job), step), result.value, list(bits)


def forbid(monkeypatch, places):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    for place in places:
        monkeypatch.setattr(image, place, refuse)


@pytest.mark.parametrize("place", PLACES)
def test_tables_and_calls_to_libc_work_wherever_the_code_is_put(sample, place, monkeypatch, tmp_path):
    if place == "_map_memory_file" and sys.platform != "linux":
        pytest.skip("this system has no files in memory")
    forbid(monkeypatch, set(PLACES) - {place})
    (path := tmp_path / "entry").write_bytes(sample.code + b"other fields")
    total = sum(n * n for n in range(0, 40, 3)) + int(math.sqrt(4.5e10))
    assert run(image.load(sample, path), 3) == (image.DONE, total, [*range(1, 21), *[7] * 20])


def test_an_exception_in_a_kernel_becomes_a_status(sample):
    assert run(image.load(sample, None), 0)[0] == image.RAISED


def test_a_file_that_has_been_replaced_is_not_run(sample, monkeypatch, tmp_path):
    forbid(monkeypatch, ["_copy", "_map_memory_file"])
    (path := tmp_path / "entry").write_bytes(bytes(len(sample.code)))
    with pytest.raises(RuntimeError, match=r"^[^\n]*Operation not permitted[^\n]*KKT_CACHE_DIR[^\n]*$"):
        image.load(sample, path)


def test_a_call_to_a_maths_library_is_refused(compile_sample):
    with pytest.raises(RuntimeError, match=r"a kernel may not call \['sin'\]"):
        compile_sample("call_a_library")
