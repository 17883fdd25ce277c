"""From a command line to an exit status."""

import re
import signal
import sys

from .. import __version__
from . import signals
from .console import Console, explain, write_stdout
from .files import occupy_standard_descriptors
from .options import VALUED, UsageError, interpret
from .plain import parse_plain


def main(program: str, implied: tuple[str, ...]) -> int:
    occupy_standard_descriptors()
    console = Console(program)
    try:
        _dispatch(console, [*implied, *sys.argv[1:]])
    except UsageError as error:
        console.usage_error(str(error))
    except BrokenPipeError:
        signals.die(signal.SIGPIPE)
    except Exception as error:
        console.error(explain(error))
    return console.status


def _refuse_long_levels(arguments: list[str]) -> None:
    """Both parsers would read zstd's -19 as -1 -9, and its -22 as -2 -2."""
    if any(re.match("-[^-]*[0-9]{2}", word) for word in arguments):
        from .arguments import split

        for option in split(arguments, VALUED)[0]:
            if level := re.search("[0-9]{2,}", "".join(name[1] for name in option.names)):
                raise UsageError(f"there is no level {level[0]}: the levels are -1 to -9")


def _dispatch(console: Console, arguments: list[str]) -> None:
    _refuse_long_levels(arguments)
    given = parse_plain(arguments)
    if given is None:
        from .command import parse

        given = parse(arguments, console.program)
    if given["help"]:
        from .command import help_text

        return write_stdout(help_text(console.program))
    if given["version"]:
        return write_stdout(f"kkt {__version__}\n")

    from .routes import Routes

    options = interpret(given)
    console.verbosity = options.verbosity
    if options.mode == "compile":
        from .compiling import compile_kernels

        compile_kernels(options, console)
    elif options.mode == "list":
        from .listing import list_archives

        list_archives(Routes(options), options, console)
    else:
        from .run import Run

        Run(Routes(options), options, console).run()
