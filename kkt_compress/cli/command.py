"""The full parser, with its help and its shell completion."""

from typing import Any

import click

from ..streams.options import DEFAULT_WINDOW
from .options import FLAGS, GROUPS, VALUED, Flag, UsageError

HELP_WIDTH = 80
PATH = click.Path(readable=False)  # only for shell completion: errors are reported file by file


class _Attached(click.Option):
    """An option whose value may be left out, and so must follow an equals sign. See `_fill_in`."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        return f"{self.opts[0]}{self.metavar}", self.help or ""


def _fill_in(arguments: list[str]) -> list[str]:
    """Give a bare --long its value, or click would take the next word."""
    filled: list[str] = []
    is_value = False
    for place, word in enumerate(arguments):
        if word == "--" and not is_value:
            return filled + arguments[place:]
        filled.append(f"--long={DEFAULT_WINDOW}" if word == "--long" and not is_value else word)
        is_value = not is_value and word in VALUED
    return filled


def _option(flag: Flag) -> click.Option:
    details = dict(flag.details)
    if details.get("metavar") in ("FILE", "DIR"):
        details["type"] = PATH
    elif choices := details.pop("choices", None):
        details["type"] = click.Choice(choices)
    return (_Attached if details.get("metavar", "").startswith("[=") else click.Option)(
        flag.names, help=flag.help, hidden=flag.help is None, **details
    )


COMMAND = click.Command(
    "kkt",
    params=[*map(_option, FLAGS), click.Argument(["files"], nargs=-1, type=PATH)],
    callback=dict,
    add_help_option=False,
)

USAGE = "[OPTION]... [FILE]..."

SUMMARY = """\
Compress each FILE to FILE.kkt, or decompress it. With no FILE, or with -, read
standard input and write standard output. unkkt is kkt -d; kktcat is kkt -dc."""

EXIT_STATUS = "Exit status: 0 if all went well, 1 after an error, 2 if a file was skipped."

EXAMPLES = (
    ("kkt -9 -r --rm logs", "Replace every file under logs."),
    ("tar -I kkt -cf src.tkkt src", "Make a compressed tar."),
)


def help_records() -> dict[str, list[tuple[str, str]]]:
    """By group, the names and the help of each option that is not hidden."""
    context = click.Context(COMMAND)
    return {
        title: [record for flag in group if (record := _option(flag).get_help_record(context))]
        for title, group in GROUPS.items()
    }


def help_text(program: str) -> str:
    import textwrap

    page = click.HelpFormatter(width=HELP_WIDTH)
    page.write(f"Usage: {program} {USAGE}\n{SUMMARY}\n")
    sections = help_records()
    width = max(len(names) for records in sections.values() for names, _ in records)
    wrapper = textwrap.TextWrapper(HELP_WIDTH - width - 4, break_on_hyphens=False)  # names have hyphens
    for title, records in sections.items():
        with page.section(title):
            page.write_dl([(names.ljust(width), f"\b\n{wrapper.fill(text)}") for names, text in records])
    with page.section("Examples"):
        page.write_dl(EXAMPLES)
    page.write(f"\n{EXIT_STATUS}\n")
    return page.getvalue()


def parse(arguments: list[str], program: str) -> dict[str, Any]:
    """Exits if the shell is asking for completions."""
    try:
        return COMMAND.main(_fill_in(arguments), program, standalone_mode=False)
    except click.UsageError as error:
        raise UsageError(error.format_message()) from None
