"""Finding sequences, base64 and hex. Each starts with a long word, and ordinary text has few of those."""

from ....models.transforms.digits.kernels.reading import next_word, run_in_word
from ....models.transforms.digits.state import MIN_LINE
from ....models.transforms.sequences.kernels.items import LINE_FEED, PLUS, ending_at
from ....models.transforms.sequences.kernels.letters import FOREIGN
from ....native.compiler.jit import Record, View, inline
from ..sites import TEXTS, Signature

NONE, SEQUENCES = int(Signature.NONE), int(Signature.SEQUENCES)
DIGITS, BEGUN_DIGITS = int(Signature.DIGITS), int(Signature.BEGUN_DIGITS)
FASTA_MARK, FASTQ_MARK = b">@"
ZERO_DIGIT, MAX_ZEROS = ord("A"), 24  # base64 of sparse data also looks like bases
MAX_NAME = 1 << 10
LONG_LINE = 1 << 12  # bases that need nothing around them to count
MIN_DIGITS, DIGITS_SHARE = 512, 512  # runs pay for a wrapper with so many bytes, and one part in so many


@inline
def _are_bases(data: View, start: int) -> bool:
    position, zeros = start, 0
    while position < min(start + MIN_LINE, len(data)) and not FOREIGN[data[position]]:
        position, zeros = position + 1, zeros + (data[position] == ZERO_DIGIT)
    return position == start + MIN_LINE and zeros <= MAX_ZEROS


@inline
def _sequence_site(data: View, first: int, start: int, stop: int) -> int:
    """Where the record starts whose bases are this word, or -1."""
    if (start > first and data[start - 1] != LINE_FEED) or not _are_bases(data, start):
        return -1
    name, after = max(start - 1, first), stop + ending_at(data, stop)
    while name > max(first, start - MAX_NAME) and data[name - 1] != LINE_FEED:
        name -= 1
    goes_on = stop < after < len(data) and (data[after] == PLUS or _are_bases(data, after))
    if data[name] == FASTA_MARK or (goes_on and data[name] == FASTQ_MARK):
        return name
    return start if goes_on or stop - start >= LONG_LINE else -1


@inline
def find_text(search: Record, first: int) -> int:
    data, run, position = search.reader.packed, search.run, first
    site = total = 0  # of the runs so far: where they start, and their bytes
    while True:
        start, stop = next_word(data, position)
        if start == stop:
            return NONE
        search.start = _sequence_site(data, first, start, stop)
        if search.start >= 0:
            return SEQUENCES
        is_run, position = run_in_word(run, data, start, stop) if search.sort == TEXTS else (False, stop)
        if is_run:
            site = run.start if total == 0 else site
            total += position - run.start
            if total >= max(MIN_DIGITS, (len(data) - first) // DIGITS_SHARE):
                search.start = site
                return BEGUN_DIGITS if site == first else DIGITS
