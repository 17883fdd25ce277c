"""The tuner runs, repeats itself, and writes lines that the encoder can read."""

import subprocess
import sys
from pathlib import Path

import samples

from kkt_compress.encoder import library
from kkt_compress.encoder.analysis.layouts import Family
from kkt_compress.encoder.tokens import library as token_library

TUNER = Path(__file__).parents[2] / "benchmarks" / "tune.py"


def test_tuning_rewrites_the_first_lines_of_the_families_that_it_meets(tmp_path):
    (tmp_path / "train").mkdir()
    (tmp_path / "train" / "prose").write_bytes(samples.prose(20_000))
    for output in "first", "second":
        command = [sys.executable, TUNER, "--most", "2", "--into", tmp_path / output, tmp_path / "train"]
        subprocess.run(command, check=True, capture_output=True)
    for name, module, tuned in ("library.txt", library, 2), ("tokens/library.txt", token_library, 1):
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "second" / name).read_bytes()
        old, new = dict(library.lines(module.PATH)), dict(library.lines(str(tmp_path / "first" / name)))
        before, after = old.pop(Family.PROSE), new.pop(Family.PROSE)
        assert new == old
        assert after[:tuned] != before[:tuned] and after[tuned:] == before[tuned:]
        assert len(module.Tuning.from_text(after[tuned - 1])[0]) == 2
