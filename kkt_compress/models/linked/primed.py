"""The mixer after it has coded a primer, whose code is thrown away. A decoder primes by encoding too."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...native.runtime.buffers import Buffer, allocate
from ...native.runtime.kernel import load_together
from ..base import PARTIAL_STEP, Progress
from ..mix.machine import Machine, kernels_for
from ..mix.pieces import SLACK, SLICE
from ..mix.recipe import Plan


class Stretch(NamedTuple):
    """Bytes of the buffer that one recipe codes."""

    start: int
    stop: int
    recipe: int = 0
    distance: int = 0  # at which the match model should look first, if that is known


class Primed:
    """For a plan of byte recipes, whose pieces it ignores. `data` must outlive it."""

    def __init__(self, plan: Plan, data: memoryview, primer: Iterable[Stretch], progress: Progress) -> None:
        load_together(
            *(
                kernel
                for recipe in plan.recipes
                for way in (False, True)
                for kernel in kernels_for(recipe, way)
            )
        )
        self.machine, self._size = Machine(plan, data, b"", decoding=False), len(data)
        for _ in self._run(primer, b"", False, SLICE):
            progress(0)

    def encode(self, stretches: Iterable[Stretch], length: int, progress: Progress) -> memoryview | None:
        """The payload, unless it is far longer than the stretches, whose total is `length`."""
        payload = allocate(length + SLACK)
        for start, stop in self._run(stretches, payload, False, SLICE):
            progress(stop - start)
        written = self.machine.finish()
        return payload[:written] if written <= len(payload) else None

    def decode(self, stretches: Iterable[Stretch], payload: Buffer, progress: Progress) -> None:
        for start, stop in self._run(stretches, payload, True, SLICE):
            progress(stop - start)

    def decode_until_cut(self, stretches: Iterable[Stretch], payload: Buffer, progress: Progress) -> int:
        """The first place in the buffer that the payload does not decide."""
        for start, stop in self._run(stretches, payload, True, PARTIAL_STEP):
            if self.machine.written > len(payload):
                return start
            progress(stop - start)
        return self._size

    def _run(
        self, stretches: Iterable[Stretch], payload: Buffer, decoding: bool, step: int
    ) -> Iterator[tuple[int, int]]:
        self.machine.restart(payload, decoding)
        for first, last, recipe, distance in stretches:
            if distance:
                self.machine.follow_copy(distance)
            for start in range(first, last, step):
                stop = min(start + step, last)
                self.machine.code(recipe, start, stop)
                yield start, stop
