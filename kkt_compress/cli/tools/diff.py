"""`kktdiff`. Both files are decoded before diff starts, so that damage is never shown as a difference."""

import tempfile

from ..arguments import Given
from ..console import Console
from ..foreign import READABLE
from ..options import SUFFIX, UsageError
from ..routes import original_name
from .base import TROUBLE, Tool, call, decoded_well, is_readable, label, path_of, start_decoder, words_of


def _compare(diff: list[str], options: list[Given], paths: list[str], console: Console) -> int:
    if len(paths) == 1:
        paths = [*paths, _original(paths[0])]
    if len(paths) != 2 or paths == ["-", "-"]:
        raise UsageError("give one file or two, of which one may be -")
    if not all(is_readable(path, console) for path in paths):
        return TROUBLE
    labelled = sum(option.names[-1] in ("-L", "--label") for option in options)
    labels = [f"--label={label(path)}" for path in paths[labelled:]]
    with tempfile.TemporaryFile() as first, tempfile.TemporaryFile() as second:
        for path, file in zip(paths, (first, second), strict=True):
            if not decoded_well(start_decoder(path, file), console):
                return TROUBLE
        return call([*diff, *words_of(options), *labels, path_of(first), path_of(second)])


def _original(path: str) -> str:
    for suffix, replacement in READABLE.items():
        if path.endswith(suffix):
            return path.removesuffix(suffix) + replacement
    if original := original_name(path, SUFFIX):
        return original
    raise UsageError(f"{path} has an unknown suffix, so a second file is needed")


TOOL = Tool(
    name="kktdiff",
    purpose="compare compressed files",
    usage="[OPTION]... FILE1 [FILE2]",
    description="""\
Run diff, or $DIFF, on the contents of two files. Each may be plain, or in kkt,
gzip, bzip2 or xz format. FILE2 defaults to FILE1 without its suffix. The
options are diff's. Both files are first decoded into $TMPDIR.

Exit status: 0 if they are the same, 1 if they differ, 2 after an error.""",
    variable="DIFF",
    program="diff",
    valued=[
        *("-C", "-D", "-F", "-I", "-L", "-S", "-U", "-W", "-X", "-x", "--exclude", "--exclude-from"),
        *("--horizon-lines", "--ifdef", "--ignore-matching-lines", "--label", "--line-format", "--palette"),
        *("--show-function-line", "--starting-file", "--tabsize", "--width"),
        *(f"--{kind}-line-format" for kind in ("old", "new", "unchanged")),
        *(f"--{kind}-group-format" for kind in ("old", "new", "unchanged", "changed")),
    ],
    flags=[],
    refused=["--from-file", "--to-file"],
    failure=TROUBLE,
    run=_compare,
)
