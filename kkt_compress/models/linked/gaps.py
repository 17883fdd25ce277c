"""The gaps of a patch, coded in place in a buffer of excerpts of the base and then the block.

The plan's pieces cover the whole buffer, and only say which recipe applies where. A recipe's transform is
applied to each stretch of the excerpts or of a gap by itself. Copies stay as they are.
"""

import bisect
import itertools
from collections.abc import Iterator, Sequence

from ...native.runtime.buffers import Buffer, allocate
from ..base import Progress
from ..mix import pieces
from ..mix.recipe import Modelled, Plan
from ..transforms import TRANSFORMS, Transform
from . import copies
from .copies import Copy
from .primed import Primed, Stretch

TRANSFORMS_TAKEN = (Transform.NONE, Transform.X86, Transform.X86_64, Transform.ARM64)


def with_primer(base: memoryview, excerpts: Sequence[range], size: int) -> memoryview:
    """The excerpts, and then room for a block."""
    buffer, filled = allocate(sum(map(len, excerpts)) + size), 0
    for excerpt in excerpts:
        buffer[filled : filled + len(excerpt)] = base[excerpt.start : excerpt.stop]
        filled += len(excerpt)
    return buffer


class PrimedGaps:
    """For one use. It changes the excerpts in `buffer`, and an encoder's gaps."""

    def __init__(
        self, plan: Plan, buffer: memoryview, listed: Sequence[Copy], excerpts: Sequence[range]
    ) -> None:
        self._plan, self._buffer = plan, buffer
        self._pieces = [
            Stretch(start, stop, piece.recipe)
            for start, stop, piece in pieces.placed(plan)
            if isinstance(piece, Modelled)
        ]
        *places, self._primer = itertools.accumulate(map(len, excerpts), initial=0)
        self._gaps: list[Stretch] = []
        for start, stop, before in copies.gaps(listed, len(buffer) - self._primer):
            # The match model goes on from the copy before, if that ends in an excerpt.
            source = before.source + before.length if before else -1
            index = bisect.bisect(excerpts, source, key=lambda excerpt: excerpt.start) - 1
            start, stop, distance = self._primer + start, self._primer + stop, 0
            if index >= 0 and source in excerpts[index]:
                distance = start - (places[index] + source - excerpts[index].start)
            self._gaps += self._by_recipe(start, stop, distance)

    def encode(self, progress: Progress) -> memoryview | None:
        """The payload, unless it is far longer than the gaps."""
        self._transform(self._gaps, forward=True)
        return self._mixer(progress).encode(
            self._gaps, sum(gap.stop - gap.start for gap in self._gaps), progress
        )

    def decode(self, payload: Buffer, progress: Progress) -> None:
        self._mixer(progress).decode(self._gaps, payload, progress)
        self._transform(self._gaps, forward=False)

    def decode_until_cut(self, payload: Buffer, progress: Progress) -> int:
        """The first place in the block that the payload does not decide."""
        cut = self._mixer(progress).decode_until_cut(self._gaps, payload, progress)
        self._transform(self._gaps, forward=False)
        return cut - self._primer - (pieces.INSTRUCTION if cut < len(self._buffer) else 0)

    def _mixer(self, progress: Progress) -> Primed:
        primer = [*self._by_recipe(1, self._primer, 0)]
        self._transform(primer, forward=True)
        return Primed(self._plan, self._buffer, primer, progress)

    def _by_recipe(self, start: int, stop: int, distance: int) -> Iterator[Stretch]:
        while start < stop:
            piece = self._pieces[bisect.bisect(self._pieces, start, key=lambda piece: piece.stop)]
            yield Stretch(start, min(stop, piece.stop), piece.recipe, distance)
            start, distance = piece.stop, 0

    def _transform(self, stretches: Sequence[Stretch], forward: bool) -> None:
        by_recipe = pieces.transforms_of(self._plan)
        for start, stop, recipe, _ in stretches:
            if by_recipe[recipe]:
                transform = TRANSFORMS[by_recipe[recipe]]
                convert = transform.forward if forward else transform.inverse
                origin = self._primer if start >= self._primer else 0  # from which addresses count
                convert(self._buffer[origin:], start - origin, stop - origin)
