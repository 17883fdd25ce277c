"""`best` against every order that it could have chosen."""

import random

import pytest

import kkt_compress as kkt


def repeated_words(size):
    """Few words with much in common, which only a long context tells apart."""
    rng = random.Random(0)
    words = [bytes(rng.choices(b"abcdefgh", k=40)) for _ in range(8)]
    return b"".join(rng.choices(words, k=size // 40))


@pytest.mark.parametrize(
    "data", [b"", b"a", b"ab" * 3, random.Random(0).randbytes(999), repeated_words(16_000)]
)
def test_no_order_up_to_24_is_shorter(data):
    shortest = min(kkt.code_length(data, order=k) for k in range(25))
    assert kkt.code_length(data, schedule="best") == pytest.approx(shortest)


def test_the_best_order_may_be_far_above_log_n():
    data = repeated_words(16_000)
    assert len(kkt.compress(data, schedule="best")) < 0.9 * len(kkt.compress(data, order=16))
