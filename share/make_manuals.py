"""Write the manual pages from the commands' own options: `python share/make_manuals.py`."""

import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from kkt_compress.cli import command
from kkt_compress.cli.tools import diff, grep, less
from kkt_compress.lab.main import lab

FOLDER = Path(__file__).with_name("man")
TOOLS = (grep.TOOL, less.TOOL, diff.TOOL)
COMMANDS = ("kkt", *(tool.name for tool in TOOLS), "kkt-lab")

NOTES = """\
The input is kept unless --rm is given. An output file appears under its name only when it is complete, with
the input's owner, permissions and times. Sizes are in powers of 1024, as in 4096, 64M or 1GiB.

With -dcf, gzip, bzip2 and xz data is decoded too, and plain data is copied.

From level 3 up, zip, gzip, PDF, PNG, JPEG, base64 and hex data is unpacked, and rebuilt exactly. It is
unpacked less if memory is short."""

ENVIRONMENT = (
    ("KKT_CACHE_DIR", "Where compiled kernels are kept. On Linux, ~/.cache/kkt and then /var/cache/kkt."),
    ("KKT_CPU", "What kernels are compiled for: host (the default), avx2 or generic."),
)


def roff(text: str) -> str:
    """On one line, with nothing that roff would take for a request or would typeset."""
    line = " ".join(text.split()).replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return rf"\&{line}" if line.startswith(".") else line


def paragraphs(text: str) -> list[str]:
    return ["\n.PP\n".join(map(roff, text.split("\n\n")))]


def definitions(pairs: Iterable[tuple[str, str]]) -> list[str]:
    return [f".TP\n\\fB{roff(term)}\\fR\n{roff(meaning)}" for term, meaning in pairs]


def page(names: str, purpose: str, usage: str, sections: dict[str, list[str]]) -> str:
    name = names.partition(",")[0]
    others = ", ".join(f"{other}(1)" for other in COMMANDS if other != name)
    lines = [r".\" Written by share/make_manuals.py.", f'.TH {name.upper()} 1 "" kkt', ".nh", ".ad l"]
    heading = {"NAME": [roff(f"{names} - {purpose}")], "SYNOPSIS": [rf"\fB{roff(name)}\fR {roff(usage)}"]}
    for title, body in (heading | sections | {"SEE ALSO": [roff(others)]}).items():
        lines += [f".SH {title}", *body]
    return "\n".join([*lines, ""])


def kkt_options() -> Iterator[str]:
    for title, records in command.help_records().items():
        yield f".SS {title}"
        yield from definitions(records)


def lab_verbs() -> Iterator[str]:
    for name, verb in lab.commands.items():
        context = click.Context(verb, show_default=True)
        yield f".SS {roff(' '.join([name, *verb.collect_usage_pieces(context)]))}"
        yield from paragraphs(inspect.cleandoc(verb.help or ""))
        yield from definitions(filter(None, (option.get_help_record(context) for option in verb.params)))


def pages() -> dict[str, str]:
    sections = {
        "DESCRIPTION": paragraphs(f"{command.SUMMARY}\n\n{NOTES}\n\n{command.EXIT_STATUS}"),
        "OPTIONS": list(kkt_options()),
        "ENVIRONMENT": definitions(ENVIRONMENT),
        "EXAMPLES": definitions(command.EXAMPLES),
    }
    main = page("kkt, unkkt, kktcat", "compress or decompress files", command.USAGE, sections)
    verbs = {"DESCRIPTION": paragraphs(lab.help or ""), "VERBS": list(lab_verbs())}
    return {
        "kkt": main,
        **dict.fromkeys(("unkkt", "kktcat"), ".so man1/kkt.1\n"),
        "kkt-lab": page("kkt-lab", "benchmark kkt and show its theory", "VERB [OPTION]...", verbs),
        **{
            tool.name: page(
                tool.name, tool.purpose, tool.usage, {"DESCRIPTION": paragraphs(tool.description)}
            )
            for tool in TOOLS
        },
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / f"{name}.1").write_text(text, "utf-8")
