import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import container as reference

from kkt_compress import CorruptError
from kkt_compress.container.integers import code, decode_integers, encode_integers

seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("n", "bits"),
    [(0, "11 01 0"), (1, "11 01 1"), (2, "1100 01 10"), (5, "1111 01 101"), (100, "111111 01 1100100")],
)
def test_vectors(n, bits):
    assert code(n) == bits.replace(" ", "")


@seeded
@given(st.lists(st.integers(0, 64).flatmap(lambda digits: st.integers(0, 2**digits - 1))))
def test_round_trip(values):
    data = encode_integers(values)
    assert list(decode_integers(data)) == reference.read_integers(data) == values


def test_only_what_the_encoder_writes_is_accepted():
    accepted = 0
    for data in (n.to_bytes(2) for n in range(1 << 16)):
        with contextlib.suppress(CorruptError):
            assert encode_integers(list(decode_integers(data))) == data
            accepted += 1
    assert accepted > 100


@pytest.mark.parametrize("n", [-1, 2**64])
def test_out_of_range(n):
    with pytest.raises(ValueError):
        code(n)


def test_an_integer_of_65_digits_is_corrupt():
    bits = "11000000000011" + "01" + "1" * 65 + "0" * 7
    with pytest.raises(CorruptError):
        list(decode_integers(int(bits, 2).to_bytes(11)))
