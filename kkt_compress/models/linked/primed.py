"""The mixer after it has coded a primer, whose code is thrown away. A decoder primes by encoding too."""

import ctypes
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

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


class Primed(Machine):
    """For a plan of byte recipes, whose pieces it ignores. `data` must outlive it."""

    def __init__(self, plan: Plan, data: memoryview, primer: Iterable[Stretch], progress: Progress) -> None:
        self._kernels = {
            decoding: [kernels_for(recipe, decoding)[0] for recipe in plan.recipes]
            for decoding in (False, True)
        }
        load_together(*self._kernels[False], *self._kernels[True])
        super().__init__(plan, data, b"", decoding=False)
        self._models: list[tuple[Any, Any]] = []
        for recipe in range(len(plan.recipes)):
            self.code(recipe, 1, 1)  # of no bytes: it points the core at the recipe's structures
            self._models.append((ctypes.pointer(self._core.mixer[0]), ctypes.pointer(self._core.bytes[0])))
        for _ in self._run(primer, b"", False, SLICE):
            progress(0)

    def save(self) -> None:
        """Remember the state, for `restore`."""
        self._saved_core = bytes(self._core)
        self._saved = allocate(len(self._arena._memory))
        self._saved[:] = self._arena._memory

    def restore(self) -> None:
        ctypes.memmove(ctypes.byref(self._core), self._saved_core, len(self._saved_core))
        self._arena._memory[:] = self._saved

    def encode(self, stretches: Iterable[Stretch], length: int, progress: Progress) -> memoryview | None:
        """The payload, unless it is far longer than the stretches, whose total is `length`."""
        payload = allocate(length + SLACK)
        for start, stop in self._run(stretches, payload, False, SLICE):
            progress(stop - start)
        written = self.finish()
        return payload[:written] if written <= len(payload) else None

    def decode(self, stretches: Iterable[Stretch], payload: Buffer, progress: Progress) -> None:
        for start, stop in self._run(stretches, payload, True, SLICE):
            progress(stop - start)

    def decode_until_cut(self, stretches: Iterable[Stretch], payload: Buffer, progress: Progress) -> int:
        """The first place in the buffer that the payload does not decide."""
        for start, stop in self._run(stretches, payload, True, PARTIAL_STEP):
            if self.written > len(payload):
                return start
            progress(stop - start)
        return self._core.data.length

    def _run(
        self, stretches: Iterable[Stretch], payload: Buffer, decoding: bool, step: int
    ) -> Iterator[tuple[int, int]]:
        self._payload, self._decoding = memoryview(payload), decoding
        self._start_code()
        core = self._core
        for first, last, recipe, distance in stretches:
            core.mixer, core.bytes = self._models[recipe]
            if distance:
                self.follow_copy(distance)
            for start in range(first, last, step):
                core.position, stop = start, min(start + step, last)
                self._kernels[decoding][recipe](core, stop)
                yield start, stop
