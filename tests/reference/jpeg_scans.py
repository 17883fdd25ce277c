"""The segments and scans of docs/format-jpeg.md, in plain Python. `jpeg.py` has the coefficients."""

import itertools
import math
import re
import struct
from types import SimpleNamespace

from .container import Cursor
from .jpeg import Model

NEXT_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]|\Z")
SIXTEEN_ZEROS = 0xF0


def bits(value, count):
    return f"{value % 2**count:0{count}b}" if count else ""


def huffman_codes(body):
    counts, codes, code = body.take(16), {}, 0
    for length, count in enumerate(counts, 1):
        for symbol in body.take(count):
            codes.setdefault(symbol, bits(code, length))
            code += 1
        code *= 2
    return codes


def read_frame(marker, body):
    height, width, count = struct.unpack(">xHHB", body.take(6))
    names, sampling, tables = zip(*(body.take(3) for _ in range(count)), strict=True)
    sampling = [divmod(factors, 16) if count > 1 else (1, 1) for factors in sampling]
    frame = SimpleNamespace(progressive=marker == 0xC2, names=names, sampling=sampling, tables=tables)
    wide, high = (8 * max(factors) for factors in zip(*sampling, strict=True))
    frame.grid = lambda H, V: (math.ceil(width * H / wide), math.ceil(height * V / high))
    frame.steps, frame.unsent = ([[start] * 64 for _ in names] for start in (1, 0))
    return frame


def read_scan(body, frame, huffman, quantisation):
    members = {}
    for name, tables in (body.take(2) for _ in range(*body.take(1))):
        c = next(c for c, its in enumerate(frame.names) if its == name and c not in members)
        members[c] = huffman.get(tables >> 4), huffman.get(16 | tables & 15)
    first, last, both = body.take(3) if frame.progressive else (0, 63, 0)
    high, low = divmod(both, 16)
    for c, k in itertools.product(members, range(first, last + 1)):
        frame.steps[c][k] = min(max(quantisation[frame.tables[c]][k], 1) << low, 4096)
        frame.unsent[c][k] = low
    return SimpleNamespace(members=members, first=first, last=last, high=high, low=low)


def read_segments(plain):
    """The frame and the scans. A scan's `start` is where its coded data goes."""
    source, huffman, quantisation, interval, scans = Cursor(plain), {}, {}, 0, []
    while source.left():
        marker, length = struct.unpack(">xBH", source.take(4))
        body = Cursor(source.take(length - 2))
        if marker in (0xC0, 0xC1, 0xC2):
            frame = read_frame(marker, body)
        while marker == 0xC4 and body.left():
            (name,) = body.take(1)
            huffman[name] = huffman_codes(body)
        while marker == 0xDB and body.left():
            wide, name = divmod(*body.take(1), 16)
            quantisation[name] = struct.unpack(">64H", body.take(128)) if wide else body.take(64)
        if marker == 0xDD:
            interval = int.from_bytes(body.take(2))
        if marker == 0xDA:
            scans.append(scan := read_scan(body, frame, huffman, quantisation))
            scan.start, scan.interval = source.position, interval
            source.position = NEXT_MARKER.search(plain, source.position).start()
    return frame, scans


def signed(codes, zeros, value):
    size = abs(value).bit_length()
    return codes[zeros << 4 | size] + bits(value - (value < 0), size)


class Interval:
    """The bits between two restart markers."""

    def __init__(self, scan):
        self.scan, self.text, self.dc = scan, "", dict.fromkeys(scan.members, 0)
        self.run, self.held = 0, ""  # empty bands that are still to be written, and their correction bits

    def end_run(self, codes):
        if self.run:
            n = self.run.bit_length() - 1
            self.text += codes[n << 4] + bits(self.run, n) + self.held
        self.run, self.held = 0, ""

    def block(self, c, block, at_break):
        scan, (dc_codes, codes) = self.scan, self.scan.members[c]
        if scan.first == 0:
            value = block[0] >> scan.low
            self.text += bits(value, 1) if scan.high else signed(dc_codes, 0, value - self.dc[c])
            self.dc[c] = value
        band = [int(value / 2**scan.low) for value in block[max(scan.first, 1) : scan.last + 1]]
        fresh = [k for k, value in enumerate(band) if (abs(value) == 1 if scan.high else value)]
        if fresh or at_break:
            self.end_run(codes)
        zeros, corrections = 0, ""
        for k, value in enumerate(band):
            if k in fresh:
                self.text += signed(codes, zeros, value) + corrections
                zeros, corrections = 0, ""
            elif value:
                corrections += bits(value, 1)
            elif (zeros := zeros + 1) == 16 and k < max(fresh, default=0):
                self.text += codes[SIXTEEN_ZEROS] + corrections
                zeros, corrections = 0, ""
        if zeros or corrections:
            self.run, self.held = self.run + 1, self.held + corrections
            highest = max(n for n in range(15 if scan.first else 1) if n << 4 in codes)
            if self.run == 2 ** (highest + 1) - 1:
                self.end_run(codes)

    def finish(self, is_cut):
        self.end_run(next(iter(self.scan.members.values()))[1])
        text = self.text if is_cut else self.text + "1" * (-len(self.text) % 8)
        whole = bytes(int(text[start : start + 8], 2) for start in range(0, len(text) - 7, 8))
        return whole.replace(b"\xff", b"\xff\0")


def write_scan(scan, frame, blocks, mcu_rows, at_breaks):
    (first, *others), data = scan.members, b""
    columns, rows = frame.grid(1, 1) if others else frame.grid(*frame.sampling[first])
    is_cut = mcu_rows < frame.grid(1, 1)[1]
    units = list(itertools.product(range(mcu_rows if is_cut else rows), range(columns)))
    step = scan.interval or len(units)
    for number, start in enumerate(range(0, len(units), step)):
        interval = Interval(scan)
        for row, column in units[start : start + step]:
            at_break = next(at_breaks)
            for c in scan.members:
                H, V = frame.sampling[c] if others else (1, 1)
                for y, x in itertools.product(range(V), range(H)):
                    interval.block(c, blocks[c, row * V + y, column * H + x], at_break)
        data += bytes([0xFF, 0xD0 + (number - 1) % 8]) if number else b""
        data += interval.finish(is_cut and start + step >= len(units))
    return data


def picture(plain, model, rows, breaks):
    frame, scans = read_segments(plain)
    blocks = model.picture(frame.grid(1, 1)[0], rows, frame.sampling, frame.steps, frame.unsent)
    places = set(itertools.accumulate(breaks))
    at_breaks, data, copied = (unit in places for unit in itertools.count()), b"", 0
    for scan in scans:
        data += plain[copied : scan.start] + write_scan(scan, frame, blocks, rows, at_breaks)
        copied = scan.start
    return data


def undo(output, side, number):
    """`side` is a cursor, and `number` reads one from a cursor."""
    table_bits, plain_size = number(side), number(side)
    plain, model, data = Cursor(output[:plain_size]), Model(output[plain_size:], table_bits), b""
    while side.left():
        gap, length, rows, break_count = (number(side) for _ in range(4))
        breaks = struct.unpack(f"<{break_count}I", side.take(4 * break_count))
        data += plain.take(gap)
        data += picture(plain.take(length), model, rows, breaks)
    return data
