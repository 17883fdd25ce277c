"""Model 17: a block made from a base.

Copies fill most of it, exactly or with `edits`. The gaps between them are coded in place by the mixer, primed
with excerpts of the base, or else are joined and given to another model. Blocks do not depend on each other.
"""

import contextlib
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ...errors import CorruptError
from ...native.runtime.buffers import Buffer
from .. import mix
from ..base import MAX_BLOCK_SIZE, PARTIAL_STEP, Need, Parameters, Partial, Progress, joined
from ..mix import machine
from ..mix.recipe import ByteRecipe, Modelled, Plan, Raw
from ..transforms.resizing import SideReader, pack_numbers
from ..wrapper.header import MAX_NUMBER
from . import copies, edits
from .copies import Copy
from .gaps import TRANSFORMS_TAKEN, PrimedGaps, with_primer
from .nested import Nested, Numbers, check_payload_size
from .reference import MAX_READ, Dictionary, require

MIN_PRIMER = 2


class Layout(NamedTuple):
    fingerprint: int
    base_size: int
    copy_count: int
    excerpt_count: int
    primer: int  # the bytes of the excerpts. With any, `rest` has the plan of the primed mixer
    edited: int  # the bytes of the edited copies
    edits_size: int  # of their payload
    script: Nested
    rest: Nested

    def numbers(self) -> Parameters:
        return *self[:-2], *self.script.numbers(), *self.rest.numbers()

    def plan(self, size: int) -> Plan:
        if self.rest.number == mix.NUMBER and self.primer >= MIN_PRIMER:
            plan = mix.MODEL.plan(self.rest.parameters, self.primer + size)
            if _can_prime(plan):
                return plan
        raise CorruptError("a patch's plan cannot be primed")


def _can_prime(plan: Plan) -> bool:
    plain = all(
        isinstance(recipe, ByteRecipe) and recipe.transform in TRANSFORMS_TAKEN for recipe in plan.recipes
    )
    return (
        plain and plan.pieces[0] == Raw(1) and all(isinstance(piece, Modelled) for piece in plan.pieces[1:])
    )


def _read(parameters: Parameters, size: int) -> Layout:
    numbers = Numbers(parameters)
    fingerprint, base_size = numbers.take("fingerprint"), numbers.take("base size")
    count = numbers.take("number of copies", 0, size // copies.MIN_LENGTH)
    excerpts = numbers.take("number of excerpts", 0, size)
    primer = numbers.take("primer", excerpts, min(base_size, MAX_BLOCK_SIZE - size))
    edited = numbers.take("edited length", 0, size)
    edits_size = numbers.take("payload size", 0, MAX_NUMBER if edited else 0)
    script = numbers.nested((count + excerpts) * copies.SCRIPT_PER_COPY)
    layout = Layout(
        fingerprint, base_size, count, excerpts, primer, edited, edits_size, script, numbers.nested(size)
    )
    numbers.finish()
    return layout


def write_script(listed: Sequence[Copy], excerpts: Sequence[range]) -> bytes:
    edges = [0, *(edge for excerpt in excerpts for edge in (excerpt.start, excerpt.stop))]
    return copies.write(listed) + pack_numbers(*(b - a for a, b in itertools.pairwise(edges)))


def _read_script(layout: Layout, script: Buffer, size: int) -> tuple[list[Copy], list[range]]:
    reader = SideReader(script)
    listed = copies.read(reader, layout.copy_count, size)
    edges = [
        *itertools.accumulate(reader.number(0, layout.base_size) for _ in range(2 * layout.excerpt_count))
    ]
    copies.check_ended(reader)
    if max(edges, default=0) > layout.base_size or not all(
        0 <= copy.source <= layout.base_size - copy.length for copy in listed
    ):
        raise CorruptError("a patch reaches outside its base")
    excerpts = [*map(range, edges[::2], edges[1::2])]
    edited, copied = sum(c.length for c in listed if c.edited), sum(c.length for c in listed)
    if (sum(map(len, excerpts)), edited, size - copied) != (layout.primer, layout.edited, layout.rest.length):
        raise CorruptError("a patch's script does not match its header")
    return listed, excerpts


class _Decoding:
    """A block whose exact copies have been made."""

    def __init__(
        self, layout: Layout, base: memoryview, payload: Buffer, size: int, progress: Progress
    ) -> None:
        self._layout, self._base, self._progress = layout, base, progress
        payload, middle = memoryview(payload), layout.script.payload_size
        end = middle + layout.edits_size
        self._edits, self._rest = payload[middle:end], payload[end:]
        script = layout.script.decode(payload[:middle], progress, 0)
        self._copies, self._excerpts = _read_script(layout, script, size)
        self._buffer = with_primer(base, self._excerpts, size)
        self.data = self._buffer[layout.primer :]
        for start, length, source, edited in self._copies:
            if not edited:
                self.data[start : start + length] = base[source : source + length]
        progress(size - layout.edited - layout.rest.length)

    def edit(self, partial: bool = False) -> int:
        """Make the edited copies. Gives the first place that a `partial` payload does not decide."""
        if self._layout.edited:
            coder = edits.EditCoder(self._base, self.data, self._edits, self._layout.edited, decoding=True)
            for start, stop in coder.run(self._copies, PARTIAL_STEP if partial else edits.SLICE):
                if partial and coder.read > len(self._edits):
                    return start
                self._progress(stop - start)
        return len(self.data)

    def fill_gaps(self) -> None:
        rest = self._layout.rest
        if self._layout.primer:
            self._primed_gaps().decode(self._rest, self._progress)
        else:
            copies.scatter(rest.decode(self._rest, self._progress, rest.length), self.data, self._copies)

    def remains(self) -> Partial:
        """The exact copies, and the edited ones and the gaps as far as their codes go."""
        layout, size = self._layout, len(self.data)
        edited_to, gaps_to = self.edit(partial=len(self._edits) < layout.edits_size), 0
        if edited_to == size and layout.primer:
            gaps_to = self._primed_gaps().decode_until_cut(self._rest, self._progress)
        elif not layout.primer:
            start = layout.rest.decode_partial(self._rest, self._progress).start
            copies.scatter(bytes(start).ljust(layout.rest.length, b"\0"), self.data, self._copies)
            left = len(start)
            for first, stop, _ in copies.gaps(self._copies, size):
                if left > 0:
                    gaps_to, left = min(first + left, stop), left - (stop - first)
        parts = [range(c.start, min(c.stop, edited_to) if c.edited else c.stop) for c in self._copies]
        parts += [range(first, min(stop, gaps_to)) for first, stop, _ in copies.gaps(self._copies, size)]
        return Partial(self.data, tuple(joined(filter(None, parts))))

    def _primed_gaps(self) -> PrimedGaps:
        return PrimedGaps(self._layout.plan(len(self.data)), self._buffer, self._copies, self._excerpts)


def base_memory(base_size: int, size: int) -> int:
    """A base that is held, or the pages of a mapped one that a block of `size` bytes copies."""
    return base_size if base_size <= MAX_READ else min(base_size, 2 * size + MAX_READ)


class Patch:
    def __init__(self, given: Dictionary | None = None) -> None:
        self._given = given

    def need(self, parameters: Parameters, size: int) -> Need:
        return Need(*parameters[:2])

    def given(self, reference: Dictionary | None) -> "Patch":
        return Patch(reference)

    def decode_memory(self, parameters: Parameters, size: int) -> int:
        layout = _read(parameters, size)
        buffer = layout.primer + size
        rest = machine.memory(layout.plan(size), buffer) if layout.primer else layout.rest.memory()
        script = layout.script.memory() + (layout.copy_count + layout.excerpt_count) * copies.MEMORY_PER_COPY
        return base_memory(layout.base_size, size) + buffer + script + max(edits.memory(layout.edited), rest)

    def decode_work(self, parameters: Parameters, size: int) -> int:
        layout = _read(parameters, size)
        script = layout.script.work() + (layout.copy_count + layout.excerpt_count) * copies.STEPS_PER_COPY
        rest = layout.rest._replace(length=layout.primer + size) if layout.primer else layout.rest
        return size + script + layout.edited * edits.STEPS_PER_BYTE + rest.work()

    def decode(self, parameters: Parameters, payload: Buffer, size: int, progress: Progress) -> Buffer:
        base = require(self.need(parameters, size), self._given)
        layout = _read(parameters, size)
        check_payload_size(payload, layout.script.payload_size + layout.edits_size + layout.rest.payload_size)
        decoding = _Decoding(layout, base.data, payload, size, progress)
        decoding.edit()
        decoding.fill_gaps()
        base.release()
        return decoding.data

    def decode_partial(
        self, parameters: Parameters, payload: Buffer, size: int, progress: Progress
    ) -> Partial:
        base = require(self.need(parameters, size), self._given)
        with contextlib.suppress(CorruptError):
            return _Decoding(_read(parameters, size), base.data, payload, size, progress).remains()
        return Partial.of_start(b"")

    def describe(self, parameters: Parameters, size: int) -> str:
        layout = _read(parameters, size)
        copied = (
            f"{size - layout.rest.length} bytes in {layout.copy_count} copies, {layout.edited} with edits"
        )
        rest = f"primed with {layout.primer} bytes" if layout.primer else layout.rest.describe()
        return "; ".join(filter(None, [copied, rest]))


MODEL = Patch()
