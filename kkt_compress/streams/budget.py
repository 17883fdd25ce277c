"""How much memory blocks may take: within the caller's limit, and within the machine's."""

import operator

from ..errors import MemoryLimitError
from . import resources

SMALL_MEMORY = 1 << 25  # bytes that any machine has to spare


class Budget:
    """`limit` covers the blocks and `overhead`, the bytes set aside for the rest of the process."""

    def __init__(self, limit: int | None, overhead: int = 0) -> None:
        if limit is not None and operator.index(limit) < 0:
            raise ValueError(f"the memory limit must be 0 or more, not {limit}")
        self._limit = limit
        self._overhead = overhead
        self._largest = 0  # block so far
        self._extras = 0

    def allows(self, memory: int) -> bool:
        """Whether a block that takes `memory` can be coded, if it is the only one."""
        needed = memory + self._overhead
        if self._limit is not None and needed > self._limit:
            return False
        return memory <= SMALL_MEMORY or needed <= resources.memory()

    def require(self, memory: int) -> None:
        if not self.allows(memory):
            raise MemoryLimitError(memory + self._overhead, self._within(resources.memory()))
        self._largest = max(self._largest, memory)

    def grant(self, memory: int) -> bool:
        """Whether there is room for something that the work can do without. If so, it is set aside."""
        granted = self.allows(self._largest + self._extras + memory)
        self._extras += granted * memory
        return granted

    def shared(self) -> int:
        """The memory for blocks that are coded together. They leave half of the machine's to others."""
        return self._within(resources.memory() // 2) - self._overhead - self._extras

    def _within(self, available: int) -> int:
        return available if self._limit is None else min(available, self._limit)
