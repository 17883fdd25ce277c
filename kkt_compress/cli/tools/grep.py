"""`kktgrep`: one grep for each file, which is told the file's name with --label."""

import os
import stat
import tempfile
from typing import IO

from ...container.reader import READ_STEP
from ..arguments import Given
from ..console import Console
from ..files import Source
from ..options import UsageError
from .base import TROUBLE, Tool, feed, has, is_readable, label, path_of, words_of

MATCH, NO_MATCH = 0, 1
QUIET = ("-q", "--quiet", "--silent")
PATTERN_FILE = ("-f", "--file")


def _search(grep: list[str], options: list[Given], operands: list[str], console: Console) -> int:
    if not has(options, "-e", "--regexp", *PATTERN_FILE):
        if not operands:
            raise UsageError("a pattern is needed")
        pattern, *operands = operands
        options = [*options, Given(["-e"], pattern, ["-e", pattern])]
    if len(operands) > 1:
        grep = [*grep, "-H"]  # first, so that the user's -h wins
    matched = failed = False
    with tempfile.TemporaryFile() if has(options, *PATTERN_FILE) else open(os.devnull, "rb") as patterns:
        options = [_gather_patterns(option, patterns) for option in options]
        for path in operands or ["-"]:
            if not is_readable(path, console, silent=has(options, "-s", "--no-messages")):
                failed = True
                continue
            if _is_output(path) and not has(options, *QUIET):
                console.error(f"{path}: input file is also the output")
                failed = True
                continue
            command = [*grep, *words_of(options)]
            command += ["-f", path_of(patterns)] if has(options, *PATTERN_FILE) else []
            command += [f"--label={label(path)}"] if path != "-" else []
            status, is_whole = feed(path, command, console)
            if status >= TROUBLE:
                return status  # a bad pattern, option or output, which the next file would meet too
            if status == MATCH and has(options, *QUIET):
                return MATCH
            matched, failed = matched or status == MATCH, failed or not is_whole
    return TROUBLE if failed else MATCH if matched else NO_MATCH


def _is_output(path: str) -> bool:
    """Its matches would feed the search for ever. grep sees only a pipe, and cannot tell."""
    source, output = os.fstat(0) if path == "-" else os.stat(path), os.fstat(1)
    return stat.S_ISREG(output.st_mode) and os.path.samestat(source, output)


def _gather_patterns(option: Given, patterns: IO[bytes]) -> Given:
    """Copy the file of a -f, which may be a pipe, for every grep to read. Gives the rest of the option."""
    if option.names[-1] not in PATTERN_FILE or option.value is None:
        return option
    with Source(option.value) as file:
        text = b"".join(iter(lambda: file.read(READ_STEP), b""))
    patterns.write(text.removesuffix(b"\n") + b"\n" if text else b"")
    others = "".join(name[1] for name in option.names[:-1])
    return option._replace(words=[f"-{others}"] if others else [])


TOOL = Tool(
    name="kktgrep",
    purpose="search compressed files",
    usage="[OPTION]... PATTERN [FILE]...",
    description="""\
Run grep, or $GREP, on the contents of each FILE, or of standard input. A FILE
may be plain, or in kkt, gzip, bzip2 or xz format. The options are grep's,
except those that choose files: -r, -R, -d, --include and --exclude.

Exit status: 0 if a line matched, 1 if none did, 2 after an error.""",
    variable="GREP",
    program="grep",
    valued=[
        *("-A", "-B", "-C", "-D", "-d", "-e", "-f", "-m", "--after-context", "--before-context", "--context"),
        *("--binary-files", "--devices", "--file", "--group-separator", "--label", "--max-count", "--regexp"),
    ],
    flags=["--binary", "--no-messages", "--quiet", "--silent"],
    refused=[
        *("-r", "-R", "-d", "--recursive", "--dereference-recursive", "--directories"),
        *("--include", "--exclude", "--exclude-dir", "--exclude-from"),
    ],
    failure=TROUBLE,
    run=_search,
)
