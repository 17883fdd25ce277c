"""An output limit, which bounds time as well as bytes."""

from ..container.block import Block
from ..errors import OutputLimitError


class Allowance:
    """For one archive. A block that is slower to decode than its size pays for is charged the difference."""

    def __init__(self, limit: int | None) -> None:
        self._limit = limit
        self._surcharged: set[int] = set()  # the blocks' positions: one that is read again is charged once
        self._surcharge = 0
        self._primings: set[int] = set()  # the ways in which a dictionary has been used

    def charge(self, block: Block) -> None:
        """Raise OutputLimitError if the archive is over the limit by the end of `block`."""
        self.check(block.stop)  # first, as it needs no model
        if self._limit is None or block.position in self._surcharged:
            return
        if (excess := block.work() + self._priming(block) - block.size) > 0:
            self._surcharged.add(block.position)
            self._surcharge += excess
            self.check(block.stop)

    def _priming(self, block: Block) -> int:
        """The first use of the caller's dictionary is free. Changing between several may prime each time."""
        if not block.is_linked:
            return 0
        from ..container.linked import priming_of

        way, work = priming_of(block)
        self._primings |= {way} if work else set()
        return work if len(self._primings) > 1 else 0

    def check(self, size: int) -> None:
        """The same for an output of `size` bytes, from the blocks charged so far."""
        if self._limit is not None and (work := size + self._surcharge) > self._limit:
            raise OutputLimitError(self._limit, work if size <= self._limit else None)
