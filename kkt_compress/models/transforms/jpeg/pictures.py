"""Takes pictures apart and puts them together: the scans on one side, the coefficient model on the other."""

import ctypes
from typing import NamedTuple

from ....errors import CorruptError
from ....native.runtime.buffers import Buffer, allocate
from ....native.runtime.kernel import load_together
from ..mixers import MODEL_STEPS, table_bits_for
from ..resizing import Meter, SideReader, pack_numbers
from . import markers, model
from .planes import BAND_BLOCKS, Layout, Planes
from .scans import CODE_SCAN, start_pass
from .state import Notes, Pass

SCAN_STEPS = 1 << 12  # the work of starting a scan. Each nibble and each unit of a scan is one step more

# The encoder's room for notes is a share of the range. A picture that needs more gains little.
NOTE_SHARE, MIN_NOTE_BYTES = 8, 4096
BREAK_BYTES = ctypes.sizeof(ctypes.c_uint32)


class Packed(NamedTuple):
    plain: list[memoryview]
    side: bytes
    end: int


class _Coder:
    """What the two directions share. Every kernel call is a slice, and is charged to the meter."""

    def __init__(self, payload: Buffer, table_bits: int, decoding: bool, meter: Meter) -> None:
        meter.spend(MODEL_STEPS)
        load_together(CODE_SCAN[decoding], *model.kernels(decoding))
        self._model = model.Model(payload, table_bits, decoding)
        self._scan_kernel, self._meter = CODE_SCAN[decoding], meter

    def _code_blocks(self, stop: int) -> None:
        self._meter.spend(self._model.code(stop))

    def _code_scan(self, state: Pass, stop: int) -> bool:
        """Whether the scan reached row `stop`."""
        while state.row < stop and not state.bits.failed:
            rows = min(max(BAND_BLOCKS // state.columns, 1), stop - state.row)
            self._meter.spend(rows * state.columns)
            self._scan_kernel(state, state.row + rows)
        return state.row == stop

    def _start_pass(self, scan: markers.Scan, planes: Planes, notes: Notes, data: Buffer, at: int) -> Pass:
        self._meter.spend(SCAN_STEPS)
        return start_pass(scan, planes, notes, data, at)


class Packer(_Coder):
    def __init__(self, data: memoryview, meter: Meter) -> None:
        self.table_bits = table_bits_for(len(data))
        self._data, self._payload = data, allocate(len(data))
        self._breaks = allocate(len(data) // NOTE_SHARE + MIN_NOTE_BYTES)
        self._decodable = True
        super().__init__(self._payload, self.table_bits, False, meter)

    def pack(self, start: int) -> Packed | None:
        """Code the picture whose tables begin at `start`. With no result, the model has seen none of it."""
        data, reader = self._data, markers.Reader(self._data, start)
        scans = list(reader)
        if scans and not scans[0].is_whole and not markers.NEXT_MARKER.search(data, scans[-1].start):
            scans.pop()  # it is cut short, and half a scan would leave its bits in some blocks only
        if not scans or not (layout := Layout(scans)).is_allowed(reader.position - start):
            return None
        planes, notes = Planes(layout), Notes()
        notes.breaks.point_at(self._breaks)
        self._model.start(planes)
        ends = (
            self._stream(layout, planes, notes)
            if layout.streamed
            else self._whole(layout, planes, notes, start)
        )
        if not ends:
            return None
        self._decodable &= layout.is_allowed(ends[-1] - start)  # damage may have left too little of it
        plain = [data[after : scan.start] for after, scan in zip([start, *ends], scans, strict=False)]
        side = pack_numbers(self._model.row, notes.break_count)
        side += self._breaks[: notes.break_count * BREAK_BYTES]
        return Packed(plain, side, ends[-1])

    def finish(self) -> memoryview | None:
        """The payload, if it fitted and a decoder would accept it."""
        length = self._model.finish()
        return self._payload[:length] if self._decodable and length <= len(self._payload) else None

    def _stream(self, layout: Layout, planes: Planes, notes: Notes) -> list[int]:
        """Code the rows up to the first that is cut or faulty. Return where they end, if there are any."""
        (scan,) = layout.scans
        state = self._start_pass(scan, planes, notes, self._data, scan.start)
        for stop in layout.bands(layout.rows):
            planes.clear()
            intact = self._code_scan(state, stop)
            self._code_blocks(state.row)
            if not intact:
                break
        return [state.end] if state.row else []

    def _whole(self, layout: Layout, planes: Planes, notes: Notes, start: int) -> list[int]:
        """Code the picture if all its scans are sound. Return where each ends."""
        ends = []
        for scan in layout.scans:
            state = self._start_pass(scan, planes, notes, self._data, scan.start)
            if not self._code_scan(state, state.rows):
                return []
            ends.append(state.end)
        if not layout.is_allowed(ends[-1] - start):
            return []
        for stop in layout.bands(layout.rows):
            self._code_blocks(stop)
        return ends


class Unpacker(_Coder):
    """Fills `target`. `filled` counts the bytes that are done, even after an error."""

    def __init__(self, payload: Buffer, table_bits: int, target: memoryview, cut: bool, meter: Meter) -> None:
        super().__init__(payload, table_bits, True, meter)
        self._target, self._cut, self.filled = target, cut, 0

    def copy(self, plain: memoryview) -> None:
        if len(plain) > len(self._target) - self.filled:
            raise CorruptError("a JPEG picture is longer than its range")
        self._target[self.filled : self.filled + len(plain)] = plain
        self.filled += len(plain)

    def unpack(self, plain: memoryview, side: SideReader) -> None:
        """Rebuild the picture whose plain bytes these are."""
        scans, room = list(markers.Reader(plain)), len(self._target) - self.filled
        if not scans or scans[-1].start != len(plain) or not (layout := Layout(scans)).is_allowed(room):
            raise CorruptError("a JPEG picture's segments are damaged, or state too large a size")
        rows = side.number(1 if layout.streamed else layout.rows, layout.rows)
        breaks = side.number(0, len(side.rest))
        planes, notes = Planes(layout), Notes()
        notes.breaks.point_at(side.take(breaks * BREAK_BYTES))
        self._model.start(planes)
        if not layout.streamed:
            for stop in layout.bands(rows):
                self._decode_blocks(stop)
        for after, scan in zip([0, *(scan.start for scan in scans)], scans, strict=False):
            self.copy(plain[after : scan.start])
            state = self._start_pass(scan, planes, notes, self._target, self.filled)
            for stop in layout.bands(rows) if layout.streamed else [state.rows]:
                if layout.streamed:
                    planes.clear()
                    self._decode_blocks(stop)
                if not self._code_scan(state, stop):
                    raise CorruptError("a JPEG picture's coefficients do not fit its tables or its range")
                self.filled = state.end

    def _decode_blocks(self, stop: int) -> None:
        self._code_blocks(stop)
        if self._cut and self._model.is_past_end:
            raise CorruptError("a JPEG picture's payload is cut short")
