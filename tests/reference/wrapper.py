"""The wrapper of docs/format-wrapper.md, with its PNG transforms, in plain Python."""

import struct
from functools import partial

from . import container, deflate, digits, exact, jpeg_scans, mix, sequences
from .container import Cursor, crc32, require


def number(source):
    value = shift = 0
    while True:
        (byte,) = source.take(1)
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            return value


def undo_chunks(output, side, size):
    contents, original = Cursor(output), b""
    while side.left():
        length, count = number(side), number(side)
        for _ in range(count):
            chunk = b"IDAT" + contents.take(length)
            original += struct.pack(">I", length) + chunk + struct.pack(">I", crc32(chunk))
    return original


def undo_deflate(output, side, size):
    *habits, lead, window, trailer = (number(side) for _ in range(8))
    return deflate.rebuild(output, habits, lead, window, trailer, side.take(side.left()), size)


def forecast(kind, left, above, corner):
    nearest = min((left, above, corner), key=lambda byte: abs(left + above - corner - byte))
    return (0, left, above, (left + above) // 2, nearest)[kind]


def undo_filters(output, side, size):
    step, width = number(side), number(side)
    original, above = bytearray(), bytes(step + width)
    for start, kind in zip(range(0, len(output), width), side.take(side.left()), strict=True):
        row = bytes(step) + output[start : start + width]
        original.append(kind)
        original += bytes(
            row[x + step] - forecast(kind, row[x], above[x + step], above[x]) & 255 for x in range(width)
        )
        above = row
    return bytes(original)


def undo_sequences(output, side, size):
    effort = [number(side) for _ in range(5)]
    return sequences.Model(output, size, effort, [side.take(number(side)) for _ in range(2)]).text()


def undo_digits(output, side, size):
    return digits.undo(Cursor(output), side, number)


def undo_jpeg(output, side, size):
    return jpeg_scans.undo(output, side, number)


TRANSFORMS = {
    1: undo_chunks,
    2: undo_deflate,
    3: undo_filters,
    4: undo_jpeg,
    5: undo_sequences,
    6: undo_digits,
}


def undo_range(side, main):
    sizes, stages = [number(side)], []
    for _ in range(number(side)):
        undo, length = TRANSFORMS[number(side)], number(side)
        stages.append((undo, Cursor(side.take(number(side)))))
        sizes.append(length)
    data = main.take(sizes.pop())
    for (undo, own_side), size in zip(reversed(stages), reversed(sizes), strict=True):
        data = undo(data, own_side, size)
        require(len(data) == size, "a range's size")
    return data


def read_stream(numbers, payload):
    if not (length := next(numbers)):
        return Cursor(b"")
    payload_size, model, count = next(numbers), next(numbers), next(numbers)
    parameters = tuple(next(numbers) for _ in range(count))
    return Cursor(bytes(MODELS[model](parameters, payload.take(payload_size), length)))


def unpacked(length, words):
    source = Cursor(struct.pack(f"<{len(words)}Q", *words)[:length])
    while source.left():
        yield number(source)


def decode(parameters, payload, size):
    numbers = unpacked(parameters[1], parameters[2:]) if parameters[0] else iter(parameters[1:])
    payload, data = Cursor(bytes(payload)), b""
    while len(data) < size:
        stop = len(data) + next(numbers)
        for _ in range(2 * next(numbers) + 2):  # the limits, which a decoder without any can pass over
            next(numbers)
        side, main = read_stream(numbers, payload), read_stream(numbers, payload)
        while side.left():
            data += main.take(number(side))
            data += undo_range(side, main)
        data += main.take(main.left())
        require(len(data) == stop, "a section's size")
    return data


MODELS = {0: container.decode_stored, 1: mix.decode, 14: decode, 15: mix.decode_in_order}
MODELS |= {model: partial(exact.decode, model) for model in exact.MODELS}
