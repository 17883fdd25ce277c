"""What an archive's headers tell of it, and the memory that the whole process needs to decode it."""

import stat
from collections.abc import Iterable

from ..container.block import Block
from ..errors import KktError
from ..streams.jobs import list_blocks
from .files import STANDARD, Source
from .options import Options
from .routes import Route

# Resident bytes beside the blocks' own, measured on x86-64 Linux.
INTERPRETER_MEMORY = 19 << 20  # with click, which a command line of short options does without
KERNEL_MEMORY = 2 << 20  # the models and as many kernels as mixed data loads, which stored blocks do without


def process_memory(models: Iterable[str] | None) -> int:
    """The memory beside the blocks', for work with these models, or with any."""
    return INTERPRETER_MEMORY + (KERNEL_MEMORY if models is None or set(models) - {"store"} else 0)


class Summary:
    def __init__(self) -> None:
        self.streams = self.blocks = self.compressed = self.original = self._block_memory = 0
        self.models: dict[str, None] = {}  # in order of appearance
        self.needs: dict[str, None] = {}  # likewise

    def add(self, block: Block) -> None:
        self._block_memory = max(self._block_memory, block.memory())
        self.streams += block.header.first
        self.blocks += 1
        self.original += block.size
        self.models[block.model] = None
        if need := block.need():
            self.needs[str(need)] = None

    def merge(self, other: "Summary") -> None:
        self._block_memory = max(self._block_memory, other._block_memory)
        self.streams += other.streams
        self.blocks += other.blocks
        self.compressed += other.compressed
        self.original += other.original
        self.models |= other.models

    @property
    def memory(self) -> int:
        """For one thread: the smallest -M that decodes it."""
        return process_memory(self.models) + self._block_memory


def _look_ahead(route: Route) -> Summary | None:
    """Summarise an input without consuming it. None if it is a pipe, or cannot be read."""
    if _size(route) is None:
        return None
    summary = Summary()
    try:
        with Source(route.path) as source:
            try:
                for block in list_blocks(source.as_file()):
                    summary.add(block)
            finally:
                source.seek(0)  # standard input's position is shared
    except (OSError, KktError):
        return None
    return summary


def _size(route: Route) -> int | None:
    return route.status.st_size if route.status and stat.S_ISREG(route.status.st_mode) else None


def models_of(routes: Iterable[Route]) -> set[str] | None:
    """The models in these archives, if that can be known beforehand."""
    models: set[str] = set()
    for route in routes:
        if not route.problem:
            if (summary := _look_ahead(route)) is None:
                return None
            models.update(summary.models)
    return models


def work_of(routes: Iterable[Route], options: Options) -> int | None:
    """The original bytes that these routes will code, if that can be known beforehand."""
    total = 0
    for route in routes:
        if route.problem:
            continue
        if options.mode == "compress" and (size := _size(route)) is not None:
            total += 2 * size if options.remove and route.path != STANDARD else size  # --rm decodes it again
        elif options.mode != "compress" and not options.range and (summary := _look_ahead(route)):
            total += summary.original
        else:
            return None
    return total
