"""Reads a scan's Huffman codes into coefficients, or writes them back (ITU-T T.81, annexes F and G).

The reader accepts only what the writer would write from the same coefficients and notes, so a row that has
been read can be rebuilt. One loop serves every kind of scan: a sequential one is a first pass over all
frequencies, and a first pass is a refinement in which no coefficient is known yet.

The writer counts a run of empty bands by looking ahead. It can then go block by block, as a reader does,
and need not hold back the correction bits.
"""

from typing import Any

from .....native.compiler.jit import Record, View, entry, inline
from .....native.compiler.records import local_copy
from .....native.compiler.scalars import bit_length, count_ones, shift_right, trailing_zeros
from ..markers import LAST
from ..state import Pass
from .bits import code_bits, code_padding, code_restart, code_signed, code_symbol, whole_bytes
from .blocks import reaching, row_start

MAX_ZEROS = 15  # before a coefficient; with a size of 0, the symbol stands for 16 zeros
MAX_SIZE = 15  # bits in a coefficient's magnitude


@inline
def _band(first: int, last: int) -> int:
    """A mask of the coefficients from `first` to `last`, both from 0 to 63."""
    return (-1 << first) & shift_right(-1, LAST - last)


@inline
def _code_dc(scan: Record, bits: Record, writing: bool, track: Record, block: View) -> None:
    value = block[0] >> scan.low_bit
    if scan.refining:
        block[0] |= code_bits(bits, writing, value, 1) << scan.low_bit
        return
    change = value - track.last_dc
    size = code_symbol(bits, writing, track.dc_code, bit_length(abs(change)))
    track.last_dc += code_signed(bits, writing, change, size & MAX_SIZE)
    bits.failed |= (size > MAX_SIZE) | (abs(track.last_dc) << scan.low_bit >> MAX_SIZE != 0)
    if not writing:
        block[0] = track.last_dc << scan.low_bit


@inline
def _correct(scan: Record, bits: Record, writing: bool, block: View, known: int) -> None:
    """One more bit of each coefficient in the mask `known`."""
    while known:
        k = trailing_zeros(known)
        known &= known - 1
        bit = code_bits(bits, writing, abs(block[k]) >> scan.low_bit, 1) << scan.low_bit
        if not writing:
            block[k] += bit * (block[k] >> 63 | 1)


@inline
def _room(scan: Record, unit: int) -> int:
    """The longest run of empty bands that could start at `unit`."""
    return min(scan.longest_run, scan.interval - unit % scan.interval, scan.columns * scan.rows - unit)


@inline
def _run_ahead(scan: Record, unit: int, band: int) -> int:
    """The run to write at `unit`: this band's end, and the following bands that have nothing new."""
    notes, plane, limit = scan.notes, scan.tracks[0].plane, _room(scan, unit)
    while notes.break_count < len(notes.breaks) and notes.breaks[notes.break_count] <= notes.units:
        notes.units -= notes.breaks[notes.break_count]
        notes.break_count += 1
    if notes.break_count < len(notes.breaks):
        limit = min(limit, notes.breaks[notes.break_count] - notes.units)
    run = 1
    while run < limit:
        block = plane.blocks[row_start(plane, (unit + run) // scan.columns) + (unit + run) % scan.columns]
        known = reaching(block, scan.low_bit + 1) if scan.refining else 0
        if reaching(block, scan.low_bit) & ~known & band:
            break
        run += 1
    return run


@inline
def _note_break(notes: Record, bits: Record) -> None:
    if notes.break_count < len(notes.breaks):
        notes.breaks[notes.break_count], notes.units = notes.units, 0
        notes.break_count += 1
    else:
        bits.failed = 1


@inline
def _code_ac(scan: Record, bits: Record, writing: bool, track: Record, block: View, unit: int) -> None:
    low_bit, last = scan.low_bit, scan.last
    band = ahead = _band(max(scan.first, 1), last)
    known = reaching(block, low_bit + 1) if scan.refining else 0
    fresh = reaching(block, low_bit) & ~known if writing else 0
    could_go_on = scan.could_go_on
    if scan.run == 0:
        scan.could_go_on = 0
    dangling = False  # after 16 zeros, which a writer sends only on the way to a coefficient
    while ahead and scan.run == 0:
        symbol = value = run = 0
        if writing:
            if fresh & ahead:
                k = trailing_zeros(fresh & ahead)
                zeros, sign = count_ones(ahead & ~known & ((1 << k) - 1)), block[k] >> 63 | 1
                value = (abs(block[k]) >> low_bit) * sign
                symbol = (
                    MAX_ZEROS << 4 if zeros > MAX_ZEROS else zeros << 4 | bit_length(abs(value)) & MAX_SIZE
                )
            else:
                run = _run_ahead(scan, unit, band) if scan.longest_run > 1 else 1
                symbol = bit_length(run >> 1) << 4
        symbol = code_symbol(bits, writing, track.ac_code, symbol)
        zeros, size = symbol >> 4, symbol & MAX_SIZE
        if size == 0 and zeros < MAX_ZEROS:
            scan.run = 1 << zeros | code_bits(bits, writing, run, zeros)
            if not writing:
                room = _room(scan, unit) if scan.longest_run > 1 else 1
                if could_go_on and ahead == band:
                    _note_break(scan.notes, bits)
                bits.failed |= scan.run > room
                scan.could_go_on = scan.run < room
            break
        value, dangling = code_signed(bits, writing, value, size), size == 0
        k = trailing_zeros(ahead) + zeros
        if known & ahead:
            unknown = ahead & ~known
            for _ in range(zeros):
                unknown &= unknown - 1
            k = trailing_zeros(unknown)
            _correct(scan, bits, writing, block, known & ahead & (unknown - 1) & ~unknown)
        if k > last or size > (1 if scan.refining else MAX_SIZE - low_bit):
            bits.failed = 1
            break
        if not writing:
            block[k] = value << low_bit
        ahead &= -2 << k
    bits.failed |= dangling
    if scan.run:
        _correct(scan, bits, writing, block, known & ahead)
        scan.run -= 1


@inline
def _code_unit(scan: Record, bits: Record, writing: bool, column: int) -> None:
    unit = scan.row * scan.columns + column
    if unit and unit % scan.interval == 0:
        code_padding(bits, writing)
        code_restart(bits, writing, unit // scan.interval - 1)
        for number in range(scan.track_count):
            scan.tracks[number].last_dc = 0
    for number in range(scan.track_count):
        track = scan.tracks[number]
        for row in range(scan.row * track.down, (scan.row + 1) * track.down):
            start = row_start(track.plane, row) + column * track.across
            for index in range(start, start + track.across):
                block = track.plane.blocks[index]
                if scan.first == 0:
                    _code_dc(scan, bits, writing, track, block)
                if scan.last > 0:
                    _code_ac(scan, bits, writing, track, block, unit)
    scan.notes.units += 1


def code_scan(writing: bool) -> Any:
    @entry(Pass)
    def run(scan: Record, stop: int) -> int:
        """Go on to row `stop`, or to a fault. A reader needs blocks that are zero where nothing was sent."""
        bits = local_copy(scan.bits)
        while scan.row < stop and not bits.failed:
            for column in range(scan.columns):
                _code_unit(scan, bits, writing, column)
                if bits.failed:
                    break
            if scan.row + 1 == scan.rows:
                code_padding(bits, writing)
            if not bits.failed:
                scan.row += 1
                scan.end = whole_bytes(bits, writing)
        scan.bits = bits
        return 0

    return run
