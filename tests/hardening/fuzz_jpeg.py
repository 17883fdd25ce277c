"""Damage JPEG files, and what the transform makes of them. Run with KKT_CHECKED=1.

Whatever the forward direction accepts must be rebuilt exactly, and the inverse may raise only CorruptError.
A case depends only on its number, so `fuzz_jpeg.py 1 N` repeats case N.
"""

import contextlib
import functools
import random
import sys

import jpegs

from kkt_compress.errors import CorruptError
from kkt_compress.models.transforms import jpeg

SOURCES = 60
TELLING_BYTES = (0, 1, 0x0F, 0x10, 0x11, 0x3F, 0x44, 0x7F, 0xD0, 0xDA, 0xF0, 0xFF)


@functools.cache
def source(number):
    rng = random.Random(number)
    size = rng.randint(1, 70), rng.randint(1, 70)
    if number % 2:
        options = {"quality": rng.choice([5, 75, 100]), "restart_marker_blocks": rng.choice([0, 0, 1, 5])}
        mode = rng.choice(["L", "RGB", "CMYK"])
        return jpegs.photo(*size, mode, number, progressive=rng.random() < 0.6, **options)
    return jpegs.written(
        rng.choice([jpegs.SEQUENTIAL, jpegs.SEPARATE, jpegs.PROGRESSIVE, jpegs.PROGRESSIVE]),
        [(rng.randint(1, 3), rng.randint(1, 3)) for _ in range(3)],
        size,
        interval=rng.choice([0, 0, 1, 6]),
        longest_run=rng.choice([1, 2, 0x7FFF]),
        pads=(0xFF,) if rng.randrange(8) else rng.randbytes(3),
        largest=rng.choice([1, 5, 16000]),
        seed=number,
    )


def damaged(rng, data):
    """A few edits, of which many fall just after a marker."""
    data = bytearray(data)
    for _ in range(rng.choice([0, 1, 1, 1, 2, 5])):
        at = rng.randint(0, len(data))
        if rng.random() < 0.4:
            at = data.find(0xFF, at // 2) + rng.randint(1, 14)
        old = data[at : at + 1]
        flipped = bytes(byte ^ 1 << rng.randrange(8) for byte in old)
        new = rng.choice([flipped, flipped, bytes([rng.choice(TELLING_BYTES)]), b"", old + rng.randbytes(2)])
        data[at : at + 1] = new
    return data[: rng.randint(0, len(data))] if rng.random() < 0.1 else data


def run_case(rng):
    """Whether anything was transformed."""
    files = [damaged(rng, source(rng.randrange(SOURCES))) for _ in range(rng.choice([1, 1, 3]))]
    data, starts = b"".join(files), [sum(map(len, files[:n])) + 2 for n in range(len(files))]
    assert all(0 <= group.start < group.stop <= len(data) for group in jpegs.find(data))
    result = jpeg.forward(memoryview(data), starts, jpegs.meter())
    if result is None:
        return False
    size, output, side = result
    assert jpegs.rebuilt(output, side, size) == data[:size]
    assert data.startswith(jpegs.rebuilt(output[: rng.randrange(len(output))], side, size, cut=True))
    for arguments in (
        (damaged(rng, output), side, size),
        (output, damaged(rng, side), size + rng.randint(0, 99)),
    ):
        with contextlib.suppress(CorruptError):
            jpegs.rebuilt(*arguments, cut=rng.random() < 0.2)
    return True


def main(count, first=0):
    transformed = 0
    for number in range(first, first + count):
        try:
            transformed += run_case(random.Random(number))
        except Exception as error:
            error.add_note(f"in case {number}")
            raise
    print(f"{count} cases passed, of which {transformed} were transformed")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
