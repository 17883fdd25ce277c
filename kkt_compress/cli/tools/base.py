"""What the tools share: their command line, the decoder's process and the system program's."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import IO, Any, NamedTuple

from ... import __version__
from .. import signals
from ..arguments import Given, split
from ..console import Console, escape, explain, write_stdout
from ..files import STDOUT, occupy_standard_descriptors
from ..options import UsageError

TROUBLE = 2  # grep's and diff's status for an error, since 1 is an answer

# -f reads other formats, and -q hides the bar. -P keeps the current folder's modules out.
DECODER = (sys.executable, "-P", "-m", "kkt_compress", "-dcfq", "--")


class Tool(NamedTuple):
    name: str
    purpose: str
    usage: str
    description: str
    variable: str  # in the environment, which may name another program
    program: str
    valued: list[str]  # the program's options that need a value
    flags: list[str]  # those of the others that matter here
    refused: list[str]  # those that would make it read files itself, still compressed
    failure: int
    run: Callable[[list[str], list[Given], list[str], Console], int]  # from the program, options and operands

    def main(self) -> int:
        occupy_standard_descriptors()
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # while it is ignored, every status reads as 0
        console = Console(self.name)
        try:
            return self._dispatch(console)
        except UsageError as error:
            console.usage_error(str(error))
        except Exception as error:
            console.error(explain(error))
        return self.failure

    def _dispatch(self, console: Console) -> int:
        known = [*self.flags, *(name for name in self.refused if name not in self.valued)]
        options, operands = split(sys.argv[1:], self.valued, [*known, "--help", "--version"])
        if has(options, "--help"):
            write_stdout(f"Usage: {self.name} {self.usage}\n\n{self.description}\n")
        elif has(options, "--version"):
            write_stdout(f"{self.name} {__version__}\n")
        elif refused := [name for name in self.refused if has(options, name)]:
            raise UsageError(f"{refused[0]} is not supported: name the files, or use find -exec")
        else:
            program = shlex.split(os.environ.get(self.variable, "")) or [self.program]
            return self.run(program, options, operands, console)
        return 0


def has(options: list[Given], *names: str) -> bool:
    return any(name in option.names for option in options for name in names)


def words_of(options: list[Given]) -> list[str]:
    return [word for option in options for word in option.words]


def label(path: str) -> str:
    """A name for the program to print: exact for a script, and harmless for a terminal."""
    return escape(path) if os.isatty(STDOUT) else path


def path_of(file: IO[bytes]) -> str:
    """A name by which the next program can read a file that has none, from its start."""
    file.flush()
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    os.set_inheritable(file.fileno(), True)
    return f"/dev/fd/{file.fileno()}"


def is_readable(path: str, console: Console, silent: bool = False) -> bool:
    """If not, says why. A readable file is not opened, which would disturb a FIFO."""
    if path != "-" and (os.path.isdir(path) or not os.access(path, os.R_OK)):
        try:
            open(path, "rb").close()
        except OSError as error:
            if not silent:
                console.error(explain(error))
            return False
    return True


def call(command: list[str], stdin: IO[bytes] | None = None) -> int:
    """The program's status. If a signal ends it, that ends this process too."""
    status = subprocess.call(command, stdin=stdin, close_fds=False)
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signals.die(-status)
    return status


def start_decoder(path: str, output: Any) -> "subprocess.Popen[bytes]":
    # Descriptors stay open, since the path may be one of them, as with <(command).
    return subprocess.Popen([*DECODER, path], stdout=output, stderr=subprocess.PIPE, close_fds=False)


def decoded_well(decoder: "subprocess.Popen[bytes]", console: Console, *stopped_by: int) -> bool:
    """Wait for it, and pass on its errors. Death by the signals `stopped_by` is not one."""
    assert decoder.stderr
    with decoder:
        messages = os.fsdecode(decoder.stderr.read()).splitlines()
    for message in messages:
        console.error(message.removeprefix("kkt: "))
    if messages or decoder.returncode == 0 or -decoder.returncode in stopped_by:
        return not messages
    assert isinstance(decoder.args, list)
    console.error(f"{decoder.args[-1]}: decoding ended with status {decoder.returncode}")
    return False


def feed(path: str, command: list[str], console: Console, *stopped_by: int) -> tuple[int, bool]:
    """Run a program on a file's contents. Gives its status, and whether all that it asked for was decoded."""
    decoder = start_decoder(path, subprocess.PIPE)
    assert decoder.stdout
    try:
        status = call(command, decoder.stdout)
    finally:
        decoder.stdout.close()
        decoder.send_signal(signal.SIGPIPE)  # the program may have left early, as `grep -q` does
    return status, decoded_well(decoder, console, signal.SIGPIPE, *stopped_by)
