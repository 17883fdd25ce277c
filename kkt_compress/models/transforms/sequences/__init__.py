"""FASTA and FASTQ, coded by a model of their own. `docs/format-sequences.md` has the format.

Names, bases and qualities each have a mixer, and go into one arithmetic code in the order of the text. So the
start of the output gives the start of the text. The side data is the effort, and the codes for bytes.
"""

from collections.abc import Sequence

from ....errors import CorruptError
from ....native.runtime.kernel import Kernel
from ..resizing import Meter, SideReader, pack_numbers
from . import model
from .model import Effort, Model
from .state import MAX_SIZE, Census

TAKE_CENSUS = Kernel(f"{__package__}.kernels.items", "take_census")

memory = model.memory


def census_of(data: memoryview) -> Census:
    """How far the sequences go that `data` starts with, and what they are made of."""
    census = Census()
    census.text.data.point_at(data[:MAX_SIZE])
    TAKE_CENSUS(census)
    return census


def forward(
    data: memoryview, census: Census, effort: Effort, target: memoryview, meter: Meter
) -> tuple[int, bytes, int] | None:
    """Code what the census covers. Return the output's length, the side data, and the inverse's steps.

    The result is None if the output does not fit `target`, or would not give these bytes back.
    """
    spellings = [_by_code(counts) for counts in (census.names, census.qualities)]
    coder = Model(data[: census.stop], target, effort, spellings, decoding=False)
    if not coder.run(meter, may_overrun=False) or (length := coder.finish()) > len(target):
        return None
    side = pack_numbers(*effort) + b"".join(pack_numbers(len(symbols)) + symbols for symbols in spellings)
    return length, side, coder.steps


def inverse(source: memoryview, side: memoryview, target: memoryview, cut: bool, meter: Meter) -> int:
    reader = SideReader(side)
    most = model.MOST._replace(index_bits=model.most_index_bits(len(target)))
    effort = Effort(*map(reader.number, model.LEAST, most))
    spellings = [bytes(reader.take(reader.number(0, 256))) for _ in range(2)]
    if reader.rest or len(target) > MAX_SIZE:
        raise CorruptError("a range of sequences, or its side data, is too long")
    coder = Model(target, source, effort, spellings, decoding=True)
    is_whole = coder.run(meter, may_overrun=not cut)
    if cut:
        return coder.covered
    if not is_whole:
        raise CorruptError("a range's sequences do not add up to its size")
    return len(target)


def _by_code(counts: Sequence[int]) -> bytes:
    """The commonest bytes get one nibble. Neighbouring values share the nodes of a nibble's tree."""
    used = sorted((byte for byte in range(256) if counts[byte]), key=lambda byte: -counts[byte])
    short = model.short_count(len(used))
    return bytes(sorted(used[:short]) + sorted(used[short:]))
