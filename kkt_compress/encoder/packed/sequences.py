"""Opening FASTA and FASTQ. The output is already coded, and is just stored."""

from typing import NamedTuple

from ...models.transforms import sequences
from ...models.transforms.resizing import Kind
from ...models.transforms.sequences.model import LEAST, MOST, Effort, most_index_bits
from ...models.transforms.sequences.state import Census
from ...models.wrapper.ranges import Stage
from .opening import NoRoom, Opening, Workshop

MIN_SIZE = 1 << 12  # that pays for a model of its own
# The mixer knows more about text. If names are over one part in so many, a sample decides.
FASTA_SHARE, FASTQ_SHARE, SAMPLE = 8, 2, 1 << 17
# Without repeats the mixer leaves about this much more than the model, and a quarter of the range at least.
WORTH_PERCENT, BASES_PER_BYTE = 120, 4


class Level(NamedTuple):
    contexts: tuple[int, int]  # of bases and of qualities
    index_bits: int
    sparseness: int  # at least, in a genome. Its matches are long, so a few of their words find them


LEVELS = {
    1: Level((1, 2), index_bits=19, sparseness=3),
    2: Level((2, 2), index_bits=20, sparseness=3),
    3: Level((2, 3), index_bits=20, sparseness=3),
    4: Level((2, 3), index_bits=21, sparseness=2),
    5: Level((3, 3), index_bits=21, sparseness=2),
    6: Level((3, 3), index_bits=22, sparseness=2),
    7: Level((3, 3), index_bits=22, sparseness=1),
    8: Level((3, 3), index_bits=22, sparseness=1),
    9: Level((3, 3), index_bits=22, sparseness=0),
}
# Reads are short and have errors, so their words are barely long enough for few to recur by chance.
GENOME_WORD, MIN_WORD = 16, 11


def open_sequences(data: memoryview, target: memoryview, workshop: Workshop) -> Opening:
    census = sequences.census_of(data[: workshop.section_room])
    size = census.stop
    workshop.meter.spend(census.text.position)
    if size < MIN_SIZE or sequences.memory(size) > workshop.spare_memory:
        return Opening(0, size or census.text.position)
    if len(target) < size // 2:
        raise NoRoom
    is_doubtful = sum(census.names) * (FASTQ_SHARE if any(census.qualities) else FASTA_SHARE) > size
    if is_doubtful and not _pays(data[: min(size, SAMPLE)], target, workshop):
        return Opening(0, size)
    coded = sequences.forward(data, census, _effort(census, workshop), target, workshop.meter)
    if coded is None:
        return Opening(0, size)
    length, side, steps = coded
    worth = max(length * WORTH_PERCENT // 100, size // BASES_PER_BYTE)
    return Opening(0, size, [Stage(Kind.SEQUENCES, length, side)], searchable=False, worth=worth, steps=steps)


def _effort(census: Census, workshop: Workshop) -> Effort:
    level, bits, has_reads = LEVELS[workshop.settings.level], census.bases.bit_length(), any(census.qualities)
    word_length = max(bits // 2 + 1, MIN_WORD) if has_reads else GENOME_WORD
    sparseness = min(max(bits - level.index_bits, 0 if has_reads else level.sparseness), MOST.sparseness)
    index_bits = min(
        level.index_bits, max(bits + 1 - sparseness, LEAST.index_bits), most_index_bits(census.stop)
    )
    return Effort(*level.contexts, index_bits, word_length, sparseness)


def _pays(sample: memoryview, target: memoryview, workshop: Workshop) -> bool:
    census = sequences.census_of(sample)
    if census.stop == 0:
        return False
    coded = sequences.forward(sample, census, _effort(census, workshop), target, workshop.meter)
    return coded is not None and coded[0] + len(coded[1]) < workshop.coded_length(sample[: census.stop])
