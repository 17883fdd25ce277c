"""The default: the mixer, on a block's bytes or on what they unpack to, or kKT where that is shorter.

kKT wins on sources that are made of bits and know nothing of bytes. Counting a whole block for it costs about
as much as mixing it, so a sample is counted first.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..models.base import Coded, Encoder, Progress, Settings, scaled, uncounted
from ..native.runtime.buffers import Buffer
from . import by_name, scout_for
from .mix import MixEncoder, coded_length
from .packed.limits import MIN_LEVEL, Limits, ever_tighter, sorts_for
from .packed.sites import Sites, may_hold_bases

if TYPE_CHECKING:  # a block with nothing to unpack imports neither
    from .packed.follower import Follower
    from .packed.opening import Way

SAMPLE_SHARE = 64  # the sample is one byte in this many
SHORT_SHARE, SHORT_SAMPLE = 16, 1 << 12  # or one in this many, until that makes so many bytes
MIN_SAMPLE, MAX_SAMPLE = 1 << 9, 1 << 16
MAX_ORDER = 16
UNSEEN_ORDERS = 4  # how far above its sample's best order a block's is sought
KKT_HEADER = 4  # bytes that its parameters may take
MARGIN = 1.04  # for what the sample's estimators have yet to learn
MIN_GAIN = 0.999  # over storing
CLEARLY_BYTES = bytes(range(32, 127)) + b"\t\r\n"
STRAY_SHARE = 16  # a sample with at most one other byte in so many is text, where kKT cannot win


class Plain(MixEncoder):
    """For a block with nothing to unpack."""

    def encode(self, data: Buffer, settings: Settings, progress: Progress) -> Coded:
        coded = super().encode(data, settings, progress)
        order = _better_order(memoryview(data), coded_length(coded))
        if order is None:
            return coded
        del coded  # its memory
        return by_name("kkt").encode(data, Settings("kkt", order=order), uncounted(progress))


class Unpacking(Plain):
    """For a block that holds something packed, or starts inside it."""

    def __init__(self, limits: Limits, way_in: "Way | None") -> None:
        self._limits, self._way_in = limits, way_in

    def encode_memory(self, settings: Settings, size: int) -> int:
        return self._limits.memory

    def encode(self, data: Buffer, settings: Settings, progress: Progress) -> Coded:
        from .packed.rivalry import is_contested
        from .packed.sections import wrap

        progress = scaled(progress, len(data), len(data))  # a second attempt adds nothing to a full count
        wrapped = wrap(memoryview(data), settings, self._limits, self._way_in, progress)
        if wrapped is None:
            return super().encode(data, settings, progress)
        if is_contested(memoryview(data), wrapped.ranges, coded_length(wrapped.coded)):
            return min(super().encode(data, settings, progress), wrapped.coded, key=coded_length)
        return wrapped.coded


class Scout:
    """Sees the blocks of one input in order, and gives each its encoder, which may run on any thread."""

    def __init__(self, settings: Settings, allows: Callable[[int], bool]) -> None:
        """`allows` says whether a block, its bytes included, may take so much memory."""
        self._settings, self._allows = settings, allows
        self._follower: Follower | None = None

    def encoder_for(self, data: Buffer, last: bool) -> Encoder:
        unpacks = self._settings.level >= MIN_LEVEL
        if not unpacks and not may_hold_bases(data):
            return Plain()
        has_sites, way_in = Sites(data, sorts_for(self._settings.level)).first() is not None, None
        if has_sites and unpacks and not last and not self._follower:
            from .packed import follower

            self._follower = follower.Follower()
        if self._follower and (has_sites or self._follower.is_inside):
            way_in = self._follower.way_into(memoryview(data), last)
        if has_sites or way_in:
            for limits in ever_tighter(self._settings, len(data)):
                if self._allows(len(data) + limits.memory):
                    return Unpacking(limits, way_in)
        return Plain()


class Auto(MixEncoder):
    """For a block by itself. Its memory is that of one with nothing to unpack: a Scout's encoders know."""

    def encode(self, data: Buffer, settings: Settings, progress: Progress) -> Coded:
        return scout_for(settings)(data, True).encode(data, settings, progress)


def _better_order(data: memoryview, length: int) -> int | None:
    """The k at which kKT takes fewer than `length` bytes, if there is one."""
    wanted = max(len(data) // SAMPLE_SHARE, min(len(data) // SHORT_SHARE, SHORT_SAMPLE), MIN_SAMPLE)
    size = min(wanted, MAX_SAMPLE, len(data))
    sample = bytes(data[(len(data) - size) // 2 :][:size])
    if len(sample.translate(None, CLEARLY_BYTES)) * STRAY_SHARE <= size:
        return None
    from ..models.exact.orders import best_order

    order, bits = best_order(sample, min(MAX_ORDER, (8 * size).bit_length() - 4))
    if bits / 8 / size > min(length / len(data) * MARGIN, MIN_GAIN):
        return None
    order, bits = best_order(data, min(order + UNSEEN_ORDERS, MAX_ORDER))
    return order if bits / 8 + KKT_HEADER < length else None


ENCODER = Auto()
