"""Checks this tree against release 1.0.0, which it unpacks from git. Run it through `make test-release`.

That release must say that it is too old for every newer archive, and its examples must still run here.
"""

import io
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from pathlib import Path

import frozen_files

COMMIT, RELEASE = "4b0d337", 1
ROOT = Path(__file__).resolve().parents[2]
OLD = ROOT / "build" / f"release-{RELEASE}"
PRESENT = {
    "PYTHONPATH": str(ROOT),
    "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
}
# Examples that now print something else, each with its row in the changelog's table of upgrade steps.
CHANGED = {
    "kkt --recover plain.kkt -o rescued": "| `--recover` writes unverified bytes where it wrote zeros |"
}


def unpack():
    with tarfile.open(
        fileobj=io.BytesIO(subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT))
    ) as tar:
        tar.extractall(OLD, filter="data")


def run(command, folder, environment):
    """The status, and all that was printed."""
    result = subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True, errors="replace"
    )
    return result.returncode, result.stdout + result.stderr


def refusals():
    """Each check is what was run, whether it passed, and what it printed."""
    environment = {"PYTHONPATH": str(OLD), "KKT_CACHE_DIR": str(OLD / "kernels")}
    for name in frozen_files.names():
        if frozen_files.release(name) > RELEASE:
            command = [sys.executable, "-m", "kkt_compress", "-t", frozen_files.path(name)]
            status, printed = run(command, OLD, environment)
            yield name, status > 0 and "needs a newer kkt" in printed, printed


def fenced(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL))


def examples_of(page, folder):
    """A page's examples build on one another, so they share a folder."""
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", fenced(page, "console"), re.MULTILINE):
        status, printed = run(["bash", "-c", command], folder, PRESENT)
        is_listed = command in CHANGED and CHANGED[command] in (ROOT / "docs/changelog.md").read_text("utf-8")
        passed = status == shown.startswith("kkt: ") and (printed == shown or is_listed)
        yield f"{page.name}: {command}", passed, printed
    if code := fenced(page, "python"):
        arguments = ["-m", "doctest", page] if code.startswith(">>>") else ["-c", code]
        status, printed = run([sys.executable, *arguments], folder, PRESENT)
        yield f"{page.name}: Python", status == 0, printed


def examples():
    for page in OLD / "README.md", *sorted(OLD.glob("docs/*.md")):
        with tempfile.TemporaryDirectory() as folder:
            yield from examples_of(page, folder)


def report(checks):
    """Print the failures, and return whether there are checks and all passed."""
    results = list(checks())
    failures = [f"FAILED {what}\n{printed}" for what, passed, printed in results if not passed]
    print(*failures, f"{checks.__name__}: {len(results) - len(failures)} of {len(results)} passed", sep="\n")
    return bool(results) and not failures


if __name__ == "__main__":
    unpack()
    sys.exit(not all([report(refusals), report(examples)]))
