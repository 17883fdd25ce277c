"""The encoder of --patch-from. The base is indexed once, and each block is then aligned with it."""

import ctypes
import itertools
from collections.abc import Sequence

from ...models import PATCH, mix
from ...models.base import MAX_BLOCK_SIZE, Coded, Encoder, Progress, Settings, joined, uncounted
from ...models.linked import copies, edits, patch
from ...models.linked.copies import Copy
from ...models.linked.gaps import PrimedGaps, with_primer
from ...models.linked.nested import Nested
from ...models.linked.reference import Dictionary
from ...models.mix import header
from ...models.mix.pieces import SLACK
from ...native.runtime.buffers import Buffer, allocate
from ...native.runtime.kernel import Kernel, load_together
from .. import scout_for
from ..mix import coded_length
from . import plans, runs
from .nested import ROOM, Delegate, encode_nested, encode_script
from .state import KERNELS, Alignment, Match

INDEX_BASE = Kernel(f"{KERNELS}.alignment", "index_base")
ALIGN = Kernel(f"{KERNELS}.alignment", "align")

MIN_STRIDE = 4
MAX_STRIDES = (1 << 24) - 1  # that the index holds: a larger base has longer ones, and loses short matches
ENTRY_BYTES = 4
BYTES_PER_COPY = 96  # a block has room for one copy in so many bytes
SLICE = 1 << 20  # bytes searched between reports of progress

PRIMER_PER_BYTE = 32  # bytes of the base that are learned from, for each that is not copied
PRIMER_PER_BLOCK, SHORT_PRIMER_PER_BLOCK = 2, 16  # the most, in times a block's size, and a short one's
SPARE_PRIMER = 1 << 18  # bytes beyond the first of those
PAGE = 256  # excerpts are made of these
ALWAYS_PRIMED = 1 << 16  # bytes of gaps; more are also coded without, since another model may suit them


def _stride(base_size: int) -> int:
    return max(MIN_STRIDE, -(-base_size // MAX_STRIDES))


def _index_size(base_size: int) -> int:
    return ENTRY_BYTES << max((base_size // _stride(base_size)).bit_length(), 1)


def _longest_primer(size: int) -> int:
    """Priming takes time in proportion to the block, whatever the base's size, and fits its output limit."""
    return min(SHORT_PRIMER_PER_BLOCK * size, PRIMER_PER_BLOCK * size + SPARE_PRIMER, MAX_BLOCK_SIZE - size)


def _most_copies(size: int) -> int:
    return size // BYTES_PER_COPY + 2


def _alignment(base: Dictionary, index: memoryview) -> Alignment:
    state = Alignment(stride=_stride(len(base.data)))
    state.base.point_at(base.data)
    state.index.point_at(index)
    return state


def _index(base: Dictionary, progress: Progress) -> memoryview:
    load_together(INDEX_BASE, ALIGN, edits.CODE[False])
    index = allocate(_index_size(len(base.data)))
    state = _alignment(base, index)
    for part in base.slices():
        state.position = part.start
        INDEX_BASE(state, part.stop)
        progress(0)
    return index


def _find_copies(base: Dictionary, data: memoryview, progress: Progress) -> list[Copy]:
    index = base.derived("index", lambda: _index(base, progress))
    state = _alignment(base, index)
    state.data.point_at(data)
    matches = state.matches
    matches.reserve(_most_copies(len(data)))
    for start in range(0, len(data), SLICE):
        ALIGN(state, start + SLICE)
        progress(0)
    return [copy for copy in matches.copies() if copy.length >= copies.MIN_LENGTH]


def _without_edits(base: Dictionary, data: memoryview, found: list[Copy], progress: Progress) -> list[Copy]:
    exact = [copy for copy in found if not copy.edited]
    room = _most_copies(len(data)) - len(exact)
    return sorted([*exact, *itertools.islice(runs.exact_runs(base.data, data, found, progress), room)])


def _excerpts(found: Sequence[Copy], size: int, rest: int, base_size: int) -> list[range]:
    """The base around where each gap would be in it, in proportion to the gap."""
    budget = min(PRIMER_PER_BYTE * rest, _longest_primer(size))
    if base_size <= budget:
        return [range(base_size)] if base_size >= patch.MIN_PRIMER else []
    pages: dict[int, None] = {}
    for start, stop, before in copies.gaps(found, size):
        middle = (before.source + before.length if before else 0) + (stop - start) // 2
        radius = (stop - start) * budget // rest // 2
        first, last = max(middle - radius, 0) // PAGE, min((middle + radius) // PAGE + 1, base_size // PAGE)
        pages |= dict.fromkeys(range(first, last))
    kept = itertools.islice(pages, _longest_primer(size) // PAGE)
    return joined(range(page * PAGE, (page + 1) * PAGE) for page in kept)[:size]


class WithBase(Delegate):
    """`inner` suits the whole block, so its memory covers that of whatever suits the gaps."""

    def __init__(self, inner: Encoder, base: Dictionary) -> None:
        super().__init__(inner)
        self._base = base

    def encode_memory(self, settings: Settings, size: int) -> int:
        base_size = len(self._base.data)
        buffer = size + min(_longest_primer(size), base_size)
        primed = plans.memory(buffer, settings.level)
        coding = max(primed, self._inner.encode_memory(settings, size), edits.memory(size))
        found = size // BYTES_PER_COPY * (ctypes.sizeof(Match) + copies.MEMORY_PER_COPY // 4)
        return patch.base_memory(base_size, size) + _index_size(base_size) + found + 3 * size + coding

    def encode(self, data: Buffer, settings: Settings, progress: Progress) -> Coded:
        data = memoryview(data)
        found = _find_copies(self._base, data, progress)
        coded = self._patch(data, found, settings, progress)
        if runs.edits_are_text(data, found):
            found = _without_edits(self._base, data, found, progress)
            other = self._patch(data, found, settings, uncounted(progress))
            coded = min(coded, other, key=coded_length)
        self._base.release()
        return coded

    def _patch(self, data: memoryview, found: list[Copy], settings: Settings, progress: Progress) -> Coded:
        base = self._base
        edited = sum(copy.length for copy in found if copy.edited)
        edits_payload = self._edits(data, found, edited, progress)
        if edits_payload is None:
            found, edited, edits_payload = [copy for copy in found if not copy.edited], 0, b""
        rest = copies.gather(data, found)
        progress(len(data) - edited - len(rest))
        excerpts, nested, payload = self._gaps(data, found, rest, settings, progress)
        script, script_payload = encode_script(patch.write_script(found, excerpts), settings, progress)
        counts = len(found), len(excerpts), sum(map(len, excerpts)), edited, len(edits_payload)
        layout = patch.Layout(base.fingerprint, len(base.data), *counts, script, nested)
        return Coded(PATCH, layout.numbers(), b"".join([script_payload, edits_payload, payload]))

    def _edits(self, data: memoryview, found: list[Copy], edited: int, progress: Progress) -> Buffer | None:
        """Their payload, unless it is longer than they are."""
        if not edited:
            return b""
        payload = allocate(edited + SLACK)
        coder = edits.EditCoder(self._base.data, data, payload, edited, decoding=False)
        for start, stop in coder.run(found):
            progress(stop - start)
        length = coder.finish()
        return payload[:length] if length <= len(payload) else None

    def _gaps(
        self, data: memoryview, found: list[Copy], rest: Buffer, settings: Settings, progress: Progress
    ) -> tuple[list[range], Nested, Buffer]:
        """The excerpts that prime, if any do, and the code of the gaps."""
        excerpts = _excerpts(found, len(data), len(rest), len(self._base.data)) if rest else []
        if not found and len(self._base.data) > _longest_primer(len(data)):
            excerpts = []  # nothing says which part of the base is related
        primed = self._primed(data, found, rest, excerpts, settings, progress) if excerpts else None
        if primed and len(primed.payload) < len(rest) <= ALWAYS_PRIMED:
            return excerpts, Nested.of(len(rest), primed), primed.payload
        nested, payload = encode_nested(
            rest, scout_for(settings)(rest, True), settings, uncounted(progress) if excerpts else progress
        )
        if primed and len(primed.payload) < len(payload):
            return excerpts, Nested.of(len(rest), primed), primed.payload
        return [], nested, payload

    def _primed(
        self,
        data: memoryview,
        found: list[Copy],
        rest: Buffer,
        excerpts: list[range],
        settings: Settings,
        progress: Progress,
    ) -> Coded | None:
        buffer = with_primer(self._base.data, excerpts, len(data))
        buffer[-len(data) :] = data
        plan = plans.plan_for(buffer, len(buffer) - len(data), rest, settings.level)
        payload = PrimedGaps(plan, buffer, found, excerpts).encode(progress)
        parameters = header.write(plan)
        return None if payload is None or len(parameters) > ROOM else Coded(mix.NUMBER, parameters, payload)
