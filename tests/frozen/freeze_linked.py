"""Makers of the frozen archives of models 16 to 18. See `freeze.py`."""

import gzip
import random
import struct
from functools import partial

import linked_blocks
import samples
from freeze import FIELDS, RECORDS, TEXT, bytewise, chosen, edited, joined
from linked_blocks import dictionary_block, framed, long_block, ordinary, patch_block, program, stored

from kkt_compress import Dictionary
from kkt_compress.models.linked import dictionary
from kkt_compress.models.linked.copies import Copy
from kkt_compress.models.mix import presets
from kkt_compress.models.mix.recipe import Modelled, Plan, Preset, Raw

SAMPLE = samples.prose(150)
WAYS = range(1 + len(dictionary.EFFORTS) * dictionary.PRESETS)


def streams(blocks):
    """Each block as a stream of its own."""
    return joined(framed([block]) for block in blocks)


def repeats():
    """Copies from both ends of a source, from as far as the reach, and past a block of another model."""
    first, other, third = samples.prose(100), samples.noise(20), samples.table(60)
    listed = [Copy(0, 100, -180), Copy(100, 8, -8), Copy(111, 8, -60), Copy(119, 119, 0), Copy(240, 9, 100)]
    start = first + third[-8:] + b"gap" + third[:8]
    last = start * 2 + b"--" + start[100:109] + b"end"
    stream = [
        long_block(first, reach=180),
        (other, stored(other)),
        long_block(third, reach=180, code_rest=ordinary),
        long_block(last, listed, (180, 60), reach=180, code_script=partial(ordinary, model="kt")),
    ]
    whole = [long_block(first, reach=1 << 40), long_block(first, [Copy(0, 100, -100)], (100,), 1 << 40)]
    wrapped = gzip.compress(samples.prose(1500), mtime=0)
    return joined(map(framed, [stream, whole, [long_block(wrapped, reach=1, code_rest=ordinary)]]))


def random_blocks(make, count):
    return joined(framed(make(random.Random(seed))) for seed in range(count))


def random_patches():
    base = samples.x86_64(120) + samples.prose(60) + samples.arm64(120)
    return *random_blocks(lambda rng: [linked_blocks.random_patch(rng, base)], 24), base


def plain_patches():
    """Without priming: only copies, only a rest, and either as the rest of model 16."""
    data, listed = SAMPLE[50:] + samples.table(200) + SAMPLE[:8], [Copy(0, 100, 50), Copy(300, 8, 0)]
    in_patch = patch_block(
        SAMPLE, data, listed, code_script=partial(ordinary, model="kt"), code_rest=ordinary
    )
    blocks = [
        patch_block(SAMPLE, SAMPLE, [Copy(0, len(SAMPLE), 0)]),
        patch_block(SAMPLE, b"x"),
        in_patch,
        long_block(data + data[:40], [Copy(len(data), 40, 0)], code_rest=lambda _: in_patch[1]),
    ]
    return *streams(blocks), SAMPLE


def addresses():
    """A program that has moved apart, and words that change at both ends of the base."""
    base, data = program(0), program(200)
    listed = [Copy(0, 2000, 0, 1), Copy(2200, 2000, 2000, 1)]
    ends = b"\xff" + base[1:7] + b"\xfe" + base[-12:-5] + b"\1\2\3\4\5" + base[100:108] + base[:8]
    cut_words = [Copy(0, 8, 0, 1), Copy(8, 12, len(base) - 12, 1), Copy(20, 8, 100), Copy(28, 8, 0, 1)]
    return *streams([patch_block(base, data, listed), patch_block(base, ends, cut_words)]), base


def edit_extremes():
    """Counts at their limits, sums out of range both ways, keys that share a place, and a larger table."""
    rng = random.Random(0)
    words = [rng.choice([0, 1 << 22, 1 << 24, 0xFFFFFF00]) + rng.randrange(256) for _ in range(100)]
    base = struct.pack("<100I", *words) + bytes(2000)
    moved = struct.pack("<100I", *(word + rng.choice([5, 5, 0x1FF]) & 0xFFFFFFFF for word in words))
    data = moved + bytes(14_000) + b"\x55" * 2000
    listed = [Copy(0, 400, 0, 1), *(Copy(start, 2000, 400, 1) for start in range(400, len(data), 2000))]
    return *framed([patch_block(base, data, listed)]), base


def primed_code(kind, transform, automaton):
    """Two recipes with a transform each cut the excerpts and a gap, at places that are not aligned."""
    base, new = kind(500), kind(400, 1)
    data = new[:151] + base[32:101] + base[101:140] + new[151:] + base[400:420] + new[:60]
    listed = [Copy(151, 69, 32), Copy(508, 20, 400)]
    recipe = bytewise("state,s1-2 expected,length,misses", sure=0, transform=transform, automaton=automaton)
    pieces = Raw(1), Modelled(150, 0), Modelled(529, 1), Modelled(334 + len(data) - 680, 0)
    plan = Plan(14, 10, (recipe, recipe._replace(sure=300)), pieces)
    return *framed([patch_block(base, data, listed, [range(4, 51), range(80, 367)], plan)]), base


def primed_words():
    """What each word of the mixer makes of the bytes that it passes over."""
    base, new = samples.table(300), samples.table(200, 1)
    data = new[:70] + base[20:90] + new[70:150] + base[200:230] + new[150:]
    listed = [Copy(70, 70, 20), Copy(220, 30, 200)]
    recipes = bytewise(TEXT), bytewise(FIELDS, separator=ord(",")), bytewise(RECORDS, stride=19)

    def primed(recipe, primer):
        plan = Plan(12, 8, (recipe,), (Raw(1), Modelled(primer + len(data) - 1, 0)))
        return patch_block(base, data, listed, [range(primer)], plan)

    blocks = [*(primed(recipe, 150) for recipe in recipes), primed(presets.recipe(Preset(0, 3)), 2)]
    return *streams(blocks), base


def ways():
    given, data = Dictionary(SAMPLE), samples.prose(40, 1) + SAMPLE[-30:] + b"\0\xff"
    blocks = [dictionary_block(given, way, data, ordinary) for way in WAYS]
    blocks += [dictionary_block(given, 1, b"x"), long_block(data, code_rest=lambda _: blocks[2][1])]
    return *joined([streams(blocks), framed([blocks[1], blocks[1]])]), SAMPLE


def empty_reference():
    data = samples.prose(60)
    return *streams([dictionary_block(Dictionary(b""), 1, data), patch_block(b"", data)]), b""


def large():
    """Past the limits of a primer and of the edits' table. It all repeats, so it is cheap to keep."""
    reference = samples.table(300) + edited(samples.prose(2000), dictionary.MAX_PRIMER, 100)
    given, size = Dictionary(reference), dictionary.MAX_SIZE
    blocks = [dictionary_block(given, 1, edited(samples.prose(2000), size, 100))]
    blocks += [dictionary_block(given, way, reference[:900]) for way in (6, 11)]
    for length in (size // 8, size // 2, size):
        data = edited(reference[7 : 7 + length], length, 50)
        blocks.append(patch_block(reference, data, [Copy(0, length, 7, 1)]))
    return *streams(blocks), reference


def chosen_patch():
    base = program(0, 1000) + samples.markup(8000)
    data = program(48, 1000) + samples.x86_64(70_000) + edited(samples.markup(8000), 8000, 20)
    return *chosen(data, patch_from=base), base


def chosen_dictionary():
    given, data = samples.table(5000), samples.table(3000, 1)
    return *joined(
        chosen(data * 3, level=n, dictionary=given, long=True, block_size=4096) for n in (1, 9)
    ), given


MAKERS = {
    "linked-repeats": repeats,
    "linked-random-repeats": partial(random_blocks, linked_blocks.random_long_stream, 12),
    "linked-plain-patches": plain_patches,
    "linked-random-patches": random_patches,
    "linked-addresses": addresses,
    "linked-edit-extremes": edit_extremes,
    "linked-primed-x86": partial(primed_code, samples.x86, 1, 1),
    "linked-primed-x86-64": partial(primed_code, samples.x86_64, 2, 2),
    "linked-primed-arm64": partial(primed_code, samples.arm64, 3, 0),
    "linked-primed-words": primed_words,
    "linked-ways": ways,
    "linked-empty-reference": empty_reference,
    "long-linked-large": large,
    "long-linked-repeats": lambda: chosen(
        edited(samples.prose(9000), 300_000, 200), long=True, block_size=8192
    ),
    "long-linked-patch": chosen_patch,
    "long-linked-dictionary": chosen_dictionary,
}
