"""Deflate's constants (RFC 1951), and the memory that its kernels work in.

A token is `length << 16 | distance` for a match, and the byte itself for a literal.
"""

import enum
from ctypes import Structure, c_int32, c_int64, c_uint8, c_uint16, c_uint32

from ....coder import Coder
from ....native.runtime.buffers import span

STORED, FIXED, DYNAMIC = range(3)
WINDOW = 1 << 15
MIN_MATCH, MAX_MATCH = 3, 258
MAX_STORED = (1 << 16) - 1
END_OF_BLOCK = 256
LITERALS, DISTANCES = 286, 30  # symbols that may be used
FIXED_LITERALS, FIXED_DISTANCES = 288, 32  # symbols that the fixed code has
SYMBOLS = FIXED_LITERALS + FIXED_DISTANCES
MAX_BITS, MAX_PRECODE_BITS = 15, 7

# The precode spells a block's code lengths. Its last three symbols are runs.
PRECODE_ORDER = (16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15)
PRECODES, MIN_PRECODES = len(PRECODE_ORDER), 4
REPEAT, FEW_ZEROS, MANY_ZEROS = 16, 17, 18
RUN_BITS, SHORTEST_RUN = (2, 3, 7), (3, 3, 11)

MAX_TOKENS = 1 << 20  # in a block. It bounds a decoder's memory, and compressors write far fewer
FAST_BITS = 10  # codes up to this long take one look-up
MAX_HASH_BITS = 16
HOPS_PER_STEP = 4
SLOT = 128  # estimators for each kind of correction


class Status(enum.IntEnum):
    MORE = 0  # call again
    DONE = 1
    BROKEN = 2  # not deflate, a form of it that cannot be rebuilt, or corrections that make no sense
    CUT = 3  # the input ends inside a block
    FULL = 4  # the next block does not fit the output
    STOPPED = 5  # at one of the caller's limits


class Task(enum.IntEnum):
    ENCODE = 0
    DECODE = 1


class Correction(enum.IntEnum):
    """What is coded. Each has its own estimators."""

    TOKEN = 0
    IS_LITERAL = 1
    NEW_LENGTH = 2  # where no match was found
    SPURNED_LENGTH = 3  # where one was found, and a literal predicted
    OTHER_LENGTH = 4
    IN_CHAIN = 5
    RANK = 6
    DISTANCE = 7
    KIND = 8
    TO_END = 9
    COUNT = 10
    PADDING = 11
    FINAL = 12
    IS_LAST = 13
    CODE_COUNT = 14
    UNUSED_LENGTH = 15
    CODE_LENGTH = 16
    PRECODE_LENGTH = 17
    RUN_KIND = 18
    RUN_LENGTH = 19


class Run(Structure):
    _fields_ = (("symbol", c_uint8), ("length", c_uint8))


class Block(Structure):
    """All that a block's bits say, apart from its tokens."""

    _fields_ = (
        ("final", c_int64),
        ("kind", c_int64),
        ("count", c_int64),  # of tokens, or of stored bytes
        ("padding", c_int64),  # the bits that a stored block skips
        ("literal_count", c_int64),
        ("distance_count", c_int64),
        ("precode_count", c_int64),
        ("run_count", c_int64),
        ("lengths", c_uint8 * SYMBOLS),  # of the literals' codes, and straight after them the distances'
        ("precode", c_uint8 * PRECODES),
        ("runs", Run * SYMBOLS),
    )


class Table(Structure):
    """A Huffman code, for reading."""

    _fields_ = (
        ("fast", c_uint16 * (1 << FAST_BITS)),  # symbol << 4 | length, or 0 for a longer code
        ("counts", c_uint16 * (MAX_BITS + 1)),  # of the codes of each length
        ("places", c_uint16 * (MAX_BITS + 1)),
        ("symbols", c_uint16 * FIXED_LITERALS),  # in the order of their codes
    )


class Reader(Structure):
    _fields_ = (
        ("packed", span(c_uint8)),
        ("bit", c_int64),
        ("holds_fixed", c_int64),  # whether the tables and the block's lengths are the fixed code's
        ("block", Block),
        ("precode", Table),
        ("literals", Table),
        ("distances", Table),
    )


class Writer(Structure):
    _fields_ = (
        ("packed", span(c_uint8)),
        ("position", c_int64),  # it keeps counting past the end, where nothing is written
        ("bits", c_int64),
        ("bit_count", c_int64),
    )


class Matcher(Structure):
    """A compressor's search for matches. `Habits` explains the numbers."""

    _fields_ = (
        ("good", c_int64),
        ("lazy", c_int64),
        ("nice", c_int64),
        ("chain", c_int64),
        ("indexed", c_int64),
        ("reach", c_int64),
        ("hash_bits", c_int64),
        ("hash_bytes", c_int64),
        ("shortest", c_int64),
        ("near", c_int64),
        ("inserted", c_int64),  # positions before this one are in the chains, or were left out
        ("found", c_int64),  # the match at the position last predicted, taken or not, or 0
        ("pending", c_int64),  # the match at the next position, if a literal was predicted for its sake
        ("hops", c_int64),  # the work so far
    )


class Forest(Structure):
    """Room to build a Huffman tree. The first nodes are the symbols."""

    _fields_ = (
        ("keys", c_int64 * (2 * LITERALS)),  # weight << 8 | height
        ("parents", c_uint16 * (2 * LITERALS)),
        ("depths", c_uint8 * (2 * LITERALS)),
        ("heap", c_uint16 * (LITERALS + 1)),
        ("merged", c_uint16 * (2 * LITERALS)),  # nodes, in the order that they left the heap
        ("counts", c_int64 * (MAX_BITS + 1)),
    )


class Inflation(Structure):
    """Where the whole blocks read so far end, and what they show of their compressor."""

    _fields_ = (
        ("bit", c_int64),
        ("position", c_int64),
        ("blocks", c_int64),
        ("most_tokens", c_int64),  # in a block that is not final
        ("shortest", c_int64),
        ("farthest", c_int64),
    )


class Stream(Structure):
    _fields_ = (
        ("plain", span(c_uint8)),
        ("tokens", span(c_uint32)),
        ("position", c_int64),  # in `plain`
        ("stop_bit", c_int64),  # no block is read from here on
        ("cut", c_int64),  # when decoding: whether `plain` lacks its end
        ("misses", c_int64),  # tokens that were not predicted
        ("recent_misses", c_int64),  # a bit for each of the last tokens
        ("most_misses", c_int64),  # this and the next two stop the coding
        ("most_hops", c_int64),
        ("horizon", c_int64),
        ("last_count", c_int64),
        ("last_kind", c_int64),
        ("inflation", Inflation),
        ("coder", Coder),
        ("reader", Reader),
        ("writer", Writer),
        ("matcher", Matcher),
    )


class Tables(Structure):
    """What only the corrections need."""

    _fields_ = (
        ("heads", c_int32 * (1 << MAX_HASH_BITS)),  # the last position with each hash
        ("links", c_uint16 * WINDOW),  # the distance to the position before with the same hash
        ("estimators", c_int32 * (SLOT * len(Correction))),
        ("frequencies", c_int64 * SYMBOLS),  # of the literals, and from FIXED_LITERALS on of the distances
        ("codes", c_uint32 * (SYMBOLS + PRECODES)),  # for writing: code << 4 | length
        ("forest", Forest),
    )


class Replay(Structure):
    _fields_ = (("stream", Stream), ("tables", Tables))
