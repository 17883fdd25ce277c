"""Makers of the wrapper's frozen archives. See `freeze.py`.

Most call the transforms themselves, so that they reach what the encoder would never choose.
"""

import itertools
import random
import zlib
from collections import Counter
from typing import NamedTuple

import jpegs
import samples
import xxhash
from archives import forge
from freeze import chosen
from packed_files import RAW, ZLIB, chunk, deflated, png, wayward, zipped
from reference import wrapper as plain_wrapper
from reference.container import Cursor
from sequence_files import ENCODINGS, fasta, fastq, genome, mutated, other_strand, wrapped

from kkt_compress import encoder
from kkt_compress.encoder.packed.deflate import after
from kkt_compress.models.base import Coded, Settings, ignore_progress
from kkt_compress.models.transforms import deflate, digits, jpeg, png_chunks, png_filters, sequences
from kkt_compress.models.transforms.deflate.habits import EFFORTS, NEAR, REACHES, Habits
from kkt_compress.models.transforms.resizing import Kind, Meter, pack_numbers
from kkt_compress.models.transforms.sequences.model import Effort
from kkt_compress.models.transforms.sequences.state import MAX_ITEM
from kkt_compress.models.wrapper import header, ranges
from kkt_compress.models.wrapper.header import Section, Stream
from kkt_compress.models.wrapper.ranges import Stage

ZLIB_6 = Habits(effort=6, reach=7, hash_bits=15, shortest=3, only_near=1)
# Frequencies that grow like Fibonacci's numbers ask for codes of over 15 bits.
SKEWED = b"".join(bytes([byte]) * round(1.62**byte) for byte in range(1, 19))


class Range(NamedTuple):
    original: bytes
    output: bytes
    stages: tuple[Stage, ...]

    @classmethod
    def of(cls, kind, original, output, side):
        return cls(bytes(original), bytes(output), (Stage(kind, len(output), bytes(side)),))

    def then(self, transform, *arguments):
        """With one more stage."""
        more = transform(self.output, *arguments)
        assert more.original == self.output
        return Range(self.original, more.output, self.stages + more.stages)


def meter():
    return Meter(1 << 40, ignore_progress)


def coder(model, level=None):
    return lambda data: encoder.by_name(model).encode(data, Settings(model, level), ignore_progress)


def section(*parts, code_main=None, code_side=None):
    """The original, header and payload of plain bytes and ranges. The bounds are as tight as they can be."""
    original, main, side, gap = b"", b"", b"", 0
    extents, between, work = Counter(), 0, meter()
    for part in parts:
        if not isinstance(part, Range):
            original, main, gap = original + part, main + part, gap + len(part)
            continue
        size = len(part.original)
        original, main, side = (
            original + part.original,
            main + part.output,
            side + ranges.write(gap, size, part.stages),
        )
        gap, between = 0, max(between, ranges.between_of(part.stages))
        for kind, extent in ranges.extents_of(size, part.stages):
            extents[kind] = max(extents[kind], extent)
        ranges.undo(part.stages, memoryview(part.output), memoryview(bytearray(size)), work)
    streams, payload = [], b""
    for data, code in ((side, code_side), (main, code_main)):
        model, parameters, coded = (code or coder("store"))(data)
        streams.append(Stream(len(data), len(coded), model, parameters))
        payload += bytes(coded)
    return original, Section(len(original), extents, between, meter().left - work.left, *streams), payload


def wrapper(*sections):
    originals, headers, payloads = zip(*sections, strict=True)
    return b"".join(originals), Coded(header.NUMBER, header.write(headers), b"".join(payloads))


def block(*sections, packed=False):
    original, (model, parameters, payload) = wrapper(*sections)
    if packed:
        parameters = header.packed(parameters)
    checksum = xxhash.xxh64_intdigest(original) % 2**32
    return original, forge(payload, model=model, parameters=parameters, size=len(original), checksum=checksum)


def _deflate_range(inflated, habits):
    trial = deflate.try_habits(inflated, habits, deflate.UNLIMITED, deflate.UNLIMITED, meter())
    size, side = deflate.forward(inflated, habits, trial.corrections)
    return Range.of(Kind.DEFLATE, inflated.packed[:size], inflated.plain, side)


def _inflate(stream, lead=0, window=b"", room=1 << 22):
    return deflate.inflate(memoryview(stream), lead, window, memoryview(bytearray(room)), meter())


def inflated(stream, habits=ZLIB_6, lead=0):
    return _deflate_range(_inflate(stream, lead), habits)


def unchunked(data):
    size, contents, side = png_chunks.forward(memoryview(data), len(data), meter())
    return Range.of(Kind.PNG_CHUNKS, data[:size], contents, side)


def unfiltered(data, pixel_bytes, row_bytes):
    pixels = memoryview(bytearray(len(data) // (row_bytes + 1) * row_bytes))
    side = png_filters.forward(memoryview(data), pixel_bytes, row_bytes, pixels, meter())
    return Range.of(Kind.PNG_FILTERS, data, pixels, side)


def decoded(text):
    plain = memoryview(bytearray(len(text)))
    size, length, side = digits.forward(memoryview(text), plain)
    return Range.of(Kind.DIGITS, text[:size], plain[:length], side)


def pictures(*files):
    data, starts = b"".join(files), [sum(map(len, files[:count])) + 2 for count in range(len(files))]
    size, output, side = jpeg.forward(memoryview(data), starts, meter())
    assert size > starts[-1]
    return Range.of(Kind.JPEG, data[:size], output, side)


def modelled(text, *effort, names=b""):
    """`names` are bytes that come in names where a census would have given up."""
    census, output = sequences.census_of(memoryview(text)), memoryview(bytearray(len(text) + 99))
    census.stop = len(text)
    for byte in names:
        census.names[byte] += 1
    length, side, _ = sequences.forward(memoryview(text), census, Effort(*effort), output, meter())
    return Range.of(Kind.SEQUENCES, text, output[:length], side)


def echoing(size, seed=0):
    """Bytes of two kinds, with copies of every length from near and far: hard work for a search."""
    rng, data = random.Random(seed), bytearray(b"ab")
    while len(data) < size:
        start = max(len(data) - rng.choice((40, 600, 5000, 33_000)), 0)
        data += data[rng.randrange(start, len(data)) :][: rng.choice((4, 9, 20, 40, 140, 300))]
        data += bytes(rng.choices(rng.choice((b"ab", b"ab", b"abcdefgh")), k=rng.randrange(40)))
    return bytes(data)


def sections():
    text = samples.prose(300)
    return block(
        section(b"no range"),
        section(b"before", inflated(deflated(text, window=RAW)), b"after", code_main=coder("mix", 1)),
        section(unchunked(chunk(b"IDAT", b"abc") * 2), code_main=coder("kkt"), code_side=coder("kt")),
        section(samples.table(60), code_main=coder("ctw")),
        packed=True,
    )


def nesting():
    """Wrappers four deep, one that codes side data, and a range with four stages."""
    picture = png(5, 6, chunk_size=30)
    chunks = unchunked(picture[picture.index(b"IDAT") - 4 :]).original
    text = chunks.hex().encode()
    stages = decoded(text + b" " * 64).then(unchunked).then(inflated, ZLIB_6, 16).then(unfiltered, 3, 15)
    original, inner = wrapper(section(b"<", stages, b">", code_side=lambda side: wrapper(section(side))[1]))
    stream = inflated(deflated(original, window=RAW))
    original, coded = wrapper(section(stream, code_main=lambda _: inner))
    return block(section(inflated(deflated(original, window=RAW)), code_main=lambda _: coded))


def png_parts():
    rng = random.Random(0)
    lengths = 0, 0, 1, 200, 200, 200, 7
    parts = [unchunked(b"".join(chunk(b"IDAT", rng.randbytes(length)) for length in lengths))]
    for pixel_bytes, first in zip(range(1, 9), itertools.cycle(range(5)), strict=False):
        width = 3 * pixel_bytes + 1
        rows = (bytes([(first + row) % 5, *rng.choices(b"\0\0\1\2\3\x80\xff", k=width)]) for row in range(11))
        parts.append(unfiltered(b"".join(rows), pixel_bytes, width))
    ties = b"\0\2\3" + b"\4\xfe\0" + b"\0\2\0" + b"\4\1\0"  # of Paeth's distances
    return block(section(*parts, unfiltered(ties, 1, 2), unfiltered(b"\4a\3b\1c", 8, 1)))


def digit_forms():
    """Side data that is written out here, since the encoder finds only a part of what it can say."""
    rng, side, output = random.Random(0), b"", b""
    layouts = (0, 0, b""), (7, 0, b"\r\n"), (5, 4, b"&#13;" + b" " * 27), (1, 0, b""), (200, 150, b"\\n")
    for number, form in enumerate([0, *range(1, 17), 0, 16, 0]):
        gap, data = b"=;"[: number % 3], b"\xfb\xff\xbf" + rng.randbytes(40 + number)
        side, output = side + pack_numbers(len(gap), len(data), form), output + gap + data
        if form:
            width, indent, separator = layouts[number % len(layouts)]
            side += pack_numbers(width, indent, len(separator)) + separator
    text = plain_wrapper.undo_digits(output, Cursor(side), None)
    found = decoded(b" ; ".join(encode(samples.prose(200)) for encode in ENCODINGS.values()))
    return block(section(Range.of(Kind.DIGITS, text, output, side), found))


def deflate_habits():
    """Every value of every habit, mostly on streams that were made with others."""
    parts = []
    for number in range(10):
        habits = Habits(number, number % 9, 8 + number * 3 % 10, 3 + number % 4, number // 2 % 2)
        data = echoing(900, number) + samples.noise(400, number)
        parts.append(inflated(deflated(data, number, RAW, strategy=number % 5 * (number > 7)), habits))
    far = b"?abc1wxyz2" + bytes(4100) + b"abc3wxyz4"
    parts += (inflated(deflated(far, window=RAW), ZLIB_6._replace(only_near=near)) for near in (0, 1))
    for length in (20, 40):  # a long match that gives way to a longer one
        noise = samples.noise(80, length)
        stream = deflated(b"?" + noise[:length] + noise[1:] + noise, 9, RAW)
        parts.append(inflated(stream, ZLIB_6._replace(effort=9)))
    return block(section(*parts))


def deflate_corrections():
    streams = (wayward(samples.noise(1500, seed) + echoing(1500, seed), seed) for seed in range(5))
    habits = (ZLIB_6._replace(effort=effort, shortest=3 + effort // 9) for effort in (1, 3, 4, 6, 9))
    return block(section(*map(inflated, streams, habits)))


def deflate_blocks():
    text = samples.prose(1500)
    flusher = zlib.compressobj(wbits=RAW)
    streams = [
        flusher.compress(text[:300]) + flusher.flush(zlib.Z_SYNC_FLUSH) + flusher.flush(),
        deflated(text[:99], 0, RAW),
        deflated(text[:300], window=RAW, strategy=zlib.Z_FIXED),
        deflated(SKEWED, window=RAW, strategy=zlib.Z_HUFFMAN_ONLY),
        deflated(b"ab" * 9 + b"".join(bytes([byte]) * 5 for byte in b"abc" * 60), window=RAW),
    ]
    parts = [inflated(stream, ZLIB_6._replace(effort=6 * (len(stream) < 999))) for stream in streams]
    parts.append(inflated(deflated(text[:300], window=ZLIB), lead=16))
    rest, lead, window = deflated(text, window=RAW, memory=1), 0, b""
    while rest:  # in pieces that share bytes
        piece = _inflate(rest, lead, window, room=len(window) + 600)
        parts.append(_deflate_range(piece, ZLIB_6._replace(hash_bits=8)))
        rest, lead, window = rest[len(parts[-1].original) :], after(piece).lead, after(piece).window
    return block(section(*parts))


def long_deflate():
    """Long enough to use up every chain and reach, and to go round the window."""
    data = echoing(70_000)
    parts = [
        inflated(deflated(data, level, RAW), ZLIB_6._replace(effort=level, only_near=int(level > 3)))
        for level in range(1, 10)
    ]
    for reach in range(1, 7):
        habits = ZLIB_6._replace(reach=reach, hash_bits=8 + reach)
        parts.append(inflated(deflated(data, 6, -8 - reach, memory=1 + reach), habits))
    parts += (inflated(deflated(data, window=RAW), Habits(6, 8, bits, 3, 1)) for bits in (16, 17))
    parts.append(inflated(_stored_then_packed(data)))
    parts.append(inflated(deflated(data[:3000] * 500, 1, RAW), ZLIB_6._replace(effort=1, only_near=0)))
    return block(section(*parts, code_main=coder("mix", 3), code_side=coder("mix", 1)))


def _thresholds(effort):
    """Bytes on which the search goes another way if one of an effort's numbers moves by one."""
    rng, parts = random.Random(0), []

    def decoys(start, count):
        return b"".join(start + b"\xff" for _ in range(count))

    for step in (-1, 0):
        a, b, c, d = (bytes(rng.choices(range(255), k=300)) for _ in range(4))
        parts += a, a[: effort.nice + step], a
        parts += b[: max(effort.lazy + step, 0)], b[1:], b
        parts += c[: effort.good + step], c[1:50], decoys(c[1:4], effort.chain // 4), c[:50]
        parts += d[:9], decoys(d[:3], effort.chain + step), d[:9]
    return b"".join(bytes([number]) + part for number, part in enumerate(parts))


def long_deflate_thresholds():
    parts = [
        inflated(deflated(_thresholds(effort), level, RAW), ZLIB_6._replace(effort=level))
        for level, effort in enumerate(EFFORTS[1:], 1)
    ]
    distances = [
        (NEAR, b"abc", 7),
        *((far, b"abcdefgh", reach) for reach, far in enumerate(REACHES) if reach),
    ]
    for (distance, word, reach), step in itertools.product(distances, (0, 1)):
        data = b"?" + word.ljust(distance + step, b"\0") + word + samples.prose(200)
        parts.append(inflated(deflated(data, window=RAW), ZLIB_6._replace(reach=reach)))
    return block(section(*parts, code_main=coder("mix", 3)))


def _stored_then_packed(data):
    """A stored block that is longer than the window, and then matches into it."""
    stored, packer = zlib.compressobj(0, wbits=RAW), zlib.compressobj(wbits=RAW, zdict=data[:50_000])
    start = stored.compress(data[:50_000]) + stored.flush(zlib.Z_SYNC_FLUSH)
    return start + packer.compress(data[50_000:]) + packer.flush()


def _patched(data, marker, offset, new):
    """With other bytes in the body of the last segment of a kind."""
    at = data.rindex(bytes([0xFF, marker])) + 4 + offset
    return data[:at] + new + data[at + len(new) :]


def jpeg_sequential():
    tiny = jpegs.written(sampling=((1, 1),) * 3, size=(9, 8), largest=3)
    separate = jpegs.written(jpegs.SEPARATE, ((3, 1), (1, 2), (2, 3)), (20, 9), largest=3, interval=2)
    second = separate.rindex(b"\xff\xda")
    twice = jpegs.segment(0xC4, bytes([0x10] + [0] * 8 + [255, 1] + [0] * 6) + bytes([*range(255), 0]))
    cut = jpegs.written(sampling=((1, 1),) * 3, size=(16, 40), largest=3, interval=3)
    files = [
        jpegs.photo(30, 20, subsampling=2),
        jpegs.photo(17, 9, "CMYK", qtables=[[300] * 32 + [5000] * 32]),
        _patched(jpegs.photo(90, 8, "L", restart_marker_blocks=1), 0xC0, 7, b"\x22"),
        jpegs.written(sampling=((4, 1), (1, 4), (2, 1)), size=(9, 9), largest=16000),
        separate[:second] + b"junk\xff\0\xff\xff" + jpegs.segment(0xFE, b"remark") + separate[second:],
        # Components that share a name, a step of 0, and a header that claims a band.
        _patched(_patched(_patched(tiny, 0xC1, 9, b"\0"), 0xDA, 3, b"\0\0\2\0\3\5\x21"), 0xDB, 1, b"\0"),
        tiny.replace(b"\xff\xdd", twice + b"\xff\xdd"),
    ]
    return block(section(pictures(*files), b"\xff\xd9", pictures(cut[:-60])))


def jpeg_progressive():
    whole = ((1, 1),) * 3
    files = [
        jpegs.photo(40, 24, progressive=True, quality=40),
        jpegs.photo(24, 8, "L", progressive=True, quality=1),
        jpegs.written(jpegs.PROGRESSIVE, size=(33, 17), largest=6, interval=4),
        jpegs.written(jpegs.PROGRESSIVE, whole, (40, 16), largest=2, longest_run=2, seed=1),
        jpegs.written(jpegs.PROGRESSIVE[:5], whole, (16, 8), largest=16000, seed=2),
        jpegs.written([((0, 1, 2), 0, 0, 0, 13), ((0,), 1, 9, 0, 13)], whole, (16, 8), largest=16000),
    ]
    return block(section(pictures(*files)))


def long_jpeg():
    """Several bands of rows, the longest run of empty bands, and the largest table."""
    flat = {(c, y, x): [0] * 64 for c in range(3) for y in range(185) for x in range(185)}
    empty = jpegs.written([((0,), 0, 0, 0, 0), ((0,), 1, 63, 0, 0)], ((1, 1),) * 3, (1480, 1480), blocks=flat)
    large = jpegs.photo(900, 500, quality=8), jpegs.photo(500, 400, quality=10, progressive=True)
    return block(section(pictures(*large, empty, jpegs.photo(160, 120, quality=95) + bytes(1 << 17))))


def sequences_fasta():
    bases = genome(401)
    rna = bases.replace(b"T", b"U")
    masked = bases[:99] + b"N" * 300 + rna[:75].lower() + b"RY" + rna[75:150] + bases[150:].lower()
    strains = fasta(bases, other_strand(mutated(bases, 25)), mutated(bases, 60), masked, masked, width=41)
    return block(
        section(
            modelled(strains, 3, 1, 11, 8, 0),
            modelled(fasta(bases, bases[200:] + bases[:200], ending=b"\r\n") + bases[:13], 2, 1, 8, 24, 1),
            modelled(b"N" * 70_000 + b"\n" + bases[:45] * 100, 1, 1, 18, 12, 4),
        )
    )


def sequences_fastq():
    bases, rng = genome(300), random.Random(0)
    scores = bytes(rng.choices(range(33, 127), k=len(bases)))
    long_read = b"@long\n" + wrapped(bases, 70) + b"+\n" + wrapped(scores, 70)
    odd_names = (b"1:" * 70 + b"x" * 20 + b"\n") * 2 + b"1:2\n\n" + bytes(range(256)) + b"no end"
    return block(
        section(
            modelled(fastq(9, varied=True) + long_read, 3, 3, 12, 11, 0),
            modelled(fastq(4, named=True, ending=b"\r\n"), 2, 2, 8, 9, 2),
            modelled(fastq(2, named=True) + odd_names, 1, 1, 9, 16, 3),
        )
    )


def long_sequences():
    """The largest tables, the longest paragraph and name, and many slices."""
    bases = genome(6000)
    strains = (turn(mutated(bases, 2000, seed)) for seed, turn in enumerate([bytes, other_strand] * 10))
    text = fastq(150) + fasta(*strains) + fasta(bases * 90, width=64) + b"> " * (MAX_ITEM // 2 + 9)
    return block(section(modelled(text, 3, 3, 22, 16, 2, names=b"> ")))


def everything(size):
    text = samples.prose(size)
    members = text, png(size // 100, 20), jpegs.photo(size // 50, 80), deflated(text[::-1], 1, ZLIB)
    return zipped(*members, fastq(size // 100)) + ENCODINGS["mail"](deflated(text.upper()))


MAKERS = {
    "wrapper-sections": sections,
    "wrapper-nesting": nesting,
    "wrapper-png": png_parts,
    "wrapper-digits": digit_forms,
    "wrapper-deflate-habits": deflate_habits,
    "wrapper-deflate-corrections": deflate_corrections,
    "wrapper-deflate-blocks": deflate_blocks,
    "wrapper-jpeg-sequential": jpeg_sequential,
    "wrapper-jpeg-progressive": jpeg_progressive,
    "wrapper-fasta": sequences_fasta,
    "wrapper-fastq": sequences_fastq,
    "long-wrapper-deflate": long_deflate,
    "long-wrapper-thresholds": long_deflate_thresholds,
    "long-wrapper-jpeg": long_jpeg,
    "long-wrapper-sequences": long_sequences,
    "long-wrapper-everything": lambda: chosen(everything(8000)),
    "long-wrapper-blocks": lambda: chosen(deflated(samples.prose(60_000), memory=3), block_size=8192),
}
