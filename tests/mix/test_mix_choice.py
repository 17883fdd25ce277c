"""The encoder finds the right model from the bytes, and it pays."""

import bz2
import gzip
import io
import lzma
import random

import pytest
import samples

from kkt_compress import compress, decompress
from kkt_compress.encoder import mix
from kkt_compress.models.base import Settings
from kkt_compress.models.mix.presets import NAMES
from kkt_compress.streams.jobs import list_blocks

SIZE = 150_000


def main_recipe(data):
    stretches = mix.profile(data, Settings(level=3), 1 << 30)
    return max(stretches, key=lambda stretch: stretch.length).recipe


def smaller_than_peers(data, **options):
    archive = compress(data, **options)
    assert decompress(archive) == data
    return len(archive) < min(len(lzma.compress(data)), len(bz2.compress(data)))


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (lambda: samples.utf16(SIZE), "split,"),
        (lambda: samples.wide(SIZE).decode(errors="ignore").encode("utf-16"), "bytes, stride 2,"),
        (lambda: samples.table(SIZE), "bytes, fields by ','"),
        (lambda: samples.table(SIZE, separator="\t", ending="\r\n"), "bytes, fields by '\\t'"),
        (lambda: samples.records(SIZE), "bytes, stride 19,"),
        (lambda: samples.x86(SIZE), "x86,"),
        (lambda: samples.x86_64(SIZE), "x86-64,"),
        (lambda: samples.arm64(SIZE), "arm64,"),
        (lambda: samples.image(SIZE), "8-bit samples, step 3, row 360,"),
        (lambda: b"odd" + samples.image(SIZE, 0, 211, 1, ">H", 100), "16-bit samples, step 1, row 211,"),
        (lambda: samples.sound(SIZE), "16-bit samples, step 2,"),
        (lambda: b"x" + samples.sound(SIZE, width=3, order="big"), "24-bit samples, step 2,"),
        (lambda: samples.noise(SIZE), "raw"),
        (lambda: b"ab" * SIZE, "copy"),
    ],
)
def test_the_form_is_found(data, expected):
    assert main_recipe(data()).startswith(expected)


@pytest.mark.parametrize("kind", sorted(set(samples.KINDS) - {"noise"}))
def test_structured_data_is_smaller_than_with_xz_and_bzip2(kind):
    assert smaller_than_peers(samples.KINDS[kind](SIZE))


def test_a_mixture_costs_about_what_its_parts_do():
    parts = [
        kind(2 * SIZE) for kind in (samples.prose, samples.image, samples.sound, samples.x86, samples.noise)
    ]
    assert len(compress(b"".join(parts))) < 1.04 * sum(len(compress(part)) for part in parts)


@pytest.mark.parametrize(("separator", "ending"), [(";", "\r\n"), ("\t", "\n"), ("|", "\r")])
def test_a_table_compresses_as_well_however_it_is_saved(separator, ending):
    clean = samples.table(SIZE)
    saved = b"\xef\xbb\xbfA title\n\n" + clean.replace(b",", separator.encode()).replace(
        b"\n", ending.encode()
    )
    assert len(compress(saved)) < 1.03 * len(compress(clean))


def test_separators_in_quotes_do_not_hide_a_table():
    rng = random.Random(0)
    rows = (",".join(f'"{rng.randrange(2000):,}"' for _ in range(8)) for _ in range(2000))
    (block,) = list_blocks(io.BytesIO(compress("\r\n".join(rows).encode())))
    assert "fields by ','" in block.describe()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
@pytest.mark.parametrize("kind", [samples.table, samples.prose, samples.markup])
def test_utf16_compresses_as_well_as_ascii(kind, encoding):
    clean = kind(2 * SIZE)
    saved = clean.decode().encode(encoding)
    assert decompress(compress(saved)) == saved
    assert len(compress(saved)) < 1.03 * len(compress(clean))


@pytest.mark.parametrize("edits", [3, 60])
def test_edited_copies(edits):
    rng, text, versions = random.Random(1), bytearray(samples.prose(40_000)), []
    for _ in range(15):
        versions.append(bytes(text))
        for place in rng.sample(range(len(text) - 1000), edits):
            text[place : place + rng.randrange(12)] = samples.prose(rng.randrange(1, 12), place)
    assert smaller_than_peers(b"".join(versions))


@pytest.mark.parametrize("ones", [0.01, 0.002])
def test_skewed_bytes(ones):
    assert smaller_than_peers(bytes(random.Random(1).choices((0, 1), (1 - ones, ones), k=1_000_000)))


def test_a_run_costs_a_few_bytes():
    assert len(compress(bytes(10_000_000))) < 40


def test_a_repeat_of_noise_costs_a_few_bytes():
    assert len(compress(samples.noise(SIZE) * 3)) < SIZE + 60


def test_noise_is_stored():
    assert len(compress(samples.noise(1_000_000))) < 1_000_100


def test_a_source_of_bits_goes_to_kkt():
    rng, bits = random.Random(1), [0] * 11
    for _ in range(800_000):
        bits.append(bits[-3] ^ bits[-11] ^ (rng.random() < 0.1))
    data = int("".join(map(str, bits[11:])), 2).to_bytes(100_000)
    archive = compress(data)
    assert [block.model for block in list_blocks(io.BytesIO(archive))] == ["kkt"]
    assert len(archive) < len(compress(data, model="mix"))
    assert decompress(archive) == data


@pytest.mark.parametrize("kind", [samples.prose, samples.markup, samples.wide])
def test_a_kilobyte_of_text_is_smaller_than_with_gzip(kind):
    assert len(compress(kind(1000))) < len(gzip.compress(kind(1000)))


def test_a_header_before_noise_is_compressed():
    assert len(compress(samples.markup(6000) + samples.noise(SIZE))) < SIZE + 3000


def test_a_table_of_unbroken_hex_digits_is_smaller_than_with_xz():
    rng, code, digits = random.Random(1), 0x4E00, ""
    for number in range(1, 16_000):
        code += rng.choice([1, 1, 1, 2, 3])
        digits += f"{code:04X}" + "\n" * (number % 16 == 0)
    assert mix._plan(digits.encode(), Settings()).recipes[0].preset.number == NAMES.index("binary")
    assert smaller_than_peers(digits.encode())


def test_a_short_indented_text_is_no_table():
    words = samples.prose(4000).split()
    lines = (b"#\t\t" + b" ".join(words[k : k + 8]) + b"\n" for k in range(0, len(words), 8))
    assert mix._plan(b"".join(lines), Settings()).recipes[0].preset
