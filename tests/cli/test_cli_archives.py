"""Reading archives: sound ones, damaged ones and other people's."""

import bz2
import gzip
import json
import lzma

import pytest
from shell_tools import TEXT, blocks_of, flip, kkt, names, shell, stored, write

from kkt_compress import compress
from kkt_compress.container.header import MAGIC, encode_header

ARCHIVE = stored()
BLOCKS = blocks_of(ARCHIVE)
THIRD = BLOCKS[2]
DAMAGED = flip(ARCHIVE, THIRD.payload_position + 5)
FUTURE = encode_header(BLOCKS[0].header._replace(model=999, last=True), b"x") + b"x"


def test_plain_data_is_copied_through_in_order():
    files = [write("a.kkt", ARCHIVE), write("b", b"plain"), write("empty", b""), "-", "a.kkt"]
    assert kkt("-dcf", *files, input=b"KT") == TEXT + b"plain" + b"KT" + TEXT
    kkt("-dc", "b", status=1, says="not a kkt file")
    kkt("-df", write("c.kkt", b"plain"), status=1, says="not a kkt file")


def test_what_is_named_like_an_archive_is_never_copied_through():
    files = [write(name, bytes(512) + ARCHIVE[512:]) for name in ("a.kkt", "b.tkkt", "c.z")]
    assert kkt("-dcf", "-S.z", *files, status=1, says=["not a kkt file"] * 3) == b""


@pytest.mark.parametrize("operation", ["-dc", "-t", "--recover"])
def test_the_output_limit(operation):
    kkt(operation, "--output-limit=3500", input=ARCHIVE)
    kkt(operation, "--output-limit=3499", input=ARCHIVE, status=1, says="more than the limit of 3499 bytes")
    slow = encode_header(BLOCKS[0].header._replace(model=12, size=1000, last=True), b"")
    kkt(operation, "--output-limit=1000", input=slow, status=1, says="too slow")


def test_what_is_nearly_the_magic_is_damage_and_is_not_copied():
    near = [flip(ARCHIVE, i, 1 << bit) for i in range(len(MAGIC)) for bit in range(8)]
    cut = [MAGIC[:length] for length in range(len(MAGIC) + 1)]
    files = [write(f"{i}" if data else "empty.kkt", data) for i, data in enumerate(near + cut)]
    assert kkt("-dcf", *files, status=1, says=["corrupt"] * len(near) + ["truncated"] * len(cut)) == b""


def test_concatenated_streams_and_trailing_zeros_through_every_operation():
    write("a.kkt", ARCHIVE + compress(b"") + bytes(7) + compress(b"second") + bytes(10_000))
    assert kkt("-dc", "a.kkt") == kkt("--recover", "-c", "a.kkt") == TEXT + b"second"
    assert kkt("-dc", "--range", "3498:3503", "a.kkt") == TEXT[-2:] + b"sec"
    kkt("-t", "a.kkt"), kkt("-t", "--quick", "a.kkt")
    (facts,) = json.loads(kkt("-l", "--json", "a.kkt"))
    assert (facts["streams"], facts["original"]) == (3, len(TEXT) + 6)


BAD_INPUTS = [
    (TEXT, "not a kkt file"),
    (gzip.compress(TEXT), "gzip"),
    (lzma.compress(TEXT), "xz"),
    (bz2.compress(TEXT), "bzip2"),
    (b"\x28\xb5\x2f\xfd" + bytes(20), "zstd"),
    (b"", "truncated"),
    (ARCHIVE[:-1], "truncated"),
    (DAMAGED, f"corrupt at offset {THIRD.position}"),
    (ARCHIVE + b"garbage", "trailing garbage"),
    (ARCHIVE + bytes(9) + b"!", "trailing garbage"),
    (ARCHIVE + DAMAGED, f"corrupt at offset {len(ARCHIVE) + THIRD.position}"),
    (ARCHIVE + ARCHIVE[:10], "truncated"),
    (FUTURE, "needs a newer kkt"),
]


@pytest.mark.parametrize("flags", ["-d", "-t", "-t --quick"])
def test_bad_input_gets_one_line_and_no_output(flags):
    files = [write(f"{i:02}.kkt", data).name for i, (data, _) in enumerate(BAD_INPUTS)]
    kkt(*flags.split(), *files, status=1, says=[reason for _, reason in BAD_INPUTS])
    assert names() == files


@pytest.mark.parametrize("threads", ["-T1", "-T4"])
def test_no_byte_leaves_before_its_block_is_verified(threads):
    assert kkt("-d", threads, input=DAMAGED, status=1, says="corrupt") == TEXT[: THIRD.start]


def test_listing():
    write("a.kkt", ARCHIVE), write("b.kkt", compress(TEXT, order=3)), write("empty.kkt", compress(b""))
    heading, a, b, empty, total = map(str.split, kkt("-l", *names()).decode().splitlines())
    assert heading == ["Streams", "Blocks", "Compressed", "Original", "Ratio", "Memory", "Models", "Name"]
    assert a[:5] == ["1", "4", str(len(ARCHIVE)), "3500", f"{len(ARCHIVE) / 3500:.3f}"]
    assert (a[6:], b[6:], empty[4]) == (["MiB", "store", "a.kkt"], ["MiB", "kkt", "b.kkt"], "-")
    assert total[:2] + total[3:4] == ["3", "6", "7000"]
    assert len(kkt("-lv", "a.kkt").splitlines()) == 3 + len(BLOCKS)
    assert b"order 3" in kkt("-lv", "b.kkt")


def test_listing_as_json_on_a_pipe_without_decoding():
    (facts,) = json.loads(kkt("-lv", "--json", input=DAMAGED))
    assert (facts["name"], facts["compressed"], facts["original"]) == ("(stdin)", len(ARCHIVE), len(TEXT))
    assert [block["start"] for block in facts["block_list"]] == [0, 1024, 2048, 3072]


def test_json_stays_valid_after_an_error_and_with_an_odd_name():
    assert json.loads(kkt("-l", "--json", write("bad"), status=1, says="not a kkt file")) == []
    listing = kkt("-l", "--json", "bad", write('"\n\x1b', ARCHIVE), status=1, says="bad: ")
    assert [facts["name"] for facts in json.loads(listing)] == ['"\n\x1b']


@pytest.mark.parametrize(
    ("span", "part"),
    [("1000:2k", TEXT[1000:2048]), (":10", TEXT[:10]), ("3k:", TEXT[3072:]), ("5:5", b""), ("1M:2M", b"")],
    ids=range(5),
)
def test_a_range_decodes_only_its_blocks(span, part):
    assert kkt("-dc", "--range", span, write("a.kkt", DAMAGED)) == part


def test_a_range_on_a_pipe_and_over_damage():
    assert kkt("-d", "--range", "3k:", input=DAMAGED) == TEXT[3072:]
    kkt("-d", "--range", "2000:2100", "-o", "out", input=DAMAGED, status=1, says="corrupt")
    assert names() == []


def test_standard_input_is_read_from_where_it_stands():
    write("a", b"skip this\n" + stored(TEXT * 3))
    assert shell("{ read line; kkt -d -M 1G; } < a") == TEXT * 3
