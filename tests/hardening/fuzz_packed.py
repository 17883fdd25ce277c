"""Damaged files through the encoder, and damaged wrappers through the decoder: `fuzz_packed.py ROUNDS`.

Run it with KKT_CHECKED=1. The inner streams are stored, so that the time goes into the transforms.
Sequences and digits are also given scraps of text directly, which the search for sites would pass over.
"""

import collections
import contextlib
import random
import sys
import zlib

import jpegs
import samples
from packed_files import GZIP, ZLIB, deflated, png, wayward, zipped
from sequence_files import ENCODINGS, fasta, fastq, genome, mutated, other_strand

from kkt_compress import KktError
from kkt_compress.encoder import mix
from kkt_compress.encoder.packed import limits, sections
from kkt_compress.encoder.packed.follower import Follower
from kkt_compress.models import store
from kkt_compress.models.base import Settings, ignore_progress
from kkt_compress.models.transforms import digits, sequences
from kkt_compress.models.transforms.resizing import Kind, Meter
from kkt_compress.models.transforms.sequences.model import LEAST, MOST, Effort, most_index_bits
from kkt_compress.models.wrapper import MODEL, header

SETTINGS = Settings()
TEXT = samples.prose(9000) + bytes(600) + samples.noise(300) + samples.records(2000)
MAX_WORK = 1 << 28
DAMAGED_COPIES = 6
SCRAPS = (
    b"\n",
    b"\r\n",
    b"\r",
    b"+",
    b"+\n",
    b"@a:1\n",
    b"+a:1\n",
    b">",
    b"NNNN",
    b"acgu",
    b"=",
    b"\\/",
    b" ",
    b"\0",
)


def packed_file(rng, depth=0):
    data = TEXT[rng.randrange(len(TEXT) - 500) :] if depth or rng.randrange(3) else packed_file(rng, 1) * 2
    kind = rng.randrange(9)
    if kind == 8:
        return jpegs.photo(48, 40, seed=rng.random(), quality=95, progressive=rng.randrange(2))
    if kind == 5:
        return rng.choice([*ENCODINGS.values()])(data)
    if kind == 6:
        options = rng.choice((b"\n", b"\r\n")), rng.randrange(2), rng.randrange(2)
        return fastq(40, rng.randint(40, 90), rng.random(), *options)
    if kind == 7:
        bases = genome(2500, rng.random())
        strains = bases, other_strand(mutated(bases, 15)), b"N" * 99 + bases[:700].lower() + b"AC" * 99
        return fasta(*strains, width=rng.randint(32, 3000), ending=rng.choice((b"\n", b"\r\n")))
    if kind == 0:
        return png(
            rng.randint(1, 30), rng.randint(1, 20), rng.randint(1, 4), rng.random(), rng.randint(9, 900)
        )
    if kind == 1:
        return deflated(b"")[:10] + wayward(data[:2500], rng.random())
    if kind == 2:
        return zipped(data, data[:700])
    options = (
        rng.choice((GZIP, ZLIB, 9)),
        rng.randint(1, 9),
        rng.randint(0, zlib.Z_FIXED),
        rng.choice((None, 400)),
    )
    return deflated(data, rng.randrange(10), *options)


def damaged(rng, data, reach):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(min(reach, len(data)))
        data[place] = rng.choice((0, 255, rng.randrange(256), data[place] ^ 1 << rng.randrange(8)))
    return bytes(data)


def decode(parameters, payload, size, method):
    MODEL.decode_memory(parameters, size)
    if MODEL.decode_work(parameters, size) < MAX_WORK:
        method(parameters, payload, size, ignore_progress)


def attack_decoder(rng, coded, size):
    first, *others = header.read(coded.parameters, size)
    parameters = list(header.write([first._replace(steps=first.steps + (1 << 22)), *others]))
    payload = damaged(rng, coded.payload, rng.choice((first.side.payload_size or 1, len(coded.payload))))
    if rng.randrange(4) == 0:
        place = rng.randrange(len(parameters))
        parameters[place] = rng.choice(
            (0, 1, parameters[place] + 1, parameters[place] // 2, 1 << rng.randrange(64))
        )
    with contextlib.suppress(KktError):
        decode(tuple(parameters), payload, size, MODEL.decode)
    with contextlib.suppress(KktError):
        decode(tuple(parameters), payload[: rng.randrange(len(payload))], size, MODEL.decode_partial)


def spliced(rng, text):
    """With parts of it cut out, repeated, or replaced by scraps."""
    for _ in range(rng.choice((0, 1, 3, 20))):
        start = rng.randint(0, len(text))
        stop = start + rng.choice((0, 1, 1, 40))
        text = text[:start] + rng.choice((*SCRAPS, b"", text[start // 2 : start][:200])) + text[stop:]
    return text[: rng.randint(0, len(text))] if rng.randrange(3) == 0 else text


def check_inverse(rng, transform, original, output, side, steps):
    def rebuilt(output, side, cut=False, size=None, steps=MAX_WORK):
        target = memoryview(bytearray(size or len(original)))
        meter = Meter(steps, ignore_progress)
        return target[: transform.inverse(memoryview(output), memoryview(side), target, cut, meter)]

    assert rebuilt(output, side, steps=steps) == original
    if not output:
        return
    assert original.startswith(rebuilt(output[: rng.randrange(len(output))], side, cut=True))
    for arguments in (
        (damaged(rng, output, len(output)), side),
        (rng.randbytes(len(output)), side),
        (output, damaged(rng, side, len(side))),
    ):
        with contextlib.suppress(KktError):
            rebuilt(*arguments, cut=rng.randrange(4) == 0, size=rng.choice((None, rng.randint(1, 9999))))


def run_sequences(rng):
    """The encoder never runs this inverse, so here it must be seen to lose nothing."""
    ending, bases = rng.choice((b"\n", b"\r\n")), genome(rng.randint(1, 300), rng.random())
    reads = fastq(rng.randint(1, 5), rng.randint(42, 60), rng.random(), ending, rng.randrange(2), True)
    strains = fasta(bases, other_strand(bases), bases * 2, width=rng.randint(1, 90), ending=ending)
    text = spliced(rng, b"".join(rng.choices((reads, strains), k=2)))
    census, output = sequences.census_of(memoryview(text)), memoryview(bytearray(2 * len(text)))
    census.stop = rng.choice((census.stop, len(text), rng.randint(0, len(text))))
    effort = Effort(*map(rng.randint, LEAST, MOST._replace(index_bits=most_index_bits(census.stop))))
    if not census.stop or not (
        coded := sequences.forward(memoryview(text), census, effort, output, jpegs.meter())
    ):
        return False
    length, side, steps = coded
    check_inverse(rng, sequences, text[: census.stop], output[:length], side, steps)
    return True


def run_digits(rng):
    encodings = rng.choices([*ENCODINGS.values()], k=3)
    text = spliced(rng, b" ".join(encode(TEXT[rng.randrange(9700) :][:400]) for encode in encodings))
    output = memoryview(bytearray(len(text)))
    size, length, side = digits.forward(memoryview(text), output)
    if size:
        check_inverse(rng, digits, text[:size], output[:length], side, 0)
    return size > 0


def run_blocks(rng):
    """The transforms that the blocks came to use."""
    follower, kinds = Follower(), set()
    data = b"".join(packed_file(rng) for _ in range(rng.randint(1, 3)))
    data = memoryview(damaged(rng, data, len(data)) if rng.randrange(2) else data)
    cut = rng.choice((len(data), rng.randrange(1, len(data))))
    for block in filter(None, (data[:cut], data[cut:])):
        bounds = limits.limits_for(SETTINGS, len(block))
        rooms = [min(room, rng.choice((room, 6000))) for room in bounds.rooms]
        bounds = bounds._replace(rooms=rooms, payload=bounds.pool, memory=bounds.memory + bounds.pool)
        way_in = follower.way_into(block, last=False)
        if wrapped := sections.wrap(block, SETTINGS, bounds, way_in, ignore_progress):
            coded = wrapped.coded
            assert MODEL.decode(coded.parameters, coded.payload, len(block), ignore_progress) == block
            start = coded.payload[: rng.randrange(len(coded.payload))]
            partial = MODEL.decode_partial(coded.parameters, start, len(block), ignore_progress).start
            assert block[: len(partial)] == partial
            for _ in range(DAMAGED_COPIES):
                attack_decoder(rng, coded, len(block))
            kinds.update(*(section.extents for section in header.read(coded.parameters, len(block))))
    return kinds


def main(rounds):
    mix.ENCODER.encode = store.MODEL.encode
    reached = collections.Counter()
    for seed in range(rounds):
        rng = random.Random(seed)
        try:
            kinds = run_blocks(rng)
            reached.update(kind.name for kind in kinds)
            reached.update(wrapped=bool(kinds), sequences=run_sequences(rng), digits=run_digits(rng))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    print(f"{rounds} rounds passed, which reached {dict(reached)}")
    assert all(reached[name] > rounds // 3 for name in ("wrapped", "sequences", "digits")), reached
    assert all(reached[kind.name] > rounds // 50 for kind in Kind), reached


if __name__ == "__main__":
    main(int(sys.argv[1]))
