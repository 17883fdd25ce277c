"""A recipe says how a piece of a block is modelled. The decoder follows it, and knows nothing of levels."""

import enum
from typing import NamedTuple

from ..transforms import Transform


class Automaton(enum.IntEnum):
    TEXT = 0
    X86 = 1
    X86_64 = 2


class Mixing(NamedTuple):
    """Contexts are numbers, as `features.parse` makes them."""

    contexts: tuple[int, ...]
    selectors: tuple[int, ...]
    weight_rate: int
    bias_rate: int


class Preset(NamedTuple):
    number: int
    size: int  # how many of its contexts


class ByteRecipe(NamedTuple):
    mixing: Mixing
    hit_context: int  # picks the estimator of whether the match model is right
    match_length: int  # bytes that must agree for a match
    sure: int  # one flag codes the byte when a miss is no likelier than this many 1024ths
    transform: int = Transform.NONE
    automaton: int = Automaton.TEXT
    stride: int = 0  # of fixed-width records; 0 for lines
    separator: int = ord("\n")  # of a line's fields
    short: bytes = b""  # the bytes whose code is one nibble
    medium: bytes = b""  # two nibbles; all others take three. With neither, every byte takes two
    preset: Preset | None = None  # that all of the above came from


class SampleRecipe(NamedTuple):
    mixing: Mixing
    width: int  # in bytes
    big_endian: int
    signed: int
    channels: int
    row: int  # in samples; 0 for a signal in one dimension
    windows: tuple[int, ...]  # how many samples back each group of four taps starts
    train_bits: int  # the forecast learns from one sample in 2^train_bits
    solve_interval: int  # and is fitted again after this many of those
    retention: int  # 256ths of the past that survive each fit
    spread_rate: int  # 256ths of the way that the spread moves to each residual
    preset: None = None


class ArrayRecipe(NamedTuple):
    samples: SampleRecipe  # the words, which may have 8 bytes here, and their forecast
    exponent_bits: int  # 0 for integers
    dropped: int  # low bits that are expected to be zero
    step: int  # the bits of a double: floats are expected near its multiples. 0 for none
    fill: int | None  # a word that stands for no number
    preset: None = None

    @property
    def width(self) -> int:
        return self.samples.width


class TallyRecipe(NamedTuple):
    """A number is cut into lanes, and each lane's values are counted."""

    lane_width: int  # in bytes
    big_endian: int
    raw_bits: tuple[int, ...]  # for each lane: its low bits that are not counted
    preset: None = None

    @property
    def width(self) -> int:
        return self.lane_width * len(self.raw_bits)


class Addend(NamedTuple):
    """A context whose log-odds are added to the others'."""

    context: int
    rate: int  # 64ths of a bit that its first lesson moves them, for each unit of error


class Lexicon(NamedTuple):
    """The sizes of a vocabulary, and of the text that is written with it."""

    entries: int
    nodes: int  # of the code tree
    listing: int  # bytes that spell out the entries
    tokens: int


class TokenRecipe(NamedTuple):
    words: tuple[Addend, ...]  # predict a word's first token
    letters: tuple[Addend, ...]  # predict the rest of a word that is spelled
    table_bits: int  # log2 of the bytes of its own slots
    index_bits: int  # log2 of its own match model's entries
    trust_rate: int
    hit_context: int
    match_length: int  # tokens that must agree for a match
    sure: int  # as for ByteRecipe
    lexicon: Lexicon
    transform: int = Transform.NONE
    separator: int = ord("\t")  # of a line's fields
    joiner: int = ord(" ")  # the byte that is implied between two words
    preset: None = None


class Tokenised(NamedTuple):
    """What an encoder codes in place of a token recipe's bytes. See `tokens.model` for the layouts."""

    listing: memoryview
    parents: memoryview
    tokens: memoryview


NumberRecipe = SampleRecipe | ArrayRecipe | TallyRecipe  # a piece is a whole number of their `width`
Recipe = ByteRecipe | TokenRecipe | NumberRecipe


class Modelled(NamedTuple):
    length: int
    recipe: int  # an index into the plan's recipes


class Raw(NamedTuple):
    length: int


class Copy(NamedTuple):
    length: int
    distance: int


Piece = Modelled | Raw | Copy


class Plan(NamedTuple):
    """All that the decoder needs besides the payload."""

    table_bits: int  # log2 of the bytes of context slots
    index_bits: int  # log2 of the match model's entries
    recipes: tuple[Recipe, ...]
    pieces: tuple[Piece, ...]
    in_order: bool = False  # long raw pieces lie where they come in the payload. The model's number says so
    tokenised: tuple[Tokenised, ...] = ()  # an encoder's, for each token recipe in turn. Not in the header
