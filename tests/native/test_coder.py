import math
import random
from array import array

import pytest
from sample_state import Sample

from kkt_compress.coder import ONE
from kkt_compress.native.runtime.kernel import Kernel

ENCODE, DECODE = (Kernel("sample_kernels", "code_bits", decoding) for decoding in (False, True))


def run(kernel, bits, probabilities, payload):
    job, table = Sample(), array("I", probabilities)
    job.bits.point_at(bits)
    job.probabilities.point_at(table)
    job.coder.payload.point_at(payload)
    return kernel(job)


@pytest.mark.parametrize("seed", range(200))
def test_round_trips_at_the_ideal_length(seed):
    rng = random.Random(seed)
    menu = rng.sample([1, 2, 1000, ONE // 3, ONE // 2, ONE - 1000, ONE - 1], 3)
    probabilities = rng.choices(menu, k=rng.randrange(400))
    honest = seed % 2
    bits = bytearray(rng.random() < (p / ONE if honest else 0.5) for p in probabilities)
    payload = bytearray(4 * len(bits) + 8)
    length = run(ENCODE, bits, probabilities, payload)
    decoded = bytearray(len(bits))
    run(DECODE, decoded, probabilities, bytes(payload[:length]))
    assert decoded == bits
    ideal = -sum(math.log2((p if bit else ONE - p) / ONE) for bit, p in zip(bits, probabilities, strict=True))
    assert length <= ideal / 8 * (1 if honest else 1.04) + 2


@pytest.mark.parametrize("room", range(12))
def test_a_full_payload_is_reported_and_not_overrun(room):
    payload = bytearray(64)
    assert run(ENCODE, bytearray(200), [ONE // 2] * 200, memoryview(payload)[:room]) > room
    assert not any(payload[room:])


def test_a_checked_kernel_reports_an_access_out_of_bounds(monkeypatch):
    monkeypatch.setenv("KKT_CHECKED", "1")
    read_word, job, data = Kernel("sample_kernels", "read_word"), Sample(), bytes(range(6))
    job.bits.point_at(data)
    for index in (-1, 3, 1 << 40):
        with pytest.raises(IndexError):
            read_word(job, index)
    assert read_word(job, 2) == 0x05040302


def test_products_wrap():
    kernel = Kernel("sample_kernels", "hash_is_negative")
    assert [kernel(Sample(), x) for x in range(20)] == [x * 0x2545F4914F6CDD1D >> 63 & 1 for x in range(20)]
