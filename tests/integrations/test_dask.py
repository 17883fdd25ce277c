import contextlib
import os
import random

import dask
import distributed
import pytest
from archives import stored, text

import kkt_compress as kkt
from kkt_compress.integrations import dask as kkt_dask
from kkt_compress.integrations.dask import read_partitions, read_text


@pytest.mark.parametrize("seed", range(30))
def test_partitions_are_whole_lines_that_join_up(tmp_path, seed):
    rng = random.Random(seed)

    def stream():
        lengths = rng.choices([0, 5, 1022, 1023, 1024, 3500], k=rng.randrange(8))
        return b"".join(b"x" * length + b"\n" for length in lengths) + rng.choice([b"", b"open"])

    streams = [stream() for _ in range(rng.randint(1, 3))]
    (tmp_path / "a").write_bytes(b"".join(stored(data, lines=rng.random() < 0.5) for data in streams))
    parts = dask.compute(
        *read_partitions(tmp_path / "a", partition_size=rng.choice([1, 2500])), scheduler="sync"
    )
    assert [line for part in parts for line in part.splitlines(True)] == b"".join(streams).splitlines(True)


def test_blocks_that_end_lines_are_decoded_once(tmp_path, monkeypatch):
    (tmp_path / "a").write_bytes(stored(text(9000), lines=True))
    read = []
    monkeypatch.setattr(
        kkt_dask, "read_block", lambda file, block: read.append(block) or kkt.read_block(file, block)
    )
    dask.compute(*read_partitions(tmp_path / "a", partition_size=1), scheduler="sync")
    assert sorted(read) == kkt.blocks(tmp_path / "a")


def test_text_is_split_at_line_feeds_only(tmp_path):
    lines = ["é\u2028\r日本\r\n"] * 500
    (tmp_path / "a").write_bytes(stored("".join(lines).encode()))
    assert read_text(tmp_path / "a", partition_size=1).compute(scheduler="sync") == lines
    with pytest.raises(ValueError, match="utf-16"):
        read_text(tmp_path / "a", encoding="utf-16")


def test_globs_and_lists(tmp_path):
    for name in ("b", "a", "[ab]"):
        (tmp_path / f"{name}.kkt").write_bytes(stored(f"{name}\nend".encode()))
    (tmp_path / "c.kkt").mkdir()

    def lines(path):
        return read_text(path).compute(scheduler="sync")

    assert lines(f"{tmp_path}/?.kkt") == ["a\n", "end", "b\n", "end"]
    assert lines([tmp_path / "b.kkt", f"file://{tmp_path}/a*"]) == ["b\n", "end", "a\n", "end"]
    assert lines(tmp_path / "[ab].kkt") == ["[ab]\n", "end"]
    with pytest.raises(FileNotFoundError):
        lines([tmp_path / "a.kkt", tmp_path / "*.gz"])
    with pytest.raises(ValueError, match="empty"):
        lines([])


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            host="127.0.0.1", dashboard_address=None, n_workers=2, threads_per_worker=1, silence_logs=50
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def fatal_once(marker, result):
    """A function that takes its worker down with it, on the first call in a worker."""
    tester = os.getpid()

    def function(argument):
        if os.getpid() != tester:
            with contextlib.suppress(FileExistsError):
                marker.touch(exist_ok=False)
                os._exit(1)
        return result(argument)

    return function


def test_a_cluster_gives_the_same_bytes_though_a_worker_dies(client, tmp_path):
    data, executor = text(20_000), client.get_executor()
    schedule = fatal_once(tmp_path / "died", lambda n: 8)
    archive = kkt.compress(data, schedule=schedule, block_size=1024, executor=executor)
    assert (tmp_path / "died").exists()
    assert archive == kkt.compress(data, order=8, block_size=1024, threads=1)
    assert kkt.decompress(archive, executor=executor) == data


def test_a_cluster_reads_every_line_though_a_worker_dies(client, tmp_path):
    data = text(20_000)
    (tmp_path / "a.kkt").write_bytes(kkt.compress(data, order=8, block_size=2048))
    bag = read_text(tmp_path / "a.kkt", partition_size=1).map_partitions(fatal_once(tmp_path / "died", list))
    assert client.compute(bag).result() == data.decode().splitlines(keepends=True)
    assert (tmp_path / "died").exists()
