"""Reading deflate's blocks, from any bytes. Past the end of the input come zeros, and the caller checks."""

from .....native.compiler.jit import Record, View, inline
from .....native.compiler.records import read_u64, write_u64
from .....native.compiler.scalars import shift_right, unlikely
from ..state import (
    DISTANCES,
    DYNAMIC,
    END_OF_BLOCK,
    FAST_BITS,
    FIXED,
    LITERALS,
    MAX_BITS,
    MAX_MATCH,
    MAX_STORED,
    MAX_TOKENS,
    MIN_MATCH,
    MIN_PRECODES,
    PRECODE_ORDER,
    PRECODES,
    REPEAT,
    RUN_BITS,
    SHORTEST_RUN,
    STORED,
    Status,
)
from .symbols import (
    DISTANCE_MANTISSA,
    FIRST_LENGTH,
    LENGTH_MANTISSA,
    LONGEST,
    base_of,
    next_code,
    set_fixed_lengths,
)

MORE, DONE, BROKEN, CUT, FULL, STOPPED = map(int, Status)
NO_SYMBOL = 1 << 9
END, INVALID = -1, -2  # in place of a token


@inline
def peek(packed: View, bit: int) -> int:
    """At least 57 bits, which is enough for any token."""
    start = bit >> 3
    if unlikely(start + 8 > len(packed)):
        word = 0
        for position in range(start, len(packed)):
            word |= packed[position] << 8 * (position - start)
    else:
        word = read_u64(packed, start)
    return shift_right(word, bit & 7)


@inline
def _take(reader: Record, count: int) -> int:
    bits = peek(reader.packed, reader.bit) & (1 << count) - 1
    reader.bit += count
    return bits


@inline
def _build(table: Record, lengths: View, first: int, count: int) -> bool:
    """Whether the lengths make a code: a complete one, or one of at most a single bit."""
    counts, places = table.counts, table.places
    for length in range(MAX_BITS + 1):
        counts[length] = 0
    for symbol in range(count):
        counts[lengths[first + symbol]] += 1
    free, used = 1, 0
    for length in range(1, MAX_BITS + 1):
        places[length] = used
        free, used = 2 * free - counts[length], used + counts[length]
    if free and not used == counts[1] <= 1:
        return False
    for symbol in range(count):
        length = lengths[first + symbol]
        if length:
            table.symbols[places[length]] = symbol
            places[length] += 1
    for index in range(1 << FAST_BITS):
        table.fast[index] = 0
    code = 0
    for length in range(1, FAST_BITS + 1):
        for place in range(places[length] - counts[length], places[length]):
            for index in range(code, 1 << FAST_BITS, 1 << length):
                table.fast[index] = table.symbols[place] << 4 | length
            code = next_code(code, length)
    return True


@inline
def _symbol(table: Record, bits: int) -> tuple[int, int]:
    """The symbol that `bits` start with, and the length of its code."""
    entry = table.fast[bits & (1 << FAST_BITS) - 1]
    if unlikely(entry == 0):
        rank = 0  # among the codes and prefixes of one length
        for length in range(1, MAX_BITS + 1):
            rank = 2 * rank + (bits >> length - 1 & 1) - table.counts[length]
            if rank < 0:
                return table.symbols[table.places[length] + rank], length
        return NO_SYMBOL, MAX_BITS
    return entry >> 4, entry & 15


@inline
def _read_lengths(reader: Record) -> bool:
    block = reader.block
    literal_count = _take(reader, 5) + FIRST_LENGTH
    distance_count = _take(reader, 5) + 1
    block.precode_count = _take(reader, 4) + MIN_PRECODES
    precodes = _take(reader, 3 * block.precode_count)
    for place in range(PRECODES):
        block.precode[PRECODE_ORDER[place]] = precodes >> 3 * place & 7
    if literal_count > LITERALS or distance_count > DISTANCES:
        return False
    if not _build(reader.precode, block.precode, 0, PRECODES):
        return False
    block.literal_count, block.distance_count = literal_count, distance_count
    reader.holds_fixed = block.run_count = filled = 0
    total = literal_count + distance_count
    while filled < total:
        symbol, used = _symbol(reader.precode, peek(reader.packed, reader.bit))
        reader.bit += used
        if symbol == NO_SYMBOL or (symbol == REPEAT and filled == 0):
            return False
        length, count = symbol, 1
        if symbol >= REPEAT:
            length = block.lengths[filled - 1] if symbol == REPEAT else 0
            count = SHORTEST_RUN[symbol - REPEAT] + _take(reader, RUN_BITS[symbol - REPEAT])
        if filled + count > total:
            return False
        for index in range(filled, filled + count):
            block.lengths[index] = length
        run = block.runs[block.run_count]
        run.symbol, run.length = symbol, count
        block.run_count += 1
        filled += count
    return block.lengths[END_OF_BLOCK] != 0


@inline
def read_header(reader: Record) -> bool:
    """Whether a block starts here. If so, `reader.bit` is at its tokens or its stored bytes."""
    block = reader.block
    block.final = _take(reader, 1)
    block.kind = _take(reader, 2)
    if block.kind == STORED:
        block.padding = _take(reader, -reader.bit & 7)
        block.count = _take(reader, 16)
        return block.count ^ _take(reader, 16) == MAX_STORED
    if block.kind == FIXED:
        if reader.holds_fixed:
            return True
        set_fixed_lengths(block)
        reader.holds_fixed = 1
    elif block.kind != DYNAMIC or not _read_lengths(reader):
        return False
    return _build(reader.literals, block.lengths, 0, block.literal_count) and _build(
        reader.distances, block.lengths, block.literal_count, block.distance_count
    )


@inline
def read_token(reader: Record, bits: int) -> tuple[int, int]:
    """The token that `bits` start with, or END or INVALID, and how many bits it takes."""
    symbol, used = _symbol(reader.literals, bits)
    if symbol <= END_OF_BLOCK:
        return END if symbol == END_OF_BLOCK else symbol, used
    length = MAX_MATCH
    if symbol != LONGEST:
        base, extra = base_of(symbol - FIRST_LENGTH & 31, LENGTH_MANTISSA)
        length, used = MIN_MATCH + base + (bits >> used & (1 << extra) - 1), used + extra
        if symbol > LONGEST or length == MAX_MATCH:  # the second is legal, but would be written otherwise
            return INVALID, used
    symbol, code_bits = _symbol(reader.distances, bits >> used)
    used += code_bits
    if symbol >= DISTANCES:
        return INVALID, used
    base, extra = base_of(symbol, DISTANCE_MANTISSA)
    return length << 16 | 1 + base + (bits >> used & (1 << extra) - 1), used + extra


@inline
def _copy_match(plain: View, position: int, length: int, distance: int) -> None:
    stop = position + length
    if stop + 8 <= len(plain):
        # A short period is first spelled out until a multiple of it spans a word.
        period = distance if distance >= 8 else (7 // distance + 1) * distance
        for _ in range(min(period - distance, length)):
            plain[position] = plain[position - distance]
            position += 1
        while position < stop:
            write_u64(plain, position, read_u64(plain, position - period))
            position += 8
    while position < stop:
        plain[position] = plain[position - distance]
        position += 1


@inline
def read_block(stream: Record, inflating: bool) -> tuple[int, int]:
    """Read the block at `stream.position`, into `plain` if `inflating` and else into `tokens`.

    Return MORE or what is wrong, and where the block ends in `plain`.
    """
    reader, plain, position = stream.reader, stream.plain, stream.position
    block, packed, last_bit = reader.block, reader.packed, 8 * len(reader.packed)
    if not read_header(reader):
        return CUT if reader.bit > last_bit else BROKEN, position
    if block.kind == STORED:
        start = reader.bit >> 3
        reader.bit += 8 * block.count
        if reader.bit > last_bit or position + block.count > len(plain):
            return CUT if reader.bit > last_bit else FULL, position
        for offset in range(block.count if inflating else 0):
            plain[position + offset] = packed[start + offset]
        return MORE, position + block.count
    bit, count, most, status = reader.bit, 0, MAX_TOKENS if inflating else len(stream.tokens), MORE
    shortest, farthest = stream.inflation.shortest, stream.inflation.farthest
    while True:
        token, used = read_token(reader, peek(packed, bit))
        bit += used
        if unlikely(token < 0 or bit > last_bit):
            status = CUT if bit > last_bit else MORE if token == END else BROKEN
            break
        length, distance = max(token >> 16, 1), token & 0xFFFF if token >> 16 else 0
        if unlikely(distance > position or count == most or position + length > len(plain)):
            status = BROKEN if distance > position or count == most else FULL
            break
        if not inflating:
            stream.tokens[count] = token
        elif distance:
            _copy_match(plain, position, length, distance)
            shortest, farthest = min(shortest, length), max(farthest, distance)
        else:
            plain[position] = token
        position += length
        count += 1
    reader.bit, block.count = bit, count
    stream.inflation.shortest, stream.inflation.farthest = shortest, farthest
    return status, position
