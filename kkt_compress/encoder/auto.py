"""The default: the mixer, or the exact kKT model where that is shorter.

kKT wins on sources that are made of bits and know nothing of bytes. Counting a whole block for it costs about
as much as mixing it, so a sample is counted first.
"""

from ..models.base import Coded, Progress, Settings
from ..models.mix import header
from ..native.runtime.buffers import Buffer
from . import by_name
from .mix import MixEncoder

SAMPLE_SHARE = 64  # the sample is one byte in this many
SHORT_SHARE, SHORT_SAMPLE = 16, 1 << 12  # or one in this many, until that makes so many bytes
MIN_SAMPLE, MAX_SAMPLE = 1 << 9, 1 << 16
MAX_ORDER = 16
MARGIN = 1.04  # for what the sample's estimators have yet to learn
MIN_GAIN = 0.999  # over storing
CLEARLY_BYTES = bytes(range(32, 127)) + b"\t\r\n"


class Auto(MixEncoder):
    def encode(self, data: Buffer, settings: Settings, progress: Progress) -> Coded:
        coded = super().encode(data, settings, progress)
        length = len(coded.payload) + header.length(coded.parameters)
        order = _better_order(memoryview(data), length)
        if order is None:
            return coded
        del coded  # its memory
        return by_name("kkt").encode(data, Settings("kkt", order=order), lambda _: progress(0))


def _better_order(data: memoryview, length: int) -> int | None:
    """The k at which kKT takes fewer than `length` bytes, if there is one."""
    wanted = max(len(data) // SAMPLE_SHARE, min(len(data) // SHORT_SHARE, SHORT_SAMPLE), MIN_SAMPLE)
    size = min(wanted, MAX_SAMPLE, len(data))
    sample = bytes(data[(len(data) - size) // 2 :][:size])
    if len(sample.translate(None, CLEARLY_BYTES)) * 16 <= size:
        return None
    from ..models.exact.orders import best_order

    order, bits = best_order(sample, min(MAX_ORDER, (8 * size).bit_length() - 4))
    if bits / 8 / size > min(length / len(data) * MARGIN, MIN_GAIN):
        return None
    order, bits = best_order(data, min(order + 4, MAX_ORDER))
    return order if bits / 8 + 4 < length else None


ENCODER = Auto()
