"""What each level spends on text that it codes as tokens."""

from typing import NamedTuple


class Tokens(NamedTuple):
    contexts: int
    sure: int  # see ByteRecipe
    room: int = 2  # bytes of slots for each token in each context, before rounding up to a power of two
    allowance: int = (
        104  # percent of the cost of bytes that a sample may take, which pays more for its vocabulary
    )
    trusted: bool = True  # text that is plainly words needs no trial
    least: int = 8  # times that a word must occur to join the vocabulary
    depth: int = 32  # places at which each token's neighbours are sampled; a power of two
    rounds: int = 3  # of moving tokens between the children of a node of their tree


LEVELS = {
    1: Tokens(contexts=2, sure=750, depth=16, rounds=2),
    2: Tokens(contexts=3, sure=600, depth=16, rounds=2),
    3: Tokens(contexts=3, sure=400),
    4: Tokens(contexts=4, sure=400),
    5: Tokens(contexts=5, sure=300),
    6: Tokens(contexts=6, sure=200),
    7: Tokens(contexts=8, room=8, sure=60),
    8: Tokens(contexts=12, room=16, trusted=False, allowance=101, sure=20, depth=64, rounds=5),
    9: Tokens(contexts=20, room=32, trusted=False, allowance=100, sure=4, depth=64, rounds=8),
}
