"""A short run of what `make fuzz` runs at length."""

import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]


def test_both_directions_in_checked_kernels():
    search_path = [TESTS, TESTS / "support", *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"KKT_CHECKED": "1", "PYTHONPATH": os.pathsep.join(map(str, search_path))}
    subprocess.run([sys.executable, TESTS / "hardening/fuzz_packed.py", "150"], env=environment, check=True)
