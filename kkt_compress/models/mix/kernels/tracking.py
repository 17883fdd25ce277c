"""Keeping the byte model's feature words up to date. Only the words that a recipe reads cost time."""

from ....native.compiler.jit import Record, View, inline
from ....native.compiler.records import read_u64
from ....native.compiler.scalars import below, choose, shift_right, swap_bytes
from ..features import Feature, shift_of
from ..state import MAX_FIELDS, MAX_INDENT, SETTING_BITS
from .nibbles import HASH_A

RECENT, OLDER, WORDS = Feature.RECENT.value, Feature.OLDER.value, Feature.WORDS.value
MATCH, SHAPE, FOLLOWERS = Feature.MATCH.value, Feature.SHAPE.value, Feature.FOLLOWERS.value
COLUMN, ABOVE, FAR_ABOVE = Feature.COLUMN.value, Feature.ABOVE.value, Feature.FAR_ABOVE.value
LINE, FIELDS, OLDER_FIELDS = Feature.LINE.value, Feature.FIELDS.value, Feature.OLDER_FIELDS.value
OUTLINE, NUMBERS = Feature.OUTLINE.value, Feature.NUMBERS.value
USES_LINES = 1 << LINE | 1 << FIELDS | 1 << OLDER_FIELDS | 1 << ABOVE
USES_RECORDS = 1 << COLUMN | 1 << ABOVE | 1 << FAR_ABOVE

WORD1, WORD2 = shift_of("word1"), shift_of("word2")
WORD_MASK = (1 << WORD1) - 1
FIELD, AGREES, CHANGED = map(shift_of, ("field", "agrees", "changed"))
SIBLING, PARENT, FIRST, INDENT = map(shift_of, ("sibling", "parent", "first", "indent"))
GAP, PLACE, SETTING = map(shift_of, ("gap", "place", "setting"))
MAX_GAP, LAST_PLACE = 7, 15
NEWLINE, QUOTE, SPACE, ZERO = b'\n" 0'
LOOK_AHEAD = 3  # the byte above, and two to its right


@inline
def bytes_before(data: View, end: int) -> int:
    """The 8 bytes before `end`, the last lowest; 0 if there are fewer."""
    return swap_bytes(read_u64(data, end - 8)) if end >= 8 else 0


@inline
def extend_hash(hashed: int, byte: int, bits: int) -> int:
    """A short hash with one more byte. Never 0, which stands for nothing yet."""
    return shift_right((hashed * 256 + byte + 1) * HASH_A, 64 - bits) | 1


@inline
def _track_words(features: View, letter: int) -> None:
    words = features[WORDS]
    word = words & WORD_MASK
    longer = words & ~WORD_MASK | extend_hash(word, letter, WORD1)
    ended = shift_right(words, WORD1) << WORD2 | word >> 4 << WORD1
    features[WORDS] = choose(letter != 0, longer, choose(word != 0, ended, words))


@inline
def _track_shape(features: View, automaton: View, byte: int) -> None:
    shape = features[SHAPE]
    step = automaton[(shape & 255) << 8 | byte]  # what it emits, whether it does, the next state
    emitted = choose(step & 128 != 0, shape >> 8 << 16 | step & 0xFF00, shape & ~255)
    features[SHAPE] = emitted | step & 127


@inline
def _track_followers(features: View, followers: View, recent: int) -> None:
    byte = recent & 255
    after_one, after_two = recent >> 8 & 255, 256 + (recent >> 8 & 0xFFFF)
    followers[after_one] = followers[after_one] << 8 | byte
    followers[after_two] = followers[after_two] << 8 | byte
    features[FOLLOWERS] = followers[byte] | followers[256 + (recent & 0xFFFF)] << 32


@inline
def _track_records(features: View, data: View, position: int, stride: int) -> None:
    features[COLUMN] = choose(features[COLUMN] + 1 == stride, 0, features[COLUMN] + 1)
    features[ABOVE] = bytes_before(data, position - max(stride - LOOK_AHEAD, 0))
    features[FAR_ABOVE] = bytes_before(data, position - max(2 * stride - LOOK_AHEAD, 0))


@inline
def _track_outline(features: View, outline: Record, byte: int) -> None:
    """A line's sibling is the last one at its indent. Its parent is the one that this indent began under."""
    word = features[WORDS] & WORD_MASK
    if byte == NEWLINE:
        if outline.first:
            outline.heads[outline.indent], outline.last_indent = outline.head, outline.indent
        outline.first = outline.indent = outline.head = 0
    elif outline.first:
        if outline.head == 0 and word == 0:
            outline.head = outline.word & 0xFFFF
    elif byte <= SPACE:
        outline.indent = min(outline.indent + 1, MAX_INDENT - 1)
    else:
        outline.first = byte
        if outline.indent > outline.last_indent:
            outline.parents[outline.indent], outline.heads[outline.indent] = (
                outline.heads[outline.last_indent],
                0,
            )
    outline.word = word
    kin = outline.heads[outline.indent] << SIBLING | outline.parents[outline.indent] << PARENT
    features[OUTLINE] = outline.head | kin | outline.first << FIRST | outline.indent << INDENT


@inline
def _track_lines(features: View, lines: Record, data: View, position: int, byte: int) -> None:
    fields = features[FIELDS]
    agrees = lines.agrees & choose(byte == features[ABOVE] >> 16 & 255, 1, 0)
    if byte == NEWLINE or (byte == lines.separator and not lines.quoted):
        field = lines.field = 0 if byte == NEWLINE else min(lines.field + 1, MAX_FIELDS - 1)
        lines.above = lines.field_starts[field]
        lines.start = lines.field_starts[field] = position
        lines.changed = (lines.changed << 1 | agrees ^ 1) & 15
        lines.quoted, agrees = 0, 1
        features[OLDER_FIELDS] = features[OLDER_FIELDS] << 16 | shift_right(fields, 48)
        features[FIELDS] = fields << 16
    else:
        lines.quoted ^= choose(byte == QUOTE, 1, 0)
        features[FIELDS] = fields & ~0xFFFF | extend_hash(fields & 0xFFFF, byte, 16)
    lines.agrees = agrees
    offset = position - lines.start
    features[ABOVE] = bytes_before(data, min(lines.above + offset + LOOK_AHEAD, position))
    features[LINE] = min(offset, 255) | lines.field << FIELD | agrees << AGREES | lines.changed << CHANGED


@inline
def _track_numbers(features: View, numbers: Record, byte: int) -> None:
    """A counter or a time is close to the last one in its setting, even where their digits differ."""
    place = numbers.place
    if below(byte - ZERO, 10):
        digit, earlier_digit = byte - ZERO + 1, numbers.earlier >> 4 * place & 15
        numbers.gap = max(min(10 * numbers.gap + digit - earlier_digit, MAX_GAP), -MAX_GAP)
        numbers.number = numbers.by_setting[numbers.setting] = numbers.number | digit << 4 * place
        place = min(place + 1, LAST_PLACE)
    else:
        text = choose(place != 0, numbers.text << 8 | ZERO, numbers.text)
        numbers.text = choose(byte == NEWLINE, 0, text << 8 | byte)
        numbers.setting = shift_right(numbers.text * HASH_A, 64 - SETTING_BITS)
        numbers.earlier = numbers.by_setting[numbers.setting]
        place = numbers.number = numbers.gap = 0
    numbers.place = place
    where = (numbers.gap & 15) << GAP | place << PLACE | numbers.setting << SETTING
    features[NUMBERS] = numbers.earlier >> 4 * place & 15 | where


@inline
def resume(core: Record, position: int) -> tuple[int, int]:
    """Catch up with bytes that this recipe did not see. Return the RECENT and OLDER words."""
    features, stride = core.mixer.features, core.bytes.stride
    if stride:
        features[COLUMN] = (position - 1) % stride
        _track_records(features, core.data, position, stride)
    recent = older = 0
    for earlier in range(max(position - 16, 0), position):
        recent, older = recent << 8 | core.data[earlier], older << 8 | shift_right(recent, 56)
    return recent, older


@inline
def track(core: Record, position: int, recent: int) -> None:
    """Take in the byte before `position`, which is the lowest of `recent`."""
    model, features, byte = core.bytes, core.mixer.features, recent & 255
    used = model.used
    if used & (1 << WORDS | 1 << OUTLINE):
        _track_words(features, core.constants.letters[byte])
    if used >> SHAPE == 0:
        return
    if used & 1 << SHAPE:
        _track_shape(features, model.automaton, byte)
    if used & 1 << FOLLOWERS:
        _track_followers(features, model.followers, recent)
    if used & 1 << OUTLINE:
        _track_outline(features, model.outline, byte)
    if used & 1 << NUMBERS:
        _track_numbers(features, model.numbers, byte)
    if model.stride:
        if used & USES_RECORDS:
            _track_records(features, core.data, position, model.stride)
    elif used & USES_LINES:
        _track_lines(features, model.lines, core.data, position, byte)
