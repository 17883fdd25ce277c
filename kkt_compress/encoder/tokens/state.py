"""The memory that the tokeniser works in. None of this is part of the format."""

import enum
from ctypes import Structure, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64

from ...native.runtime.buffers import span, vector

# What a pair of neighbouring bytes says of the place between them.
BORDER = 1
WORD_THEN_JOINER = 2
JOINER_THEN_WORD = 4

# What a byte can be.
IN_WORD = 1  # as the decoder sees it: a spaced token that follows has its joiner
STARTS_WORD = 2
CONTINUES_LETTER = 4  # of UTF-8
JOINS = 8

CHUNK = 1 << 12  # bytes whose borders are found at a time
FLAGS_SHIFT = 5  # a shape is a token's flags above its length
KEY_BYTES = 32  # an entry's flags and its bytes, padded with zeros, by which the listing is sorted

RANKS = 512  # the commonest tokens are told apart as neighbours; the others by their flags and first byte
NEIGHBOURS = RANKS + 64
Scores = vector(c_int32, 16)  # one for each child of a node


class Task(enum.IntEnum):
    COUNT = 0
    SPELL = 1
    SAMPLE = 2
    LIST = 3


class Word(Structure):
    """A distinct word, mark or letter, in a hash table."""

    _fields_ = (
        ("head", c_uint64),  # its first 8 bytes
        ("position", c_uint32),  # where it first occurred
        ("shape", c_uint8),  # 0 for a free place
        ("count", c_uint8),  # stops at 255
        ("token", c_uint16),  # 0 until it has one; they count from 1
    )


class Entry(Structure):
    _fields_ = (("position", c_uint32), ("shape", c_uint32))


class Lexer(Structure):
    """Tokens are numbered as they first occur, from 0, until `LIST` numbers them by the listing."""

    _fields_ = (
        ("data", span(c_uint8)),
        ("start", c_int64),
        ("stop", c_int64),
        ("pairs", span(c_uint8)),  # by two bytes, the first lowest
        ("kinds", span(c_uint8)),
        ("borders", c_uint32 * (CHUNK + 2)),
        ("last_kind", c_int64),
        ("words", span(Word)),
        ("place_shift", c_int64),
        ("word_count", c_int64),
        ("least", c_int64),  # times that a word must occur to be a token
        (
            "found",
            span(c_uint32),
        ),  # for each word of the text: its place in `words`, its shape, and its joiner
        ("found_count", c_int64),
        ("cursor", c_int64),  # in `found`
        ("entries", span(Entry)),
        ("entry_count", c_int64),
        ("tokens", span(c_uint16)),
        ("token_count", c_int64),
        ("counts", span(c_uint32)),
        ("samples", span(c_uint16)),  # for each entry: the tokens before and after it, at `depth` places
        ("depth", c_int64),  # a power of two
        ("keys", span(c_uint8)),
        ("order", span(c_uint16)),  # the entries, sorted by their keys
        ("numbers", span(c_uint16)),  # each entry's token in the format, with its bytes swapped
        ("listing", span(c_uint16)),
        ("listing_count", c_int64),
    )


class Node(Structure):
    """The members of a node's subtree are a run of `Clusters.members`."""

    _fields_ = (("start", c_uint16), ("stop", c_uint16), ("depth", c_uint16), ("parent", c_uint16))


class Clusters(Structure):
    _fields_ = (
        (
            "seen",
            Scores * (2 * NEIGHBOURS),
        ),  # how often each child's tokens have each neighbour, before and after
        ("own", Scores * 16),  # -1 in the lane of each child
        ("scores", c_int32 * 16),
        ("loads", c_int64 * 16),  # occurrences of each child's tokens
        ("sizes", c_int64 * 16),
        ("entries", span(Entry)),
        ("counts", span(c_uint32)),
        ("samples", span(c_uint16)),
        ("depth", c_int64),
        ("keys", span(c_uint8)),
        ("rounds", c_int64),
        ("by_count", span(c_uint16)),  # the entries, commonest first
        ("ranks", span(c_uint16)),
        ("members", span(c_uint16)),
        ("spare", span(c_uint16)),
        ("children", span(c_uint8)),  # of each entry, at the node that is being split
        ("nodes", span(Node)),
        ("node_count", c_int64),
        ("order", span(c_uint16)),
        ("homes", span(c_uint16)),  # each entry's node
        ("parents", span(c_uint16)),
    )
