"""Small, seeded inputs of each kind of data that the mixer knows."""

import json
import math
import random
import struct


def _words(rng, alphabet, count):
    return ["".join(rng.choices(alphabet, k=rng.randint(2, 8))) for _ in range(count)]


def _take(size, pieces):
    data = bytearray()
    for piece in pieces:
        data += piece
        if len(data) >= size:
            return bytes(data[:size])


def _forever(make):
    number = 0
    while True:
        yield make(number)
        number += 1


def prose(size, seed=0, alphabet="eeettaaoinshrdlucmfwyp"):
    rng = random.Random(seed)
    words = _words(rng, alphabet, 400)
    weights = [1 / rank for rank in range(1, 401)]
    sentences = _forever(
        lambda _: " ".join(rng.choices(words, weights, k=rng.randint(4, 14))).capitalize() + ".\n"
    )
    return _take(size, map(str.encode, sentences))


def wide(size, seed=0):
    return prose(size, seed, "ооееааинтсрвлкмдпу")


def utf16(size, seed=0):
    return prose(size, seed).decode().encode("utf-16")[:size]


def markup(size, seed=0):
    rng = random.Random(seed)
    words = _words(rng, "abcdefghilmnorstu", 60)

    def record(number):
        return {
            "id": number,
            "name": rng.choice(words),
            "tags": rng.sample(words, 2),
            "at": {"x": rng.randrange(99)},
        }

    return _take(size, _forever(lambda number: json.dumps(record(number), indent=2).encode() + b",\n"))


def table(size, seed=0, separator=",", ending="\n"):
    rng = random.Random(seed)
    towns = _words(rng, "abcdefghilmnorstu", 30)

    def row(number):
        town = rng.randrange(30)
        fields = 2020 + number // 900, number, f'"{towns[town]}"', round(rng.gauss(20, 3), 1), town * 37
        return (separator.join(map(str, fields)) + ending).encode()

    return _take(size, _forever(row))


def records(size, seed=0):
    rng = random.Random(seed)
    return _take(
        size,
        _forever(lambda n: struct.pack("<I5sBH7x", n, b"entry", rng.choice(b"abc"), rng.randrange(9999))),
    )


def dna(size, seed=0):
    return bytes(random.Random(seed).choices(b"ACGT", [3, 2, 2, 3], k=size))


def x86(size, seed=0, prefix=b""):
    """Moves, branches and calls of a few functions."""
    rng = random.Random(seed)
    functions, code = [rng.randrange(size) for _ in range(20)], bytearray()
    while len(code) < size:
        code += prefix + bytes(
            [rng.choice(b"\x8b\x89\x8d"), 0x45 + 8 * rng.randrange(4), 256 - 4 * rng.randint(1, 9)]
        )
        code += rng.choice(
            [b"\x85\xc0\x74\x05", b"\x0f\xb6\xc0", b"\x83\xc4\x08", b"\x0f\x84\x10\x01\0\0", b""]
        )
        opcode = rng.choice([b"\xe8", b"\xe8", b"\xe9", prefix + b"\x8d\x05"])
        code += opcode + struct.pack("<i", rng.choice(functions) - len(code) - len(opcode) - 4)
    return bytes(code[:size])


def x86_64(size, seed=0):
    return x86(size, seed, b"\x48")


def arm64(size, seed=0):
    rng = random.Random(seed)
    functions = [rng.randrange(size // 4 + 1) for _ in range(20)]

    def instruction(number):
        call = 0x94000000 | (rng.choice(functions) - number) % 2**26
        others = (
            top | rng.randrange(8) << 5 | rng.randrange(4) for top in (0xF9400000, 0xAA010000, 0x90000020)
        )
        return struct.pack("<I", rng.choice([call, *others]))

    return _take(size, _forever(instruction))


def image(size, seed=0, columns=120, channels=3, form="B", scale=1):
    """Streaks that run down the picture, and a little noise."""
    rng = random.Random(seed)
    row = [128.0] * columns

    def next_row(_):
        for x in range(columns):
            row[x] += (row[x - 1] - row[x]) * 0.03 + (128 - row[x]) * 0.002 + rng.gauss(0, 3)
        values = (
            min(max(v + 20 * c + rng.gauss(0, 0.7), 0), 255) * scale for v in row for c in range(channels)
        )
        return b"".join(struct.pack(form, int(value)) for value in values)

    for _ in range(100):
        next_row(0)
    return _take(size, _forever(next_row))


def sound(size, seed=0, width=2, order="little"):
    """Stereo, with clicks."""
    rng = random.Random(seed)

    def frame(time):
        tone = math.sin(time / 9.1) * 0.3 + math.sin(time / 23.7) * 0.2 + 0.4 * (time % 1009 == 500)
        values = (int((tone * gain + rng.gauss(0, 2e-4)) * 2 ** (8 * width - 1)) for gain in (1, 0.6))
        return b"".join(value.to_bytes(width, order, signed=True) for value in values)

    return _take(size, _forever(frame))


def binary(size, seed=0):
    rng = random.Random(seed)
    tokens = [rng.randbytes(rng.randint(1, 9)) for _ in range(200)]
    return _take(size, _forever(lambda _: rng.choice(tokens)))


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


KINDS = {
    kind.__name__: kind
    for kind in (
        prose,
        wide,
        utf16,
        markup,
        table,
        records,
        dna,
        x86,
        x86_64,
        arm64,
        image,
        sound,
        binary,
        noise,
    )
}


def mixture(size, seed=0):
    """Several kinds, `size` bytes of each, then a run and a repeat of the code."""
    parts = [kind(size, seed) for kind in (prose, x86, image, sound, noise)]
    return b"".join(parts) + bytes(size) + parts[1]
