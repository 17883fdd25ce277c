import re
import runpy
import subprocess
import tomllib
from pathlib import Path

import pytest
from shell_tools import run, stored, write

from kkt_compress.cli.command import COMMAND

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "cli.md").read_text("utf-8")


@pytest.mark.parametrize("page", ["README.md", "docs/cli.md"])
def test_the_examples_print_what_they_show(page):
    session = "".join(re.findall(r"```console\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL))
    examples = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", session, re.MULTILINE)
    assert len(examples) == session.count("$ ") > 0
    for command, shown in examples:
        result = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
        assert (result.stdout + result.stderr, result.returncode) == (shown, shown.startswith("kkt: "))


def test_each_command_has_a_current_manual_page():
    pages = runpy.run_path(str(ROOT / "share" / "make_manuals.py"))["pages"]()
    assert set(pages) == set(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"])
    written = {path.stem: path.read_text("utf-8") for path in (ROOT / "share" / "man").iterdir()}
    assert written == pages, "run python share/make_manuals.py"


def test_file_knows_an_archive_by_the_magic_entry():
    files = write("a", stored()), write("b", b"KT")
    found = run("file", "-b", "--mime-type", "-m", ROOT / "share" / "kkt.magic", *files)
    assert found == b"application/x-kkt\ntext/plain\n"


def test_every_long_option_is_described():
    options = {name for option in COMMAND.params for name in option.opts if name.startswith("--")}
    assert options <= set(re.findall(r"--[a-z-]+", MANUAL))
