"""What a block is made of: its long repeats, and where each kind of data lies."""

import contextlib
import re
from collections.abc import Iterator

from ...native.runtime.buffers import Buffer
from ...native.runtime.kernel import Kernel
from .findings import CHUNK, Echoes, Kind, Repeat, Survey, Task

MEASURE = Kernel(f"{__package__}.kernels.measure", "measure")

# A copy costs about 10 bytes and 20 microseconds. Shorter repeats are cheaper for the match model.
MIN_COPY = 4096
MAX_COPIES = 1 << 12
MAX_GAP = 4  # chunks between two of one kind that are taken for that kind
MIN_SHARE = 8  # chunks that a kind needs, or a quarter of the block, to pay for a model of its own
MIN_HEADER = 4  # chunks of text at the start that do so too
MINOR_MACHINE = 8  # x86 code this many times rarer than the other width's is taken for that
TOP_BYTES = 2
RUNS = re.compile(rb"(.)\1*", re.DOTALL)


class Surveyor:
    """Measures one block."""

    def __init__(self, data: Buffer) -> None:
        self.data = memoryview(data)
        self._state = Survey()
        self._state.data.point_at(data)
        self._echoes = (Echoes * -(-len(data) // CHUNK))()

    def survey(self) -> tuple[list[Repeat], list[tuple[range, Kind]]]:
        """The repeats that are worth a copy, and ranges of one kind that cover the block."""
        state, size = self._state, len(self.data)
        state.min_copy = max(MIN_COPY, size // MAX_COPIES)
        kinds = bytearray(-(-size // CHUNK))
        repeats = (Repeat * (size // state.min_copy))()
        buffers = {
            "anchors": _anchors_for(size),
            "repeats": memoryview(repeats),
            "echoes": memoryview(self._echoes),
            "kinds": kinds,
        }
        for name, buffer in buffers.items():
            getattr(state, name).point_at(buffer)
        MEASURE(state, Task.SURVEY)
        runs = RUNS.finditer(_smooth(kinds))
        ranges = [(range(run.start() * CHUNK, min(run.end() * CHUNK, size)), Kind(run[1][0])) for run in runs]
        return repeats[: state.repeat_count], ranges

    def echoes_in(self, ranges: list[range]) -> Echoes:
        """The sums over their chunks, once the block has been surveyed."""
        chunks = self._chunks(ranges)
        return Echoes(*(sum(getattr(echoes, name) for echoes in chunks) for name in ("long", "far", "short")))

    def short_distances(self, ranges: list[range]) -> list[int]:
        """How far back some of their short repeats reach."""
        return [echoes.short_distance for echoes in self._chunks(ranges) if echoes.short_distance]

    def _chunks(self, ranges: list[range]) -> list[Echoes]:
        return [
            echoes for part in ranges for echoes in self._echoes[part.start // CHUNK : part.stop // CHUNK]
        ]

    def recurring(self, start: int, stop: int, width: int) -> int:
        """About how many bytes are in numbers of 4 bytes or more whose first 4 occurred before."""
        state, anchors = self._state, _anchors_for((stop - start) // 2)
        state.anchors.point_at(anchors)
        state.start, state.stop, state.width = start, stop, width
        return MEASURE(state, Task.COUNT_RECURRING) * width

    def count(self, start: int, stop: int) -> list[int]:
        """How often each byte occurs."""
        self._state.start, self._state.stop = start, stop
        MEASURE(self._state, Task.COUNT)
        return self._state.counts[:]

    def pick_places(self, start: int, stop: int, count: int) -> None:
        """Choose where the next measurements look. They may look back by any lag up to `start`."""
        self._state.start, self._state.stop, self._state.place_count = start, stop, count
        MEASURE(self._state, Task.PICK_PLACES)

    def places(self) -> list[int]:
        return self._state.places[: self._state.place_count]

    @contextlib.contextmanager
    def comparing_tops(self, width: int, phase: int, big_endian: int) -> Iterator[None]:
        """Score lags by the top bytes of numbers alone, since a float's other bytes are noise."""
        ignored = self._state.ignored
        ranks = ((k - phase if big_endian else phase - 1 - k) % width for k in range(len(ignored)))
        ignored[:] = [255 * (rank >= min(width // 2, TOP_BYTES)) for rank in ranks]
        yield
        ignored[:] = bytes(len(ignored))

    def best_lag(self, first: int, last: int, unit: int = 1) -> tuple[int, int]:
        """The lowest score among the multiples of `unit` from lag `first` to `last`, and its lag."""
        self._state.first_lag, self._state.last_lag, self._state.lag_step = first + -first % unit, last, unit
        lag = MEASURE(self._state, Task.BEST_LAG)
        return self._state.score, lag

    def sample_cost(self, lag: int, width: int, phase: int, big_endian: int, signed: int) -> int:
        """About 256 times the bits that a byte would take, as part of samples that follow those at `lag`."""
        state = self._state
        state.first_lag, state.width, state.phase, state.big_endian = lag, width, phase, big_endian
        state.sign_bit = signed << 8 * width - 1
        return MEASURE(state, Task.SAMPLE_COST)


def _anchors_for(size: int) -> bytearray:
    return bytearray(8 << max(size // 64, 1).bit_length())


def _smooth(kinds: bytearray) -> bytes:
    """Close short gaps in a kind, and give blank chunks and rare kinds to the kind before them."""
    minor, major = sorted((Kind.X86, Kind.X86_64), key=kinds.count)
    if kinds.count(minor) * MINOR_MACHINE < kinds.count(major):  # one program is seldom both
        kinds = kinds.replace(bytes([minor]), bytes([major]))
    shares: dict[int, int] = {kind: kinds.count(kind) for kind in Kind if kind != Kind.BLANK}
    commonest = max(shares, key=shares.__getitem__)
    needed = min(MIN_SHARE, sum(shares.values()) // 4 + 1, shares[commonest])
    runs = [(run[1][0], len(run[0])) for run in RUNS.finditer(kinds)]
    following = [kind for kind, _ in runs[1:]] + [None]
    smooth, current = bytearray(), None
    for (kind, length), after in zip(runs, following, strict=True):
        is_gap = length <= MAX_GAP and after == current != Kind.RANDOM
        if kind != Kind.BLANK and not is_gap:
            is_header = not smooth and kind == Kind.TEXT and length >= MIN_HEADER
            if shares[kind] >= needed or is_header:
                current = kind
            elif (current or commonest) == Kind.RANDOM:
                current = Kind.BINARY
        smooth += bytes([current or commonest]) * length
    return bytes(smooth)
