"""The memory that the token model works in."""

import enum
from ctypes import (
    POINTER,
    Structure,
    c_int16,
    c_int32,
    c_int64,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
)

from ....native.runtime.buffers import span, vector
from ..state import HINTS, MAX_CONTEXTS, TURNS, ByteTable, Context, Core, Hashes, Match, Nodes, Path, Turn

# A word starts at one root of the code tree. If it is spelled, its other letters start at the second.
WORD_ROOT, LETTER_ROOT, ROOTS = 0, 1, 2
MAX_DEPTH = 7  # nibbles in a token's code
MAX_LENGTH = 31  # bytes of a token

# Tokens from 0 to 255 are bytes, which spell out the vocabulary's listing. They have a tree of their own,
# whose nodes come after the vocabulary's.
FIRST_ENTRY = 256
BYTE_NODES = 17

# In a listing, each entry is the number of bytes that it shares with the one before, then its other bytes.
# The first of an entry's bytes is ENTRY_BASE plus its flags. A byte below TEXT_BASE has ESCAPE before it.
ESCAPE, TEXT_BASE, ENTRY_BASE = 31, 32, 48

# Flags of a token. The listing gives the first two, and the others follow from its bytes and its code.
SPACED = 1  # has the recipe's joiner, such as a space, before it if the last byte was part of a word
SPELLING = 2  # the next token is a letter of the same word
INNER = 4  # is such a letter
ENDS_IN_WORD = 8
HAS_LINE_FEED = 16

LEAD = 16  # bytes of zeros before a run of tokens, for the match model to look back at
TOKEN_BYTES = 2  # the high one first, so that the match model can read tokens as it does bytes
STATES = 16  # of a slot's history
STAGES = 4  # a nibble is its token's first or a later one, and the expected token's last or not
LEVELS = 3  # of the tree that have their own trust; deeper ones share the last

Text = vector(c_uint8, MAX_LENGTH + 1)


class Stage(enum.IntEnum):
    """What the vocabulary's kernel is asked to do."""

    PREPARE = 0
    ENCODE_TREE = 1
    DECODE_TREE = 2


class Token(Structure):
    _fields_ = (
        ("tail", c_uint64),  # its last bytes, the last lowest
        ("code", c_uint32),  # its nibbles, the first lowest, under a 1
        ("tail_bits", c_uint8),
        ("klass", c_uint8),  # the first two nibbles of its code, the first highest
        ("length", c_uint8),
        ("flags", c_uint8),
        ("width", c_uint8),  # bytes after its last line feed
        ("separators", c_uint8),  # likewise
    )


class Branch(Structure):
    """A node of the code tree, while the tree is built."""

    _fields_ = (("code", c_uint32), ("depth", c_uint8), ("root", c_uint8), ("filled", c_uint16))


class Source(Structure):
    """A context at one of the roots, and how far it trusts a slot's last nibble in each state."""

    _fields_ = (
        ("trust", Nodes * (LEVELS * STATES)),
        ("rates", ByteTable),
        ("context", Context),
        ("padding", c_uint8 * 8),
    )


class Pending(Structure):
    """What one context needs between predicting a nibble and learning from it."""

    _fields_ = (
        ("counters", Nodes),
        ("slot", c_int64),
        ("source", POINTER(Source)),
        ("cell", c_uint8),  # of the source's trust
        ("check", c_uint8),
        ("history", c_uint8),
        ("padding", c_uint8 * 13),
    )


class Summer(Structure):
    """Predicts a nibble by adding up log-odds."""

    _fields_ = (
        ("predicted", c_uint16 * 16),  # the probability of a 1 at each node, in units of 2^-15
        ("hint_signs", Nodes),
        ("pending", Pending * MAX_CONTEXTS),
        ("hints", Nodes * (STAGES * HINTS)),  # the log-odds for the match model's nibble
        ("next_history", c_uint8 * (16 * 256)),  # by nibble and history
        ("trust_rate", Nodes),
        ("table", span(c_uint8)),  # of slots, laid out as the core's
        ("key_shift", c_int64),
        ("storage", span(Source)),
        ("sources", span(Source) * ROOTS),  # parts of the storage
        ("inputs", c_int64),  # that are pending
        ("hint", c_int64),
        ("path", POINTER(Path)),  # of the last nibble, not yet learned from
        ("nibble", c_int64),
        ("steps", c_int64),
        ("final_trust_rate", c_int64),
    )


class Place(Structure):
    """Where the token model is in its line."""

    _fields_ = (
        ("width", c_int64),
        ("separators", c_int64),
        ("line_break", c_int64),  # the token that began it, indent and all
    )


class TokenModel(Structure):
    _fields_ = (
        ("summer", Summer),
        ("core", POINTER(Core)),
        ("features", c_uint64 * 16),
        ("used", c_int64),  # a bit for each feature that some context reads
        ("history", span(c_uint8)),  # the tokens, after LEAD zeros
        ("cursor", c_int64),  # in the history
        ("position", c_int64),  # in the block; past a slice's end if a token reached over it
        ("flags", c_int64),  # of the last token
        ("roots", c_int64 * ROOTS),
        ("tree", span(c_int16)),  # for each node and nibble: the next node, or ~token at a leaf
        ("tokens", span(Token)),
        ("texts", span(c_uint8)),  # a Text for each token
        ("branches", span(Branch)),
        ("parents", span(c_uint16)),  # of each node, then of each entry
        ("match", Match),
        ("match_masks", c_uint64 * 2),
        ("match_length", c_int64),
        ("sure", c_int64),
        ("hit_context", Context),
        ("hits", span(c_int32)),
        ("hit_shift", c_int64),
        ("separator", c_int64),
        ("joiner", c_int64),
        ("place", Place),
        ("lead", c_int64),  # tokens by which an encoder's features run ahead of its summer
        ("turns", Turn * TURNS),
        ("hashes", Hashes * TURNS),
    )
