"""Cutting text into words and marks, counting them, and writing it again as tokens.

A lone joiner, such as a space, between two words goes with the second, and is implied by its SPACED flag.
A word that is too rare for the vocabulary is spelled, a token to each letter.
"""

from ....models.mix.kernels.nibbles import HASH_A, HASH_B
from ....models.mix.tokens.state import (
    ENTRY_BASE,
    ESCAPE,
    FIRST_ENTRY,
    INNER,
    MAX_LENGTH,
    SPACED,
    SPELLING,
    TEXT_BASE,
)
from ....native.compiler.jit import Record, View, entry, inline
from ....native.compiler.records import prefetch, read_u16, read_u64
from ....native.compiler.scalars import bit_length, choose, shift_right, unlikely
from ..state import (
    BORDER,
    CHUNK,
    CONTINUES_LETTER,
    FLAGS_SHIFT,
    IN_WORD,
    JOINER_THEN_WORD,
    JOINS,
    KEY_BYTES,
    STARTS_WORD,
    WORD_THEN_JOINER,
    Lexer,
    Task,
)

COUNT, SPELL, SAMPLE = Task.COUNT.value, Task.SPELL.value, Task.SAMPLE.value
FULL = 1  # some buffer is too small for this text
NOWHERE = 0  # the place in the table of every word that found no room
HAS_JOINER, PLACE_SHIFT = 128, 8  # in an item of `found`, above its shape
LONGEST_LETTER = 4
MAX_PROBES = 64
AHEAD = 12  # words between asking for a place in the table and reading it
STRIDE, STRIDE_STEP = 256, 40507  # tokens that are sampled together; a prime number of strides between them


@inline
def _same_rest(data: View, first: int, second: int, length: int) -> bool:
    """Whether two words of over 8 bytes agree after their first 8."""
    middle = max(length - 16, 0), max(length - 24, 0)
    differences = read_u64(data, first + length - 8) ^ read_u64(data, second + length - 8)
    differences |= read_u64(data, first + middle[0]) ^ read_u64(data, second + middle[0])
    return differences | read_u64(data, first + middle[1]) ^ read_u64(data, second + middle[1]) == 0


@inline
def _head(data: View, position: int, length: int) -> int:
    readable, spare_bits = min(position, len(data) - 8), 64 - 8 * min(length, 8)
    return shift_right(
        shift_right(read_u64(data, readable), 8 * (position - readable)) << spare_bits, spare_bits
    )


@inline
def _first_place(lexer: Record, position: int, shape: int) -> int:
    data, length = lexer.data, shape & MAX_LENGTH
    tail = choose(length > 8, read_u64(data, max(position + length - 8, 0)), 0)
    return shift_right(
        (_head(data, position, length) + shape * HASH_B) * HASH_A + tail * HASH_B, lexer.place_shift
    )


@inline
def _find(lexer: Record, position: int, shape: int, place: int, room: int) -> int:
    """A word's place in the table, from its first. It is added if the table has fewer than `room` words."""
    data, words, length = lexer.data, lexer.words, shape & MAX_LENGTH
    head = _head(data, position, length)
    for _ in range(MAX_PROBES):
        place = max(place, NOWHERE + 1)
        word = words[place]
        if (word.head == head) & (word.shape == shape):
            if length <= 8 or _same_rest(data, word.position, position, length):
                return place
        elif word.shape == 0:
            if lexer.word_count >= room:
                break
            word.head, word.position, word.shape = head, position, shape
            lexer.word_count += 1
            return place
        place = (place + 1) & (len(words) - 1)
    return NOWHERE


@inline
def _find_borders(lexer: Record, start: int, stop: int) -> int:
    """How many words end from after `start` to `stop`. A lone joiner stays with the word after it."""
    data, pairs, borders = lexer.data, lexer.pairs, lexer.borders
    count = 0
    before = pairs[read_u16(data, start - 1)] if start > lexer.start else 0
    for position in range(start + 1, min(stop + 1, lexer.stop)):
        pair = pairs[read_u16(data, position - 1)]
        borders[count] = position
        count += pair & BORDER & ~(before // WORD_THEN_JOINER & pair // JOINER_THEN_WORD)
        before = pair
    borders[count] = stop
    return count + choose(stop == lexer.stop, 1, 0)


@inline
def _cut(lexer: Record, position: int, count: int) -> None:
    """Add the words that end at the next `count` borders to `found`, with their first places in the table."""
    data, kinds, found = lexer.data, lexer.kinds, lexer.found
    last_kind, total, index = lexer.last_kind, lexer.found_count, 0
    while index < count and total < len(found):
        end = lexer.borders[index]
        second = kinds[data[min(position + 1, end - 1)]]
        spaces = choose((kinds[data[position]] & JOINS != 0) & (second & STARTS_WORD != 0), 1, 0)
        start = position + spaces
        # As a branch, this keeps each word from waiting for the one before.
        if unlikely(end - start > MAX_LENGTH):
            end, index = start + MAX_LENGTH, index - 1
        is_spaced = (kinds[data[start]] & STARTS_WORD != 0) & (last_kind & IN_WORD <= spaces)
        shape = end - start | choose(is_spaced, SPACED << FLAGS_SHIFT, 0)
        place = _first_place(lexer, start, shape)
        prefetch(lexer.words, place)
        found[total] = place << PLACE_SHIFT | spaces * HAS_JOINER | shape
        position, total, index, last_kind = end, total + 1, index + 1, kinds[data[end - 1]]
    lexer.last_kind, lexer.found_count = last_kind, total


@inline
def _count(lexer: Record) -> int:
    words, found, position = lexer.words, lexer.found, lexer.start
    for chunk in range(lexer.start, lexer.stop, CHUNK):
        first = lexer.found_count
        _cut(lexer, position, _find_borders(lexer, chunk, min(chunk + CHUNK, lexer.stop)))
        for index in range(first, lexer.found_count):
            item = found[index]
            position += item // HAS_JOINER & 1
            place = _find(lexer, position, item % HAS_JOINER, item >> PLACE_SHIFT, len(words) // 2)
            words[place].count = min(words[place].count + 1, 255)
            found[index] = place << PLACE_SHIFT | item & 255
            position += item & MAX_LENGTH
    words[NOWHERE].count = 0
    return 0 if position == lexer.stop else FULL


@inline
def _emit(lexer: Record, word: Record, count: int) -> bool:
    """Write a word's token, which it is given if it has none."""
    if unlikely(word.token == 0):
        if word.shape == 0 or lexer.entry_count == len(lexer.entries):
            return False
        added = lexer.entries[lexer.entry_count]
        added.position, added.shape = word.position, word.shape
        word.token = lexer.entry_count = lexer.entry_count + 1
    lexer.tokens[count] = word.token - 1
    return True


@inline
def _spell(lexer: Record) -> int:
    data, words, room = lexer.data, lexer.words, len(lexer.words) * 3 // 4
    position, cursor, count, least = lexer.start, lexer.cursor, lexer.token_count, lexer.least
    while position < lexer.stop:
        item = lexer.found[cursor]
        prefetch(words, lexer.found[min(cursor + AHEAD, lexer.found_count - 1)] >> PLACE_SHIFT)
        position += item // HAS_JOINER & 1
        word, end = words[item >> PLACE_SHIFT], position + (item & MAX_LENGTH)
        flags, is_rare = item >> FLAGS_SHIFT & SPACED, word.count < least
        if unlikely(count + MAX_LENGTH > len(lexer.tokens)):
            return FULL
        while position < end:
            after = end
            if is_rare:
                after, longest = position + 1, min(end, position + LONGEST_LETTER)
                while after < longest and lexer.kinds[data[after]] & CONTINUES_LETTER:
                    after += 1
                flags |= choose(after < end, SPELLING, 0)
                shape = after - position | flags << FLAGS_SHIFT
                word = words[_find(lexer, position, shape, _first_place(lexer, position, shape), room)]
            if not _emit(lexer, word, count):
                return FULL
            position, flags, count = after, INNER, count + 1
        cursor += 1
    lexer.cursor, lexer.token_count = cursor, count
    return 0


@inline
def _sample(lexer: Record) -> None:
    """Count the tokens, keep the neighbours of each at places all over the text, and write the keys."""
    tokens, counts, samples, depth = lexer.tokens, lexer.counts, lexer.samples, lexer.depth
    last = lexer.token_count - 1
    strides = last // STRIDE + 1
    step = 1 if strides % STRIDE_STEP == 0 else STRIDE_STEP
    for stride in range(strides):
        first = stride * step % strides * STRIDE
        for index in range(first, min(first + STRIDE, last + 1)):
            token = tokens[index]
            place = 2 * (token * depth + (counts[token] & depth - 1))
            samples[place], samples[place + 1] = tokens[max(index - 1, 0)], tokens[min(index + 1, last)]
            counts[token] += 1
    for number in range(lexer.entry_count):
        position, shape = lexer.entries[number].position, lexer.entries[number].shape
        lexer.keys[number * KEY_BYTES] = ENTRY_BASE + (shape >> FLAGS_SHIFT & (SPACED | SPELLING))
        for offset in range(shape & MAX_LENGTH):
            lexer.keys[number * KEY_BYTES + 1 + offset] = lexer.data[position + offset]


@inline
def _list(lexer: Record) -> None:
    """Write the listing, and number the tokens by it. Both have their high bytes first."""
    keys, listing = lexer.keys, lexer.listing
    count = before = most = 0
    for place in range(lexer.entry_count):
        number = lexer.order[place]
        start, length, shared = number * KEY_BYTES, 1 + (lexer.entries[number].shape & MAX_LENGTH), 0
        while shared < min(most, length) and keys[start + shared] == keys[before + shared]:
            shared += 1
        listing[count] = shared << 8
        count += 1
        for position in range(start + shared, start + length):
            listing[count] = ESCAPE << 8
            count += choose(keys[position] < TEXT_BASE, 1, 0)
            listing[count] = keys[position] << 8
            count += 1
        before, most = start, min(length, ESCAPE - 1)
        lexer.numbers[number] = (FIRST_ENTRY + place) * 0x10001 >> 8
    lexer.listing_count = count
    tokens, numbers = lexer.tokens, lexer.numbers
    for index in range(lexer.token_count):
        tokens[index] = numbers[tokens[index]]


@entry(Lexer)
def lex(lexer: Record, task: int) -> int:
    """Returns FULL if the text has too many words, tokens or entries for the buffers."""
    lexer.place_shift = 65 - bit_length(len(lexer.words))
    if task == COUNT:
        return _count(lexer)
    if task == SPELL:
        return _spell(lexer)
    if task == SAMPLE:
        _sample(lexer)
    else:
        _list(lexer)
    return 0
