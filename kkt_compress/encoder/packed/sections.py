"""Writing a wrapped block: filling sections with what the openers unpack, and checking every range.

Nothing that an opener says is trusted. A range counts only once the decoder's own code has rebuilt it.
Sequences are the exception, since that would double their time. Like the mixer, their model is one loop for
both directions, and it compares each byte that the decoder would write.
"""

from typing import NamedTuple

from ...errors import CorruptError
from ...models.base import (
    MAX_PARAMETERS,
    MEMORY_PER_STEP,
    STEPS_PER_BYTE,
    Coded,
    Progress,
    Settings,
    scaled,
    uncounted,
)
from ...models.transforms.resizing import Kind, Meter, Overworked, pack_numbers
from ...models.wrapper import MODEL, header, ranges
from ...models.wrapper.header import Section, Stream
from ...native.runtime.buffers import allocate
from .. import mix
from . import deflate, digits, jpeg, png, sequences
from .limits import INVERSE_STEPS, MAX_DEPTH, SEARCH_STEPS, Limits, attempts, sorts_for
from .opening import NOTHING, SITE_STEPS, NoRoom, Opener, Opening, Way, Workshop
from .rivalry import Replaced
from .sites import Signature, Sites

OPENERS: dict[Signature, Opener] = {
    Signature.DEFLATE: deflate.RAW,
    Signature.ZLIB: deflate.ZLIB,
    Signature.PNG: png.open_png,
    Signature.JPEG: jpeg.open_jpeg,
    Signature.SEQUENCES: sequences.open_sequences,
    Signature.DIGITS: digits.open_digits,
    Signature.BEGUN_DIGITS: digits.open_begun_digits,
}

SPARE_STEPS = 1 << 17  # so that a tiny block can afford its first range
# Unpacking ends once the streams' parameters take this much, which leaves room for the plain bytes after it.
HEADER_BYTES = MAX_PARAMETERS * header.WORD_BYTES * 2 // 3

Span = tuple[int, int]


class Wrapped(NamedTuple):
    coded: Coded
    ranges: list[Replaced]  # of the block, in order


class NoGain(Exception):
    """The payload has outgrown the block."""


def wrap(
    data: memoryview, settings: Settings, limits: Limits, way_in: Way | None, progress: Progress
) -> Wrapped | None:
    """The block as a wrapper, unless nothing in it can be unpacked with gain.

    `way_in` leads into a stream that an earlier block started. Progress may be reported more than once over.
    """
    for level, expansion in attempts(settings.level):
        block = _Block(len(data), Settings(level=level), limits, expansion, progress)
        try:
            stream = _Wrapper(block, data, [(0, len(data))], depth=0, held=0, way_in=way_in).write(progress)
        except NoGain:
            return None
        if stream is None or not block.ranges:
            return None
        if len(parameters := header.fitted(stream.parameters)) > MAX_PARAMETERS:
            return None
        steps = MODEL.decode_work(stream.parameters, len(data))
        steps += (MODEL.decode_memory(stream.parameters, len(data)) + block.written) // MEMORY_PER_STEP
        if steps <= STEPS_PER_BYTE * len(data):
            return Wrapped(Coded(header.NUMBER, parameters, block.payload[: block.written]), block.ranges)
        del block
    return None


class _Block:
    """What all the wrappers of a block share: the payload, and what is left of the limits."""

    def __init__(
        self, size: int, settings: Settings, limits: Limits, expansion: int, progress: Progress
    ) -> None:
        self.limits = limits
        self.workshop = Workshop(settings, Meter(SEARCH_STEPS * size + SPARE_STEPS, progress))
        self.inverse_steps = INVERSE_STEPS * size
        self.output_left = expansion * size
        self.payload, self.written = allocate(limits.payload), 0
        self.ranges: list[Replaced] = []
        self._header_left = HEADER_BYTES

    def code(self, data: memoryview, progress: Progress) -> Stream:
        """Add a stream to the payload."""
        if not data:
            return Stream(0)
        number, parameters, payload = mix.ENCODER.encode(data, self.workshop.settings, progress)
        start, self.written = self.written, self.written + len(payload)
        if self.written > len(self.payload):
            raise NoGain
        self.payload[start : self.written] = payload
        self._header_left -= len(pack_numbers(*parameters))
        if self._header_left < 0:
            self.output_left = 0
        return Stream(len(data), len(payload), number, parameters)


class _Draft:
    """A section that is being filled. Its main stream and its side data share `room`."""

    def __init__(self, start: int, room: int) -> None:
        self.start = self.stop = start  # of what it stands for so far
        self.room, self.length = room, 0
        self.main, self.side = allocate(room), bytearray()
        self.extents: dict[Kind, int] = {}
        self.between = self.steps = 0
        self.searchable: list[Span] = []

    @property
    def free(self) -> int:
        return max(self.room - self.length - len(self.side), 0)

    def copy(self, data: memoryview, stop: int) -> None:
        """Take plain bytes, up to `stop`."""
        start, self.length = self.length, self.length + stop - self.stop
        self.main[start : self.length] = data[self.stop : stop]
        self.stop = stop

    def add(self, data: memoryview, site: int, opening: Opening, steps: int) -> None:
        """Take a range, whose output lies where the bytes of its site would go."""
        start, size, stages = site + opening.start, opening.stop - opening.start, opening.stages
        written, length = self.length + site - self.stop, stages[-1].length
        self.side += ranges.write(start - self.stop, size, stages)
        if opening.start:
            self.main[written + opening.start :][:length] = self.main[written:][:length]
        self.copy(data, start)
        if opening.searchable:
            self.searchable.append((self.length, self.length + length))
        self.length, self.stop, self.steps = self.length + length, start + size, self.steps + steps
        self.between = max(self.between, ranges.between_of(stages))
        for kind, extent in ranges.extents_of(size, stages):
            self.extents[kind] = max(self.extents.get(kind, 1), extent)


class _Wrapper:
    """One wrapper, over the block or over the main stream of another. It searches only `spans`."""

    def __init__(
        self,
        block: _Block,
        data: memoryview,
        spans: list[Span],
        depth: int,
        held: int,
        way_in: Way | None = None,
    ) -> None:
        self._block, self._data, self._spans, self._way_in = block, data, spans, way_in
        self._depth, self._held = depth, held
        self._room = block.limits.room(depth, held)
        self._draft: _Draft | None = None
        self._sections: list[Section] = []

    def write(self, progress: Progress) -> Stream | None:
        """Add the wrapper to the payload, if it has any range."""
        self._progress, written = progress, self._block.written
        for start, stop in self._spans:
            self._search(start, stop)
        if not self._sections and not (self._draft and self._draft.side):
            return None
        self._draft_at(len(self._data))
        self._close(len(self._data))
        parameters = header.write(self._sections)
        return Stream(len(self._data), self._block.written - written, header.NUMBER, parameters)

    def _search(self, position: int, stop: int) -> None:
        sites, way = Sites(self._data[:stop], sorts_for(self._block.workshop.settings.level)), self._way_in
        while self._block.workshop.meter.left > 0 and self._block.output_left > 0:
            if way is None:
                if not (site := sites.first(position)):
                    return
                way = site.start, OPENERS[site.signature]
            start, opener = way
            opening = self._open(start, stop, opener)
            position = start + max(opening.stop, 1)
            way = (position, opening.resume) if opening.resume and opening.stages else None

    def _open(self, site: int, stop: int, opener: Opener) -> Opening:
        """Open a site, in a new section if the present one is too full."""
        for _ in range(2):
            try:
                return self._try(site, stop, opener)
            except NoRoom:
                pass
            except Overworked:
                break
            if not self._is_crowded_at(site):
                break
            self._close(site)
        return NOTHING

    def _is_crowded_at(self, site: int) -> bool:
        """Whether a new section would have more to offer than the present one."""
        draft = self._draft_at(site)
        return site > draft.start and draft.free - (site - draft.stop) < min(
            self._block.output_left, self._room
        )

    def _try(self, site: int, stop: int, opener: Opener) -> Opening:
        block, draft, workshop = self._block, self._draft_at(site), self._block.workshop
        gap = site - draft.stop
        target = draft.main[draft.length + gap :][: min(draft.free - gap, block.output_left)]
        workshop.section_room = self._room
        workshop.spare_memory = block.limits.memory - len(block.payload) - self._held - self._room
        workshop.meter.spend(SITE_STEPS)
        opening = opener(self._data[site:stop], target, workshop)
        if not opening.stages or not opening.stages[-1].length:  # a main stream is never empty
            return Opening(opening.start, opening.stop)
        length = opening.stages[-1].length
        if opening.start + length > draft.free - gap:
            raise NoRoom
        steps = self._check(opening, target[:length], self._data[site + opening.start : site + opening.stop])
        if steps is None:
            return Opening(opening.start, opening.stop)
        draft.add(self._data, site, opening, steps)
        block.output_left -= length
        block.inverse_steps -= steps
        if self._depth == 0:
            worth = opening.worth or opening.stop - opening.start
            block.ranges.append(Replaced(site + opening.start, site + opening.stop, worth))
        return opening

    def _check(self, opening: Opening, output: memoryview, original: memoryview) -> int | None:
        """The steps that rebuilding a range takes, if it comes out right and the block can afford them."""
        if opening.steps is not None:
            steps = ranges.STAGE_STEPS + len(output) + len(original) + opening.steps
            return steps if steps <= self._block.inverse_steps else None
        search = self._block.workshop.meter
        meter, rebuilt = Meter(self._block.inverse_steps, search.spend), bytearray(len(original))
        try:
            ranges.undo(opening.stages, output, memoryview(rebuilt), meter)
        except CorruptError:
            rebuilt = bytearray()
        steps = self._block.inverse_steps - meter.left
        search.spend(steps)
        return steps if rebuilt == original else None

    def _draft_at(self, position: int) -> _Draft:
        """The section that `position` falls in. Those that plain bytes fill on the way there are closed."""
        while True:
            if self._draft is None:
                self._draft = _Draft(sum(section.size for section in self._sections), self._room)
            if position <= self._draft.stop + self._draft.free:
                return self._draft
            self._close(self._draft.stop + self._draft.free)

    def _close(self, stop: int) -> None:
        draft, block, self._draft = self._draft, self._block, None
        assert draft
        draft.copy(self._data, stop)
        size, data = stop - draft.start, draft.main[: draft.length]
        if size == 0:
            return
        side, main = block.code(memoryview(draft.side), uncounted(self._progress)), None
        progress, held = scaled(self._progress, len(data), size), self._held + len(data) + len(draft.side)
        if (
            self._depth + 1 < MAX_DEPTH
            and draft.searchable
            and 2 * block.limits.room(self._depth + 1, held) > len(data)
        ):
            main = _Wrapper(block, data, draft.searchable, self._depth + 1, held).write(progress)
        main = main or block.code(data, progress)
        self._sections.append(Section(size, draft.extents, draft.between, draft.steps, side, main))
