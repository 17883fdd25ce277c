"""The catalogue holds every kernel that the package can use, and compiles them in advance."""

import ast
import os
import re
from pathlib import Path

import pytest

from kkt_compress.native.runtime import cache, catalogue, kernel, launch
from kkt_compress.native.runtime.image import Image

PACKAGE = Path(cache.PACKAGE)
TREES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
    if not path.is_relative_to(PACKAGE / "native")
}


def calls(tree, *names):
    called = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
    return any(ast.unparse(function).rpartition(".")[2] in names for function in called)


def hides_a_kernel(tree):
    """Whether importing the module could leave out a kernel that it later creates."""
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.Lambda | ast.If) and calls(node, "Kernel"):
            return True
        if isinstance(node, ast.alias) and node.name == "Kernel" and node.asname:
            return True
    return False


@pytest.mark.parametrize(
    "source",
    [
        "def late(n): return Kernel('module', 'run', n)",
        "late = lambda: kernel.Kernel('module', 'run')",
        "if wanted: RUN = Kernel('module', 'run')",
        "from kernel import Kernel as K",
    ],
)
def test_a_hidden_kernel_is_noticed(source):
    assert hides_a_kernel(ast.parse(source))


def test_every_kernel_is_created_by_importing_its_module():
    assert [module for module, tree in TREES.items() if hides_a_kernel(tree)] == []


def test_the_catalogue_names_every_module_with_an_entry():
    with_entries = {module for module, tree in TREES.items() if calls(tree, "entry", "coding_loop")}
    assert with_entries == {each.request.module for each in catalogue.kernels()}


def test_nothing_compiles_after_compiling_all(monkeypatch):
    steps = []
    catalogue.compile_all(lambda: steps.append(1))
    assert len(steps) == len(catalogue.kernels())
    monkeypatch.setattr(kernel, "compile_listeners", [lambda: pytest.fail("compiled")])
    kernel.load_together(*catalogue.kernels())


@pytest.fixture
def instant_compiler(monkeypatch):
    monkeypatch.setattr(launch, "compile_in_child", lambda request: cache.Entry(Image(b"code", 0, 64), {}))


def test_other_users_can_read_what_is_compiled_in_advance(folder, instant_compiler):
    umask = os.umask(0o022)
    try:
        catalogue.compile_all()
    finally:
        os.umask(umask)
    assert folder.stat().st_mode & 0o777 == 0o755
    assert len(list(folder.glob("*.kernel"))) == len(catalogue.kernels())
    assert catalogue.cache_problem() is None


def test_compiling_in_advance_fails_if_nothing_is_kept(folder, instant_compiler, monkeypatch):
    monkeypatch.setattr(cache, "write", lambda key, entry: None)
    with pytest.raises(RuntimeError, match="disk full"):
        catalogue.compile_all()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(Path.touch, "cannot write to"), (lambda path: (path.mkdir(), path.chmod(0o777)), "other users can")],
)
def test_an_unusable_cache_is_explained(folder, spoil, cause):
    spoil(folder)
    assert re.fullmatch(f"compiling on every run: {cause}.*KKT_CACHE_DIR.*", catalogue.cache_problem())
    with pytest.raises(RuntimeError, match=f"{cause}.*KKT_CACHE_DIR"):
        catalogue.compile_all()
