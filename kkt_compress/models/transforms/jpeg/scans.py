"""Prepares a scan for the kernel that reads or writes it."""

import ctypes

from ....native.runtime.buffers import Buffer
from ....native.runtime.kernel import Kernel
from .markers import MAX_CODE_BITS, Scan
from .planes import Planes
from .state import Code, Notes, Pass

CODE_SCAN = {
    writing: Kernel(f"{__package__}.kernels.scans", "code_scan", writing) for writing in (False, True)
}
MAX_RUN_BITS = 14


def _code(table: bytes) -> Code:
    """The canonical code. Of two codes for one symbol, only the first is accepted."""
    code, word = Code(), 0
    symbols, lookup = iter(table[MAX_CODE_BITS:]), ctypes.addressof(code.symbols)
    for length, count in enumerate(table[:MAX_CODE_BITS], 1):
        spare = MAX_CODE_BITS - length
        for _ in range(count):
            symbol = next(symbols)
            code.words[symbol] = code.words[symbol] or word << 8 | length
            ctypes.memset(lookup + (word << spare), symbol, 1 << spare)
            word += 1
        word *= 2
    return code


def start_pass(scan: Scan, planes: Planes, notes: Notes, data: Buffer, position: int) -> Pass:
    """A pass over the coded data at `position`. The arguments must outlive it."""
    state = Pass(notes=ctypes.pointer(notes), track_count=len(scan.members), end=position, longest_run=1)
    state.first, state.last, state.refining, state.low_bit = (
        scan.first,
        scan.last,
        scan.refining,
        scan.low_bit,
    )
    state.bits.data.point_at(data)
    state.bits.position = position
    tables = {table for member in scan.members for table in (member.dc_table, member.ac_table)}
    codes = {table: ctypes.pointer(_code(table)) for table in tables}
    for track, member in zip(state.tracks, scan.members, strict=False):
        plane = planes.array[member.component]
        track.plane = ctypes.pointer(plane)
        track.dc_code, track.ac_code = codes[member.dc_table], codes[member.ac_table]
        if len(scan.members) > 1:
            (track.across, track.down), grid = (plane.across, plane.down), scan.frame.grid()
        else:
            (track.across, track.down), grid = (1, 1), scan.frame.grid(plane.across, plane.down)
    state.columns, state.rows = grid
    state.interval = scan.interval or state.columns * state.rows
    if scan.first > 0:
        words = state.tracks[0].ac_code.contents.words
        state.longest_run = max(
            (2 << bits) - 1 for bits in range(MAX_RUN_BITS + 1) if not bits or words[bits << 4]
        )
    return state
