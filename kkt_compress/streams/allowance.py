"""An output limit, which bounds time as well as bytes."""

from ..container.block import Block
from ..errors import OutputLimitError


class Allowance:
    """For one archive. A block that is slower to decode than its size pays for is charged the difference."""

    def __init__(self, limit: int | None) -> None:
        self._limit = limit
        self._surcharged: set[int] = set()  # the blocks' positions: one that is read again is charged once
        self._surcharge = 0

    def charge(self, block: Block) -> None:
        """Raise OutputLimitError if the archive is over the limit by the end of `block`."""
        if self._limit is None:
            return
        if block.stop > self._limit:
            raise OutputLimitError(self._limit)
        if block.position not in self._surcharged and (excess := block.work() - block.size) > 0:
            self._surcharged.add(block.position)
            self._surcharge += excess
        if block.stop + self._surcharge > self._limit:
            raise OutputLimitError(self._limit, work=block.stop + self._surcharge)
