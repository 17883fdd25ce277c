"""The catalogue holds every kernel that the package can use."""

import ast
from pathlib import Path

import pytest

from kkt_compress.native.runtime import cache, catalogue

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
    assert with_entries == {kernel.request.module for kernel in catalogue.kernels()}
