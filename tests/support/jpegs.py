"""JPEG files for tests: from Pillow, and from a plain writer that makes the choices Pillow never would."""

import io
import itertools
import math
import random
import struct

from PIL import Image, ImageChops, ImageFilter

from kkt_compress.encoder.packed.pictures import START_OF_IMAGE, group_at
from kkt_compress.models.base import ignore_progress
from kkt_compress.models.transforms import jpeg
from kkt_compress.models.transforms.resizing import Meter

SEQUENTIAL = [((0, 1, 2), 0, 63, 0, 0)]  # each scan: components, first, last, high bit, low bit
SEPARATE = [((0,), 0, 63, 0, 0), ((1, 2), 0, 63, 0, 0)]
PROGRESSIVE = [
    ((0, 1, 2), 0, 0, 0, 1),
    ((0,), 1, 5, 0, 2),
    ((1,), 1, 63, 0, 1),
    ((0,), 6, 63, 0, 2),
    ((2,), 1, 63, 0, 0),
    ((0,), 1, 63, 2, 1),
    ((0, 1, 2), 0, 0, 1, 0),
    ((1,), 1, 63, 1, 0),
    ((0,), 1, 63, 1, 0),
]


def photo(width=160, height=120, mode="RGB", seed=0, **options):
    """Clouds with some grain, as Pillow saves them."""
    rng, bands = random.Random(seed), Image.getmodebands(mode)

    def noise(scale):
        size = math.ceil(width / scale), math.ceil(height / scale)
        small = Image.frombytes(mode, size, rng.randbytes(size[0] * size[1] * bands))
        return small.resize((width, height), Image.Resampling.BICUBIC)

    picture = ImageChops.blend(noise(20), noise(3).filter(ImageFilter.SMOOTH), 0.3)
    picture.save(file := io.BytesIO(), "JPEG", **options)
    return file.getvalue()


def segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def with_thumbnail(data, thumbnail):
    return data[:2] + segment(0xE1, b"Exif\0\0" + thumbnail) + data[2:]


def _bits(value, count):
    return f"{value & (1 << count) - 1:0{count}b}" if count else ""


def _signed(symbol, value):
    size = abs(value).bit_length()
    return _bits(symbol | size, 9) + _bits(value - (value < 0), size)


class _Interval:
    """The bits between two restart markers. Each symbol is its own code, in nine bits."""

    def __init__(self, scan, longest_run):
        _, self.first, self.last, self.high, self.low = scan
        self.bits, self.dc, self.longest_run = [], {}, longest_run
        self.run, self.held = 0, ""

    def flush(self):
        if self.run:
            size = self.run.bit_length() - 1
            self.bits += _bits(size << 4, 9), _bits(self.run, size), self.held
        self.run, self.held = 0, ""

    def block(self, component, block):
        if self.first == 0:
            value = block[0] >> self.low
            self.bits += _bits(value, 1) if self.high else _signed(0, value - self.dc.get(component, 0))
            self.dc[component] = value
        band = [int(value / (1 << self.low)) for value in block[max(self.first, 1) : self.last + 1]]
        zeros, corrections = 0, ""
        news = [k for k, value in enumerate(band) if (abs(value) == 1 if self.high else value)]
        for k, value in enumerate(band):
            while value and zeros > 15 and news and k <= news[-1]:
                self.flush()
                self.bits += _bits(0xF0, 9), corrections
                zeros, corrections = zeros - 16, ""
            if k in news:
                self.flush()
                self.bits += _signed(zeros << 4, value), corrections
                zeros, corrections = 0, ""
            elif value:
                corrections += _bits(value, 1)
            else:
                zeros += 1
        if zeros or corrections:
            self.run, self.held = self.run + 1, self.held + corrections
            if self.run >= (self.longest_run if self.first else 1):
                self.flush()

    def finish(self, pad):
        self.flush()
        bits = "".join(self.bits)
        bits += _bits(pad, -len(bits) % 8)
        return int(bits, 2).to_bytes(len(bits) // 8).replace(b"\xff", b"\xff\0")


def written(
    scans=SEQUENTIAL, sampling=((2, 2), (1, 1), (1, 1)), size=(70, 45), *, interval=0, longest_run=0x7FFF,
    pads=(0xFF,), largest=40, seed=0, blocks=None,
):  # fmt: skip
    """Random coefficients, in a file of three components. `blocks` receives them, by component and place."""
    rng, pads, blocks = random.Random(seed), itertools.cycle(pads), {} if blocks is None else blocks
    most = [8 * max(factors) for factors in zip(*sampling, strict=True)]

    def block(*place):
        if place not in blocks:
            density = rng.choice([0, 0, 0.03, 0.2, 1])
            blocks[place] = [
                rng.randint(-largest, largest) * (rng.random() < density) >> k // 16 for k in range(64)
            ]
        return blocks[place]

    names = b"".join(bytes([c, across << 4 | down, 0]) for c, (across, down) in enumerate(sampling))
    table = bytes([0] * 8 + [255] + [0] * 7) + bytes(range(255))
    data = b"\xff\xd8" + segment(0xDB, bytes([0, *range(1, 65)]))
    data += segment(0xC2 if scans[0][2] == 0 else 0xC1, struct.pack(">BHHB", 8, *size[::-1], 3) + names)
    data += segment(0xC4, b"\x00" + table + b"\x10" + table) + segment(0xDD, interval.to_bytes(2))
    for scan in scans:
        members, first, last, high, low = scan
        body = [len(members), *(byte for c in members for byte in (c, 0)), first, last, high << 4 | low]
        data += segment(0xDA, bytes(body))
        factors = sampling[members[0]] if len(members) == 1 else (1, 1)
        columns, rows = (math.ceil(n * f / m) for n, f, m in zip(size, factors, most, strict=True))
        units, step = list(itertools.product(range(rows), range(columns))), interval or rows * columns
        for number, start in enumerate(range(0, len(units), step)):
            coded = _Interval(scan, longest_run)
            for (row, column), c in itertools.product(units[start : start + step], members):
                across, down = sampling[c] if len(members) > 1 else (1, 1)
                for y, x in itertools.product(range(down), range(across)):
                    coded.block(c, block(c, row * down + y, column * across + x))
            data += (bytes([0xFF, 0xD0 + (number - 1) % 8]) if number else b"") + coded.finish(next(pads))
    return data + b"\xff\xd9"


def meter():
    return Meter(1 << 40, ignore_progress)


def rebuilt(output, side, size, cut=False, meter=meter):
    target = bytearray(size)
    return target[: jpeg.inverse(memoryview(output), memoryview(side), memoryview(target), cut, meter())]


def round_trip(data, starts=(2,)):
    """Transform `data` and check the inverse. Return the bytes covered, and what they became."""
    result = jpeg.forward(memoryview(data), starts, meter())
    if result is None:
        return 0, 0
    size, output, side = result
    assert rebuilt(output, side, size) == data[:size]
    return size, len(output) + len(side)


def find(data):
    """The groups in `data`, as the encoder comes to them."""
    groups, position = [], 0
    while match := START_OF_IMAGE.search(data, position):
        site, position = match.span()
        if group := group_at(memoryview(data)[site:], meter()):
            position = site + group.stop
            groups.append(group._replace(start=site + group.start, stop=position))
    return groups


def packed_size(data):
    """The size of `data` once every group that is found has been transformed."""
    sizes = [round_trip(data[start:stop], starts) for start, stop, starts in find(data)]
    return len(data) - sum(before - after for before, after in sizes)
