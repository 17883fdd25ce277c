"""Lays out the tables of array and tally recipes, and makes the functions that code their pieces."""

import ctypes
import struct
from collections.abc import Callable

from ....native.runtime.kernel import Kernel
from ..layout import Arena, Part, ring_period
from ..recipe import ArrayRecipe, TallyRecipe
from ..state import Core
from .state import DOUBLE_BIAS, DOUBLE_MANTISSA, SHARES, ArrayModel, Lane, TallyModel

KERNELS = f"{__package__}.kernels"
CODE_ARRAY = {decoding: Kernel(f"{KERNELS}.array", "code_array", decoding) for decoding in (False, True)}
CODE_TALLY = {decoding: Kernel(f"{KERNELS}.tally", "code_tally", decoding) for decoding in (False, True)}

MIN_INDEX_BITS, MAX_INDEX_BITS = 8, 18  # the index is read without warning, so it must stay in the cache
CELLS = 1 << 16


def array_part(recipe: ArrayRecipe, size: int) -> Part:
    index_bits = min(max(size.bit_length() - 2, MIN_INDEX_BITS), MAX_INDEX_BITS)
    lengths = {
        "index": 1 << index_bits,
        "gaps": ring_period(recipe.samples),
        "cells": CELLS * bool(recipe.step),
    }
    return ArrayModel, lengths


def new_array(recipe: ArrayRecipe, size: int, core: Core, arena: Arena) -> ArrayModel:
    model = arena.new(*array_part(recipe, size))
    model.core, model.distance = ctypes.pointer(core), recipe.width
    model.index_shift = 65 - model.index.length.bit_length()
    model.has_fill, model.fill = recipe.fill is not None, recipe.fill or 0
    form = model.form
    form.is_float, form.dropped = recipe.exponent_bits > 0, recipe.dropped
    if form.is_float:
        magnitude_bits = 8 * recipe.width - 1 - recipe.dropped
        form.magnitude_mask, form.mantissa_bits = (
            (1 << magnitude_bits) - 1,
            magnitude_bits - recipe.exponent_bits,
        )
        form.rebias = (DOUBLE_BIAS + 1 - (1 << recipe.exponent_bits - 1)) << DOUBLE_MANTISSA
        (form.step,) = struct.unpack("<d", recipe.step.to_bytes(8, "little"))
    return model


def _lane_lengths(recipe: TallyRecipe, decoding: bool) -> list[dict[str, int]]:
    alphabets = (1 << 8 * recipe.lane_width - raw for raw in recipe.raw_bits)
    return [{"counts": n, "starts": n + 1, "owners": SHARES * (decoding and n > 1)} for n in alphabets]


def tally_parts(recipe: TallyRecipe, decoding: bool) -> tuple[Part, ...]:
    lanes = ((Lane, lengths) for lengths in _lane_lengths(recipe, decoding))
    return (TallyModel, {"lanes": len(recipe.raw_bits)}), *lanes


def tally_coder(recipe: TallyRecipe, core: Core, arena: Arena, decoding: bool) -> Callable[[int, int], None]:
    model = arena.new(*tally_parts(recipe, decoding)[0])
    model.core, model.width, model.big_endian = ctypes.pointer(core), recipe.lane_width, recipe.big_endian
    for place, lengths in enumerate(_lane_lengths(recipe, decoding)):
        lane = model.lanes.at(place)
        lane.raw_bits = recipe.raw_bits[place]
        for name, length in lengths.items():
            arena.fill(getattr(lane, name), length)

    def code(start: int, stop: int) -> None:
        core.position = start
        CODE_TALLY[decoding](model, stop)

    return code
