"""Lays out a plan's tables in memory, and codes its modelled pieces in either direction."""

import ctypes
import functools
import itertools
from typing import Any

from ...native.runtime.buffers import CACHE_LINE, Buffer, Span, allocate
from ...native.runtime.kernel import Kernel, load_together
from . import automata, tables
from .features import Feature, forgetting_of, terms_of
from .recipe import ByteRecipe, Mixing, Plan, Recipe, SampleRecipe
from .state import MISS_CLASSES, WINDOW, ByteModel, Context, Core, Edge, Mixer, SampleModel

KERNELS = f"{__package__}.kernels"
EDGE = Kernel(f"{KERNELS}.blocks", "edge")
# By direction, and by whether the mixer is a lone context.
VARIANTS = list(itertools.product((False, True), repeat=2))
CODE_BYTES = {variant: Kernel(f"{KERNELS}.bytewise", "code_bytes", *variant) for variant in VARIANTS}
CODE_SAMPLES = {variant: Kernel(f"{KERNELS}.samples", "code_samples", *variant) for variant in VARIANTS}

SALT = 0x9E3779B97F4A7C15
RATE_SCALE = 8  # from a recipe's learning rates to the kernel's
LENGTH_AFTER_COPY = 32

# The lengths of a structure's spans, by field name.
Lengths = dict[str, int]


def kernel_for(recipe: Recipe, decoding: bool) -> Kernel:
    lone = len(recipe.mixing.contexts) == 1 and not recipe.mixing.selectors
    return (CODE_BYTES if isinstance(recipe, ByteRecipe) else CODE_SAMPLES)[decoding, lone]


def memory(plan: Plan, size: int) -> int:
    """The bytes that a machine allocates for a block of `size` bytes."""
    total = (1 << plan.table_bits) + CACHE_LINE + (4 << plan.index_bits)
    for recipe in plan.recipes:
        for kind, lengths in _parts(recipe, size):
            spans = dict(kind._fields_)
            total += _padded(kind, 1) + sum(_padded(spans[name].element, n) for name, n in lengths.items())
    return total


def _padded(kind: Any, count: int) -> int:
    return -(-ctypes.sizeof(kind) * count // CACHE_LINE) * CACHE_LINE


@functools.lru_cache(maxsize=64)
def _features_used(recipe: Recipe) -> int:
    """A bit for each feature word that the recipe reads."""
    contexts = [*recipe.mixing.contexts, *recipe.mixing.selectors]
    contexts += [recipe.hit_context] if isinstance(recipe, ByteRecipe) else []
    return sum({1 << feature for context in contexts for feature, mask in terms_of(context) if mask})


def _row_bits(mixing: Mixing, size: int) -> int:
    return min(max(size.bit_length() - 4, 8), 11 + len(mixing.selectors) // 2)


def _hit_bits(size: int) -> int:
    return min(max(size.bit_length(), 10), 16)


def _parts(recipe: Recipe, size: int) -> tuple[tuple[Any, Lengths], ...]:
    """The two structures that a recipe needs."""
    inputs = len(recipe.mixing.contexts)
    rows = (inputs + 1) << _row_bits(recipe.mixing, size) if recipe.mixing.selectors else 0
    mixer = Mixer, {"inputs": inputs, "rows": rows}
    if isinstance(recipe, ByteRecipe):
        followers = (_features_used(recipe) >> Feature.FOLLOWERS & 1) * (256 + 65536)
        return mixer, (ByteModel, {"hits": 1 << _hit_bits(size), "followers": followers})
    period = 1 << max(*recipe.windows, recipe.row, 2 * recipe.channels).bit_length()
    rings = {"values": period + WINDOW, "spreads": period, "errors": period}
    return mixer, (SampleModel, {"channels": recipe.channels, **rings})


@functools.lru_cache(maxsize=256)
def _context(number: int, place: int) -> Context:
    features, masks = zip(*terms_of(number), strict=True)
    return Context(features, masks, (place + 1) * SALT)


class Machine:
    def __init__(self, plan: Plan, data: Buffer, payload: Buffer, decoding: bool) -> None:
        """`data` and `payload` must outlive the machine."""
        self._kernels = [kernel_for(recipe, decoding) for recipe in plan.recipes]
        load_together(EDGE, *self._kernels)
        self._memory, self._taken = allocate(memory(plan, len(data))), 0
        core = self._core = Core()
        core.data.point_at(data)
        core.coder.payload.point_at(payload)
        core.constants = ctypes.pointer(tables.constants())
        self._fill(core.table, (1 << plan.table_bits) + CACHE_LINE)
        core.key_shift = 64 - 8 - (plan.table_bits - 6)
        self._fill(core.match.positions, 1 << plan.index_bits)
        core.match.index_shift, core.match.distance = 64 - plan.index_bits, 1
        core.match.check_mask = (1 << 32) - (1 << len(data).bit_length())
        self._models = [self._build(recipe, number, len(data)) for number, recipe in enumerate(plan.recipes)]
        EDGE(core, Edge.START_DECODING if decoding else Edge.START_ENCODING)

    def code(self, recipe: int, start: int, stop: int) -> None:
        """Code the bytes from `start`, which is above 0, to `stop`."""
        core = self._core
        core.position = start
        core.mixer, model = self._models[recipe]
        if isinstance(model.contents, ByteModel):
            core.bytes = model
        else:
            core.samples = model
        self._kernels[recipe](core, stop)

    def follow_copy(self, distance: int) -> None:
        """Let the match model go on from where a copy ended."""
        match = self._core.match
        match.distance, match.state = distance, LENGTH_AFTER_COPY * MISS_CLASSES

    @property
    def written(self) -> int:
        """The payload so far, to within a few bytes."""
        return self._core.coder.position

    def finish(self) -> int:
        """End an encoding. The length is more than the payload's if it did not fit."""
        return EDGE(self._core, Edge.FINISH)

    def _take(self, kind: Any, count: int) -> memoryview:
        start, self._taken = self._taken, self._taken + _padded(kind, count)
        return self._memory[start : start + ctypes.sizeof(kind) * count]

    def _fill(self, field: Span, length: int) -> None:
        field.point_at(self._take(field.element, length))

    def _new(self, kind: Any, lengths: Lengths) -> Any:
        structure = kind.from_buffer(self._take(kind, 1))
        for name, length in lengths.items():
            self._fill(getattr(structure, name), length)
        return structure

    def _build(self, recipe: Recipe, number: int, size: int) -> tuple[Any, Any]:
        mixer, model = (self._new(*part) for part in _parts(recipe, size))
        _set_mixer(mixer, recipe.mixing, number, size)
        self._core.mixer = ctypes.pointer(mixer)
        EDGE(self._core, Edge.PREPARE_MIXER)
        model.used = _features_used(recipe)
        if isinstance(recipe, ByteRecipe):
            _set_bytes(model, recipe, size)
        else:
            _set_samples(model, recipe)
        return ctypes.pointer(mixer), ctypes.pointer(model)


def _set_mixer(mixer: Mixer, mixing: Mixing, number: int, size: int) -> None:
    for place, context in enumerate(mixing.contexts):
        source = mixer.inputs.at(place)
        source.context = _context(context, 32 * number + place)  # recipes share the table, but no slot
        source.rates.lanes[:] = tables.rates(forgetting_of(context))
    for place, context in enumerate(mixing.selectors):
        mixer.selectors[place].context = _context(context, place)
    mixer.selector_count, mixer.row_bits = len(mixing.selectors), _row_bits(mixing, size)
    mixer.final_weight_rate, mixer.final_bias_rate = (
        mixing.weight_rate * RATE_SCALE,
        mixing.bias_rate * RATE_SCALE,
    )


def _set_bytes(model: ByteModel, recipe: ByteRecipe, size: int) -> None:
    codes, tree = tables.symbol_code(recipe.short, recipe.medium)
    ctypes.memmove(model.codes, codes, len(codes))
    ctypes.memmove(model.tree, tree, len(tree))
    model.hit_context = _context(recipe.hit_context, 0)
    model.hit_shift, model.sure = 64 - _hit_bits(size), (512 - recipe.sure) << 22
    model.stride, model.lines.separator = recipe.stride, recipe.separator
    # A candidate is compared a byte late, so the index hashes one byte fewer than must agree.
    model.match_masks[1], model.match_masks[0] = divmod(256 ** (recipe.match_length - 1) - 1, 1 << 64)
    model.match_length = recipe.match_length
    if model.used >> Feature.SHAPE & 1:
        model.automaton.point_at(automata.table(recipe.automaton))


def _set_samples(model: SampleModel, recipe: SampleRecipe) -> None:
    model.width, model.big_endian, model.row = recipe.width, recipe.big_endian, recipe.row
    model.sign_bit = recipe.signed << 8 * recipe.width - 1
    model.window_count = len(recipe.windows)
    model.windows[: len(recipe.windows)] = recipe.windows
    model.train_mask, model.solve_interval = (1 << recipe.train_bits) - 1, recipe.solve_interval
    model.retention, model.spread_rate = recipe.retention / 256, recipe.spread_rate
