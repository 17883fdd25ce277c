"""Model 18: the mixer, primed with a dictionary.

Priming is done once for each `Dictionary`. Every block then starts from a copy of that state, so the size of
the tables is most of what a short block costs.
"""

import contextlib
import functools
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import CorruptError, UnsupportedError
from ...native.runtime.buffers import Buffer, allocate
from ..base import Need, Parameters, Partial, Progress
from ..mix import machine, presets
from ..mix.pieces import SLACK
from ..mix.recipe import Plan, Preset
from .nested import Nested, Numbers
from .primed import Primed, Stretch
from .reference import Dictionary, require

MAX_PRIMER = 2 << 20  # bytes at the dictionary's end that are learned from
MAX_SIZE = 1 << 20  # of a block that is coded with them
LEAD = b"\n\n"  # comes before the primer, which may be empty
BUFFER_SIZE = len(LEAD) + MAX_PRIMER + MAX_SIZE
SHORT_FINGERPRINT = 32  # bits
STEPS_PER_CONTEXT = 4  # for each byte: up to three nibbles, and the selectors' share
RESTORED_PER_STEP = 64  # bytes of the saved state; unlike fresh tables, all of it is written for each block


class Effort(NamedTuple):
    contexts: int
    table_bits: int
    index_bits: int


EFFORTS = (Effort(4, 21, 16), Effort(8, 22, 17), Effort(15, 25, 20))
PRESETS = 4  # the mixer's first ones
UNPRIMED = 0  # the other ways are numbered from 1: by effort, and then by preset


def way_for(effort: int, preset: int) -> int:
    return 1 + effort * PRESETS + preset


def _meaning(way: int) -> tuple[Effort, Preset]:
    effort, preset = divmod(way - 1, PRESETS)
    return EFFORTS[effort], Preset(preset, EFFORTS[effort].contexts)


def _plan(way: int) -> Plan:
    effort, preset = _meaning(way)
    return Plan(effort.table_bits, effort.index_bits, (presets.recipe(preset),), ())


@functools.cache
def _state_memory(way: int) -> int:
    return machine.memory(_plan(way), BUFFER_SIZE)


def primed_memory(way: int) -> int:
    """The buffer, the state and its saved copy."""
    return BUFFER_SIZE + 2 * _state_memory(way)


class _Taught:
    """A buffer of the primer and then a block, and the mixer that has seen the primer."""

    def __init__(self, dictionary: Dictionary, way: int, progress: Progress) -> None:
        primer = LEAD + dictionary.data[-MAX_PRIMER:]
        self.start, self.buffer = len(primer), allocate(BUFFER_SIZE)
        self.buffer[: self.start] = primer
        self.mixer = Primed(_plan(way), self.buffer, [Stretch(1, self.start)], progress)
        self.snapshot = self.mixer.machine.snapshot()


@contextlib.contextmanager
def _taught(dictionary: Dictionary, way: int, progress: Progress) -> Iterator[_Taught]:
    """Restored before each use, so that one which was interrupted leaves no trace.

    One is kept for each effort. That is all an encoder uses, and little beyond what the costliest is charged.
    """
    effort, preset = _meaning(way)
    with dictionary.lock:
        taught = dictionary.derived(effort, lambda: _Taught(dictionary, way, progress), preset)
        taught.mixer.machine.restore(taught.snapshot)
        yield taught


def encode(dictionary: Dictionary, way: int, data: Buffer, progress: Progress) -> memoryview | None:
    """The payload, unless it is far longer than the data."""
    with _taught(dictionary, way, progress) as taught:
        stop = taught.start + len(data)
        taught.buffer[taught.start : stop] = data
        return taught.mixer.encode([Stretch(taught.start, stop)], len(data), progress)


def write(dictionary: Dictionary, way: int, unprimed: Nested | None = None) -> Parameters:
    return dictionary.fingerprint >> 64 - SHORT_FINGERPRINT, way, *(unprimed.numbers() if unprimed else ())


def _read(parameters: Parameters, size: int) -> tuple[int, Nested | None]:
    numbers = Numbers(parameters)
    numbers.take("fingerprint", 0, (1 << SHORT_FINGERPRINT) - 1)
    if (way := numbers.take("way")) > len(EFFORTS) * PRESETS:
        raise UnsupportedError(f"way {way} of using a dictionary needs a newer kkt")
    unprimed = numbers.nested(size) if way == UNPRIMED else None
    numbers.finish()
    if not (unprimed.length == size if unprimed else 0 < size <= MAX_SIZE):
        raise CorruptError("a block's size does not suit its use of the dictionary")
    return way, unprimed


class Primer:
    def __init__(self, given: Dictionary | None = None) -> None:
        self._given = given

    def need(self, parameters: Parameters, size: int) -> Need:
        return Need(parameters[0], size=None)

    def given(self, reference: Dictionary | None) -> "Primer":
        return Primer(reference)

    def decode_memory(self, parameters: Parameters, size: int) -> int:
        way, unprimed = _read(parameters, size)
        return unprimed.memory() if unprimed else size + SLACK + primed_memory(way)

    def decode_work(self, parameters: Parameters, size: int) -> int:
        way, unprimed = _read(parameters, size)
        if unprimed:
            return unprimed.work()
        return _state_memory(way) // RESTORED_PER_STEP + STEPS_PER_CONTEXT * _meaning(way)[0].contexts * size

    def decode(self, parameters: Parameters, payload: Buffer, size: int, progress: Progress) -> Buffer:
        dictionary = require(self.need(parameters, size), self._given)
        way, unprimed = _read(parameters, size)
        if unprimed:
            return unprimed.decode(payload, progress, size)
        with _taught(dictionary, way, progress) as taught:
            taught.mixer.decode([Stretch(taught.start, taught.start + size)], payload, progress)
            return bytes(taught.buffer[taught.start :][:size])

    def decode_partial(
        self, parameters: Parameters, payload: Buffer, size: int, progress: Progress
    ) -> Partial:
        dictionary = require(self.need(parameters, size), self._given)
        way, unprimed = _read(parameters, size)
        if unprimed:
            return unprimed.decode_partial(payload, progress)
        with _taught(dictionary, way, progress) as taught:
            cut = taught.mixer.decode_until_cut(
                [Stretch(taught.start, taught.start + size)], payload, progress
            )
            return Partial.of_start(bytes(taught.buffer[taught.start : cut][:size]))

    def describe(self, parameters: Parameters, size: int) -> str:
        way, unprimed = _read(parameters, size)
        if unprimed:
            return unprimed.describe()
        _, preset = _meaning(way)
        return f"primed {presets.NAMES[preset.number]}, {preset.size} contexts"


MODEL = Primer()
