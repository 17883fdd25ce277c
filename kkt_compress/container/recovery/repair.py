"""Finding a single flipped bit from a CRC.

A CRC is linear. Flipping a bit changes it by an amount, the syndrome, that depends only on which bit of its
byte that is and on how many bytes follow. Damage of any other kind can have the same syndrome, so a repair
is a guess until the original's checksum confirms it.
"""

import contextlib
import math
from collections.abc import Callable, Iterator

from ...errors import CorruptError, KktError
from ...native.runtime.buffers import Buffer
from ..checks import Crc
from ..header import LEAD_BYTES, decode_frame, decode_header


def locate_flips(crc: Crc, syndrome: int, nbytes: int) -> Iterator[int]:
    """Each bit of `nbytes` bytes whose flip has this syndrome, numbered as for `flip`.

    The search meets in the middle: the syndrome is advanced over single zero bytes, and each of the eight
    one-bit patterns over strides of √nbytes zero bytes.
    """
    stride = math.isqrt(nbytes) + 1
    step, leap = _over_zeros(crc, 1), _over_zeros(crc, stride)
    steps_taken = {}
    for steps in range(stride):
        steps_taken[syndrome] = steps
        syndrome = step(syndrome)
    for bit in range(8):
        change = crc.of(bytes([1 << bit])) ^ crc.of(bytes(1))
        for distance in range(0, nbytes + stride, stride):
            if change in steps_taken and 0 <= (following := distance - steps_taken[change]) < nbytes:
                yield 8 * (nbytes - 1 - following) + bit
            change = leap(change)


def _over_zeros(crc: Crc, count: int) -> Callable[[int], int]:
    """What becomes of a difference between two CRCs when both take `count` more bytes."""
    zeros = bytes(count)
    constant = crc.update(zeros, 0)
    return lambda difference: crc.update(zeros, difference) ^ constant


def flip(data: Buffer, bit: int) -> bytearray:
    """A copy of `data` with one bit flipped: 8 times its byte's index, plus its place from the low end."""
    flipped = bytearray(data)
    flipped[bit // 8] ^= 1 << bit % 8
    return flipped


def repair_header(read: Callable[[int], bytes]) -> bytes | None:
    """The valid header one flipped bit away from a damaged one, whose first n bytes `read(n)` gives."""
    for candidate in _header_candidates(read):
        with contextlib.suppress(KktError):
            decode_header(candidate)
            return candidate
    return None


def _header_candidates(read: Callable[[int], bytes]) -> Iterator[bytes]:
    lead = read(LEAD_BYTES)
    if len(lead) < LEAD_BYTES:
        return
    # A flip in the lead moves the CRC itself, so each of those is tried in turn.
    for bit in (None, *range(8 * LEAD_BYTES)):
        try:
            frame = decode_frame(lead if bit is None else bytes(flip(lead, bit)))
        except CorruptError:
            continue
        data = read(frame.nbytes)
        if len(data) < frame.nbytes:
            continue
        if bit is not None:
            yield bytes(flip(data, bit))
        elif (syndrome := frame.syndrome(data)).bit_count() == 1:
            yield data[: frame.body_end] + frame.crc.of(data[: frame.body_end]).to_bytes(frame.crc.nbytes)
        else:
            yield from (bytes(flip(data, bit)) for bit in locate_flips(frame.crc, syndrome, frame.body_end))
