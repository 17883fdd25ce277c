"""The tasks for linked blocks. Only an archive that has one imports this."""

import functools
from collections.abc import Callable
from typing import IO

from ..container.block import Block
from ..container.linked import FetchingHistory, History, check_reference, decode_parts
from ..models import LONG
from ..models.linked.reference import Dictionary
from ..native.runtime.buffers import Buffer
from .allowance import Allowance
from .budget import Budget
from .pool import Task


class LinkedTasks:
    """For one archive. Given `skips`, its file and its place in that, blocks may be left out."""

    def __init__(
        self,
        reference: Dictionary | None,
        skips: tuple[IO[bytes], int] | None,
        budget: Budget,
        allowance: Allowance,
    ) -> None:
        def admit(block: Block) -> None:
            allowance.charge(block)
            budget.require(block.memory())

        self._reference, self._budget = reference, budget
        self._history = FetchingHistory(*skips, reference, admit) if skips else History()
        self.held = 0  # bytes that the history keeps while blocks of other models are decoded

    def make(self, payload: Callable[[], Buffer], block: Block, part: slice) -> Task:
        check_reference(block, self._reference)
        memory, window = block.memory() - block.window(), self.held
        if block.header.model == LONG:
            window = block.window()
            self.held = 0 if block.header.last else window + block.size
        self._budget.require(memory + window)
        finish = functools.partial(self._finish, block, part)
        arguments = block, self._reference
        return Task(decode_parts, payload(), arguments, block.size, memory, window, finish)

    def _finish(self, block: Block, part: slice, parts: tuple[Buffer, ...]) -> tuple[Buffer, ...]:
        data = memoryview(self._history.finish(block, parts))[part]
        return (data,) if data else ()
