"""Relative addresses in machine code, made absolute so that references to one place repeat.

Which bytes are converted never depends on converted bytes, and each conversion is a bijection, so any data
comes back.
"""

from ....native.compiler.jit import Record, View, entry, inline
from ....native.compiler.records import read_u32, write_u32
from ....native.compiler.scalars import shift_right, swap_bytes
from ..addresses import Conversion
from ..base import Transform

X86_64, ARM64 = int(Transform.X86_64), int(Transform.ARM64)
CALL, JUMP, TWO_BYTE = 0xE8, 0xE9, 0x0F
# The last bytes of the x86-64 opcodes that most often address memory from the instruction pointer.
ADDRESSING = tuple(bytes.fromhex("03 10 11 28 29 39 3B 63 6F 80 83 89 8B 8D B6 C6 C7 FF"))
NEAR_BITS = 25  # only displacements within 16 MiB are converted


@inline
def _convert_operand(data: View, start: int, forward: bool) -> None:
    """Forward, the address is also turned high byte first, so that it reads like a path down a tree."""
    operand = read_u32(data, start)
    if (operand >> 24) + 1 & 254:
        return
    if not forward:
        operand = operand & 0xFF000000 | shift_right(swap_bytes(operand), 40)
    moved = operand + (start + 4 if forward else -start - 4)
    moved = moved << (64 - NEAR_BITS) >> (64 - NEAR_BITS)
    write_u32(data, start, moved & 0xFF000000 | shift_right(swap_bytes(moved), 40) if forward else moved)


@inline
def _convert_x86(conversion: Record, wide: bool) -> None:
    data, position, previous = conversion.data, conversion.start, 0
    while position + 5 <= conversion.stop:
        byte = data[position]
        position += 1
        from_instruction_pointer = wide and byte & 0xC7 == 0x05 and previous in ADDRESSING
        jump = wide and (byte == JUMP or (previous == TWO_BYTE and byte >> 4 == 8))
        if byte == CALL or jump or from_instruction_pointer:
            _convert_operand(data, position, conversion.forward != 0)
            position += 4
            byte = 0
        previous = byte


@inline
def _convert_arm64(conversion: Record) -> None:
    data, sign = conversion.data, 1 if conversion.forward else -1
    for position in range(conversion.start + (-conversion.start & 3), conversion.stop - 3, 4):
        word = read_u32(data, position)
        if word >> 26 == 0b100101:  # BL
            write_u32(data, position, word & 0xFC000000 | (word + sign * (position >> 2)) & 0x03FFFFFF)
        elif word & 0x9F000000 == 0x90000000:  # ADRP: its page number is split over two fields
            page = (word >> 29 & 3 | word >> 3 & 0x1FFFFC) + sign * (position >> 12)
            write_u32(data, position, word & 0x9F00001F | (page & 3) << 29 | (page & 0x1FFFFC) << 3)


@entry(Conversion)
def convert(conversion: Record, transform: int) -> int:
    if transform == ARM64:
        _convert_arm64(conversion)
    else:
        _convert_x86(conversion, transform == X86_64)
    return 0
