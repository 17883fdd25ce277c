"""The mixer, the byte model and the sample model: the sizes of their structures, and their settings."""

import ctypes

from . import automata, tables
from .features import SLOTS, Feature, forgetting_of
from .layout import (
    LOOK_AHEAD,
    RATE_SCALE,
    Part,
    context_for,
    features_used,
    hit_bits,
    ring_period,
    set_matching,
)
from .recipe import ByteRecipe, Mixing, SampleRecipe
from .state import SETTING_BITS, WINDOW, ByteModel, Mixer, SampleModel


def _features_used(recipe: ByteRecipe | SampleRecipe) -> int:
    hit_context = (recipe.hit_context,) if isinstance(recipe, ByteRecipe) else ()
    return features_used((*recipe.mixing.contexts, *recipe.mixing.selectors, *hit_context))


def _row_bits(mixing: Mixing, size: int) -> int:
    return min(max(size.bit_length() - 4, 8), 11 + len(mixing.selectors) // 2)


def row_count(mixing: Mixing, size: int) -> int:
    """The vectors in a mixer's `rows`."""
    return (len(mixing.contexts) + 1) << _row_bits(mixing, size) if mixing.selectors else 0


def parts(recipe: ByteRecipe | SampleRecipe, size: int) -> tuple[Part, Part]:
    """The mixer, and the model that feeds it."""
    mixer = Mixer, {"inputs": len(recipe.mixing.contexts), "rows": row_count(recipe.mixing, size)}
    if isinstance(recipe, ByteRecipe):
        used = _features_used(recipe)
        lengths = {
            "hits": 1 << hit_bits(size),
            "followers": (used >> Feature.FOLLOWERS & 1) * (256 + 65536),
            "numbers.by_setting": (used >> Feature.NUMBERS & 1) << SETTING_BITS,
        }
        return mixer, (ByteModel, lengths)
    period = ring_period(recipe)
    rings = {"values": period + WINDOW, "spreads": period, "errors": period}
    return mixer, (SampleModel, {"channels": recipe.channels, **rings})


def set_mixer(mixer: Mixer, mixing: Mixing, number: int, size: int) -> None:
    for place, context in enumerate(mixing.contexts):
        source = mixer.inputs.at(place)
        source.context = context_for(context, 32 * number + place)  # recipes share the table, but no slot
        source.rates.lanes[:] = tables.rates(forgetting_of(context))
    for place, context in enumerate(mixing.selectors):
        selector = mixer.selectors[place]
        selector.context = context_for(context, place)
        for term, feature in enumerate(selector.context.features):
            if feature == SLOTS:
                selector.slots_masks[term], selector.context.masks[term] = selector.context.masks[term], 0
    mixer.selector_count, mixer.row_bits = len(mixing.selectors), _row_bits(mixing, size)
    mixer.final_weight_rate, mixer.final_bias_rate = (
        mixing.weight_rate * RATE_SCALE,
        mixing.bias_rate * RATE_SCALE,
    )


def set_bytes(model: ByteModel, recipe: ByteRecipe) -> None:
    codes, tree = tables.symbol_code(recipe.short, recipe.medium)
    ctypes.memmove(model.codes, codes, len(codes))
    ctypes.memmove(model.tree, tree, len(tree))
    model.used = _features_used(recipe)
    set_matching(model, recipe, 1)
    reads_slots = features_used((*recipe.mixing.contexts, recipe.hit_context)) >> SLOTS
    model.lead = 0 if reads_slots else LOOK_AHEAD  # the mixer writes that word at every nibble
    model.stride, model.lines.separator = recipe.stride, recipe.separator
    if model.used >> Feature.SHAPE & 1:
        model.automaton.point_at(automata.table(recipe.automaton))


def set_samples(model: SampleModel, recipe: SampleRecipe) -> None:
    model.used = _features_used(recipe)
    model.width, model.big_endian, model.row = recipe.width, recipe.big_endian, recipe.row
    model.sign_bit = recipe.signed << 8 * recipe.width - 1
    model.window_count = len(recipe.windows)
    model.windows[: len(recipe.windows)] = recipe.windows
    model.train_mask, model.solve_interval = (1 << recipe.train_bits) - 1, recipe.solve_interval
    model.retention, model.spread_rate = recipe.retention / 256, recipe.spread_rate
