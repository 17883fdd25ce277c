import os
import textwrap

import pytest

pytest.register_assert_rewrite("shell_tools")


@pytest.fixture(autouse=True)
def empty_folder_and_installed_commands(tmp_path, monkeypatch):
    from shell_tools import SCRIPTS

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", SCRIPTS, prepend=os.pathsep)


@pytest.fixture
def inject(tmp_path_factory):
    """Gives an environment in which the command runs some code first, to watch it or to make it fail."""

    def environment(code):
        folder = tmp_path_factory.mktemp("site")
        guarded = textwrap.indent(textwrap.dedent(code), "    ")
        (folder / "sitecustomize.py").write_text(
            f"import os, sys\nif not sys.argv[0].endswith('child.py'):\n{guarded}"
        )
        path = filter(None, (str(folder), os.environ.get("PYTHONPATH")))
        return os.environ | {"PYTHONPATH": os.pathsep.join(path)}

    return environment
