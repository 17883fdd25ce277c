"""State machines that reduce the bytes to their shape, for the SHAPE feature.

A table maps a state and a byte to 16 bits: the next state, a flag at bit 7, and the byte to emit if it is
set.
"""

import functools
from array import array
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from .recipe import Automaton

EMITS = 128


_TEXT_KINDS = bytes.maketrans(
    bytes([*range(ord("a"), ord("z") + 1), *range(128, 256), *range(ord("A"), ord("Z") + 1), *b"0123456789"]),
    b"a" * (26 + 128) + b"A" * 26 + b"0" * 10,
)


def _text_step(previous: int, byte: int) -> tuple[int, int | None]:
    """A run of letters, of digits or of spaces becomes one byte. Other bytes stay."""
    kind = _TEXT_KINDS[byte]
    if kind not in b"aA0 ":
        return 0, byte
    return kind, None if kind == previous else kind


class X86(NamedTuple):
    """What an x86 instruction has left."""

    part: str = "opcode"
    immediate: int = 0  # bytes
    displacement: int = 0


def _spans(text: str) -> frozenset[int]:
    bounds = ([int(end, 16) for end in item.split("-")] for item in text.split())
    return frozenset(byte for ends in bounds for byte in range(ends[0], ends[-1] + 1))


_ARITHMETIC = frozenset(range(0x40))
_PREFIXES = _spans("26 2E 36 3E 64-67 F0 F2 F3")
_MODRM = {byte for byte in _ARITHMETIC if byte & 7 < 4} | _spans(
    "62 63 69 6B 80-8F C0 C1 C6 C7 D0-D3 D8-DF FE FF"
)
_BYTE = {byte for byte in _ARITHMETIC if byte & 7 == 4} | _spans(
    "6A 6B 70-80 82 83 A8 B0-B7 C0 C1 C6 CD E0-E7 EB"
)
_LONG = {byte for byte in _ARITHMETIC if byte & 7 == 5} | _spans("68 69 81 A0-A3 A9 B8-BF C7 E8 E9")
_SECOND_BARE = _spans("05-0B 30-37 77 A0-A2 A8-AA C8-CF")
_SECOND_BYTE = _spans("70-73 A4 AC BA C2 C4-C6")


def _operands(immediate: int, displacement: int = 0) -> X86:
    return X86("operands", immediate, displacement) if immediate or displacement else X86()


def _x86_step(wide: bool, state: X86, byte: int) -> tuple[X86, int | None]:
    """Emit prefixes, opcodes and ModRM bytes, but no operand. After a rare form, chance restores the step."""
    part, immediate, displacement = state
    if part == "operands":
        return _operands(immediate - (not displacement), max(displacement - 1, 0)), None
    if part == "index":
        return _operands(immediate, displacement or 4 * (byte & 7 == 5)), None
    if part in ("modrm", "test"):
        mode, register, base = byte >> 6, byte >> 3 & 7, byte & 7
        immediate *= part == "modrm" or register == 0
        displacement = (4 * (base == 5), 1, 4, 0)[mode]
        indexed = base == 4 and mode != 3
        return X86("index", immediate, displacement) if indexed else _operands(immediate, displacement), byte
    if part == "second":
        if byte in (0x38, 0x3A):
            return X86("third", int(byte == 0x3A)), byte
        if byte >> 4 == 8 or byte in _SECOND_BARE:
            return _operands(4 * (byte >> 4 == 8)), byte
        return X86("modrm", int(byte in _SECOND_BYTE)), byte
    if part == "third":
        return X86("modrm", immediate), byte
    if part == "vex":
        return X86("vex", 0) if immediate else X86("second"), byte
    if byte in _PREFIXES or (wide and byte >> 4 == 4):
        return X86("short" if byte == 0x66 or part == "short" else "prefixed"), byte
    long = 2 if part == "short" else 4
    if byte in (0x0F, 0xC4, 0xC5):
        return X86("second") if byte == 0x0F else X86("vex", int(byte == 0xC4)), byte
    if byte in (0xF6, 0xF7):
        return X86("test", 1 if byte == 0xF6 else long), byte
    immediate = 1 if byte in _BYTE else long if byte in _LONG else 2 * (byte == 0xC2)
    return X86("modrm", immediate) if byte in _MODRM else _operands(immediate), byte


def _tabulate(start: Hashable, step: Callable[[Any, int], tuple[Hashable, int | None]]) -> bytes:
    """States are numbered in the order that a breadth-first search from `start` meets them."""
    states, numbers, table = [start], {start: 0}, array("H")
    for state in states:
        for byte in range(256):
            following, emitted = step(state, byte)
            if following not in numbers:
                numbers[following] = len(states)
                states.append(following)
            table.append(numbers[following] | (0 if emitted is None else EMITS | emitted << 8))
    return table.tobytes()


@functools.cache
def table(automaton: int) -> bytes:
    if automaton == Automaton.TEXT:
        return _tabulate(0, _text_step)
    return _tabulate(X86(), functools.partial(_x86_step, automaton == Automaton.X86_64))
