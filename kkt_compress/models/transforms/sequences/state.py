"""The memory that the sequence kernels work in."""

from ctypes import POINTER, Structure, c_int64, c_uint8, c_uint32

from ....native.runtime.buffers import span
from ...mix.state import Core, Mixer

# Kinds of item. Any bytes can be NAME items, so the others only save time and space.
NAME, BASES, BASES_AGAIN, QUALITIES, NAMED_QUALITIES = range(5)
MAX_ITEM = 1 << 19  # bytes of a name or of a paragraph, which is also what a cut can lose
NO_ENDING, LF, CRLF = range(3)  # of a line; each is also its length

ALPHABETS = b"ACGT", b"acgt", b"ACGU", b"acgu"  # a base's complement is 3 minus its place
REPEATED = len(ALPHABETS)  # in place of an alphabet: one byte, over and over

IDLE_PENALTY = 1 << 12
MARGIN = 32  # bases of zeros at each end of the history, so that a window needs no checks
PLACE_BITS = 26  # of a place in the history's first half
MAX_SIZE = (1 << PLACE_BITS) - 2 * MARGIN


class Shape(Structure):
    """A paragraph: `count` lines of `width` letters, and one of `rest` letters unless that is 0."""

    _fields_ = (("width", c_int64), ("count", c_int64), ("rest", c_int64), ("ending", c_int64))


class Text(Structure):
    """The original, and how far it has been coded."""

    _fields_ = (
        ("data", span(c_uint8)),
        ("position", c_int64),
        ("failed", c_int64),
        ("kind", c_int64),  # of the last item
        ("shape", Shape),  # of the last paragraph of bases
        ("name", c_int64),  # where the last name starts
        ("name_stop", c_int64),
    )


class Census(Structure):
    _fields_ = (
        ("text", Text),
        ("names", c_int64 * 256),  # how often each byte occurs in them
        ("qualities", c_int64 * 256),
        ("bases", c_int64),
        ("stop", c_int64),  # of the sequences
    )


class Match(Structure):
    _fields_ = (
        ("place", c_int64),  # of the base that it expects next; 0 if it is idle
        ("misses", c_int64),  # bit 2i is set if it missed the base i + 1 back
        ("length", c_int64),  # since its last miss, roughly
        ("expected", c_int64),  # the next two bases
        ("penalty", c_int64),  # the lower, the more it is trusted
    )


class Lookup(Structure):
    """A word whose slot in the index is on its way to the cache."""

    _fields_ = (("slot", c_int64), ("entry", c_int64))  # the entry is 0 if there is none


class Strands(Structure):
    """All the bases so far. The history holds them from its start, and their complements from its end."""

    _fields_ = (
        ("history", span(c_uint8)),  # four to a byte, the first highest
        ("index", span(c_uint32)),  # by a word's hash: a check, its strand, and the place after it
        ("index_bits", c_int64),
        ("word_length", c_int64),
        ("sparseness", c_int64),  # one word in 2^this is indexed
        ("end", c_int64),  # of the history, in bases
        ("place", c_int64),  # of the next base
        ("recent", c_int64),  # the last bases, the newest lowest
        ("mirrored", c_int64),  # the reverse complement of the last word
        ("phases", c_int64 * 3),  # fading counts of each base, 16 bits each, at every third place
        ("lookups", Lookup * 2),
        ("match", Match),
    )


class Spelling(Structure):
    """A code for bytes. The first `short` places of its first nibble are bytes, and the rest lead on."""

    _fields_ = (
        ("mixer", POINTER(Mixer)),
        ("short", c_int64),
        ("codes", c_uint8 * 256),  # the first nibble above the second
        ("symbols", c_uint8 * 256),  # by code
    )


class Sequences(Structure):
    _fields_ = (
        ("core", Core),
        ("text", Text),
        ("strands", Strands),
        ("number_mixer", POINTER(Mixer)),
        ("base_mixer", POINTER(Mixer)),
        ("names", Spelling),
        ("qualities", Spelling),
        ("letters", span(c_uint8)),  # of the last paragraph of bases
        ("scores", span(c_uint8)),  # of the last paragraph of qualities
    )
