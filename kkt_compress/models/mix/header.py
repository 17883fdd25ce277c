"""A plan as a block's parameters, and the limits that a decoder holds it to."""

from collections.abc import Iterator
from typing import Any

from ...errors import CorruptError, UnsupportedError
from ..base import Parameters
from ..transforms import Transform
from . import presets
from .features import CONTEXT_BITS, SLOTS, Feature, SampleFeature, terms_of
from .recipe import (
    ArrayRecipe,
    Automaton,
    ByteRecipe,
    Copy,
    Mixing,
    Modelled,
    NumberRecipe,
    Piece,
    Plan,
    Preset,
    Raw,
    Recipe,
    SampleRecipe,
    TallyRecipe,
    TokenRecipe,
)
from .state import MAX_CHANNELS, MAX_CONTEXTS, MAX_SELECTORS, MAX_WINDOWS, WINDOW
from .tables import max_medium

MIN_TABLE_BITS, MAX_TABLE_BITS = 12, 31
MIN_INDEX_BITS, MAX_INDEX_BITS = 8, 26
MAX_RECIPES = 32
MAX_REACH = (1 << 18) - 1  # of a stride, a row or a window
BYTES_PER_NUMBER = 8

BYTE_RECIPE, SAMPLE_RECIPE, PRESET_RECIPE, TOKEN_RECIPE, ARRAY_RECIPE, TALLY_RECIPE = range(6)
RAW, COPY, FIRST_RECIPE = range(3)

# The plain numbers of each kind of recipe, in the header's order, with their least and greatest values.
BYTE_NUMBERS = {"match_length": (2, 16), "sure": (0, 1023), "stride": (0, MAX_REACH), "separator": (0, 255)}
SAMPLE_NUMBERS = {
    "width": (1, 4),
    "big_endian": (0, 1),
    "signed": (0, 1),
    "channels": (1, MAX_CHANNELS),
    "row": (0, MAX_REACH),
    "train_bits": (0, 8),
    "solve_interval": (16, 4096),
    "retention": (0, 255),
    "spread_rate": (1, 256),
}


def write(plan: Plan) -> Parameters:
    preset = plan.recipes[0].preset if plan.recipes else None
    if preset and plan == presets.plan(preset, sum(piece.length for piece in plan.pieces)):
        return tuple(preset)
    numbers = [plan.table_bits - MIN_TABLE_BITS, plan.index_bits - MIN_INDEX_BITS, len(plan.recipes)]
    for recipe in plan.recipes:
        numbers += _recipe_numbers(recipe)
    for piece in plan.pieces:
        if isinstance(piece, Modelled):
            numbers += FIRST_RECIPE + piece.recipe, piece.length
        else:
            numbers += COPY if isinstance(piece, Copy) else RAW, *piece
    return tuple(numbers)


def length(parameters: Parameters) -> int:
    """About the bytes that parameters take in a header."""
    return sum(number.bit_length() + 8 for number in parameters) // 8


def _recipe_numbers(recipe: Recipe) -> list[int]:
    if preset := recipe.preset:
        return [PRESET_RECIPE, *preset]
    if isinstance(recipe, TokenRecipe):
        from .tokens import header

        return [TOKEN_RECIPE, *header.write(recipe)]
    if isinstance(recipe, ArrayRecipe | TallyRecipe):
        from .arrays.header import write_array, write_tally

        if isinstance(recipe, ArrayRecipe):
            return [ARRAY_RECIPE, *write_array(recipe)]
        return [TALLY_RECIPE, *write_tally(recipe)]
    if isinstance(recipe, SampleRecipe):
        return [SAMPLE_RECIPE, *sample_numbers(recipe)]
    numbers = [
        BYTE_RECIPE,
        *_mixing_numbers(recipe.mixing),
        recipe.hit_context,
        recipe.transform,
        recipe.automaton,
    ]
    numbers += (getattr(recipe, name) for name in BYTE_NUMBERS)
    symbols = recipe.short + recipe.medium
    groups = (symbols[start : start + BYTES_PER_NUMBER] for start in range(0, len(symbols), BYTES_PER_NUMBER))
    return [*numbers, len(recipe.short), len(recipe.medium), *(int.from_bytes(g, "little") for g in groups)]


def _mixing_numbers(mixing: Mixing) -> list[int]:
    contexts, selectors, *rates = mixing
    return [len(contexts), *contexts, len(selectors), *selectors, *rates]


def sample_numbers(recipe: SampleRecipe) -> list[int]:
    plain = (getattr(recipe, name) for name in SAMPLE_NUMBERS)
    return [*_mixing_numbers(recipe.mixing), *plain, len(recipe.windows), *recipe.windows]


class Reader:
    def __init__(self, parameters: Parameters) -> None:
        self._numbers: Iterator[int] = iter(parameters)

    def number(self, name: str, least: int, greatest: int) -> int:
        number = next(self._numbers, None)
        if number is None or not least <= number <= greatest:
            raise CorruptError(f"the mixer's {name.replace('_', ' ')} is missing or out of range")
        return number

    def choice(self, name: str, count: int) -> int:
        """A number to which a later format may give more values."""
        number = self.number(name, 0, 1 << 64)
        if number >= count:
            raise UnsupportedError(f"{name} {number} needs a newer kkt")
        return number

    def context(self, known: int) -> int:
        context = self.number("context", 0, (1 << CONTEXT_BITS) - 1)
        for feature, _ in terms_of(context):
            if feature >= known and feature != SLOTS:
                raise UnsupportedError(f"feature {feature} needs a newer kkt")
        return context

    def is_done(self) -> bool:
        return next(self._numbers, None) is None


def read(parameters: Parameters, size: int) -> Plan:
    """The plan for a block of `size` bytes. A machine can run whatever this returns."""
    reader = Reader(parameters)
    if len(parameters) == len(Preset._fields) and size > 1:
        return presets.plan(_read_preset(reader), size)
    table_bits = MIN_TABLE_BITS + reader.number("table size", 0, MAX_TABLE_BITS - MIN_TABLE_BITS)
    index_bits = MIN_INDEX_BITS + reader.number("index size", 0, MAX_INDEX_BITS - MIN_INDEX_BITS)
    recipes = tuple(_read_recipe(reader, size) for _ in range(reader.number("recipe count", 0, MAX_RECIPES)))
    pieces, position = [], 0
    while position < size:
        pieces.append(_read_piece(reader, recipes, position, size))
        position += pieces[-1].length
    if not reader.is_done():
        raise CorruptError("the mixer's pieces go on past the block's end")
    return Plan(table_bits, index_bits, recipes, tuple(pieces))


def _read_piece(reader: Reader, recipes: tuple[Recipe, ...], position: int, size: int) -> Piece:
    kind = reader.number("kind of piece", RAW, FIRST_RECIPE + len(recipes) - 1 if position else RAW)
    length = reader.number("piece length", 1, size - position)
    if kind == RAW:
        return Raw(length)
    if kind == COPY:
        return Copy(length, reader.number("copy distance", 1, position))
    recipe = recipes[kind - FIRST_RECIPE]
    if isinstance(recipe, NumberRecipe) and length % recipe.width:
        raise CorruptError("a piece ends inside a sample")
    return Modelled(length, kind - FIRST_RECIPE)


def _read_preset(reader: Reader) -> Preset:
    return Preset(
        reader.choice("preset", len(presets.PRESETS)), reader.number("preset size", 1, presets.MAX_SIZE)
    )


def _read_recipe(reader: Reader, size: int) -> Recipe:
    kind = reader.choice("kind of recipe", TALLY_RECIPE + 1)
    if kind == TOKEN_RECIPE:
        from .tokens import header

        return header.read(reader, size)
    if kind == PRESET_RECIPE:
        return presets.recipe(_read_preset(reader))
    if kind in (ARRAY_RECIPE, TALLY_RECIPE):
        from .arrays.header import read_array, read_tally

        return read_array(reader) if kind == ARRAY_RECIPE else read_tally(reader)
    return _read_bytes(reader) if kind == BYTE_RECIPE else read_samples(reader, SAMPLE_NUMBERS["width"][1])


def _read_mixing(reader: Reader, known: int) -> Mixing:
    return Mixing(
        tuple(reader.context(known) for _ in range(reader.number("context count", 1, MAX_CONTEXTS))),
        tuple(reader.context(known) for _ in range(reader.number("selector count", 0, MAX_SELECTORS))),
        reader.number("weight rate", 0, 1023),
        reader.number("bias rate", 0, 1023),
    )


def read_samples(reader: Reader, widest: int) -> SampleRecipe:
    mixing, limits = _read_mixing(reader, len(SampleFeature)), SAMPLE_NUMBERS | {"width": (1, widest)}
    plain: dict[str, Any] = {name: reader.number(name, *bounds) for name, bounds in limits.items()}
    if 0 < plain["row"] <= plain["channels"]:
        raise CorruptError("a row of samples is no longer than its channels")
    count = reader.number("window count", 1, MAX_WINDOWS)
    windows = tuple(reader.number("window", WINDOW, MAX_REACH) for _ in range(count))
    return SampleRecipe(mixing, windows=windows, **plain)


def _read_bytes(reader: Reader) -> ByteRecipe:
    mixing = _read_mixing(reader, len(Feature))
    hit_context = reader.context(len(Feature))
    plain: dict[str, Any] = {"transform": reader.choice("transform", len(Transform))}
    plain["automaton"] = reader.choice("automaton", len(Automaton))
    plain |= {name: reader.number(name, *bounds) for name, bounds in BYTE_NUMBERS.items()}
    short, medium = _read_symbols(reader)
    return ByteRecipe(mixing, hit_context, short=short, medium=medium, **plain)


def _read_symbols(reader: Reader) -> tuple[bytes, bytes]:
    short = reader.number("count of short symbols", 0, 15)
    count = short + reader.number("count of medium symbols", 0, max_medium(short))
    lengths = (min(BYTES_PER_NUMBER, count - start) for start in range(0, count, BYTES_PER_NUMBER))
    symbols = b"".join(reader.number("symbols", 0, 256**n - 1).to_bytes(n, "little") for n in lengths)
    if len(set(symbols)) < count:
        raise CorruptError("the mixer's symbol code lists a byte twice")
    return symbols[:short], symbols[short:]
