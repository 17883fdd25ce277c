"""Lays out a plan's tables in memory, and codes its modelled pieces in either direction."""

import ctypes
import functools
import itertools
from collections.abc import Callable
from typing import Any

from ...coder import WORD_BYTES
from ...native.runtime.buffers import CACHE_LINE, Buffer, allocate
from ...native.runtime.kernel import Kernel, load_together
from . import settings, tables
from .layout import (
    Arena,
    Part,
    key_shift,
    set_match,
    size_of,
)
from .recipe import ArrayRecipe, ByteRecipe, Plan, Recipe, TallyRecipe, TokenRecipe
from .state import MISS_CLASSES, ByteModel, Core, Edge, Mixer

KERNELS = f"{__package__}.kernels"
EDGE = Kernel(f"{KERNELS}.blocks", "edge")
# By direction, and by whether the mixer is a lone context.
VARIANTS = list(itertools.product((False, True), repeat=2))
CODE_BYTES = {variant: Kernel(f"{KERNELS}.bytewise", "code_bytes", *variant) for variant in VARIANTS}
CODE_SAMPLES = {variant: Kernel(f"{KERNELS}.samples", "code_samples", *variant) for variant in VARIANTS}

LENGTH_AFTER_COPY = 32


def kernels_for(recipe: Recipe, decoding: bool) -> tuple[Kernel, ...]:
    """The first is the one that codes."""
    if isinstance(recipe, TokenRecipe):
        from .tokens import model

        return model.CODE[decoding], model.LOAD
    if isinstance(recipe, ArrayRecipe | TallyRecipe):
        from .arrays.model import CODE_ARRAY, CODE_TALLY

        return ((CODE_ARRAY if isinstance(recipe, ArrayRecipe) else CODE_TALLY)[decoding],)
    lone = len(recipe.mixing.contexts) == 1 and not recipe.mixing.selectors
    return ((CODE_BYTES if isinstance(recipe, ByteRecipe) else CODE_SAMPLES)[decoding, lone],)


def memory(plan: Plan, size: int, decoding: bool = True) -> int:
    """The bytes that a machine allocates for a block of `size` bytes."""
    parts = (part for recipe in plan.recipes for part in _parts(recipe, size, decoding))
    return (1 << plan.table_bits) + CACHE_LINE + (4 << plan.index_bits) + size_of(parts)


def _parts(recipe: Recipe, size: int, decoding: bool) -> tuple[Part, ...]:
    """The structures that a recipe needs."""
    if isinstance(recipe, TokenRecipe):
        from .tokens import model

        return (model.parts(recipe, decoding),)
    if isinstance(recipe, ArrayRecipe | TallyRecipe):
        from .arrays.model import array_part, tally_parts

        if isinstance(recipe, TallyRecipe):
            return tally_parts(recipe, decoding)
        return *_parts(recipe.samples, size, decoding), array_part(recipe, size)
    return settings.parts(recipe, size)


class Machine:
    def __init__(self, plan: Plan, data: Buffer, payload: Buffer, decoding: bool) -> None:
        """`data` and `payload` must outlive the machine."""
        load_together(EDGE, *(kernel for recipe in plan.recipes for kernel in kernels_for(recipe, decoding)))
        self._arena = Arena(memory(plan, len(data), decoding))
        core = self._core = Core(decoding=decoding)
        core.data.point_at(data)
        core.constants = ctypes.pointer(tables.constants())
        self._arena.fill(core.table, (1 << plan.table_bits) + CACHE_LINE)
        core.key_shift = key_shift(plan.table_bits)
        self._arena.fill(core.match.positions, 1 << plan.index_bits)
        set_match(core.match, len(data), 1)
        self._texts = iter(plan.tokenised)
        self._coders = [self._build(recipe, number, len(data)) for number, recipe in enumerate(plan.recipes)]
        self.restart(payload, decoding)

    def code(self, recipe: int, start: int, stop: int) -> None:
        """Code the bytes from `start`, which is above 0, to `stop`."""
        self._coders[recipe](start, stop)

    def restart(self, payload: Buffer, decoding: bool) -> None:
        """Begin another code with all that has been learned. Only recipes of bytes can change direction."""
        self._payload, self._code_start, self._core.decoding = memoryview(payload), 0, decoding
        self._start_code()

    def snapshot(self) -> tuple[bytes, memoryview]:
        """All that has been learned, for `restore`."""
        copy = allocate(len(self._arena.memory))
        copy[:] = self._arena.memory
        return bytes(self._core), copy

    def restore(self, snapshot: tuple[bytes, memoryview]) -> None:
        core, self._arena.memory[:] = snapshot
        ctypes.memmove(ctypes.byref(self._core), core, len(core))

    def pass_through(self, data: memoryview) -> int:
        """End the arithmetic code, put `data` after it, and start another. Return the bytes that had room."""
        if not self._core.decoding:
            EDGE(self._core, Edge.FINISH)
            self._core.coder.position += WORD_BYTES  # zeros, which a decoder has read by now
        room = self._payload[self.written :][: len(data)]
        source, target = (room, data[: len(room)]) if self._core.decoding else (data[: len(room)], room)
        target[:] = source
        self._code_start = self.written + len(data)
        self._start_code()
        return len(room)

    def follow_copy(self, distance: int) -> None:
        """Let the match model go on from where a copy ended."""
        match = self._core.match
        match.distance, match.state = distance, LENGTH_AFTER_COPY * MISS_CLASSES

    @property
    def written(self) -> int:
        """The payload so far, to within a few bytes."""
        return self._code_start + self._core.coder.position

    def finish(self) -> int:
        """End an encoding. The length is more than the payload's if it did not fit."""
        return self._code_start + EDGE(self._core, Edge.FINISH)

    def _start_code(self) -> None:
        self._core.coder.payload.point_at(self._payload[self._code_start :])
        EDGE(self._core, Edge.START_DECODING if self._core.decoding else Edge.START_ENCODING)

    def _build(self, recipe: Recipe, number: int, size: int) -> Callable[[int, int], None]:
        if isinstance(recipe, TokenRecipe):
            from .tokens.model import TokenCoder

            text = None if self._core.decoding else next(self._texts)
            return TokenCoder(recipe, self._core, self._arena, text).code
        if isinstance(recipe, TallyRecipe):
            from .arrays.model import tally_coder

            return tally_coder(recipe, self._core, self._arena, self._core.decoding)
        state: Any = self._core
        kernels = [kernels_for(recipe, decoding)[0] for decoding in (False, True)]
        if isinstance(recipe, ArrayRecipe):
            from .arrays.model import new_array

            state, recipe = new_array(recipe, size, self._core, self._arena), recipe.samples
        mixer, model = (self._arena.new(*part) for part in _parts(recipe, size, self._core.decoding))
        settings.set_mixer(mixer, recipe.mixing, number, size)
        self._core.mixer = ctypes.pointer(mixer)
        EDGE(self._core, Edge.PREPARE_MIXER)
        if isinstance(recipe, ByteRecipe):
            settings.set_bytes(model, recipe)
        else:
            settings.set_samples(model, recipe)
        return functools.partial(_code, kernels, state, self._core, mixer, model)


def _code(
    kernels: list[Kernel], state: Any, core: Core, mixer: Mixer, model: Any, start: int, stop: int
) -> None:
    core.position, core.mixer = start, ctypes.pointer(mixer)
    if isinstance(model, ByteModel):
        core.bytes = ctypes.pointer(model)
    else:
        core.samples = ctypes.pointer(model)
    kernels[core.decoding](state, stop)
