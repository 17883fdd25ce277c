"""Size, speed and memory of kkt and its peers, with every round trip verified.

The files are copied to a scratch folder under plain numbers, so no program sees a user's names or folders.
"""

import filecmp
import importlib.util
import platform
import shutil
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .. import __version__
from ..cli.console import escape
from ..native.runtime import cache
from . import programs
from .programs import Cost, Program
from .report import Report, format_table, with_progress

MB = 1_000_000
Inputs = list[tuple[str, list[Path]]]  # each input's name, and the files that are joined to make it


class Trip(NamedTuple):
    sizes: list[int]
    compress: Cost
    decompress: Cost


def measure(paths: list[Path], kkt_options: list[str], peers: list[str], repeat: int) -> Report:
    installed = [peer for peer in peers if shutil.which(peer)]
    contenders = [*map(programs.kkt, kkt_options), *(programs.PEERS[peer] for peer in installed)]
    if not contenders:
        raise ValueError("there is no compressor to run")
    inputs = [(str(file), [file]) for file in _files(paths)] if paths else _python_files()
    trips: list[list[Trip]] = [[] for _ in contenders]
    with tempfile.TemporaryDirectory(prefix="kkt-lab-") as scratch:
        originals = Path(scratch, "originals")
        sizes = _stage(inputs, originals)
        if not sum(sizes):
            raise ValueError("there is nothing to compress")
        # Taking turns spreads any drift in the machine's speed over all the programs.
        for program, done in with_progress(list(zip(contenders, trips, strict=True)) * repeat):
            done.append(_warm_trip(program, originals, [name for name, _ in inputs]))
    return {
        "verb": "bench",
        "version": __version__,
        "platform": platform.platform(),
        "files": [{"name": name, "bytes": size} for (name, _), size in zip(inputs, sizes, strict=True)],
        "bytes": sum(sizes),
        "results": [
            _result(program, done, sum(sizes)) for program, done in zip(contenders, trips, strict=True)
        ],
        "not_installed": [peer for peer in peers if peer not in installed],
    }


def _files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            yield from sorted(file for file in path.rglob("*") if file.is_file() and not file.is_symlink())
        else:
            yield path


def _python_files() -> Inputs:
    numpy = importlib.util.find_spec("numpy")
    assert numpy and numpy.origin
    library, packages = Path(sysconfig.get_path("stdlib")), Path(numpy.origin).parent
    groups = [
        ("the standard library's *.py", library.glob("*.py")),
        ("numpy's *.csv", packages.rglob("*.csv")),
        ("numpy.random's *.so", packages.glob("random/*.so")),
    ]
    return [(name, sorted(files)) for name, files in groups]


def _stage(inputs: Inputs, folder: Path) -> list[int]:
    folder.mkdir()
    sizes = []
    for number, (_, files) in enumerate(inputs):
        with open(folder / str(number), "wb") as joined:
            for file in files:
                with open(file, "rb") as part:
                    shutil.copyfileobj(part, joined)
            sizes.append(joined.tell())
    return sizes


def _warm_trip(program: Program, originals: Path, names: list[str]) -> Trip:
    """Which kernels kkt needs depends on the data, so a trip that compiled one is simply made again."""

    def kernels() -> set[tuple[Path, int]]:
        return {(entry, entry.stat().st_mtime_ns) for entry in Path(cache.folder()).glob("*.kernel")}

    before = kernels()
    trip = _trip(program, originals, names)
    return _trip(program, originals, names) if program.suffix == ".kkt" and kernels() != before else trip


def _trip(program: Program, originals: Path, names: list[str]) -> Trip:
    def run(command: list[str], folder: Path) -> Cost:
        numbers = range(len(names) if any("{}" in word for word in command) else 1)
        commands = ([word.replace("{}", str(number)) for word in command] for number in numbers)
        costs = [programs.run(program.name, each, folder) for each in commands]
        return Cost(sum(cost.seconds for cost in costs), max(cost.memory for cost in costs))

    with tempfile.TemporaryDirectory(dir=originals.parent) as folder:
        restored = Path(folder)
        compress = run(program.compress, originals)
        archives = [f"{number}{program.suffix}" for number in range(len(names))]
        sizes = [(originals / name).rename(restored / name).stat().st_size for name in archives]
        decompress = run(program.decompress, restored)
        for number, name in enumerate(names):
            if not filecmp.cmp(originals / str(number), restored / str(number), shallow=False):
                raise RuntimeError(f"{program.name} did not restore {name}")
    return Trip(sizes, compress, decompress)


def _result(program: Program, trips: list[Trip], original: int) -> Report:
    def direction(costs: list[Cost]) -> Report:
        seconds = [cost.seconds for cost in costs]
        peak = max(cost.memory for cost in costs)
        return {"mb_per_second": original / MB / min(seconds), "cpu_seconds": seconds, "peak_bytes": peak}

    return {
        "name": program.name,
        "bytes": sum(trips[0].sizes),
        "file_bytes": trips[0].sizes,
        "compress": direction([trip.compress for trip in trips]),
        "decompress": direction([trip.decompress for trip in trips]),
    }


def describe_inputs(report: Report) -> str:
    files = report["files"]
    subject = escape(Path(files[0]["name"]).name) if len(files) == 1 else f"{len(files):,} files"
    return f"{subject}, {report['bytes']:,} bytes"


def table(report: Report) -> str:
    def row(result: Report) -> list[str]:
        directions = result["compress"], result["decompress"]
        return [
            result["name"],
            f"{result['bytes']:,}",
            f"{result['bytes'] / report['bytes']:.2%}",
            *(f"{direction['mb_per_second']:.2f}" for direction in directions),
            *(f"{direction['peak_bytes'] / MB:.0f}" for direction in directions),
        ]

    headings = ["", "\nbytes", "of the\noriginal", "compress\nMB/s", "decompress\nMB/s"]
    headings += ["compress\npeak MB", "decompress\npeak MB"]
    rows = map(row, sorted(report["results"], key=lambda result: result["bytes"]))
    missing = escape(", ".join(report["not_installed"]))
    return (
        f"{describe_inputs(report)}\n\n{format_table(headings, rows)}\n\n"
        "Every round trip was verified. Speeds are from CPU time on one thread, start-up included."
        + (missing and f"\nNot installed: {missing}.")
    )
