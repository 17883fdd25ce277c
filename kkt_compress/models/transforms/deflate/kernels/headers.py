"""The corrections to a dynamic block's header: its code lengths, how it spells them, and its precode."""

from .....native.compiler.jit import Record, View, inline
from ..state import (
    DISTANCES,
    END_OF_BLOCK,
    FEW_ZEROS,
    FIXED_LITERALS,
    LITERALS,
    MANY_ZEROS,
    MAX_BITS,
    MAX_PRECODE_BITS,
    MIN_PRECODES,
    PRECODE_ORDER,
    PRECODES,
    REPEAT,
    RUN_BITS,
    SHORTEST_RUN,
    SYMBOLS,
    Correction,
)
from .numbers import code_near
from .symbols import DISTANCE_MANTISSA, FIRST_LENGTH, length_symbol, split
from .trees import predict_lengths

CODE_COUNT, UNUSED_LENGTH, CODE_LENGTH, PRECODE_LENGTH, RUN_KIND, RUN_LENGTH = map(
    int, list(Correction)[Correction.CODE_COUNT :]
)
SINGLE = REPEAT - 1  # stands for any symbol that is one length


@inline
def _count_symbols(frequencies: View, tokens: View, count: int) -> None:
    for symbol in range(SYMBOLS):
        frequencies[symbol] = 0
    frequencies[END_OF_BLOCK] = 1
    for index in range(count):
        length, low = tokens[index] >> 16, tokens[index] & 0xFFFF
        frequencies[length_symbol(length)[0] if length else low] += 1
        if length:
            frequencies[FIXED_LITERALS + split(low - 1, DISTANCE_MANTISSA)[0]] += 1


@inline
def _code_lengths(replay: Record, decoding: bool) -> bool:
    block, forest, start = replay.stream.reader.block, replay.tables.forest, 0
    for first, least, most in ((0, FIRST_LENGTH, LITERALS), (FIXED_LITERALS, 1, DISTANCES)):
        expected = predict_lengths(forest, replay.tables.frequencies, first, most, MAX_BITS)
        count = code_near(
            replay, decoding, CODE_COUNT, block.distance_count if first else block.literal_count, expected
        )
        if not least <= count <= most:
            return False
        for symbol in range(count):
            slot = CODE_LENGTH if forest.depths[symbol] else UNUSED_LENGTH
            length = code_near(replay, decoding, slot, block.lengths[start + symbol], forest.depths[symbol])
            if not 0 <= length <= MAX_BITS:
                return False
            block.lengths[start + symbol] = length
        if first:
            block.distance_count = count
        else:
            block.literal_count = start = count
    return True


@inline
def _same_ahead(lengths: View, start: int, stop: int) -> int:
    end = start + 1
    while end < stop and lengths[end] == lengths[start]:
        end += 1
    return end - start


@inline
def _code_runs(replay: Record, decoding: bool) -> bool:
    """zlib takes the longest run it can, but none that leads from the literals into the distances."""
    block, frequencies = replay.stream.reader.block, replay.tables.frequencies
    lengths, border, total = block.lengths, block.literal_count, block.literal_count + block.distance_count
    for symbol in range(PRECODES):
        frequencies[symbol] = 0
    filled = count = 0
    while filled < total:
        same = _same_ahead(lengths, filled, border if filled < border else total)
        symbol = SINGLE
        if same >= SHORTEST_RUN[0] and lengths[filled] == 0:
            symbol = MANY_ZEROS if same >= SHORTEST_RUN[MANY_ZEROS - REPEAT] else FEW_ZEROS
        elif same >= SHORTEST_RUN[0] and filled not in (0, border) and lengths[filled - 1] == lengths[filled]:
            symbol = REPEAT
        run, length = block.runs[count], 1
        symbol = code_near(replay, decoding, RUN_KIND, max(run.symbol, SINGLE), symbol)
        if symbol == SINGLE:
            symbol = lengths[filled]
        elif REPEAT <= symbol <= MANY_ZEROS:
            least = SHORTEST_RUN[symbol - REPEAT]
            most = min(least + (1 << RUN_BITS[symbol - REPEAT]) - 1, total - filled)
            length = code_near(replay, decoding, RUN_LENGTH, run.length, min(same, most))
            if not least <= length <= most:
                return False
        else:
            return False
        run.symbol, run.length = symbol, length
        frequencies[symbol] += 1
        filled, count = filled + length, count + 1
    block.run_count = count
    return True


@inline
def _code_precode(replay: Record, decoding: bool) -> bool:
    block, forest, expected = replay.stream.reader.block, replay.tables.forest, MIN_PRECODES
    predict_lengths(forest, replay.tables.frequencies, 0, PRECODES, MAX_PRECODE_BITS)
    for place in range(PRECODES):
        symbol = PRECODE_ORDER[place]
        length = code_near(replay, decoding, PRECODE_LENGTH, block.precode[symbol], forest.depths[symbol])
        if not 0 <= length <= MAX_PRECODE_BITS:
            return False
        block.precode[symbol] = length
        expected = max(expected, place + 1 if length else 0)
    block.precode_count = code_near(replay, decoding, CODE_COUNT, block.precode_count, expected)
    return expected <= block.precode_count <= PRECODES


@inline
def code_header(replay: Record, decoding: bool) -> bool:
    """Code the header of the block whose tokens are known. Return whether it is in range."""
    _count_symbols(replay.tables.frequencies, replay.stream.tokens, replay.stream.reader.block.count)
    return (
        _code_lengths(replay, decoding) and _code_runs(replay, decoding) and _code_precode(replay, decoding)
    )
