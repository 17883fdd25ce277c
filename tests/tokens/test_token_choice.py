"""Tokens are chosen where they pay, in any script and however the text is saved."""

import io
import random
import tarfile
from pathlib import Path

import pytest
import samples
from fuzz_encoder import check_plan

import kkt_compress as kkt
from kkt_compress.encoder.tokens import choice, library, ordering
from kkt_compress.encoder.tokens.levels import LEVELS
from kkt_compress.encoder.tokens.tokeniser import tokenise
from kkt_compress.models import by_number
from kkt_compress.models.base import ignore_progress
from kkt_compress.models.mix.recipe import Modelled, TokenRecipe
from kkt_compress.models.mix.tokens.state import MAX_DEPTH

SIZE = 400_000
LEVEL = 2  # from the middle levels on, short source code is about as small either way


def python_source():
    return b"".join(path.read_bytes() for path in sorted(Path(random.__file__).parent.glob("[a-d]*.py")))[
        :SIZE
    ]


def chinese():
    rng = random.Random(0)
    words = [
        "".join(chr(0x4E00 + rng.randrange(1500)) for _ in range(rng.randint(1, 3))) for _ in range(2000)
    ]
    return "".join(
        rng.choices([*words, "。\n"], [1 / rank for rank in range(1, 2001)] + [0.3], k=SIZE // 6)
    ).encode()


def measurements(separator=",", ending="\n"):
    """Sensors that drift, each read in steps and printed at length."""
    rng, readings, rows = random.Random(0), [0, 300, 900], []
    for _ in range(SIZE // 50):
        readings = [round(reading * 0.999 + rng.gauss(0, 6)) for reading in readings]
        rows.append(separator.join(str(reading * 0.067) for reading in readings) + ending)
    return "".join(rows).encode()


def tar_of_texts():
    buffer, source = io.BytesIO(), python_source()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for start in range(0, SIZE, 9000):
            member = samples.noise(40_000) if start == 90_000 else source[start : start + 9000]
            entry = tarfile.TarInfo(f"file{start}")
            entry.size = len(member)
            archive.addfile(entry, io.BytesIO(member))
    return buffer.getvalue()


def tokenised_share(data):
    plan = check_plan(data, LEVEL)
    modelled = (piece for piece in plan.pieces if isinstance(piece, Modelled))
    return sum(
        piece.length for piece in modelled if isinstance(plan.recipes[piece.recipe], TokenRecipe)
    ) / len(data)


@pytest.mark.parametrize(
    "make",
    [
        lambda: samples.prose(SIZE),
        lambda: samples.wide(SIZE),
        python_source,
        chinese,
        measurements,
        tar_of_texts,
    ],
)
def test_text_is_shorter_as_tokens(make, monkeypatch):
    data = make()
    archive = kkt.compress(data, LEVEL)
    assert tokenised_share(data) > 0.8
    assert kkt.decompress(archive) == data
    monkeypatch.setattr(choice, "_suits", lambda *_: False)
    assert len(archive) < len(kkt.compress(data, LEVEL))


@pytest.mark.parametrize("make", [samples.dna, samples.binary, samples.x86])
def test_other_data_stays_bytes(make):
    assert tokenised_share(make(SIZE)) == 0


def test_a_table_whose_fields_follow_one_another_stays_bytes():
    rows = (f"{number},{number * 7},{number % 977},row\n" for number in range(SIZE // 20))
    assert tokenised_share("".join(rows).encode()) == 0


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("cp1251"),
        lambda text: text.encode("koi8-r"),
    ],
)
def test_text_compresses_as_well_however_it_is_saved(save):
    text = samples.wide(SIZE).decode(errors="ignore")
    archive = kkt.compress(save(text), LEVEL)
    assert kkt.decompress(archive) == save(text)
    assert len(archive) < 1.03 * len(kkt.compress(text.encode(), LEVEL))


@pytest.mark.parametrize(("separator", "ending"), [(";", "\r\n"), ("\t", "\n"), ("|", "\r")])
def test_measurements_compress_as_well_however_they_are_saved(separator, ending):
    saved = b"A title" + ending.encode() + measurements(separator, ending)
    saved = saved.replace(b".", b",") if separator == ";" else saved
    archive = kkt.compress(saved, LEVEL)
    assert kkt.decompress(archive) == saved
    assert len(archive) < 1.03 * len(kkt.compress(measurements(), LEVEL))


@pytest.mark.parametrize("make", [tar_of_texts, measurements])
def test_a_cut_loses_only_what_follows_it(make):
    data = make()
    archive = kkt.compress(data, LEVEL)
    (block,) = kkt.blocks(io.BytesIO(archive))
    payload, model = archive[block.header_size :], by_number(block.header.model).load()
    for percent, least in (50, 0.2), (99, 0.95):
        kept = payload[: len(payload) * percent // 100]
        start = model.decode_partial(block.header.parameters, kept, len(data), ignore_progress).start
        assert start == data[: len(start)] and len(start) > least * len(data)


def test_text_with_too_many_distinct_letters_is_left_as_bytes():
    letters = [chr(code) for code in range(0x20000, 0x2A000)]
    data = memoryview("".join(letters * 2).encode())
    assert tokenise(data, [range(1, len(data))], LEVELS[LEVEL]) is None


def test_the_most_skewed_numbers_fit_the_depth_of_a_code():
    counts = [2 ** (30 - min(rank, 30)) for rank in range(32_000)]
    parents, homes = ordering.tree_by_order([range(len(counts)), []], counts)
    depths = [0, 0]
    for parent in parents[2:]:
        depths.append(depths[parent] + 1)
    assert max(depths[home] for home in homes) < MAX_DEPTH


@pytest.mark.parametrize("family", library.FAMILIES.values())
def test_the_library_has_a_line_for_every_level(family):
    counts = {len(library.Tuning.from_text(line).words) for line in library.lines(library.PATH)[family]}
    assert counts == {level.contexts for level in LEVELS.values()}
