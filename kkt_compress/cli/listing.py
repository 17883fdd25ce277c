"""`kkt -l`: a table or JSON, from the headers alone."""

from collections.abc import Iterable
from typing import Any

from ..container.block import Block
from ..errors import KktError
from ..streams.jobs import list_blocks
from .console import Console, escape, explain, write_stdout
from .files import Source
from .options import Options
from .routes import Refused, Route, Skipped, check_not_terminal
from .summary import Summary, process_memory

Facts = dict[str, Any]

FILE_ROW = (
    "{streams:>7} {blocks:>7} {compressed:>13} {original:>13} {ratio:>6} {memory:>9}  {models:<9} {name}"
)
BLOCK_ROW = (
    "{block:>15} {compressed:>13} {original:>13} {ratio:>6} {memory:>9}  {model:<9} "
    "{position:>11} {start:>11}  {parameters}"
)


def list_archives(routes: Iterable[Route], options: Options, console: Console) -> None:
    report = _Json() if options.json else _Table()
    total, listed = Summary(), 0
    for route in routes:
        try:
            summary, blocks = _read(route, options)
        except Skipped as reason:
            console.skip(explain(reason, route.name))
        except (OSError, KktError, Refused) as error:
            console.error(explain(error, route.name))
        else:
            report.add(_file_facts(route.name, summary), blocks)
            total.merge(summary)
            listed += 1
    report.finish(_file_facts(f"({listed} files)", total) if listed > 1 else None)


def _read(route: Route, options: Options) -> tuple[Summary, list[Facts]]:
    if route.problem:
        raise route.problem
    summary, blocks = Summary(), []
    with Source(route.path) as source:
        check_not_terminal(source, options)
        for block in list_blocks(source.as_file()):
            summary.add(block)
            if options.verbosity > 0:
                blocks.append(_block_facts(summary.blocks, block))
        summary.compressed = source.tell()
    return summary, blocks


def _file_facts(name: str, summary: Summary) -> Facts:
    return {
        "name": name,
        "streams": summary.streams,
        "blocks": summary.blocks,
        **_sizes(summary.compressed, summary.original, summary.memory),
        "models": list(summary.models),
        **({"needs": list(summary.needs)} if summary.needs else {}),
    }


def _block_facts(number: int, block: Block) -> Facts:
    return {
        "block": number,
        "position": block.position,
        "start": block.start,
        **_sizes(block.compressed_size, block.size, process_memory([block.model]) + block.memory()),
        "model": block.model,
        "parameters": block.describe(),
    }


def _sizes(compressed: int, original: int, memory: int) -> Facts:
    ratio = compressed / original if original else None
    return {"compressed": compressed, "original": original, "ratio": ratio, "memory": memory}


class _Table:
    def __init__(self) -> None:
        self._needs_heading = True

    def add(self, file: Facts, blocks: list[Facts]) -> None:
        if self._needs_heading:
            self._heading(FILE_ROW, file)
        self._row(FILE_ROW, file | {"models": ",".join(file["models"])})
        for need in file.get("needs", ()):
            write_stdout(f"{'':>8}needs {need}\n")
        if blocks:
            self._heading(BLOCK_ROW, blocks[0])
        for block in blocks:
            self._row(BLOCK_ROW, block)
        self._needs_heading = bool(blocks)

    def finish(self, total: Facts | None) -> None:
        if total:
            self.add(total, [])

    def _heading(self, layout: str, facts: Facts) -> None:
        write_stdout(layout.format_map({key: key.title() for key in facts}) + "\n")

    def _row(self, layout: str, facts: Facts) -> None:
        ratio = "-" if facts["ratio"] is None else f"{facts['ratio']:.3f}"
        memory = f"{-(-facts['memory'] >> 20)} MiB"  # rounded up, so that it works as a limit
        row = layout.format_map(facts | {"ratio": ratio, "memory": memory})
        write_stdout(escape(row if "name" in facts else row.rstrip()) + "\n")


class _Json:
    """One array, with a line for each file."""

    def __init__(self) -> None:
        self._separator = "["

    def add(self, file: Facts, blocks: list[Facts]) -> None:
        import json

        write_stdout(f"{self._separator}\n{json.dumps(file | {'block_list': blocks} if blocks else file)}")
        self._separator = ","

    def finish(self, total: Facts | None) -> None:
        write_stdout("[]\n" if self._separator == "[" else "\n]\n")
