"""Nibble mixers for a transform that has its own model. They share one table and one arithmetic code."""

import ctypes
from typing import Any

from ...native.runtime.buffers import CACHE_LINE, Buffer, allocate
from ..mix import tables
from ..mix.features import FEATURE_BITS, FORGETTING_BITS, NIBBLES
from ..mix.layout import key_shift
from ..mix.machine import EDGE
from ..mix.recipe import Mixing
from ..mix.settings import row_count, set_mixer
from ..mix.state import SLOT_STATES, Core, Edge, Input, Mixer, Nodes

MIN_TABLE_BITS, MAX_TABLE_BITS = 16, 22  # log2 of the bytes of context slots
FULL_SIZE = 1 << 22  # a size at which a mixer has all its rows of weights
MODEL_STEPS = 1 << 14  # the work of setting up a range's mixers, however short the range is


def words(*numbers: int) -> tuple[int, ...]:
    """Contexts that are each one whole feature word, and forget as slowly as any can."""
    return tuple((((1 << NIBBLES) - 1) << FEATURE_BITS | number) << FORGETTING_BITS for number in numbers)


def table_bits_for(size: int) -> int:
    return min(max(size.bit_length() + 4, MIN_TABLE_BITS), MAX_TABLE_BITS)


class Mixers:
    def __init__(self, core: Core, payload: Buffer, table_bits: int, decoding: bool) -> None:
        """Set up `core` and start its code. `payload` must outlive this."""
        self._core = core
        self._buffers: list[memoryview] = []
        core.coder.payload.point_at(payload)
        core.constants = ctypes.pointer(tables.constants())
        core.table.point_at(self.allocate(ctypes.c_uint8, (1 << table_bits) + CACHE_LINE))
        core.key_shift = key_shift(table_bits)
        EDGE(core, Edge.START_DECODING if decoding else Edge.START_ENCODING)

    @property
    def is_past_end(self) -> bool:
        """Whether the coder has gone beyond its payload."""
        return self._core.coder.position > self._core.coder.payload.length

    def finish(self) -> int:
        """End an encoding. The length is more than the payload's if it did not fit."""
        return EDGE(self._core, Edge.FINISH)

    def allocate(self, kind: Any, count: int = 1) -> memoryview:
        """Zeroed memory that lasts as long as this."""
        self._buffers.append(allocate(ctypes.sizeof(kind) * count))
        return self._buffers[-1]

    def new_mixer(self, mixing: Mixing, number: int) -> Any:
        """A pointer to a mixer. Those with different numbers share no slot."""
        mixer, inputs = Mixer.from_buffer(self.allocate(Mixer)), len(mixing.contexts)
        mixer.inputs.point_at(self.allocate(Input, inputs))
        mixer.rows.point_at(self.allocate(Nodes, row_count(mixing, FULL_SIZE)))
        set_mixer(mixer, mixing, number, FULL_SIZE)
        self._core.mixer = ctypes.pointer(mixer)
        EDGE(self._core, Edge.PREPARE_MIXER)
        # In text a context's last nibble tends to come again. A residual or a base does not.
        for place in range(inputs):
            for cell in mixer.inputs.at(place).cells[:SLOT_STATES]:
                cell.trust = Nodes()
        return ctypes.pointer(mixer)
