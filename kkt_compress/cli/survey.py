"""What an archive's headers tell of it, and the memory that the whole process needs to decode it."""

import stat
from collections.abc import Iterable

from ..container.block import Block
from ..errors import KktError
from ..streams.jobs import list_blocks
from .files import STANDARD, Source
from .options import Options
from .plan import Job

# Resident bytes beside the blocks' own, measured on x86-64 Linux.
INTERPRETER_MEMORY = 19 << 20
KERNEL_MEMORY = 58 << 20  # LLVM, which stored blocks do without, and as many kernels as mixed data loads


def process_memory(models: Iterable[str] | None) -> int:
    """The memory beside the blocks', for work with these models, or with any."""
    return INTERPRETER_MEMORY + (KERNEL_MEMORY if models is None or set(models) - {"store"} else 0)


class Survey:
    def __init__(self) -> None:
        self.streams = self.blocks = self.compressed = self.original = self._block_memory = 0
        self.models: dict[str, None] = {}  # in order of appearance

    def add(self, block: Block) -> None:
        self._block_memory = max(self._block_memory, block.memory())
        self.streams += block.header.first
        self.blocks += 1
        self.original += block.size
        self.models[block.model] = None

    def merge(self, other: "Survey") -> None:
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


def _look_ahead(job: Job) -> Survey | None:
    """Survey an input without consuming it. None if it is a pipe, or cannot be read."""
    if _size(job) is None:
        return None
    survey = Survey()
    try:
        with Source(job.path) as source:
            try:
                for block in list_blocks(source.as_file()):
                    survey.add(block)
            finally:
                source.seek(0)  # standard input's position is shared
    except (OSError, KktError):
        return None
    return survey


def _size(job: Job) -> int | None:
    return job.status.st_size if job.status and stat.S_ISREG(job.status.st_mode) else None


def models_of(jobs: list[Job]) -> set[str] | None:
    """The models in these archives, if that can be known beforehand."""
    models: set[str] = set()
    for job in jobs:
        if not job.problem:
            if (survey := _look_ahead(job)) is None:
                return None
            models.update(survey.models)
    return models


def work_of(jobs: list[Job], options: Options) -> int | None:
    """The original bytes that these jobs will code, if that can be known beforehand."""
    total = 0
    for job in jobs:
        if job.problem:
            continue
        if options.mode == "compress" and (size := _size(job)) is not None:
            total += 2 * size if options.remove and job.path != STANDARD else size  # --rm decodes it again
        elif options.mode != "compress" and not options.range and (survey := _look_ahead(job)):
            total += survey.original
        else:
            return None
    return total
