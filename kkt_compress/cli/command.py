"""The full parser, with its help and its shell completion."""

from typing import Any

import click

from .options import FLAGS, GROUPS, Flag, UsageError

HELP_WIDTH = 80
PATH = click.Path(readable=False)  # only for shell completion: errors are reported file by file


def _option(flag: Flag) -> click.Option:
    details = dict(flag.details)
    if details.get("metavar") in ("FILE", "DIR"):
        details["type"] = PATH
    elif choices := details.pop("choices", None):
        details["type"] = click.Choice(choices)
    return click.Option(flag.names, help=flag.help, hidden=flag.help is None, **details)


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
    page.write(f"Usage: {program} {USAGE}\n\n{SUMMARY}\n")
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
        return COMMAND.main(arguments, program, standalone_mode=False)
    except click.UsageError as error:
        raise UsageError(error.format_message()) from None
