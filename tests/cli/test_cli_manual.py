import re
import subprocess
from pathlib import Path

import pytest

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


def test_every_long_option_is_described():
    options = {name for option in COMMAND.params for name in option.opts if name.startswith("--")}
    assert options <= set(re.findall(r"--[a-z-]+", MANUAL))
