"""Short runs of what `make fuzz` runs at length."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("script", "amount"),
    [("fuzz_decoder.py", 4600), ("fuzz_encoder.py", 27), ("extremes.py", 6000), ("fuzz_tokens.py", 60)],
)
def test_a_short_run_in_checked_kernels(script, amount):
    environment = os.environ | {"KKT_CHECKED": "1", "PYTHONPATH": str(HERE.parent / "support")}
    subprocess.run([sys.executable, HERE / script, str(amount)], env=environment, check=True)
