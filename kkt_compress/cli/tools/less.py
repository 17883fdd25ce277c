"""`kktless`: a pager for each file in turn. With less's own LESSOPEN, names would pass through a shell."""

import os
import signal

from ..arguments import Given
from ..console import ERROR, Console
from ..files import STDIN
from ..options import UsageError
from .base import Tool, feed, is_readable, words_of


def _page(pager: list[str], options: list[Given], operands: list[str], console: Console) -> int:
    # As in less, +G is a command. A file's name must never be one, so a file that exists is a file.
    commands = [word for word in operands if word.startswith("+") and not os.path.lexists(word)]
    paths = [word for word in operands if word not in commands]
    if not paths and os.isatty(STDIN):
        raise UsageError("a file is needed")
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the pager, which would inherit SIG_IGN
    for path in paths or ["-"]:
        if not is_readable(path, console):
            continue
        status, _ = feed(path, [*pager, *words_of(options), *commands], console, signal.SIGINT)
        if status:
            return status
    return console.status


TOOL = Tool(
    name="kktless",
    purpose="page through compressed files",
    usage="[OPTION]... [FILE]...",
    description="""\
Run less, or $PAGER, on the contents of each FILE, or of standard input. A FILE
may be plain, or in kkt, gzip, bzip2 or xz format. The options are less's.
Quitting moves to the next FILE.

Exit status: the pager's, or 1 if a file could not be read.""",
    variable="PAGER",
    program="less",
    valued=[
        *(f"-{letter}" for letter in "bDhjkoOpPtTxyz#"),
        *("--buffers", "--color", "--header", "--jump-target", "--lesskey-file", "--log-file", "--LOG-FILE"),
        *("--max-back-scroll", "--max-forw-scroll", "--pattern", "--prompt", "--shift", "--tabs", "--window"),
    ],
    flags=[],
    refused=["-t", "--tag"],
    failure=ERROR,
    run=_page,
)
