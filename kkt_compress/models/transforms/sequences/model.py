"""Sets up the sequence model: its four mixers, its codes for bytes, and the history of bases."""

from collections.abc import Sequence
from ctypes import c_uint8, c_uint32
from typing import NamedTuple

from ....native.runtime.buffers import Buffer
from ....native.runtime.kernel import Kernel, load_together
from ...mix.machine import EDGE
from ...mix.recipe import Mixing
from ..mixers import MODEL_STEPS, Mixers, table_bits_for, words
from ..resizing import Meter
from .state import IDLE_PENALTY, MARGIN, MAX_ITEM, MAX_SIZE, Sequences, Spelling

CODE_ITEMS = {
    decoding: Kernel(f"{__package__}.kernels.coding", "code_items", decoding) for decoding in (False, True)
}

SLICE = 1 << 16  # bytes between chances to cancel
NIBBLE_STEPS = 4  # the work of a nibble, beside a step for each context
MAX_INDEX_BITS = 22
NAME_CONTEXTS = 2
MIXERS_MEMORY = 3 << 20  # their weights, and all else rounded up
# Of weights and of biases, for numbers, bases, names and qualities.
RATES = (60, 20), (80, 20), (160, 20), (80, 16)


class Effort(NamedTuple):
    """What the encoder chose. Contexts are counted from the first feature word."""

    base_contexts: int
    quality_contexts: int
    index_bits: int
    word_length: int
    sparseness: int


LEAST, MOST = Effort(1, 1, 8, 8, 0), Effort(3, 3, MAX_INDEX_BITS, 24, 4)


def most_index_bits(size: int) -> int:
    return min(max(size.bit_length() + 1, LEAST.index_bits), MAX_INDEX_BITS)


def _history_bytes(size: int) -> int:
    return size // 2 + MARGIN


def memory(size: int) -> int:
    paragraphs = 2 * (min(size, MAX_ITEM) + 1)
    tables = (1 << table_bits_for(size)) + (4 << most_index_bits(size))
    return tables + _history_bytes(min(size, MAX_SIZE)) + paragraphs + MIXERS_MEMORY


def short_count(symbols: int) -> int:
    """How many of so many bytes can have one nibble, when the rest have two."""
    return min((256 - symbols) // 15, 16)


def _set_code(spelling: Spelling, symbols: Sequence[int]) -> None:
    short = spelling.short = short_count(len(symbols))
    for rank, byte in enumerate(symbols):
        code = 16 * rank if rank < short else 15 * short + rank
        spelling.codes[byte], spelling.symbols[code] = code, byte


class Model(Mixers):
    def __init__(
        self, data: Buffer, payload: Buffer, effort: Effort, spellings: Sequence[bytes], decoding: bool
    ) -> None:
        """`spellings` are the bytes of names and of qualities, in the order of their codes."""
        self._kernel, size = CODE_ITEMS[decoding], len(data)
        load_together(EDGE, self._kernel)
        state = self._state = Sequences()
        super().__init__(state.core, payload, table_bits_for(size), decoding)
        state.text.data.point_at(data)
        for letters in (state.letters, state.scores):
            letters.point_at(self.allocate(c_uint8, min(size, MAX_ITEM) + 1))
        counts = 1, effort.base_contexts, NAME_CONTEXTS, effort.quality_contexts
        mixings = (
            Mixing(words(*range(count)), (), *rates) for count, rates in zip(counts, RATES, strict=True)
        )
        self._mixers = [self.new_mixer(mixing, number) for number, mixing in enumerate(mixings)]
        state.number_mixer, state.base_mixer, state.names.mixer, state.qualities.mixer = self._mixers
        for spelling, symbols in zip((state.names, state.qualities), spellings, strict=True):
            _set_code(spelling, symbols)
        self._set_strands(effort, size)
        self.steps = 0  # of work so far
        self.covered = 0  # the bytes that owe nothing to what lies beyond the payload

    def run(self, meter: Meter, may_overrun: bool) -> bool:
        """Whether all the data was coded. Unless it `may_overrun`, this stops at the payload's end."""
        text = self._state.text
        while text.position < text.data.length and not text.failed and (may_overrun or not self.is_past_end):
            self.covered = self._kernel(self._state, min(text.position + SLICE, text.data.length))
            before = self.steps
            self.steps = MODEL_STEPS + sum(
                mixer[0].steps * (mixer[0].inputs.length + NIBBLE_STEPS) for mixer in self._mixers
            )
            meter.spend(self.steps - before)
        return text.position == text.data.length and not text.failed

    def _set_strands(self, effort: Effort, size: int) -> None:
        strands = self._state.strands
        strands.history.point_at(self.allocate(c_uint8, _history_bytes(size)))
        strands.index.point_at(self.allocate(c_uint32, 1 << effort.index_bits))
        strands.index_bits, strands.word_length = effort.index_bits, effort.word_length
        strands.sparseness, strands.match.penalty = effort.sparseness, IDLE_PENALTY
        strands.place, strands.end = MARGIN, 4 * strands.history.length
