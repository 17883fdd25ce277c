"""Laying out the mixer's structures in one buffer, and the settings that its models share."""

import ctypes
import functools
import operator
from collections.abc import Iterable
from typing import Any

from ...native.runtime.buffers import CACHE_LINE, Span, allocate
from .features import terms_of
from .recipe import ByteRecipe, SampleRecipe, TokenRecipe
from .state import Context, Match

SALT = 0x9E3779B97F4A7C15
RATE_SCALE = 8  # from a recipe's learning rates to the kernel's
LOOK_AHEAD = 4  # symbols; coding so many takes an encoder longer than fetching a slot from main memory

# A structure, and the lengths of its spans by field name. A dot reaches into an inner structure.
Part = tuple[Any, dict[str, int]]


def _padded(kind: Any, count: int) -> int:
    return -(-ctypes.sizeof(kind) * count // CACHE_LINE) * CACHE_LINE


def _field_type(kind: Any, name: str) -> Any:
    return dict(kind._fields_)[name]


def size_of(parts: Iterable[Part]) -> int:
    """The bytes that an arena needs for them."""
    total = 0
    for kind, lengths in parts:
        total += _padded(kind, 1)
        for name, length in lengths.items():
            total += _padded(functools.reduce(_field_type, name.split("."), kind).element, length)
    return total


class Arena:
    """Zeroed memory, given out a cache line at a time."""

    def __init__(self, nbytes: int) -> None:
        self.memory, self._taken = allocate(nbytes), 0

    def new(self, kind: Any, lengths: dict[str, int]) -> Any:
        structure = kind.from_buffer(self._take(kind, 1))
        for name, length in lengths.items():
            self.fill(operator.attrgetter(name)(structure), length)
        return structure

    def fill(self, field: Span, length: int) -> None:
        field.point_at(self._take(field.element, length))

    def _take(self, kind: Any, count: int) -> memoryview:
        start, self._taken = self._taken, self._taken + _padded(kind, count)
        return self.memory[start : start + ctypes.sizeof(kind) * count]


@functools.lru_cache(maxsize=64)
def features_used(contexts: tuple[int, ...]) -> int:
    """A bit for each feature word that they read."""
    return sum({1 << feature for context in contexts for feature, mask in terms_of(context) if mask})


@functools.lru_cache(maxsize=256)
def context_for(number: int, place: int) -> Context:
    """Contexts in different places share no slot."""
    features, masks = zip(*terms_of(number), strict=True)
    return Context(features, masks, (place + 1) * SALT)


def ring_period(recipe: SampleRecipe) -> int:
    """Samples that a model keeps: a power of two."""
    return 1 << max(*recipe.windows, recipe.row, 2 * recipe.channels).bit_length()


def key_shift(table_bits: int) -> int:
    """What leaves of a hash the number of a bucket, which is a cache line of slots, above a check byte."""
    return 64 - 8 - (table_bits - 6)


def hit_bits(size: int) -> int:
    return min(max(size.bit_length(), 10), 16)


def set_match(match: Match, size: int, width: int) -> None:
    """Start to follow `size` bytes, in symbols of `width`."""
    match.index_shift, match.distance, match.state = 65 - match.positions.length.bit_length(), width, 0
    match.check_mask = (1 << 32) - (1 << size.bit_length())


def set_matching(model: Any, recipe: ByteRecipe | TokenRecipe, width: int) -> None:
    """Say how a model whose symbols have `width` bytes finds matches, and when it is sure of one."""
    model.hit_context = context_for(recipe.hit_context, 0)
    model.hit_shift, model.sure = 65 - model.hits.length.bit_length(), (512 - recipe.sure) << 22
    # A candidate is compared a symbol late, so the index hashes one fewer than must agree.
    model.match_masks[1], model.match_masks[0] = divmod(
        256 ** (width * (recipe.match_length - 1)) - 1, 1 << 64
    )
    model.match_length = recipe.match_length
