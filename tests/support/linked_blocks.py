"""Linked blocks with anything that their format can say, whether or not the encoder would choose it.

A block here is a pair: its original, and its `Coded`. `framed` makes a stream of some.
"""

import io
import itertools
import random
import struct

import plans
import samples
import xxhash
from archives import forge

import kkt_compress as kkt
from kkt_compress.models import DICTIONARY, LONG, PATCH, mix
from kkt_compress.models.base import Coded, ignore_progress
from kkt_compress.models.linked import copies, dictionary, edits, long, patch
from kkt_compress.models.linked.copies import MIN_LENGTH, Copy
from kkt_compress.models.linked.gaps import TRANSFORMS_TAKEN, PrimedGaps, with_primer
from kkt_compress.models.linked.nested import Nested
from kkt_compress.models.mix import header
from kkt_compress.models.mix.pieces import SLACK
from kkt_compress.models.mix.recipe import ByteRecipe, Modelled, Plan, Raw


def framed(blocks):
    """The original and the archive."""
    original, archive, previous = b"", b"", 0
    for number, (data, (model, parameters, payload)) in enumerate(blocks, start=1):
        checksum = xxhash.xxh64_intdigest(data, previous) % 2**32
        link = {"flags": int(number == len(blocks)), "offset": len(original) or None, "previous": previous}
        archive += forge(
            bytes(payload), model=model, parameters=parameters, size=len(data), checksum=checksum, **link
        )
        original, previous = original + data, checksum
    return original, archive


def stored(data):
    return Coded(0, (), data)


def ordinary(data, **options):
    """What the encoder makes of `data`."""
    archive = kkt.compress(data, **options)
    (block,) = kkt.blocks(io.BytesIO(archive))
    return Coded(block.header.model, block.header.parameters, archive[block.payload_position :])


def nested(data, code):
    if not data:
        return Nested(0), b""
    coded = code(bytes(data))
    return Nested.of(len(data), coded), bytes(coded.payload)


def long_block(data, listed=(), sources=(), reach=1 << 20, code_script=stored, code_rest=stored):
    script, script_payload = nested(copies.write(listed), code_script)
    rest, payload = nested(copies.gather(memoryview(data), listed), code_rest)
    layout = long.Layout(reach, tuple(sources), len(listed), script, rest)
    return data, Coded(LONG, layout.numbers(), script_payload + payload)


def edits_payload(base, data, listed):
    edited = sum(copy.length for copy in listed if copy.edited)
    if not edited:
        return b""
    payload = bytearray(4 * edited + SLACK)
    coder = edits.EditCoder(base, data, payload, edited, decoding=False)
    list(coder.run(listed))
    return bytes(payload[: coder.finish()])


def patch_block(base, data, listed=(), excerpts=(), plan=None, code_script=stored, code_rest=stored):
    """With `excerpts`, `plan` codes the gaps."""

    def primed(_):
        buffer = with_primer(memoryview(base), excerpts, len(data))
        buffer[-len(data) :] = data
        payload = PrimedGaps(plan, buffer, listed, excerpts).encode(ignore_progress)
        return Coded(mix.NUMBER, header.write(plan), payload)

    script, script_payload = nested(patch.write_script(listed, excerpts), code_script)
    rest, payload = nested(copies.gather(memoryview(data), listed), primed if excerpts else code_rest)
    edited, code = sum(copy.length for copy in listed if copy.edited), edits_payload(base, data, listed)
    counts = len(listed), len(excerpts), sum(map(len, excerpts)), edited, len(code)
    layout = patch.Layout(xxhash.xxh64_intdigest(base), len(base), *counts, script, rest)
    return data, Coded(PATCH, layout.numbers(), script_payload + code + payload)


def dictionary_block(given, way, data, code=stored):
    """`given` is a Dictionary, and `code` is for way 0."""
    if way == dictionary.UNPRIMED:
        stream, payload = nested(data, code)
    else:
        stream, payload = None, bytes(dictionary.encode(given, way, data, ignore_progress))
    return data, Coded(DICTIONARY, dictionary.write(given, way, stream), payload)


def program(padding, functions=200):
    """Functions with a call and an absolute address each, and `padding` bytes between the two halves."""
    rng, code = random.Random(1), bytearray()
    places = [20 * n + padding * (2 * n >= functions) for n in range(functions)]
    for place in places:
        code += bytes(place - len(code)) + rng.randbytes(10) + b"\xe8"
        code += struct.pack("<i", rng.choice(places) - len(code) - 4)
        code += b"\xb8" + struct.pack("<I", 0x8040000 + rng.choice(places))
    return bytes(code)


def some_bytes(rng, length):
    kind = rng.choice([samples.prose, samples.table, samples.x86, samples.x86_64, samples.arm64])
    return kind(length + 40, rng.random())[:length]


def changed(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([0, 1, 3, len(data) // 4])):
        data[rng.randrange(len(data))] = rng.randrange(256)
    return data


def _span(rng, size, longest):
    """The start and the length of a source in `size` bytes, often at one of their ends."""
    length = rng.choice([MIN_LENGTH, rng.randint(MIN_LENGTH, min(size, longest))])
    return rng.choice([0, size - length, rng.randint(0, size - length)]), length


def random_plan(rng, size):
    drawn = (plans.recipe(rng) for _ in itertools.count())
    recipes = [*itertools.islice((r for r in drawn if isinstance(r, ByteRecipe)), rng.randint(1, 3))]
    recipes = [r if r.preset else r._replace(transform=rng.choice(TRANSFORMS_TAKEN)) for r in recipes]
    edges = sorted({1, size, *(rng.randint(1, size) for _ in range(rng.randrange(5)))})
    pieces = [Modelled(b - a, rng.randrange(len(recipes))) for a, b in itertools.pairwise(edges)]
    return Plan(rng.choice([12, 16]), rng.choice([8, 12]), tuple(recipes), (Raw(1), *pieces))


def random_patch(rng, base, longest=60):
    """`base` has MIN_LENGTH bytes or more."""
    data, listed = bytearray(), []
    for _ in range(rng.randint(1, 8)):
        if rng.random() < 0.4:
            data += some_bytes(rng, rng.choice([1, rng.randint(1, longest)]))
            continue
        (source, length), edited = _span(rng, len(base), longest), rng.randrange(2)
        listed.append(Copy(len(data), length, source, edited))
        copied = base[source : source + length]
        data += changed(rng, copied) if edited else copied
    edges = sorted(rng.choice([0, len(base), rng.randrange(len(base))]) for _ in range(2 * rng.randrange(4)))
    excerpts = [*map(range, edges[::2], edges[1::2])]
    primer, has_gaps = sum(map(len, excerpts)), sum(copy.length for copy in listed) < len(data)
    if has_gaps and primer >= max(patch.MIN_PRIMER, len(excerpts)) and len(excerpts) <= len(data):
        return patch_block(base, bytes(data), listed, excerpts, random_plan(rng, primer + len(data)))
    return patch_block(base, bytes(data), listed)


def random_long_stream(rng, code_rest=stored, longest=60):
    """Blocks of model 16, among a few that are stored."""
    reach, blocks, held, offset = rng.choice([1, 3 * longest, long.MAX_REACH]), [], {}, 0
    for _ in range(rng.randint(1, 6)):
        if rng.random() < 0.15:
            data = some_bytes(rng, rng.randint(1, longest))
            blocks.append((data, stored(data)))
        else:
            earlier = {offset - start: data for start, data in held.items() if offset - start <= reach}
            earlier = {back: data for back, data in earlier.items() if rng.random() < 0.8}
            data, listed = _random_repeats(rng, earlier, longest)
            blocks.append(long_block(data, listed, earlier, reach, code_rest=code_rest))
            held[offset] = data
        offset += len(data)
    return blocks


def _random_repeats(rng, earlier, longest):
    data, listed = b"", []
    for _ in range(rng.randint(1, 5)):
        back, origin = rng.choice([(0, data), *earlier.items()])
        if len(origin) < MIN_LENGTH or rng.random() < 0.3:
            data += some_bytes(rng, rng.randint(1, longest))
        else:
            source, length = _span(rng, len(origin), longest)
            listed.append(Copy(len(data), length, source - back))
            data += origin[source : source + length]
    return data, listed


def random_archive(rng):
    """An original, its archive, and the reference that some of its blocks need."""
    reference = some_bytes(rng, rng.choice([MIN_LENGTH, 70, 200]))
    given = kkt.Dictionary(reference)

    def with_dictionary(data):
        return dictionary_block(given, rng.randrange(1 + dictionary.PRESETS), data)

    def code_rest(data):
        return patch_block(reference, data)[1] if rng.random() < 0.5 else with_dictionary(data)[1]

    kind = rng.randrange(6)
    if kind < 3:
        blocks = [random_patch(rng, reference) for _ in range(rng.randint(1, 2))]
    elif kind == 3:
        blocks = [with_dictionary(some_bytes(rng, rng.choice([1, 60])))]
    else:
        blocks = random_long_stream(rng, stored if kind == 4 else code_rest)
    return *framed(blocks), reference
