"""Compression is neither worse nor much better than sizes.txt records."""

import pytest
import snapshot

TOLERANCE = 0.02  # either way. Another Python's files move the scaled sizes by under 1%


@pytest.mark.parametrize("name", snapshot.INPUTS)
def test_sizes_are_as_recorded(name):
    then, now = snapshot.recorded()[name], snapshot.measure(name)
    expected = {level: size * now.bz2 / then.bz2 for level, size in then.sizes.items()}
    assert now.sizes == pytest.approx(expected, rel=TOLERANCE), "if that is intended, run `make snapshot`"


def test_the_source_is_long_in_this_python():
    assert len(snapshot.python_source()) >= snapshot.LONG_BYTES
