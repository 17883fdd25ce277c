"""The options, and the combinations that make no sense."""

import os
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from .. import encoder
from ..models.options import MODEL_OPTIONS, Option
from .sizes import MAX_SIZE, parse_memory, parse_range, parse_size

SUFFIX = ".kkt"
ENCODER_OPTIONS = ("level", "block_size", "model", "long", "rsyncable", *MODEL_OPTIONS)

Mode = Literal["compress", "decompress", "test", "list", "recover", "compile"]


class Options(NamedTuple):
    files: tuple[str, ...]
    mode: Mode
    output: str | None  # "-" is standard output
    output_dir: str | None
    sparse: bool
    remove: bool
    force: bool
    recursive: bool
    suffix: str
    encoding: dict[str, Any]  # the arguments of `make_encoding`
    patch_from: str | None
    dictionary: str | None
    threads: int
    memory: int | None
    output_limit: int | None
    flush_timeout: float  # in seconds; 0 for never
    range: tuple[int, int | None] | None
    quick: bool
    json: bool
    progress: bool | None
    verbosity: int

    @property
    def reference(self) -> str | None:
        """The path of the base or the dictionary."""
        return self.patch_from or self.dictionary

    @property
    def writes(self) -> bool:
        return self.mode not in ("test", "list")


class UsageError(Exception):
    """A command line that makes no sense."""


class Flag(NamedTuple):
    """One option. `details` are the arguments of `click.Option`, and `choices` for a `click.Choice`."""

    names: list[str]
    help: str | None  # without it, the option is hidden
    details: dict[str, Any]

    @property
    def variable(self) -> str:
        return self.names[-1].partition("/")[0].lstrip("-").replace("-", "_")

    @property
    def default(self) -> Any:
        return self.details.get("default", False if self.details.keys() & {"is_flag", "count"} else None)


def _option(names: str, help: str | None = None, **details: Any) -> Flag:
    return Flag(names.split(), help, details)


def _flag(names: str, help: str | None = None, **details: Any) -> Flag:
    return _option(names, help, is_flag=True, **details)


def _choice(names: str, value: str | int, help: str | None = None) -> Flag:
    """One of several flags that set the same variable, named last in `names`. The last one given wins."""
    return _option(names, help, flag_value=value, type=type(value))


def _parsed(names: str, metavar: str, parse: Callable[[str], Any], help: str | None = None) -> Flag:
    return _option(names, help, metavar=metavar, type=parse)


def _model_option(name: str, option: Option) -> Flag:
    implication = f"; implies --model {option.implies}" if option.implies else ""
    words = option.metavar.split("|")
    kind: dict[str, Any] = {"choices": words} if len(words) > 1 else {"type": option.parse}
    return _option(f"--{name}", f"{option.help}{implication}.", metavar=option.metavar, **kind)


GROUPS = {
    "Operation": [
        _choice("-z --compress mode", "compress", "Compress (the default)."),
        _choice("-d --decompress mode", "decompress", "Decompress."),
        _choice("--uncompress mode", "decompress"),
        _choice("-t --test mode", "test", "Decode and verify, writing nothing."),
        _choice("-l --list mode", "list", "Show sizes, models and the memory needed."),
        _choice("--recover mode", "recover", "Rescue what is left of a damaged file."),
        _choice("--compile mode", "compile", "Compile every kernel now, into the cache."),
        _parsed("--range", "START:END", parse_range, "With -dc: only these bytes, END excluded."),
        _flag("--quick", "With -t: verify checksums without decoding."),
        _flag("--json", "With -l: print JSON."),
        _option("-q --quiet", "Hide warnings; twice, errors too.", count=True),
        _option("-v --verbose", "Report each file; with -l, each block.", count=True),
        _option("--progress/--no-progress", "Always or never show a progress bar.", default=None),
        _flag("-h --help", "Show this help."),
        _flag("-V --version", "Show the version."),
    ],
    "Files": [
        _flag("-c --stdout", "Write to standard output."),
        _flag("--to-stdout"),
        _option("-o --output", "Write to FILE.", metavar="FILE"),
        _option("--output-dir", "Write into DIR, keeping the tree under -r.", metavar="DIR"),
        _flag("--no-sparse", "Write zeros in full, and leave no holes."),
        _choice("-k --keep input", "keep", "Keep the input (the default)."),
        _choice("--rm input", "remove", "Delete the input once the output is verified."),
        _flag("-f --force", "Replace outputs; with -dc, read other data too."),
        _flag("-r --recursive", "Process the files in directories."),
        _option("-S --suffix", f"Use SUFFIX in place of {SUFFIX}.", metavar="SUFFIX", default=SUFFIX),
    ],
    "Size and speed": [
        _choice("-1 --fast level", 1, "Fastest. -2 to -8 lie between; -6 is the default."),
        _choice("-0 level", 1),  # xz's fastest
        *(_choice(f"-{level} level", level) for level in range(2, 9)),
        _choice("-9 --best level", 9, "Smallest."),
        _option(
            "-T --threads",
            "Use N threads; 0, the default, uses every core.",
            metavar="N",
            type=int,
            default=0,
        ),
        _parsed("-M --memory", "SIZE", parse_memory, "Limit memory, e.g. 512M or 50%."),
        _parsed("--memlimit", "SIZE", parse_memory),
        _parsed("--output-limit", "SIZE", parse_size, "Refuse an archive that is larger, or slower."),
        _parsed("--block-size", "SIZE", parse_size, "Code blocks of SIZE independently (1K to 1G)."),
        _option(
            "--flush-timeout",
            "Write all that a slow pipe gave, after MS ms.",
            metavar="MS",
            type=int,
            default=0,
        ),
        _flag("-e --extreme"),  # for xz -9e
        _flag("-n --no-name"),  # for gzip -9n
        _parsed("--long", "[=SIZE]", parse_size, "Find repeats up to SIZE back; 1G unless given."),
        _option("--patch-from", "Code against the old version FILE.", metavar="FILE"),
        _option("-D --dictionary", "Prime the model with the sample FILE.", metavar="FILE"),
        _flag("--rsyncable", "End blocks where the content says."),
    ],
    "Models": [
        _option("--model", f"{', '.join(encoder.NAMES)}.", metavar="NAME", choices=encoder.NAMES),
        *(_model_option(name, option) for name, option in MODEL_OPTIONS.items()),
    ],
}

FLAGS = [flag for group in GROUPS.values() for flag in group]
VALUED = [name for flag in FLAGS if "metavar" in flag.details for name in flag.names if name != "--long"]


def interpret(given: dict[str, Any]) -> Options:
    """From what was parsed. Raises `UsageError`."""
    mode: Mode = given["mode"] or "compress"
    output, remove = given["output"], given["input"] == "remove"
    to_stdout = given["stdout"] or given["to_stdout"]
    files = given["files"] or ("-",)
    folder = given["output_dir"]
    partial = given["range"] is not None
    references = given["patch_from"], given["dictionary"]
    for broken, rule in (
        (to_stdout and output is not None, "-c and -o cannot be used together"),
        (output == "", "-o needs a name"),
        (output and mode in ("test", "list"), f"--{mode} writes no output, so it takes no -o"),
        (output and len(files) > 1, "-o takes one input; -c joins several"),
        (folder == "", "--output-dir needs a name"),
        (folder and (to_stdout or output), "--output-dir cannot be used with -c or -o"),
        (folder and mode in ("test", "list", "compile"), f"--{mode} takes no --output-dir"),
        (folder and "-" in files, "--output-dir needs named files"),
        (remove and partial, "--rm cannot be used with --range"),
        (remove and mode == "recover", "--rm cannot be used with --recover"),
        (remove and output == "-", "--rm needs an output that is a regular file"),
        (partial and mode != "decompress", "--range needs -d"),
        (partial and not (to_stdout or output or files == ("-",)), "--range needs -c or -o"),
        (mode == "compile" and (given["files"] or output), "--compile takes no files"),
        ("" in references, "-D and --patch-from need a name"),
        (None not in references, "-D and --patch-from cannot be used together"),
        (given["quick"] and mode != "test", "--quick needs -t"),
        (given["json"] and mode != "list", "--json needs -l"),
        (not given["suffix"] or os.sep in given["suffix"], "a suffix cannot be empty or contain a slash"),
        (given["threads"] < 0, "-T cannot be negative"),
        (not 0 <= given["flush_timeout"] <= MAX_SIZE, "--flush-timeout is out of range"),
    ):
        if broken:
            raise UsageError(rule)

    return Options(
        files=files,
        mode=mode,
        output="-" if to_stdout else output,
        output_dir=folder,
        sparse=mode != "compress" and not given["no_sparse"],
        remove=remove and not to_stdout and mode in ("compress", "decompress"),
        force=given["force"],
        recursive=given["recursive"],
        suffix=given["suffix"],
        encoding={name: given[name] for name in ENCODER_OPTIONS},
        patch_from=given["patch_from"],
        dictionary=given["dictionary"],
        threads=given["threads"],
        memory=given["memory"] or given["memlimit"] or None,  # as in xz, 0 is no limit
        output_limit=given["output_limit"],
        flush_timeout=given["flush_timeout"] / 1000 if mode == "compress" else 0,
        range=given["range"],
        quick=given["quick"],
        json=given["json"],
        progress=given["progress"],
        verbosity=given["verbose"] - given["quiet"],
    )
