"""Give the planner odd inputs. Run with KKT_CHECKED=1.

Each must round-trip within the memory that the encoder asks for. A case depends only on its number, so
`fuzz_encoder.py 1 N` repeats case N.
"""

import functools
import random
import sys

import made_up_text
import number_arrays
import samples

from kkt_compress import compress, decompress
from kkt_compress.encoder import levels, planner
from kkt_compress.encoder.mix import ENCODER
from kkt_compress.models.base import MAX_PARAMETERS, Settings
from kkt_compress.models.mix import header, machine, pieces

THRESHOLDS = (8, 32, 512, 2048, 4096, 6000, 8192, 16384, 65536, 131072)
SOURCE_SIZE = 140_000
SOURCES = [
    *samples.KINDS.values(),
    functools.partial(samples.image, columns=211, channels=1, form=">H", scale=100),
    functools.partial(samples.image, columns=37, channels=4),
    functools.partial(samples.image, columns=19, channels=4, form="<I", scale=1 << 23),
    functools.partial(samples.sound, width=3, order="big"),
    functools.partial(samples.table, separator="|"),
    made_up_text.log,
    made_up_text.readings,
    lambda size: number_arrays.pack(number_arrays.field(size // 4), "float32", ">"),
    lambda size: number_arrays.pack(number_arrays.weights(size // 2), "bfloat16"),
    lambda size: number_arrays.awkward(size, random.Random(0), "float64", "<"),
]


@functools.cache
def source(number):
    return SOURCES[number](SOURCE_SIZE)


def awkward_length(rng):
    near = rng.choice(THRESHOLDS) + rng.choice([-1, 0, 1, rng.randint(-40, 40)])
    return max(rng.choice([near, near, rng.randint(1, 30_000)]), 1)


def repeated(unit, length):
    return (unit * (length // len(unit) + 1))[:length]


def part(rng, length, before):
    """A piece of a sample, a run, an earlier piece again, or records with a few edits."""
    choice = rng.randrange(10)
    if choice == 0:
        return repeated(
            rng.choice([b"\0", b"\xff", b"\n", b",\n", rng.randbytes(rng.randint(1, 40))]), length
        )
    if choice == 1 and before:
        return repeated(before[-rng.randint(1, len(before)) :], length)
    if choice == 2:
        edited = bytearray(repeated(rng.randbytes(rng.randint(1, 2 ** rng.randint(1, 14))), length))
        for place in range(0, length, rng.choice([7, 100, 4000, 4200])):
            edited[place] = rng.randrange(256)
        return edited
    return source(rng.randrange(len(SOURCES)))[rng.randint(0, SOURCE_SIZE - length) :][:length]


def odd_input(rng):
    data = bytearray()
    for _ in range(rng.choice([1, 1, 2, 2, 3, 5, 12])):
        data += part(rng, awkward_length(rng), data)
    return bytes(data[: rng.choice([len(data), awkward_length(rng)])])


def check_plan(data, level):
    """The plan fits a header, and the memory that was asked for it."""
    size = len(data)
    plan = planner.plan_for(data, levels.for_block(level, size))
    parameters = header.write(plan)
    assert len(parameters) <= MAX_PARAMETERS
    assert header.read(parameters, size) == plan._replace(tokenised=())
    buffers = size + pieces.SLACK + size * any(pieces.transforms_of(plan))
    buffers += sum(part.nbytes for text in plan.tokenised for part in text)
    assert machine.memory(plan, size, decoding=False) + buffers <= ENCODER.encode_memory(
        Settings(level=level), size
    )
    return plan


def main(count, first=0):
    total = 0
    for number in range(first, first + count):
        data, level = odd_input(random.Random(number)), 1 + number % 9
        total += len(data)
        try:
            check_plan(data, level)
            assert decompress(compress(data, level)) == data
        except Exception as error:
            error.add_note(f"in case {number}")
            raise
    print(f"{count} inputs of {total} bytes round-tripped")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
