"""Damage our own archives, repair their CRCs, and decode them. Run with KKT_CHECKED=1.

A case must give the original bytes or a KktError. It depends only on its number, so `fuzz_decoder.py 1 N`
repeats case N.
"""

import collections
import faulthandler
import functools
import io
import random
import sys
from typing import NamedTuple

import plans
import samples
import vocabularies
import xxhash
from archives import flipped, forge

from kkt_compress import KktError, compress, decompress, encoder
from kkt_compress.models import REGISTRY, by_name, mix
from kkt_compress.models.base import Settings
from kkt_compress.native.runtime.kernel import Kernel
from kkt_compress.streams.jobs import list_blocks

MEMORY_LIMIT = 64 << 20
PATIENCE = 120  # seconds for a case, which may have to compile a kernel
CASES_PER_ORIGINAL = 50
LONGEST = 1 << 14
# A valid block of these models can take minutes.
SLOW = {"willems": 64, "shamir-merhav": 64, "willems-quadratic": 12}
LONGEST_BY_MODEL = {by_name(name).number: size for name, size in SLOW.items()}
EXACT = [
    *((entry.name, {}) for entry in REGISTRY if entry.module.startswith("exact.")),
    *((name, {"symbols": "bytes"}) for name in ("kkt", "kt", "dirichlet", "plugin", "nml")),
    *(("kkt", {"order": order}) for order in (7, 28)),
    *(("ctw", {"depth": depth}) for depth in (3, 48)),
]


class Block(NamedTuple):
    model: int
    parameters: tuple
    payload: bytes
    size: int
    version: int = 1
    flags: int = 1


@functools.lru_cache(maxsize=1)
def original(number):
    """A valid block and its bytes: from a random plan, from the planner, or from an exact model."""
    rng = random.Random(number)
    if number % 2:
        plan, data = {1: plans.in_order, 3: vocabularies.block}.get(number % 8, plans.block)(rng, 150)
        if coded := plans.encode(plan, data):
            return Block(mix.IN_ORDER_NUMBER if plan.in_order else mix.NUMBER, *coded, len(data)), data
    name, options = EXACT[number // 4 % len(EXACT)] if number % 4 == 0 else ("mix", {})
    size = rng.randint(1, SLOW.get(name, 400))
    if name == "mix" and rng.random() < 0.1:
        size += 8000  # enough for strides and samples to be found
    data = rng.choice(list(samples.KINDS.values()))(size + 40, number)[:size]
    coded = encoder.by_name(name).encode(data, Settings(name, rng.randint(1, 9), **options), lambda _: None)
    return Block(coded.model, coded.parameters, bytes(coded.payload), size), data


def other_number(rng, number):
    edge = (1 << rng.choice([rng.randint(0, 10), rng.randint(0, 64)])) - rng.randrange(2)
    one_bit = number ^ 1 << rng.randrange(number.bit_length() + 1)
    return rng.choice([0, number - 1, number + 1, rng.randint(0, number), one_bit, one_bit, edge]) % 2**64


def change_payload(rng, block):
    payload = block.payload or b"\0"
    start, length = rng.randrange(len(payload)), rng.choice([1, 4, 64, 1000])
    filler = rng.choice([b"", bytes(length), b"\xff" * length, rng.randbytes(length)])
    spliced = payload[:start] + filler + payload[start + rng.choice([0, length]) :]
    return block._replace(payload=rng.choice([spliced, spliced, flipped(payload, 8 * start + length % 8)]))


def change_parameter(rng, block):
    numbers = list(block.parameters) or [0]
    place = rng.randrange(len(numbers))
    other = other_number(rng, numbers[place])
    numbers[place : place + 1] = rng.choices([[other], [], [other, numbers[place]]], [14, 1, 1])[0]
    return block._replace(parameters=tuple(numbers))


def change_recipe(rng, block):
    """Give the payload to another valid recipe, and let the last piece run on."""
    if block.model != mix.NUMBER:
        return change_payload(rng, block)
    try:
        plan = mix.header.read(block.parameters, min(block.size, LONGEST))
    except KktError:
        return block
    recipes = tuple(plans.recipe(rng) if rng.random() < 0.5 else recipe for recipe in plan.recipes)
    last, more = plan.pieces[-1], rng.choice([0, 0, 24, 1200])
    plan = plan._replace(
        recipes=recipes, pieces=(*plan.pieces[:-1], last._replace(length=last.length + more))
    )
    return block._replace(parameters=mix.header.write(plan), size=(block.size + more) % 2**64)


def change_field(rng, block):
    name = rng.choices(["size", "model", "version", "flags"], [8, 6, 1, 1])[0]
    return block._replace(**{name: other_number(rng, getattr(block, name))})


CHANGES = {change_payload: 5, change_parameter: 4, change_recipe: 2, change_field: 1}


def damaged(rng, block, data):
    """An archive, its original bytes, and a limit on its output. The block may follow an intact one."""
    for change in rng.choices(list(CHANGES), CHANGES.values(), k=rng.choice([1, 1, 1, 2, 3])):
        block = change(rng, block)
    lead, archive, link = b"", b"", {}
    if rng.random() < 0.2:
        lead, archive = b"lead", forge(b"lead", flags=0)
        link = {"offset": len(lead), "previous": xxhash.xxh64_intdigest(lead) % 2**32}
    checksum = xxhash.xxh64_intdigest(data, link.get("previous", 0)) % 2**32
    archive += forge(**block._asdict(), **link, checksum=checksum)
    if rng.random() < 0.05:
        archive += compress(b"")
    return archive, lead + data, len(lead) + LONGEST_BY_MODEL.get(block.model, LONGEST)


def outcome(archive, data, output_limit):
    try:
        result = decompress(archive, threads=1, memory_limit=MEMORY_LIMIT, output_limit=output_limit)
    except KktError as error:
        return type(error).__name__
    assert result == data, "wrong bytes"
    return "intact"


def describe(archive):
    """What a listing does."""
    try:
        return [block.describe() for block in list_blocks(io.BytesIO(archive))]
    except KktError:
        return None


def watch_kernels():
    """A list that gains each kernel that is called."""
    called, call = [], Kernel.__call__

    def watched(kernel, *arguments):
        called.append(kernel)
        return call(kernel, *arguments)

    Kernel.__call__ = watched
    return called


def main(count, first=0):
    faulthandler.enable()
    called, outcomes, reached = watch_kernels(), collections.Counter(), 0
    for number in range(first, first + count):
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        case = damaged(random.Random(f"case {number}"), *original(number // CASES_PER_ORIGINAL))
        called.clear()
        try:
            outcomes[outcome(*case)] += 1
            if number % 4 == 0:
                describe(case[0])
        except Exception as error:
            error.add_note(f"in case {number}")
            raise
        reached += any(kernel is not mix.machine.EDGE for kernel in called)
        if (number + 1) % 10_000 == 0:
            print(f"passed case {number}", flush=True)
    print(f"{count} cases, {reached} reached a model's kernel: {dict(outcomes.most_common())}")
    assert count < 1000 or reached > count / 2


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
