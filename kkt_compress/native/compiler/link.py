"""From an ELF object file to an image: lay out its sections, and resolve the references between them.

Only relative references are possible, since an image is not patched when it is loaded. The records and
relocations are those of the System V ABI and its supplements for x86-64 and AArch64.
"""

import struct
from collections.abc import Callable
from typing import NamedTuple

from ..runtime.image import Image, data_offset

_HEADER = struct.Struct("<40xQ12xH2x")  # where the section headers are, and how many
_SECTION = struct.Struct("<4xIQ8xQQIIQ8x")
_SYMBOL = struct.Struct("<I2xHQ8x")  # name, section, offset in it
_RELOCATION = struct.Struct("<QIIq")  # offset, kind, symbol, addend
_WORD = struct.Struct("<I")

_SYMBOL_TABLE, _RELOCATIONS, _ZEROS = 2, 4, 8  # kinds of section
_WRITABLE, _LOADED = 1, 2  # flags of a section


class _Section(NamedTuple):
    kind: int
    flags: int
    offset: int
    size: int
    link: int  # for a symbol table, the section with its names
    info: int  # for relocations, the section that they patch
    alignment: int


class _Symbol(NamedTuple):
    name: str
    section: int
    offset: int


def _relative(word: int, target: int, place: int) -> int:
    return (target - place) & 0xFFFFFFFF


def _branch(word: int, target: int, place: int) -> int:
    return word | (target - place) >> 2 & 0x3FFFFFF


def _page(word: int, target: int, place: int) -> int:
    pages = (target >> 12) - (place >> 12)
    return word | (pages & 3) << 29 | (pages >> 2 & 0x7FFFF) << 5


def _within_page(scale: int) -> Callable[[int, int, int], int]:
    return lambda word, target, place: word | (target & 0xFFF) >> scale << 10


# How each kind of relocation changes a 32-bit word. The two architectures' numbers do not overlap.
_PATCHES = {
    2: _relative,  # R_X86_64_PC32
    4: _relative,  # R_X86_64_PLT32
    261: _relative,  # R_AARCH64_PREL32
    275: _page,  # R_AARCH64_ADR_PREL_PG_HI21
    277: _within_page(0),  # R_AARCH64_ADD_ABS_LO12_NC
    278: _within_page(0),  # R_AARCH64_LDST8_ABS_LO12_NC
    282: _branch,  # R_AARCH64_JUMP26
    283: _branch,  # R_AARCH64_CALL26
    284: _within_page(1),  # R_AARCH64_LDST16_ABS_LO12_NC
    285: _within_page(2),  # R_AARCH64_LDST32_ABS_LO12_NC
    286: _within_page(3),  # R_AARCH64_LDST64_ABS_LO12_NC
    299: _within_page(4),  # R_AARCH64_LDST128_ABS_LO12_NC
}


def link(elf: bytes, entry: str, first_data: str) -> Image:
    """The image that starts running at the symbol `entry`. `first_data` must have a section to itself."""
    start, count = _HEADER.unpack_from(elf)
    sections = [_Section(*_SECTION.unpack_from(elf, start + i * _SECTION.size)) for i in range(count)]
    symbols = _symbols(elf, sections)
    named = {symbol.name: symbol for symbol in symbols}
    # numba's runtime is absent when the code is loaded, and a maths library may round differently.
    if missing := sorted(symbol.name for symbol in symbols if symbol.name and not symbol.section):
        raise TypeError(f"a kernel may not call {missing}")

    places: dict[int, int] = {}
    code = bytearray()
    loaded = {number: section for number, section in enumerate(sections) if section.flags & _LOADED}
    for number, section in loaded.items():
        if not section.flags & _WRITABLE:
            code += bytes(-len(code) % max(section.alignment, 1))
            places[number] = len(code)
            code += _contents(elf, section)
        elif section.kind != _ZEROS:
            raise TypeError("a kernel may have no table of addresses, and no variable with a first value")
    end = data = data_offset(len(code))
    for number in sorted(loaded.keys() - places.keys(), key=lambda n: (n != named[first_data].section, n)):
        places[number] = end + -end % max(sections[number].alignment, 1)
        end = places[number] + sections[number].size

    def address(symbol: _Symbol) -> int:
        return places[symbol.section] + symbol.offset

    for section in sections:
        if section.kind == _RELOCATIONS and section.info in places:
            for offset, kind, symbol, addend in _RELOCATION.iter_unpack(_contents(elf, section)):
                if kind not in _PATCHES:
                    raise TypeError(f"a kernel may have only relative references, not ELF's kind {kind}")
                place = places[section.info] + offset
                (word,) = _WORD.unpack_from(code, place)
                _WORD.pack_into(code, place, _PATCHES[kind](word, address(symbols[symbol]) + addend, place))
    return Image(bytes(code), address(named[entry]), end - data)


def _symbols(elf: bytes, sections: list[_Section]) -> list[_Symbol]:
    (table,) = (section for section in sections if section.kind == _SYMBOL_TABLE)
    names = _contents(elf, sections[table.link])
    return [
        _Symbol(names[name : names.index(0, name)].decode(), section, offset)
        for name, section, offset in _SYMBOL.iter_unpack(_contents(elf, table))
    ]


def _contents(elf: bytes, section: _Section) -> bytes:
    return elf[section.offset : section.offset + section.size]
