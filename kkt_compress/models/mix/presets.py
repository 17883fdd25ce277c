"""Recipes that a header names in two small numbers, for inputs too short to spell one out.

These are part of the format: never edit one. A preset of size n takes the first n of its contexts, and a
selector for every three of them.
"""

import functools
from typing import NamedTuple

from .features import parse
from .recipe import ByteRecipe, Mixing, Modelled, Plan, Preset, Raw

MAX_SIZE = 15


class Menu(NamedTuple):
    contexts: str
    selectors: str
    hit_context: str
    match_length: int
    weight_rate: int  # both rates are shared out between the slots' weights and the selectors'
    bias_rate: int
    short: bytes = b""
    medium: bytes = b""


PRESETS = {
    "prose": Menu(
        "c1-2@2 word,c1@2 s1-3@2 c1-4@2 word,word1 c1 none@2 c1-3 s1-5,word offset,s1 word,s2 s1-6 word,c1-2"
        " word,word2,c1@2 c1,c3",
        "known s1 offset c1 c2",
        "expected,length,misses,s1",
        match_length=5,
        weight_rate=240,
        bias_rate=48,
        short=b"aeio tns",
        medium=b"uyhrlmwdcfgpbvkjxqz\n\r\t,.;:!?\"'-_ABCDEFGHIJKLMNOPQRSTUVWXYZ()[]{}<>=/0123456789+*#$%&@\\^`|~",
    ),
    "code": Menu(
        "word,c1-2@2 c1@2 c1-4@5 s1-3@2 s1-5,word none@5 word,word1-2,c1@5 c1-3 first,indent,word@5 c1,g1"
        " word,word1 c1-12@5 word,c1 word,word2,c1@5 s1-2,c1-2",
        "known s1 offset c1 s1-2",
        "expected,length,misses,s1",
        match_length=5,
        weight_rate=280,
        bias_rate=110,
    ),
    "wide": Menu(
        "c1-2@2 word,c1@2 none@2 c1-4 c1,c3 s1-3 c1-6@2 c2 word,s1-3 c1 c1-8 s1-6 c1-7@2 word,c1-2 c1-5",
        "found c1 c2 expected none",
        "expected,length,c1",
        match_length=8,
        weight_rate=260,
        bias_rate=56,
    ),
    "binary": Menu(
        "c1@5 c1-2 c2,c4@2 none@5 c1,c2-3:1@2 c1,c4-5,c8 c2-3 expected,length,c1-2 c4,c8 c1-4:1 c1,c3 c5-8"
        " word,c1 c4 c2@2",
        "known c2 c1 length,misses s1-2",
        "expected,length,misses,s1",
        match_length=5,
        weight_rate=240,
        bias_rate=120,
    ),
}
NAMES = tuple(PRESETS)  # by number


@functools.cache
def recipe(preset: Preset) -> ByteRecipe:
    menu = PRESETS[NAMES[preset.number]]
    contexts = tuple(map(parse, menu.contexts.split()[: preset.size]))
    selectors = tuple(map(parse, menu.selectors.split()[: preset.size // 3]))
    shares = 1 + max(len(selectors), 1)
    mixing = Mixing(contexts, selectors, menu.weight_rate // shares, menu.bias_rate // shares)
    sure = 256 // preset.size**2
    return ByteRecipe(
        mixing,
        parse(menu.hit_context),
        menu.match_length,
        sure,
        short=menu.short,
        medium=menu.medium,
        preset=preset,
    )


def plan(preset: Preset, size: int) -> Plan:
    """The whole of a block, of two bytes or more, in one preset."""
    table_bits = min(max((size * preset.size).bit_length() + 5, 12), 24)
    index_bits = min(max(size.bit_length() + 1, 8), 20)
    return Plan(table_bits, index_bits, (recipe(preset),), (Raw(1), Modelled(size - 1, 0)))
