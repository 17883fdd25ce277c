"""Lays out a plan's tables in memory, and codes its modelled pieces in either direction."""

import ctypes
import functools
import itertools
from collections.abc import Callable
from typing import Any

from ...coder import WORD_BYTES
from ...native.runtime.buffers import CACHE_LINE, Buffer
from ...native.runtime.kernel import Kernel, load_together
from . import automata, tables
from .features import Feature, forgetting_of
from .layout import (
    Arena,
    Part,
    context_for,
    features_used,
    hit_bits,
    key_shift,
    ring_period,
    set_match,
    set_matching,
    size_of,
)
from .recipe import ArrayRecipe, ByteRecipe, Mixing, Plan, Recipe, SampleRecipe, TallyRecipe, TokenRecipe
from .state import MISS_CLASSES, WINDOW, ByteModel, Core, Edge, Mixer, SampleModel

KERNELS = f"{__package__}.kernels"
EDGE = Kernel(f"{KERNELS}.blocks", "edge")
# By direction, and by whether the mixer is a lone context.
VARIANTS = list(itertools.product((False, True), repeat=2))
CODE_BYTES = {variant: Kernel(f"{KERNELS}.bytewise", "code_bytes", *variant) for variant in VARIANTS}
CODE_SAMPLES = {variant: Kernel(f"{KERNELS}.samples", "code_samples", *variant) for variant in VARIANTS}

RATE_SCALE = 8  # from a recipe's learning rates to the kernel's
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


def _features_used(recipe: ByteRecipe | SampleRecipe) -> int:
    hit_context = (recipe.hit_context,) if isinstance(recipe, ByteRecipe) else ()
    return features_used((*recipe.mixing.contexts, *recipe.mixing.selectors, *hit_context))


def _row_bits(mixing: Mixing, size: int) -> int:
    return min(max(size.bit_length() - 4, 8), 11 + len(mixing.selectors) // 2)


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
    inputs = len(recipe.mixing.contexts)
    rows = (inputs + 1) << _row_bits(recipe.mixing, size) if recipe.mixing.selectors else 0
    mixer = Mixer, {"inputs": inputs, "rows": rows}
    if isinstance(recipe, ByteRecipe):
        followers = (_features_used(recipe) >> Feature.FOLLOWERS & 1) * (256 + 65536)
        return mixer, (ByteModel, {"hits": 1 << hit_bits(size), "followers": followers})
    period = ring_period(recipe)
    rings = {"values": period + WINDOW, "spreads": period, "errors": period}
    return mixer, (SampleModel, {"channels": recipe.channels, **rings})


class Machine:
    def __init__(self, plan: Plan, data: Buffer, payload: Buffer, decoding: bool) -> None:
        """`data` and `payload` must outlive the machine."""
        load_together(EDGE, *(kernel for recipe in plan.recipes for kernel in kernels_for(recipe, decoding)))
        self._arena, self._decoding = Arena(memory(plan, len(data), decoding)), decoding
        core = self._core = Core()
        core.data.point_at(data)
        self._payload, self._code_start = memoryview(payload), 0
        core.constants = ctypes.pointer(tables.constants())
        self._arena.fill(core.table, (1 << plan.table_bits) + CACHE_LINE)
        core.key_shift = key_shift(plan.table_bits)
        self._arena.fill(core.match.positions, 1 << plan.index_bits)
        set_match(core.match, len(data), 1)
        self._texts = iter(plan.tokenised)
        self._coders = [self._build(recipe, number, len(data)) for number, recipe in enumerate(plan.recipes)]
        self._start_code()

    def code(self, recipe: int, start: int, stop: int) -> None:
        """Code the bytes from `start`, which is above 0, to `stop`."""
        self._coders[recipe](start, stop)

    def pass_through(self, data: memoryview) -> int:
        """End the arithmetic code, put `data` after it, and start another. Return the bytes that had room."""
        if not self._decoding:
            EDGE(self._core, Edge.FINISH)
            self._core.coder.position += WORD_BYTES  # zeros, which a decoder has read by now
        room = self._payload[self.written :][: len(data)]
        source, target = (room, data[: len(room)]) if self._decoding else (data[: len(room)], room)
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
        EDGE(self._core, Edge.START_DECODING if self._decoding else Edge.START_ENCODING)

    def _build(self, recipe: Recipe, number: int, size: int) -> Callable[[int, int], None]:
        if isinstance(recipe, TokenRecipe):
            from .tokens.model import TokenCoder

            text = None if self._decoding else next(self._texts)
            return TokenCoder(recipe, self._core, self._arena, text).code
        if isinstance(recipe, TallyRecipe):
            from .arrays.model import tally_coder

            return tally_coder(recipe, self._core, self._arena, self._decoding)
        state: Any = self._core
        kernel = kernels_for(recipe, self._decoding)[0]
        if isinstance(recipe, ArrayRecipe):
            from .arrays.model import new_array

            state, recipe = new_array(recipe, size, self._core, self._arena), recipe.samples
        mixer, model = (self._arena.new(*part) for part in _parts(recipe, size, self._decoding))
        _set_mixer(mixer, recipe.mixing, number, size)
        self._core.mixer = ctypes.pointer(mixer)
        EDGE(self._core, Edge.PREPARE_MIXER)
        model.used = _features_used(recipe)
        if isinstance(recipe, ByteRecipe):
            _set_bytes(model, recipe)
        else:
            _set_samples(model, recipe)
        return functools.partial(_code, kernel, state, self._core, mixer, model)


def _code(kernel: Kernel, state: Any, core: Core, mixer: Mixer, model: Any, start: int, stop: int) -> None:
    core.position, core.mixer = start, ctypes.pointer(mixer)
    if isinstance(model, ByteModel):
        core.bytes = ctypes.pointer(model)
    else:
        core.samples = ctypes.pointer(model)
    kernel(state, stop)


def _set_mixer(mixer: Mixer, mixing: Mixing, number: int, size: int) -> None:
    for place, context in enumerate(mixing.contexts):
        source = mixer.inputs.at(place)
        source.context = context_for(context, 32 * number + place)  # recipes share the table, but no slot
        source.rates.lanes[:] = tables.rates(forgetting_of(context))
    for place, context in enumerate(mixing.selectors):
        mixer.selectors[place].context = context_for(context, place)
    mixer.selector_count, mixer.row_bits = len(mixing.selectors), _row_bits(mixing, size)
    mixer.final_weight_rate, mixer.final_bias_rate = (
        mixing.weight_rate * RATE_SCALE,
        mixing.bias_rate * RATE_SCALE,
    )


def _set_bytes(model: ByteModel, recipe: ByteRecipe) -> None:
    codes, tree = tables.symbol_code(recipe.short, recipe.medium)
    ctypes.memmove(model.codes, codes, len(codes))
    ctypes.memmove(model.tree, tree, len(tree))
    set_matching(model, recipe, 1)
    model.stride, model.lines.separator = recipe.stride, recipe.separator
    if model.used >> Feature.SHAPE & 1:
        model.automaton.point_at(automata.table(recipe.automaton))


def _set_samples(model: SampleModel, recipe: SampleRecipe) -> None:
    model.width, model.big_endian, model.row = recipe.width, recipe.big_endian, recipe.row
    model.sign_bit = recipe.signed << 8 * recipe.width - 1
    model.window_count = len(recipe.windows)
    model.windows[: len(recipe.windows)] = recipe.windows
    model.train_mask, model.solve_interval = (1 << recipe.train_bits) - 1, recipe.solve_interval
    model.retention, model.spread_rate = recipe.retention / 256, recipe.spread_rate
