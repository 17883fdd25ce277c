"""The memory that the mixer's kernels work in."""

import enum
from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_double,
    c_int16,
    c_int32,
    c_int64,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
)

from ...coder import Coder
from ...native.runtime.buffers import span, vector

MAX_CONTEXTS = 24
MAX_SELECTORS = 6
MAX_DEPTH = 3  # nibbles in a symbol's code
MAX_NODES = 33  # of a symbol code's tree: the root, and up to 16 on each level below
MAX_CHANNELS = 16
MAX_WINDOWS = 8
WINDOW = 4  # neighbouring samples that the forecast reads as one vector
MAX_TAPS = MAX_WINDOWS * WINDOW
MAX_FIELDS = 256
MAX_INDENT = 64
DITHER_BITS = 6
SETTING_BITS = 12
TURNS = 8  # a power of two; an encoder looks fewer symbols ahead than this

SLOT_BYTES = 32
EMPTY_SLOT, SPARE_SLOT = (
    -2 * SLOT_BYTES,
    -SLOT_BYTES,
)  # from the table's end: one stays zero, one is never read
SLOT_STATES = 128  # a run from 0 to 7, by a count from 0 to 15

# A hint is a class of the match's length (0 to 14), a class of its recent misses (0 to 3), and a confidence.
MAX_MATCH = 255
MISS_CLASSES = 4
HIT_COUNTS = 1024
CONFIDENCES = 12
HINTS = 64 * CONFIDENCES
RULED_OUT = HINTS - 1  # the flag said that the expected byte is wrong
DIVERGED = HINTS - 2  # an earlier nibble of this byte was not the expected one

# Lane k, from 1 to 15, belongs to node k of a nibble's binary tree, whose children are 2k and 2k + 1.
Nodes = vector(c_int16, 16)
ByteTable = vector(c_uint8, 16)
WordTable = vector(c_uint8, 32)  # the low bytes of 16 entries, then the high ones


class Edge(enum.IntEnum):
    START_ENCODING = 0
    START_DECODING = 1
    FINISH = 2
    PREPARE_MIXER = 3


class Cell(Structure):
    """What the mixer has learned about slots in one state."""

    _fields_ = (("weights", Nodes), ("trust", Nodes))  # trust: the log-odds for the slot's last nibble


class Context(Structure):
    """A hash of two masked feature words."""

    _fields_ = (
        ("features", c_int64 * 2),
        ("masks", c_uint64 * 2),
        ("salt", c_uint64),
    )


class Input(Structure):
    """One context model, and what it needs between predicting a nibble and learning from it."""

    _fields_ = (
        ("cells", Cell * (MAX_DEPTH * SLOT_STATES)),
        ("counters", Nodes),
        ("logits", Nodes),  # once learned from: the change to the weights
        ("signs", Nodes),  # of the slot's last nibble
        ("rates", ByteTable),
        ("context", Context),
        ("bucket", c_int64),  # for the next nibble, in bytes from the table's start
        ("slot", c_int64),
        ("cell", POINTER(Cell)),
        ("next_check", c_uint8),
        ("check", c_uint8),
        ("history", c_uint8),
        ("padding", c_uint8 * 13),  # to a whole, odd number of cache lines
    )


class Hint(Structure):
    _fields_ = (("trust", Nodes),)  # the log-odds for the match model's nibble


class Path(Structure):
    """The four nodes that a nibble passes, in the forms that the vector code needs."""

    _fields_ = (
        ("mask", Nodes),  # -1 on the path
        ("flip", Nodes),  # turns a counter into the probability of the other bit
        ("target", Nodes),  # the bit, in the scale of the error
        ("next_history", c_uint8 * 256),
    )


class Dither(Structure):
    _fields_ = (("rounding", Nodes), ("count_limit", Nodes))


class Standing(Structure):
    """A match's state: its length since the last miss, times MISS_CLASSES, plus its recent misses."""

    _fields_ = (
        ("next", c_uint16 * 2),  # after a miss, and after a hit
        ("feature", c_uint16),  # its share of the MATCH word
        ("hint", c_uint16),
    )


class HitRate(Structure):
    _fields_ = (("reciprocal", c_uint16), ("increment", c_uint16))  # 2^16 / (count + 2); 0 at the last count


class Constants(Structure):
    """Tables that are the same for every block."""

    _fields_ = (
        ("paths", Path * 16),
        ("signs", Nodes * 16),  # for each nibble: 1 or -1 on its path, for a bit of 1 or 0
        ("knots", WordTable),  # of the logistic function, at whole log-odds
        ("rises", WordTable),
        ("dithers", Dither * (1 << DITHER_BITS)),
        ("standings", Standing * (MISS_CLASSES * (MAX_MATCH + 1))),
        ("letters", c_uint8 * 256),  # folded to lower case; 0 for a byte that is not part of a word
        ("hit_rates", HitRate * HIT_COUNTS),
    )


class Selector(Structure):
    """A context that picks a row of weights, which are added to the others."""

    _fields_ = (
        ("context", Context),  # without the SLOTS word, which is known only once the slots have been read
        ("slots_masks", c_uint64 * 2),
        ("key", c_int64),  # for the next nibble, likewise without
        ("row", c_int64),
    )


class Hashes(Structure):
    """Of a mixer's contexts and selectors, for one symbol."""

    _fields_ = (("inputs", c_int64 * MAX_CONTEXTS), ("selectors", c_int64 * MAX_SELECTORS))


class Turn(Structure):
    """What the match model expects of a symbol that is about to be coded."""

    _fields_ = (
        ("expected", c_int32),
        ("estimator", c_int32),  # of the chance that it is right
        ("hint", c_int32),  # before the estimator's share
        ("symbol", c_int32),  # known to an encoder
    )


class Mixer(Structure):
    """Predicts a nibble from its contexts. One for each recipe of a block."""

    _fields_ = (
        ("predicted", c_uint16 * 16),  # the probability of a 1 at each node, in units of 2^-15
        ("hint_signs", Nodes),
        ("weight_rate", Nodes),
        ("bias_rate", Nodes),
        ("features", c_uint64 * 16),
        ("hints", Hint * (MAX_DEPTH * HINTS)),
        ("inputs", span(Input)),
        ("rows", span(Nodes)),  # each: a weight for every input, then a bias
        ("selectors", Selector * MAX_SELECTORS),
        ("hashes", Hashes),
        ("selector_count", c_int64),
        ("row_bits", c_int64),
        ("hint", POINTER(Hint)),
        ("path", POINTER(Path)),  # of the last nibble, not yet learned from
        ("steps", c_int64),
        ("final_weight_rate", c_int64),
        ("final_bias_rate", c_int64),
    )


class Lines(Structure):
    """Where the byte model is in a row of a table. A line of text is a row with one field."""

    _fields_ = (
        ("separator", c_int64),
        ("field", c_int64),
        ("start", c_int64),  # of this field
        ("above", c_int64),  # the start of the same field on the last line that had it
        ("quoted", c_int64),
        ("agrees", c_int64),  # 1 while this field equals the one above
        ("changed", c_int64),  # a bit for each of the last four fields that did not
        ("field_starts", c_uint32 * MAX_FIELDS),
    )


class Outline(Structure):
    """Where the byte model is in indented text. A line's head is a hash of its first word."""

    _fields_ = (
        ("first", c_int64),  # byte of the line, after its indent; 0 until there is one
        ("indent", c_int64),
        ("head", c_int64),  # 0 until the first word has ended
        ("word", c_int64),  # as it was before the last byte
        ("last_indent", c_int64),
        ("heads", c_uint16 * MAX_INDENT),  # of the last line at each indent
        ("parents", c_uint16 * MAX_INDENT),
    )


class Numbers(Structure):
    """Where the byte model is among numbers in text. Each digit, plus 1, is a nibble; the first is lowest."""

    _fields_ = (
        ("text", c_int64),  # the line's last 8 bytes before this number, with each earlier number as one 0
        ("setting", c_int64),  # a hash of those
        ("place", c_int64),  # digits so far
        ("number", c_int64),
        ("earlier", c_int64),  # the last number in this setting
        ("gap", c_int64),  # this number less as many digits of that one, within MAX_GAP
        ("by_setting", span(c_int64)),
    )


class ByteModel(Structure):
    _fields_ = (
        ("codes", c_uint16 * 256),  # each byte's nibbles, the first lowest
        ("tree", c_int16 * (MAX_NODES * 16)),  # the next node, or ~byte at a leaf
        ("used", c_int64),  # a bit for each feature that some context reads
        ("stride", c_int64),
        ("match_masks", c_uint64 * 2),  # the recent and older bytes that find a match
        ("match_length", c_int64),
        ("sure", c_int64),  # the probability of a hit from which one flag codes the byte
        ("hit_context", Context),
        ("hits", span(c_int32)),  # KT estimators of the chance that the expected byte is right
        ("hit_shift", c_int64),
        ("automaton", span(c_uint16)),
        ("followers", span(c_uint32)),
        ("lines", Lines),
        ("outline", Outline),
        ("numbers", Numbers),
        ("lead", c_int64),  # bytes by which an encoder's features run ahead of its mixer
        ("turns", Turn * TURNS),
        ("hashes", Hashes * TURNS),
    )


class Channel(Structure):
    """A weighted least-squares forecast of one channel's samples."""

    _fields_ = (
        ("weights", c_double * MAX_TAPS),
        ("moments", c_double * ((MAX_TAPS + 1) * MAX_TAPS)),  # taps by taps, then the target by taps
        ("seen", c_int64),
        ("trained", c_int64),
        ("next_solve", c_int64),
        ("padding", c_int64 * 5),
    )


class SampleModel(Structure):
    _fields_ = (
        ("taps", c_double * (MAX_TAPS + WINDOW)),
        ("factor", c_double * ((MAX_TAPS + 1) * MAX_TAPS)),
        ("used", c_int64),
        ("width", c_int64),
        ("big_endian", c_int64),
        ("sign_bit", c_int64),  # flipped to make samples unsigned; 0 if they are already
        ("row", c_int64),
        ("windows", c_int64 * MAX_WINDOWS),  # how many samples back each starts
        ("window_count", c_int64),
        ("train_mask", c_int64),
        ("solve_interval", c_int64),
        ("retention", c_double),
        ("spread_rate", c_int64),
        ("count", c_int64),  # samples so far
        ("column", c_int64),
        ("channel", c_int64),
        ("channels", span(Channel)),
        ("values", span(c_double)),  # three rings of equal period, indexed by the count
        ("spreads", span(c_int64)),
        ("errors", span(c_int64)),
    )


class Match(Structure):
    """The earlier place that the bytes are following. One for the whole block."""

    _fields_ = (
        ("distance", c_int64),  # back to the expected byte; from 1 to the position
        ("state", c_int64),  # see Standing
        ("bucket", c_int64),
        ("check", c_int64),
        ("candidate", c_int64),  # a distance, or 0
        ("index_shift", c_int64),
        ("check_mask", c_int64),  # the bits of an entry that no position needs
        ("positions", span(c_uint32)),
    )


class Core(Structure):
    """A block being coded, with the recipe of the current piece."""

    _fields_ = (
        ("coder", Coder),
        ("data", span(c_uint8)),
        ("position", c_int64),
        ("table", span(c_uint8)),
        ("key_shift", c_int64),  # leaves a bucket's number above a check byte
        ("match", Match),
        ("constants", POINTER(Constants)),
        ("mixer", POINTER(Mixer)),
        ("bytes", POINTER(ByteModel)),
        ("samples", POINTER(SampleModel)),
        ("decoding", c_bool),  # for Python; each kernel is compiled for one direction
    )
