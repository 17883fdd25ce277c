"""Every build round-trips the same blocks to the same bytes, and the checked one stays in bounds."""

import functools
import os
import subprocess
import sys
from pathlib import Path

import pytest

from kkt_compress.native.runtime import target

HERE = Path(__file__).parent


@functools.cache
def digest(**environment):
    environment = os.environ | environment | {"PYTHONPATH": str(HERE.parent / "support")}
    return subprocess.check_output([sys.executable, HERE / "exercise_mix.py"], env=environment, text=True)


@pytest.mark.parametrize(
    "build", [{"KKT_CPU": "generic"}, {"KKT_CPU": "avx2"}, {"KKT_CHECKED": "1"}], ids=str
)
def test_a_build_agrees_with_the_host(build):
    if build.get("KKT_CPU") == "avx2" and not target.current().has_avx2:
        pytest.skip("this machine has no AVX2")
    assert digest(**build) == digest() != ""
