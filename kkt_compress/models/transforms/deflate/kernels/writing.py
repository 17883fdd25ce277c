"""Writing deflate's blocks. Lengths that make no code give nonsense, but never a store out of bounds."""

from .....native.compiler.jit import Record, View, inline
from .....native.compiler.records import local_copy, write_u64
from .....native.compiler.scalars import unlikely
from ..state import (
    DYNAMIC,
    END_OF_BLOCK,
    FIXED_LITERALS,
    MAX_BITS,
    MAX_STORED,
    MIN_MATCH,
    MIN_PRECODES,
    PRECODE_ORDER,
    PRECODES,
    REPEAT,
    RUN_BITS,
    SHORTEST_RUN,
    STORED,
    SYMBOLS,
)
from .symbols import DISTANCE_MANTISSA, FIRST_LENGTH, length_symbol, next_code, set_fixed_lengths, split


@inline
def put(writer: Record, value: int, count: int) -> None:
    """Append the low `count` bits of `value`, at most 48. The last byte is always in place, padded with 0."""
    packed, position = writer.packed, writer.position
    bits, count = writer.bits | (value & (1 << count) - 1) << writer.bit_count, writer.bit_count + count
    if unlikely(position + 8 > len(packed)):
        for index in range(position, len(packed)):
            packed[index] = bits >> 8 * (index - position)
    else:
        write_u64(packed, position, bits)
    writer.position, writer.bits, writer.bit_count = position + (count >> 3), bits >> (count & 56), count & 7


@inline
def _assign(codes: View, base: int, lengths: View, first: int, count: int) -> None:
    code = 0
    for length in range(MAX_BITS + 1):
        for symbol in range(count):
            if lengths[first + symbol] == length:
                codes[base + symbol] = code << 4 | length
                code = next_code(code, length) if length else 0


@inline
def _put_symbol(writer: Record, code: int, value: int, extra: int) -> None:
    """A symbol's code, and the low `extra` bits of `value`."""
    put(writer, code >> 4 | value << (code & 15), (code & 15) + extra)


@inline
def _put_lengths(writer: Record, block: Record, codes: View) -> None:
    counts = block.literal_count - FIRST_LENGTH | block.distance_count - 1 << 5
    put(writer, counts | block.precode_count - MIN_PRECODES << 10, 14)
    for place in range(block.precode_count):
        put(writer, block.precode[PRECODE_ORDER[place]], 3)
    _assign(codes, SYMBOLS, block.precode, 0, PRECODES)
    for index in range(block.run_count):
        run, value, extra = block.runs[index], 0, 0
        if run.symbol >= REPEAT:
            value, extra = run.length - SHORTEST_RUN[run.symbol - REPEAT], RUN_BITS[run.symbol - REPEAT]
        _put_symbol(writer, codes[SYMBOLS + run.symbol], value, extra)


@inline
def write_block(stream: Record, codes: View) -> None:
    """The block that ends at `stream.position`."""
    writer, block = local_copy(stream.writer), stream.reader.block
    put(writer, block.final | block.kind << 1, 3)
    if block.kind == STORED:
        put(writer, block.padding, -writer.bit_count & 7)
        put(writer, block.count | (block.count ^ MAX_STORED) << 16, 32)
        for position in range(stream.position - block.count, stream.position):
            put(writer, stream.plain[position], 8)
    else:
        if block.kind == DYNAMIC:
            _put_lengths(writer, block, codes)
        else:
            set_fixed_lengths(block)
        _assign(codes, 0, block.lengths, 0, block.literal_count)
        _assign(codes, FIXED_LITERALS, block.lengths, block.literal_count, block.distance_count)
        tokens = stream.tokens
        for index in range(block.count):
            length, low = tokens[index] >> 16, tokens[index] & 0xFFFF
            if length:
                symbol, extra = length_symbol(length)
                _put_symbol(writer, codes[symbol], length - MIN_MATCH, extra)
                symbol, extra = split(low - 1, DISTANCE_MANTISSA)
                _put_symbol(writer, codes[FIXED_LITERALS + symbol], low - 1, extra)
            else:
                _put_symbol(writer, codes[low], 0, 0)
        _put_symbol(writer, codes[END_OF_BLOCK], 0, 0)
    stream.writer = writer
