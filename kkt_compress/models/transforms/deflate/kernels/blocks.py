"""The kernel's entry: inflating, and coding where a stream's blocks differ from what is predicted.

`decoding` is a plain variable here. The time goes into the search, and an encoder needs both directions.
"""

from .....coder import steps
from .....native.compiler.jit import Record, entry, inline
from .....native.compiler.records import local_copy
from .....native.compiler.scalars import bit_length, unlikely
from ..state import (
    DYNAMIC,
    MAX_MATCH,
    MAX_STORED,
    MIN_MATCH,
    STORED,
    WINDOW,
    Correction,
    Replay,
    Stream,
    Task,
)
from . import matching
from .headers import code_header
from .numbers import code_flag, code_near, code_number
from .reading import BROKEN, CUT, DONE, MORE, STOPPED, read_block
from .writing import write_block

TOKEN, IS_LITERAL, NEW_LENGTH, SPURNED_LENGTH, OTHER_LENGTH, IN_CHAIN, RANK, DISTANCE = map(
    int, list(Correction)[: Correction.KIND]
)
KIND, TO_END, COUNT, PADDING, FINAL, IS_LAST = map(
    int, list(Correction)[Correction.KIND : Correction.CODE_COUNT]
)
DECODE = int(Task.DECODE)

SLICE_BYTES, SLICE_HOPS = 1 << 20, 1 << 24  # a call returns after the block that passes either
BLOCK_HOPS = 1 << 12  # what a block's codes cost, beside its tokens
LOOKAHEAD = MAX_MATCH + 1  # bytes after a position that can change its prediction
FAR = 1 << 10


@entry(Stream)
def inflate(stream: Record, _: int) -> int:
    """Read some more blocks into `plain`. `stream.inflation` follows those that are whole."""
    inflation, block = stream.inflation, stream.reader.block
    for _ in range(SLICE_HOPS // BLOCK_HOPS):
        status, stream.position = read_block(stream, True)
        if status != MORE:
            return status
        crossed = stream.position // SLICE_BYTES != inflation.position // SLICE_BYTES
        inflation.bit, inflation.position = stream.reader.bit, stream.position
        inflation.blocks += 1
        if block.final:
            return DONE
        if block.kind != STORED:
            inflation.most_tokens = max(inflation.most_tokens, block.count)
        if stream.reader.bit >= stream.stop_bit:
            return STOPPED
        if crossed:
            break
    return MORE


@inline
def _situation(found: int, predicted: int) -> int:
    """From 0 to 31: the length and the distance of the match that was found, and whether it was taken."""
    length = found >> 16
    size = min(length - 2 if length <= 5 else bit_length(length) + 1, 7) if length else 0
    return size << 2 | (2 if found & 0xFFFF > FAR else 0) | (1 if predicted >> 16 else 0)


@inline
def _code_surprise(
    replay: Record, decoding: bool, matcher: Record, position: int, token: int, predicted: int
) -> int:
    """A token that is not the one predicted, or -1 if it is out of range."""
    plain, situation = replay.stream.plain, _situation(matcher.found, predicted)
    if predicted >> 16 and code_flag(replay, decoding, IS_LITERAL, situation, token >> 16 == 0):
        return plain[position]
    slot = OTHER_LENGTH if predicted >> 16 else SPURNED_LENGTH if matcher.found else NEW_LENGTH
    length = code_near(replay, decoding, slot, token >> 16, max(matcher.found >> 16, MIN_MATCH))
    if not MIN_MATCH <= length <= min(MAX_MATCH, len(plain) - position):
        return -1
    rank = distance = 0
    if not decoding:
        rank, distance = matching.walk(matcher, replay.tables, plain, position, length, -1, token & 0xFFFF)
    place = (2 if length > matcher.found >> 16 else 0) | (1 if length == MIN_MATCH else 0)
    if code_flag(replay, decoding, IN_CHAIN, place, distance != 0):
        rank = code_number(replay, decoding, RANK, rank)
        if decoding:
            distance = matching.walk(matcher, replay.tables, plain, position, length, rank, 0)[1]
    else:
        distance = 1 + code_number(replay, decoding, DISTANCE, (token & 0xFFFF) - 1)
    return length << 16 | distance if 0 < distance <= min(position, WINDOW) else -1


@inline
def _code_tokens(replay: Record, decoding: bool, to_end: bool) -> int:
    """The block's tokens: `block.count` of them, or all that are left."""
    stream, block = replay.stream, replay.stream.reader.block
    plain, tokens, position, recent = stream.plain, stream.tokens, stream.position, stream.recent_misses
    matcher, count, status = local_copy(stream.matcher), 0, MORE
    while position < len(plain) if to_end else count < block.count:
        if unlikely(
            position >= stream.horizon
            or matcher.hops > stream.most_hops
            or stream.misses > stream.most_misses
        ):
            status = STOPPED
            break
        if unlikely(position == len(plain) or count == len(tokens)):
            status = BROKEN
            break
        token = predicted = matching.predict(matcher, replay.tables, plain, position)
        place = _situation(matcher.found, predicted) << 2 | recent
        is_right = code_flag(replay, decoding, TOKEN, place, tokens[count] == predicted)
        if unlikely(not is_right):
            stream.misses += 1
            token = _code_surprise(replay, decoding, matcher, position, tokens[count], predicted)
            if token < 0:
                status = BROKEN
                break
        length = max(token >> 16, 1)
        matching.advance(matcher, position, length, is_right)
        tokens[count] = token
        position, count, recent = position + length, count + 1, recent << 1 & 2 | (0 if is_right else 1)
    stream.matcher = matcher
    stream.position, stream.recent_misses, block.count = position, recent, count
    return status


@inline
def _code_stored(replay: Record, decoding: bool, to_end: bool) -> int:
    stream, block = replay.stream, replay.stream.reader.block
    left = len(stream.plain) - stream.position
    block.count = left if to_end else block.count
    block.padding = code_near(replay, decoding, PADDING, block.padding, 0)
    if block.count > min(left, MAX_STORED):
        return BROKEN
    stream.position += block.count
    stream.matcher.inserted = max(stream.matcher.inserted, stream.position - WINDOW)
    stream.matcher.pending = 0
    return MORE


@inline
def _code_block(replay: Record, decoding: bool, stop: int) -> int:
    """Code the block that the reader holds, which ends at `stop`, or decode one into the reader."""
    stream, block = replay.stream, replay.stream.reader.block
    stream.matcher.hops += BLOCK_HOPS
    block.kind = stream.last_kind = code_near(replay, decoding, KIND, block.kind, stream.last_kind)
    to_end = code_flag(replay, decoding, TO_END, 0, stop == len(stream.plain))
    if not to_end:
        block.count = stream.last_count = code_near(replay, decoding, COUNT, block.count, stream.last_count)
    if not STORED <= block.kind <= DYNAMIC or block.count < 0:
        return BROKEN
    if block.kind == STORED:
        status = _code_stored(replay, decoding, to_end)
    else:
        status = _code_tokens(replay, decoding, to_end)
    if stream.cut and stream.position + LOOKAHEAD >= len(stream.plain):
        return CUT
    if status != MORE:
        return status
    if block.kind == DYNAMIC and not code_header(replay, decoding):
        return BROKEN
    if stream.position < len(stream.plain):
        block.final = 0
        return MORE
    block.final = 1 if code_flag(replay, decoding, FINAL, 0, block.final != 0) else 0
    is_last = block.final or code_flag(replay, decoding, IS_LAST, 0, stream.reader.bit == stream.stop_bit)
    return DONE if is_last else MORE


@entry(Replay)
def code(replay: Record, task: int) -> int:
    """Code some more blocks. When an encoding is DONE, `coder.position` is the length of its corrections."""
    stream, decoding = replay.stream, task == DECODE
    position, hops = stream.position, stream.matcher.hops
    if hops == 0:
        steps.start(stream.coder, decoding)
    status, stop = MORE, 0
    while (
        status == MORE
        and stream.position - position < SLICE_BYTES
        and stream.matcher.hops - hops < SLICE_HOPS
    ):
        if not decoding:
            status, stop = read_block(stream, False)
        if status == MORE:
            status = _code_block(replay, decoding, stop)
        if decoding and status in (MORE, DONE):
            write_block(stream, replay.tables.codes)
            if stream.writer.position > len(stream.writer.packed):
                return BROKEN
    if status == DONE and not decoding:
        stream.coder.position = steps.finish(stream.coder)
    return status
