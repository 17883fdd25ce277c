"""An output limit bounds time as well as bytes."""

import io
import pickle

import pytest
from archives import forge, text

import kkt_compress as kkt
from kkt_compress.models import by_name

SLOW = forge(b"", model=by_name("willems-quadratic").number, size=1000)  # about 10^11 steps

READERS = {
    "one call": kkt.decompress,
    "file": lambda archive, **limit: kkt.open(io.BytesIO(archive), **limit).read(),
    "decompressor": lambda archive, **limit: kkt.KktDecompressor(**limit).decompress(archive),
}


@pytest.mark.parametrize("reader", READERS)
def test_a_slow_block_is_refused_from_its_header(reader):
    with pytest.raises(kkt.OutputLimitError, match="too slow") as caught:
        READERS[reader](SLOW, output_limit=1000)
    assert pickle.loads(pickle.dumps(caught.value)).work > 10**7


def test_work_adds_up_over_blocks_and_a_block_that_is_read_again_counts_once():
    archive = 2 * kkt.compress(text(100), model="willems")
    work = sum(block.work() for block in kkt.blocks(io.BytesIO(archive)))
    assert work > 200
    with pytest.raises(kkt.OutputLimitError):
        kkt.decompress(archive, output_limit=work - 1)
    with kkt.open(io.BytesIO(archive), output_limit=work) as file:
        for _ in range(2):
            file.seek(0)
            assert file.read() == 2 * text(100)


def test_large_tables_for_a_few_bytes_count_as_work():
    with pytest.raises(kkt.OutputLimitError, match="too slow"):
        kkt.decompress(
            forge(b"", model=by_name("ctw").number, parameters=(24, 24, 0), size=9), output_limit=9
        )


@pytest.mark.parametrize("level", range(1, 10))
def test_the_default_models_archives_fit_a_limit_of_their_size(level):
    for size in (*range(24), 100, 3000, 20_000):
        for data in (bytes(size), b"a" * size, text(size)):
            assert kkt.decompress(kkt.compress(data, level), output_limit=size) == data
