"""Files that hold deflate, made by Python's zlib and by a writer that breaks all of zlib's habits."""

import io
import random
import struct
import zipfile
import zlib

import samples
from reference import deflate as plain
from reference.wrapper import forecast

from kkt_compress import compress, decompress
from kkt_compress.streams.jobs import list_blocks

RAW, ZLIB, GZIP = -15, 15, 31


def deflated(data, level=6, window=GZIP, memory=8, strategy=0, flush_every=None):
    packer, step = (
        zlib.compressobj(level, zlib.DEFLATED, window, memory, strategy),
        flush_every or len(data) + 1,
    )
    parts = [data[start : start + step] for start in range(0, len(data), step)]
    flushed = (packer.compress(part) + packer.flush(zlib.Z_SYNC_FLUSH) for part in parts[:-1])
    return b"".join(flushed) + packer.compress(b"".join(parts[-1:])) + packer.flush()


def zipped(*members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for number, member in enumerate(members):
            archive.writestr(zipfile.ZipInfo(f"member{number}"), member, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def chunk(name, contents):
    return struct.pack(">I", len(contents)) + name + contents + struct.pack(">I", zlib.crc32(name + contents))


def png(columns=40, rows=30, channels=3, seed=0, chunk_size=500, interlaced=0, filters=range(5)):
    """Each row has a filter picked from `filters`. One that PNG lacks is written as if it were none."""
    rng, width = random.Random(seed), columns * channels
    pixels = samples.image(rows * width, seed, columns, channels)
    filtered, above = bytearray(), bytes(channels + width)
    for start in range(0, len(pixels), width):
        row, kind = bytes(channels) + pixels[start : start + width], rng.choice(filters)
        forecasts = (forecast(kind % 5, row[x], above[x + channels], above[x]) for x in range(width))
        filtered += bytes(
            [kind, *(byte - it & 255 for byte, it in zip(row[channels:], forecasts, strict=True))]
        )
        above = row
    stream = deflated(filtered, 9, ZLIB, strategy=zlib.Z_FILTERED)
    header = struct.pack(">IIBBxxB", columns, rows, 8, {1: 0, 2: 4, 3: 2, 4: 6}[channels], interlaced)
    chunks = (
        chunk(b"IDAT", stream[start : start + chunk_size]) for start in range(0, len(stream), chunk_size)
    )
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + b"".join(chunks) + chunk(b"IEND", b"")


def _wayward_lengths(rng, used, symbols, most):
    """A complete code for the symbols in `used` and some others, with no regard to their frequencies."""
    chosen = sorted({*used, *rng.sample(range(symbols), 2)})
    depths = [1, 1]
    while len(depths) < len(chosen):
        depth = rng.choice([depth for depth in depths if depth < most])
        depths.remove(depth)
        depths += depth + 1, depth + 1
    rng.shuffle(depths)
    given = dict(zip(chosen, depths, strict=True))
    return [given.get(symbol, 0) for symbol in range(symbols)]


def _wayward_header(rng, items):
    tables = [
        _wayward_lengths(rng, {item[1] for item in items if item[0] == table}, symbols, 15)
        for table, symbols in enumerate((286, 30))
    ]
    lengths, runs, filled = tables[0] + tables[1], [], 0
    while filled < len(lengths):
        symbol = rng.choice((16, 17, 18))
        least, extra = plain.RUNS[symbol]
        count = least + rng.randrange(3)
        repeated = lengths[filled - 1 : filled] if symbol == 16 else [0]
        if lengths[filled : filled + count] != repeated * count:
            symbol, count, least, extra = lengths[filled], 1, 1, 0
        runs.append((symbol, plain.bits(count - least, extra)))
        filled += count
    precode = _wayward_lengths(rng, {symbol for symbol, _ in runs}, 19, 7)
    text = plain.bits(29 | 29 << 5 | 15 << 10, 14) + "".join(plain.bits(precode[s], 3) for s in plain.ORDER)
    return text + "".join(plain.codes(precode)[symbol] + extra for symbol, extra in runs), tables


def wayward(data, seed=0):
    """Raw deflate with matches, codes, runs, padding and kinds of block all picked at random."""
    rng, text, position = random.Random(seed), "", 0
    while True:
        kind, stop = rng.randrange(3), min(position + rng.choice((0, 30, 900)), len(data))
        text += plain.bits(stop == len(data), 1) + plain.bits(kind, 2)
        if kind == 0:
            text += plain.bits(rng.randrange(256), -len(text) % 8)
            stored = struct.pack("<HH", stop - position, stop - position ^ 0xFFFF) + data[position:stop]
            text, position = text + "".join(plain.bits(byte, 8) for byte in stored), stop
        else:
            items = []
            while position < stop:
                length = min(rng.choice((3, 4, 5, 9, 258)), stop - position)
                first = max(position - rng.choice((50, 32768)), 0)
                source = data.find(data[position : position + length], first, position + length - 1)
                token = (length, position - source) if source >= 0 and length >= 3 else plain.NONE
                items += plain.items_of(token, data[position])
                position += max(token[0], 1)
            items.append((0, 256, ""))
            header, lengths = _wayward_header(rng, items) if kind == 2 else ("", plain.FIXED)
            tables = [plain.codes(table) for table in lengths]
            text += header + "".join(tables[table][symbol] + extra for table, symbol, extra in items)
        if stop == len(data):
            return int(text[::-1], 2).to_bytes((len(text) + 7) // 8, "little")


def blocks_of(archive):
    return list(list_blocks(io.BytesIO(archive)))


def round_trip(data, **options):
    """The archive, which decodes within the work that its size pays for."""
    archive = compress(data, **options)
    assert decompress(archive, output_limit=len(data)) == data
    return archive
