"""Coding the bytes of edited copies against their sources. `kernels/edits.py` has the model."""

import bisect
import functools
from collections.abc import Iterator, Sequence
from ctypes import Structure, c_int16, c_int32, c_int64, c_uint8, c_uint16

from ...coder import Coder
from ...native.runtime.buffers import Buffer, span
from ...native.runtime.kernel import Kernel
from ..mix.layout import Arena, Part, size_of
from .copies import Copy

CODE = {
    decoding: Kernel(f"{__package__}.kernels.edits", "code_edits", decoding) for decoding in (False, True)
}
START, FINISH, NOTE_MOVE = -1, -2, -3  # the kernel's arguments other than a position

CONTEXTS = 6
INPUTS = CONTEXTS + 1
GUESSES = 2
PHASES = 5
WEIGHT_SETS = PHASES * 2 * 3**GUESSES
LOGITS = 4096  # log2-odds from -16 to 16, in 128ths
STEP_DOWN = 4271771996  # 2^(-1/128), in units of 2^-32
SHIFT_BITS = 16
SLICE = 1 << 18  # bytes between reports of progress
STEPS_PER_BYTE = 9 * 2 * CONTEXTS  # nine bits, each with about twice the mixer's work for a context


class Shift(Structure):
    """How far the addresses near one have moved."""

    _fields_ = (("key", c_int32), ("shift", c_int32))


class Edits(Structure):
    _fields_ = (
        ("coder", Coder),
        ("base", span(c_uint8)),
        ("data", span(c_uint8)),
        ("position", c_int64),
        ("shift", c_int64),  # of the current copy
        ("length", c_int64),  # of the copy whose move is noted
        ("misses", c_int64),  # a bit for each byte coded, the last lowest
        ("differences", c_int64),  # the last eight bytes' likewise
        ("phase", c_int64),  # bytes of a changed word that are behind; 4 just after it, and 0 elsewhere
        ("word", c_int64),  # that word in the base
        ("new_word", c_int64),  # and as much of it as has been coded
        ("target", c_int64),  # where it points, if it is a relative address
        ("guesses", c_int64 * GUESSES),  # at the new word, less the bytes that are behind
        ("contexts", c_int64 * CONTEXTS),
        ("slots", c_int64 * CONTEXTS),
        ("inputs", c_int64 * INPUTS),
        ("rates", c_uint16 * 1024),  # of a counter, by its count
        ("squash", span(c_uint16)),
        ("stretch", span(c_int16)),
        ("relative", span(Shift)),
        ("absolute", span(Shift)),
        ("counters", span(c_int32)),
        ("weights", span(c_int32)),
    )


@functools.cache
def _logistic() -> tuple[memoryview, memoryview]:
    """P(1) in units of 2^-16 for each logit, and the logit for the middle of each 4096th."""
    odds, upper = 1 << 32, []
    for _ in range(LOGITS // 2):
        upper.append(min((1 << 48) // ((1 << 32) + odds), 0xFFFF))
        odds = odds * STEP_DOWN >> 32
    squash = [1, *(0x10000 - p for p in reversed(upper[1:])), *upper]
    stretch = [bisect.bisect_left(squash, 16 * step + 8) - LOGITS // 2 for step in range(LOGITS)]
    return memoryview((c_uint16 * LOGITS)(*squash)), memoryview((c_int16 * LOGITS)(*stretch))


def _part(length: int) -> Part:
    counters = 1 << min(max(length.bit_length() + 2, 16), 22)
    shifts = 1 << SHIFT_BITS
    return Edits, {
        "relative": shifts,
        "absolute": shifts,
        "counters": counters,
        "weights": WEIGHT_SETS * INPUTS,
    }


def memory(length: int) -> int:
    """For `length` bytes of edited copies."""
    return size_of([_part(length)]) if length else 0


class EditCoder:
    """`base`, `data` and `payload` must outlive it."""

    def __init__(self, base: Buffer, data: Buffer, payload: Buffer, length: int, decoding: bool) -> None:
        self._arena, self._kernel = Arena(memory(length)), CODE[decoding]
        state = self._state = self._arena.new(*_part(length))
        squash, stretch = _logistic()
        spans = state.base, state.data, state.coder.payload, state.squash, state.stretch
        for field, buffer in zip(spans, (base, data, payload, squash, stretch), strict=True):
            field.point_at(buffer)
        self._kernel(state, START)

    def run(self, copies: Sequence[Copy], step: int = SLICE) -> Iterator[tuple[int, int]]:
        """Code the edited ones. Gives the start and the stop of each slice once it is done."""
        state = self._state
        for copy in copies:
            state.position, state.shift, state.length = copy.start, copy.source - copy.start, copy.length
            self._kernel(state, NOTE_MOVE)
        for copy in copies:
            if copy.edited:
                state.shift, state.phase = copy.source - copy.start, 0
                for start in range(copy.start, copy.stop, step):
                    state.position, stop = start, min(start + step, copy.stop)
                    self._kernel(state, stop)
                    yield start, stop

    @property
    def read(self) -> int:
        """The bytes of the payload that a decoder has looked at."""
        return self._state.coder.position

    def finish(self) -> int:
        """End an encoding. The length is more than the payload's if it did not fit."""
        return self._kernel(self._state, FINISH)
