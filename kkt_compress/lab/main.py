"""The command line of `kkt-lab`."""

import functools
import importlib
import importlib.util
import json
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from .. import __version__
from ..cli.console import Console, explain, write_stdout
from ..cli.sizes import parse_size
from ..models.base import Settings
from ..streams.options import LEVELS
from . import bench, compare, profile, programs, simulate
from .report import Report

VERBS = {"bench": bench, "compare": compare, "profile": profile, "simulate": simulate}
LEVEL = click.IntRange(LEVELS[0], LEVELS[-1])
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class Several(click.ParamType):
    """Values separated by commas, or `none`."""

    name = "list"

    def __init__(self, item: click.ParamType) -> None:
        self.item = item

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> list[Any]:
        return [] if value == "none" else [self.item.convert(text, param, ctx) for text in value.split(",")]


def _positive_size(text: str) -> int:
    if size := parse_size(text):
        return size
    raise ValueError("it must be at least 1")


def _check_plot(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """Measuring can take minutes, so whatever would stop the chart is found first."""
    if path and path.suffix.lower() not in (".png", ".svg"):
        raise click.BadParameter("the name must end in .png or .svg")
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"there is no directory {path.parent}")
    if path and not importlib.util.find_spec("matplotlib"):
        raise click.BadParameter("charts need matplotlib: pip install matplotlib")
    return path


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, "-V", "--version", message="kkt-lab %(version)s")
def lab() -> None:
    """Benchmark kkt, and watch the theory of universal coding on real data."""


def verb(measure: Callable[..., Report]) -> click.Command:
    """A command that prints, and may draw, the report that `measure` returns."""

    @functools.wraps(measure)
    def present(as_json: bool, plot: Path | None, **arguments: Any) -> None:
        report = measure(**arguments)
        text = json.dumps(report, indent=1) if as_json else VERBS[report["verb"]].table(report)
        write_stdout(f"{text}\n")
        if plot:
            from . import charts

            charts.save(report, plot)

    command = lab.command(measure.__name__.lstrip("_"))(present)
    click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")(command)
    image = click.Path(dir_okay=False, writable=True, path_type=Path)
    click.option("--plot", type=image, callback=_check_plot, help="Draw a chart, as .png or .svg.")(command)
    return command


@verb
@click.argument("paths", nargs=-1, metavar="[FILE|DIR]...", type=click.Path(exists=True, path_type=Path))
@click.option("--levels", type=Several(LEVEL), default="1,6,9", help="kkt's levels, or none.")
@click.option(
    "--kkt", multiple=True, metavar="OPTIONS", help='Also run kkt with OPTIONS: --kkt="--order 16".'
)
@click.option(
    "--peers",
    type=Several(click.Choice(list(programs.PEERS))),
    default=",".join(programs.PEERS),
    help="Those that are installed are run; or none.",
)
@click.option("--repeat", type=click.IntRange(1), default=1, metavar="N", help="Keep the fastest of N runs.")
def _bench(paths: list[Path], levels: list[int], kkt: list[str], peers: list[str], repeat: int) -> Report:
    """Measure size, speed and memory beside other compressors.

    Each file is compressed separately, on one thread, and every round trip is verified. Speeds are from the
    CPU time of whole processes. With no FILE, files of this Python installation are used.
    """
    return bench.measure(paths, [*(f"-{level}" for level in levels), *kkt], peers, repeat)


@verb
@click.argument("file", type=FILE)
@click.option("--head", type=_positive_size, default="1M", metavar="SIZE", help="Read this much, up to 16M.")
def _compare(file: Path, head: int) -> Report:
    """Show a file's code length under every model and kKT order."""
    return compare.measure(file, head)


@verb
@click.argument("file", type=FILE)
@click.option("--level", type=LEVEL, default=Settings().level)
def _profile(file: Path, level: int) -> Report:
    """Show bits per byte along a file, and the recipes chosen."""
    return profile.measure(file, level)


@verb
@click.option(
    "--pieces",
    type=Several(click.FloatRange(0, 1)),
    default="0.2,0.5,0.8",
    help="Each piece's probability of a 1.",
)
@click.option("--bits", type=_positive_size, metavar="N", help="The total, in equal pieces.")
@click.option("--lengths", type=Several(click.IntRange(1)), help="Each piece's bits, in place of --bits.")
@click.option("--samples", type=click.IntRange(1), metavar="N", help="For each length.  [default: 3 to 100]")
@click.option("--seed", type=click.IntRange(0), metavar="N", default=0)
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Save one full sample in a new file.")
def _simulate(
    pieces: list[float],
    bits: int | None,
    lengths: list[int] | None,
    samples: int | None,
    seed: int,
    output: Path | None,
) -> Report:
    """Measure redundancy on a source made of memoryless pieces.

    The source is drawn at its full length, then at a quarter of it, and so on, in the same proportions. By
    default it has 4M bits, and no change falls at a point where PTW splits.
    """
    if bits and lengths:
        raise click.UsageError("give --bits or --lengths, not both")
    default = [1] * len(pieces) if bits else simulate.fair_shares(len(pieces))
    shares = default if lengths is None else lengths
    source = simulate.Source(pieces, shares, sum(lengths) if lengths else bits or simulate.DEFAULT_BITS, seed)
    if output:
        source.save(output)
    return simulate.measure(source, samples)


@verb
@click.argument("file", type=FILE)
def _show(file: Path) -> Report:
    """Print or draw a report that was saved with --json."""
    try:
        report = json.loads(file.read_bytes())
        VERBS[report["verb"]].table(report)
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
        raise ValueError(f"{file}: not a report from kkt-lab --json") from None
    return report


def main() -> None:
    console = Console("kkt-lab")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))  # unwinding removes scratch files
    try:
        lab.main(sys.argv[1:] or ["--help"], console.program, standalone_mode=False)
    except click.UsageError as error:
        console.usage_error(error.format_message())
    except Exception as error:
        console.error(explain(error))
    sys.exit(console.status)
