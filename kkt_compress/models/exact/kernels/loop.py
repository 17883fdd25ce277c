"""The coding loop of every exact model."""

import ctypes
from collections.abc import Callable

from ....coder import HALF, ONE, steps
from ....native.compiler.jit import Entry, Record, View, entry, inline
from ....native.compiler.records import local_copy
from ..channel import DECODE, ENCODE, MEASURE, Stream, job_type

ANY_MODE = -1
RESCALE_BITS = 500
RESCALE = 2.0**RESCALE_BITS


@inline
def start_once(stream: Record, mode: int) -> None:
    if stream.coder.range == 0:
        steps.start(stream.coder, mode == DECODE)


@inline
def transfer(stream: Record, coder: Record, mode: int, bit: int, probability: int) -> int:
    """Encode, decode or measure one bit, and return it."""
    if mode != MEASURE:
        return steps.code(coder, mode == DECODE, bit, probability)
    stream.likelihood *= (probability if bit else ONE - probability) / ONE
    if stream.likelihood < 1 / RESCALE:
        stream.likelihood *= RESCALE
        stream.scale += RESCALE_BITS
    return bit


@entry(Stream)
def side_bit(stream: Record, request: int) -> int:
    """Transfer a bit that is not part of the data. `request` is twice its probability, plus the bit."""
    start_once(stream, stream.mode)
    return transfer(stream, stream.coder, stream.mode, request & 1, request >> 1)


@inline
def _step(
    stream: Record, coder: Record, mode: int, data: View, history: int, t: int, probability: int
) -> int:
    """Transfer bit t of the data, and return the history with it."""
    bit = 0 if mode == DECODE else data[t >> 3] >> (~t & 7) & 1
    history = history << 1 | transfer(stream, coder, mode, bit, probability)
    if mode == DECODE:
        data[t >> 3] = history  # right once the byte's last bit is in, and cheaper than a test
    return history


def coding_loop(
    state: type[ctypes.Structure],
    predict: Callable[[Record, int, int], int],
    update: Callable[[Record, int, int, int], None],
    fixed_mode: int = ANY_MODE,
) -> Entry:
    """A kernel that codes up to a given bit. At the end of an encoding it returns the payload's length.

    `predict(model, history, t)` gives the coder's probability that bit t is 1, and
    `update(model, history, t, bit)` follows it. Only a very fast model gains from a `fixed_mode`.
    """

    @entry(job_type(state))
    def run(job: Record, stop: int) -> int:
        stream = job.stream
        mode = stream.mode if fixed_mode == ANY_MODE else fixed_mode
        start_once(stream, mode)
        coder, model = local_copy(stream.coder), local_copy(job.model)
        data, history, t = stream.data, stream.history, stream.position
        while t < min(stop, stream.uniform):
            history = _step(stream, coder, mode, data, history, t, HALF)
            t += 1
        while t < stop:
            past, history = history, _step(stream, coder, mode, data, history, t, predict(model, history, t))
            update(model, past, t, history & 1)
            t += 1
        length = steps.finish(coder) if mode == ENCODE and stop == stream.length else 0
        stream.coder, stream.history, stream.position = coder, history, t
        job.model = model
        return length

    return run
