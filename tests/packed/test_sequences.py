"""FASTA and FASTQ."""

import random

import pytest
import samples
from packed_files import blocks_of, deflated, round_trip
from reference import container
from reference import wrapper as plain_wrapper
from sequence_files import fasta, fastq, genome, mutated, other_strand, wrapped

from kkt_compress import compress
from kkt_compress.encoder import auto
from kkt_compress.encoder.packed.limits import limits_for
from kkt_compress.encoder.packed.sites import may_hold_bases
from kkt_compress.models.base import Settings, ignore_progress
from kkt_compress.models.transforms import sequences
from kkt_compress.models.transforms.mixers import MODEL_STEPS
from kkt_compress.models.transforms.resizing import Meter, Overworked
from kkt_compress.models.transforms.sequences.model import LEAST
from kkt_compress.models.wrapper import MODEL

BASES = genome(200_000)
TWO_BITS = len(BASES) // 4


def modelled(data, **options):
    """The size of an archive, all of whose blocks have sequences."""
    archive = round_trip(data, **options)
    assert all("sequences" in block.describe() for block in blocks_of(archive))
    return len(archive)


@pytest.mark.parametrize(
    "data",
    [
        BASES,
        fasta(BASES),
        fasta(BASES, width=61, ending=b"\r\n")[:-2],
        fasta(BASES.lower().replace(b"t", b"u"), width=80),
        fasta(BASES[:999] + b"N" * 30_000 + BASES[999:7000].lower() + b"RY" + BASES[7000:]),
        b"".join(
            wrapped(BASES[start : start + 5000], 50 + start % 31) for start in range(0, len(BASES), 5000)
        ),
    ],
    ids=["one line", "wrapped", "CRLF", "RNA", "masked", "ragged"],
)
def test_the_layout_of_bases_costs_little(data):
    assert modelled(data) < min(len(compress(BASES)) * 1.01, TWO_BITS * 1.02)


@pytest.mark.parametrize("level", [1, 6])
@pytest.mark.parametrize("turn", [bytes, other_strand])
def test_a_second_strain_is_nearly_free(turn, level):
    assert modelled(fasta(BASES, turn(mutated(BASES, 500))), level=level) < TWO_BITS * 1.07


@pytest.mark.parametrize("options", [{}, {"ending": b"\r\n"}, {"named": True}, {"varied": True}], ids=str)
@pytest.mark.parametrize("level", [1, 6])
def test_reads_beat_the_mixer(options, level):
    data = fastq(600, **options)
    assert modelled(data, level=level) < len(compress(data, level=level, model="mix")) * 0.95


def test_blocks_may_start_and_end_anywhere():
    modelled(fastq(1000) + fasta(BASES[:50_000]), block_size=30_001)


def test_reads_in_a_gzip():
    data = fastq(600)
    assert modelled(deflated(data)) < len(compress(data)) + 150


def test_the_members_of_a_tar_share_a_model():
    data = b"".join(bytes(900) + fasta(mutated(BASES[:9000], 500, seed)) for seed in range(10))
    assert modelled(data) < 2 * 9000 // 4


def test_what_the_mixer_does_better_is_left_to_it():
    lines = samples.prose(3000).replace(b"\n", b" ")
    wordy = b"".join(b">%s\n%s\n" % (lines[n % 7 * 400 :][:400], genome(40, n)) for n in range(300))
    for data in (wordy, fastq(2000) * 3):
        assert len(round_trip(data)) <= len(compress(data, model="mix"))


def test_a_cut_payload_gives_the_start():
    for data, lost in (fastq(2000), 1 << 13), (fasta(genome(1_500_000)), 1 << 20):
        coded = auto.ENCODER.encode(data, Settings(level=1), ignore_progress)
        for share in (0.5, 0.999):
            payload = coded.payload[: int(len(coded.payload) * share)]
            start = MODEL.decode_partial(coded.parameters, payload, len(data), ignore_progress).start
            assert data.startswith(start)
            assert len(start) > len(data) * share - lost


def test_the_fast_levels_search_only_what_may_hold_bases():
    assert not may_hold_bases(samples.prose(100_000))
    assert may_hold_bases(samples.prose(100_000) + fastq(200))


@pytest.mark.parametrize("level", [1, 9])
def test_the_plain_decoder_agrees(level):
    bases = genome(1500)
    data = (
        fastq(12, varied=True) + fastq(4, named=True, ending=b"\r\n") + random.Random(0).randbytes(40) + b"\n"
    )
    data += fasta(bases + b"N" * 2000, other_strand(mutated(bases, 20)).lower(), mutated(bases, 40), width=41)
    archive = round_trip(data, level=level)
    assert "sequences" in blocks_of(archive)[0].describe()
    assert container.decode(archive, plain_wrapper.MODELS) == data


@pytest.mark.parametrize("level", [1, 2, 6])
def test_the_encoder_has_the_memory_for_sequences_that_fill_their_block(level):
    for size in (int(1.3**power) for power in range(32, 61)):
        limits = limits_for(Settings(level=level), size)
        assert size + limits.room(0, 0) + sequences.memory(size) <= limits.memory


def test_a_short_range_pays_for_setting_up_its_model():
    data, meter = memoryview(b"ACGT"), Meter(1 << 20, ignore_progress)
    output = memoryview(bytearray(99))
    length, side, steps = sequences.forward(data, sequences.census_of(data), LEAST, output, meter)
    arguments = output[:length], memoryview(side), memoryview(bytearray(4)), False
    assert sequences.inverse(*arguments, Meter(steps, ignore_progress)) == 4
    with pytest.raises(Overworked):
        sequences.inverse(*arguments, Meter(MODEL_STEPS, ignore_progress))


def test_a_word_that_spells_bases_does_not_prolong_sequences():
    data = fasta(BASES[:9000])
    assert sequences.census_of(memoryview(data + b"a\nfat\ncat\n" * 5000)).stop <= len(data) + 2
