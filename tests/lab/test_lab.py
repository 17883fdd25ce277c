"""The installed `kkt-lab` command."""

import doctest
import gzip
import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

import kkt_compress
from kkt_compress.lab import bench, programs, simulate

TEXT = Path(gzip.__file__).read_bytes()[:12_000]
ODD_NAME = "-a$\\b$ <&>\x1b[2J\n\udcff"
KKT_LAB = Path(sys.executable).with_name("kkt-lab")


def lab(*arguments, cwd=None):
    return subprocess.run([KKT_LAB, *map(str, arguments)], cwd=cwd, capture_output=True, text=True)


def report_of(folder, *arguments):
    """Run a verb, and check that its saved report gives a safe table and a chart."""
    measured = lab(arguments[0], "--json", *arguments[1:], cwd=folder)
    assert (measured.returncode, measured.stderr) == (0, "")
    (folder / "report.json").write_text(measured.stdout)
    shown = lab("show", "report.json", "--plot", "chart.svg", cwd=folder)
    assert (shown.returncode, shown.stderr) == (0, "")
    assert all(line.isprintable() for line in shown.stdout.split("\n"))
    assert ElementTree.parse(folder / "chart.svg").getroot().tag.endswith("svg")
    return json.loads(measured.stdout), shown.stdout


def test_bench_reports_each_files_size(tmp_path):
    files = {ODD_NAME: TEXT, "b.kkt": TEXT[:999], "empty": b""}
    (tmp_path / "corpus").mkdir()
    for name, data in files.items():
        (tmp_path / "corpus" / name).write_bytes(data)
    report, table = report_of(tmp_path, "bench", "corpus", "--levels=1", "--kkt=--order 9", "--repeat=2")
    results = {result["name"]: result for result in report["results"]}
    for name, options in (("kkt -1", {"level": 1}), ("kkt --order 9", {"order": 9})):
        sizes = [len(kkt_compress.compress(data, **options)) for data in files.values()]
        assert results[name]["file_bytes"] == sizes
        assert len(results[name]["decompress"]["cpu_seconds"]) == 2
        assert f"{sum(sizes):,}" in table
    assert len(results) + len(report["not_installed"]) == 2 + len(programs.PEERS)
    assert {file.name for file in (tmp_path / "corpus").iterdir()} == set(files)


def test_bench_has_files_of_its_own():
    report = bench.measure([], [], ["gzip"], 1)
    assert all(file["bytes"] > 100_000 for file in report["files"])


@pytest.mark.parametrize(
    "decompress, message", [("touch {}", "did not restore"), ("cp missing {}", "failed: .*missing")]
)
def test_bench_refuses_a_broken_compressor(monkeypatch, decompress, message):
    broken = programs.Program("broken", ["cp", "{}", "{}.z"], decompress.split(), ".z")
    monkeypatch.setitem(programs.PEERS, "gzip", broken)
    with pytest.raises(RuntimeError, match=message):
        bench.measure([Path(__file__)], [], ["gzip"], 1)


def test_a_terminated_bench_leaves_nothing_behind(tmp_path):
    command = [KKT_LAB, "bench", "--levels=none", "--peers=gzip", "--repeat=9999"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}, stderr=subprocess.PIPE) as run:
        while run.poll() is None and not list(tmp_path.glob("*/originals/0.gz")):
            time.sleep(0.01)
        run.terminate()
        assert (run.stderr.read(), run.wait()) == (b"", 128 + signal.SIGTERM)
    assert not list(tmp_path.iterdir())


def test_peak_memory_is_the_commands_own(tmp_path):
    assert programs.run("true", ["true"], tmp_path).memory < 5 * bench.MB
    hungry = [sys.executable, "-S", "-c", "b'x' * 50_000_000"]
    assert 50 * bench.MB < programs.run("python", hungry, tmp_path).memory < 70 * bench.MB


def test_compare(tmp_path):
    (tmp_path / ODD_NAME).write_bytes(TEXT)
    report, table = report_of(tmp_path, "compare", "--head=8k", "--", ODD_NAME)
    models = {row["name"]: row for row in report["models"]}
    assert {name.split()[0] for name in models} == set(kkt_compress.encoder.NAMES) - {"auto", "store"}
    assert models["kkt"]["bits"] == pytest.approx(report["bits_by_order"][report["schedules"]["best"]])
    assert models["nml"]["regret"] == pytest.approx(kkt_compress.code_length(bytes(8192), "nml"), abs=1e-3)
    assert models["willems"]["bytes"] == 1024
    assert "the first 8,192 bytes" in table
    assert len(report["bits_by_order"]) == 25


def test_profile_finds_where_the_bytes_go(tmp_path):
    data = TEXT + random.Random(0).randbytes(100_000) + bytes(100_000)
    (tmp_path / ODD_NAME).write_bytes(data)
    report, _ = report_of(tmp_path, "profile", "--level=1", "--", ODD_NAME)
    assert sum(piece["length"] for piece in report["pieces"]) == len(data)
    assert report["compressed_bytes"] == pytest.approx(len(kkt_compress.compress(data, level=1)), rel=0.01)
    assert sum(part["compressed_bytes"] for part in report["stretches"] if part["start"] > 120_000) < 100


def test_simulate_saves_the_source_that_it_measures(tmp_path):
    report, _ = report_of(
        tmp_path, "simulate", "--pieces=0,1", "--lengths=200,56", "--samples=2", "-o", "out"
    )
    sample = (tmp_path / "out").read_bytes()
    assert sample == bytes(25) + b"\xff" * 7
    assert [point["n"] for point in report["points"]] == [64, 256]
    assert report["points"][1]["redundancy"]["ptw"] == kkt_compress.code_length(sample, "ptw") / 256
    assert lab("simulate", "--bits=64", "-o", "out", cwd=tmp_path).returncode == 1
    assert (tmp_path / "out").read_bytes() == sample


def test_ptw_beats_merhavs_bound_only_where_the_report_says_why(monkeypatch):
    monkeypatch.setattr(simulate, "MIN_BITS", 1 << 14)
    for shares, is_fair in ((simulate.fair_shares(2), True), ([1, 1], False)):
        report = simulate.measure(simulate.Source([0.1, 0.9], shares, 1 << 14, seed=0), 5)
        (point,) = report["points"]
        assert (point["redundancy"]["ptw"] > point["bounds"]["Merhav's bound, as n grows"]) == is_fair
        assert ("where PTW splits" not in simulate.describe_bounds(report)) == is_fair


@pytest.mark.parametrize(
    "pieces, expected",
    [
        ([0.1, 0.9], [0.062, 0.021, 0.021, 0.018, 0.00092]),
        ([0.2, 0.5, 0.8], [0.1, 0.081, 0.078, 0.079, 0.0058]),
    ],
)
def test_simulate_reproduces_the_known_convergence(monkeypatch, pieces, expected):
    monkeypatch.setattr(simulate, "MIN_BITS", 1 << 14)
    (point,) = simulate.measure(simulate.Source(pieces, [1] * len(pieces), 1 << 14, seed=0), 50)["points"]
    found = [point["redundancy"][name] for name in ("kkt log-log", "kkt half-log", "kkt best", "ctw", "ptw")]
    assert found == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize(
    "arguments",
    [
        "bench empty",
        "bench text --peers rar",
        "bench text --levels none --peers none",
        "bench text --levels none --peers none --kkt=--order=99",
        "compare empty",
        "compare missing",
        "compare text --head 0",
        "compare text --plot chart.pdf",
        "profile empty",
        "profile text --plot missing/chart.png",
        "simulate --pieces 0.5,2",
        "simulate --pieces nan",
        "simulate --lengths 5,5",
        "simulate --bits 1G",
        "show text",
    ],
)
def test_bad_input_gets_one_line(tmp_path, arguments):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_bytes(TEXT)
    result = lab(*arguments.split(), cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert result.stderr.startswith("kkt-lab: ")


def test_the_examples_in_the_theory_page():
    failed, attempted = doctest.testfile(str(Path(__file__).parents[2] / "docs" / "theory.md"), False)
    assert attempted and not failed
