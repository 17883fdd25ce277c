"""What each level spends on text that it codes as tokens."""

from typing import NamedTuple


class Tokens(NamedTuple):
    contexts: int
    table_bits: int  # log2 of the most bytes of slots
    sure: int  # see ByteRecipe
    index_bits: int = 20
    usual_text: int = 16 << 20  # bytes; the buffers grow more slowly past this, which bounds the memory
    # Bytes of slots for each token in each context, before rounding up to a power of two. Slots that outgrow
    # the processor's cache double the time.
    room: int = 2
    # A sample may cost this many percent of what it does as bytes, since it pays more for its vocabulary.
    allowance: int = 104
    shortest: int = 1 << 19  # bytes of text in Latin script from which tokens are as small as bytes
    trusted: bool = True  # text that is plainly words needs no trial
    least: int = 8  # times that a word must occur to join the vocabulary
    depth: int = 32  # places at which each token's neighbours are sampled; a power of two
    rounds: int = 3  # of moving tokens between the children of a node of their tree


_FAST = Tokens(contexts=2, table_bits=22, sure=750, index_bits=18, shortest=0, depth=16, rounds=2)
_ROOMY = Tokens(contexts=9, table_bits=26, sure=60, index_bits=22, usual_text=64 << 20, room=8)
_THOROUGH = _ROOMY._replace(contexts=12, shortest=1 << 20, trusted=False, depth=64)

LEVELS = {
    1: _FAST,
    2: _FAST._replace(contexts=3, sure=600),
    3: Tokens(contexts=3, table_bits=23, sure=400),
    4: Tokens(contexts=4, table_bits=23, sure=400),
    5: Tokens(contexts=5, table_bits=23, sure=350),
    6: Tokens(contexts=6, table_bits=24, sure=300),
    7: _ROOMY,
    8: _THOROUGH._replace(sure=30, room=16, rounds=5),
    9: _THOROUGH._replace(table_bits=27, sure=10, room=32, allowance=105, rounds=8),
}
