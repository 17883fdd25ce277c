import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def sample_kernels_are_importable(monkeypatch):
    """The compiling child does not get the first entry of sys.path, where pytest puts this folder."""
    monkeypatch.setattr(sys, "path", [*sys.path, str(Path(__file__).parent)])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("KKT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"
