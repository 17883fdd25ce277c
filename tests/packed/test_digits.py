"""Base64 and hex."""

import base64
import hashlib
import json

import jpegs
import pytest
import samples
from packed_files import blocks_of, deflated, png, round_trip
from reference import container
from reference import wrapper as plain_wrapper
from sequence_files import ENCODINGS, wrapped

from kkt_compress import compress
from kkt_compress.encoder.packed.sites import Sites

TEXT = samples.prose(30_001) + samples.noise(300)


@pytest.mark.parametrize("name", ENCODINGS)
def test_digits_cost_little_more_than_what_they_encode(name):
    assert len(round_trip(ENCODINGS[name](TEXT))) < len(compress(TEXT)) * 1.01 + 150


def test_the_alphabet_is_told_by_digits_that_come_late():
    data = b"~~~???".join(TEXT[start : start + 3000] for start in range(0, 30_000, 3000))
    assert b"-" not in (url_safe := base64.urlsafe_b64encode(data))[:4000]
    assert len(round_trip(url_safe)) <= len(compress(base64.b64encode(data))) + 2


@pytest.mark.parametrize("name", ["mail", "PHP's JSON", "hex"])
def test_what_they_encode_is_unpacked(name):
    for data in (deflated(TEXT), png(120, 100), jpegs.photo(320, 240)):
        assert len(round_trip(ENCODINGS[name](data))) < len(compress(data)) * 1.01 + 200


def test_digits_in_a_gzip():
    assert len(round_trip(deflated(base64.encodebytes(TEXT)))) < len(compress(TEXT)) * 1.01 + 150


def test_many_short_runs():
    parts = [TEXT[start : start + 100 + start % 47] for start in range(0, 30_000, 150)]
    plain, coded = (
        b"".join(b'{"id": %d, "body": "%s"}\n' % (number, code(part)) for number, part in enumerate(parts))
        for code in (bytes, base64.b64encode)
    )
    assert len(round_trip(coded)) < len(compress(plain)) * 1.1


@pytest.mark.parametrize("lost", [1, 2, 3])
def test_a_block_that_starts_inside_a_group_of_digits(lost):
    assert len(round_trip(base64.b64encode(TEXT)[lost:])) < len(compress(TEXT)) * 1.01 + 150


def test_what_only_looks_like_digits_is_no_site():
    hashes = json.dumps([hashlib.sha256(bytes(n)).hexdigest() for n in range(300)], indent=1).encode()
    numerals = wrapped(b"".join(b"%d" % 7**n for n in range(200)), 70)
    paths = b"/usr/lib/python3/site-packages/Some_Package" * 3 + b"\n"
    symbols = b"\0_ZN4llvm" + b"8DenseMapIPKNS0S1EENS12DenseMapInfoIS3EE" * 3
    keys = b" and ".join(base64.b64encode(samples.noise(900, seed)) for seed in range(50))
    for data in (hashes, keys, numerals, paths * 50, symbols * 50):
        assert Sites(data).first() is None


def test_the_plain_decoder_agrees():
    parts = (TEXT[100 * n :][: 150 + n] + b"\xfb\xff\xbf" * 2 for n in range(len(ENCODINGS)))
    data = b" ; ".join(encode(part) * 2 for encode, part in zip(ENCODINGS.values(), parts, strict=True))
    archive = round_trip(data, level=3)
    assert "digits" in blocks_of(archive)[0].describe()
    assert container.decode(archive, plain_wrapper.MODELS) == data


@pytest.mark.parametrize("name", ["bare", "wrapped"])
def test_zeros_are_not_taken_for_bases(name):
    data = bytes(9000) + TEXT + bytes(9000) + TEXT[::-1]
    assert "sequences" not in blocks_of(archive := round_trip(ENCODINGS[name](data)))[0].describe()
    assert len(archive) < len(compress(data)) * 1.05
