"""What each level spends on text that it codes as tokens."""

from typing import NamedTuple


class Tokens(NamedTuple):
    contexts: int
    table_bits: int  # log2 of the most bytes of slots
    sure: int  # see ByteRecipe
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


LEVELS = {
    1: Tokens(contexts=2, table_bits=22, sure=750, shortest=0, depth=16, rounds=2),
    2: Tokens(contexts=3, table_bits=22, sure=600, shortest=0, depth=16, rounds=2),
    3: Tokens(contexts=4, table_bits=22, sure=500, room=1),
    4: Tokens(contexts=4, table_bits=23, sure=400),
    5: Tokens(contexts=5, table_bits=23, sure=300),
    6: Tokens(contexts=6, table_bits=24, sure=200),
    7: Tokens(contexts=9, table_bits=26, sure=60, room=8),
    8: Tokens(
        contexts=12, table_bits=26, sure=30, room=16, shortest=1 << 20, trusted=False, depth=64, rounds=5
    ),
    9: Tokens(
        contexts=12,
        table_bits=27,
        sure=10,
        room=32,
        shortest=1 << 20,
        allowance=105,
        trusted=False,
        depth=64,
        rounds=8,
    ),
}
