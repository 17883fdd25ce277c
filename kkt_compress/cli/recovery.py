"""`kkt --recover`: what was repaired and what was lost, in words."""

from typing import IO, TYPE_CHECKING, cast

from ..models.base import Progress
from ..streams.pool import Pool
from ..streams.recovery import Loss, recover_file
from .routes import Refused
from .transfer import Transfer

if TYPE_CHECKING:
    from ..models.linked.reference import Dictionary


def recover(
    transfer: Transfer,
    pool: Pool,
    progress: Progress,
    output_limit: int | None,
    reference: "Dictionary | None",
) -> None:
    """Losses make the status 1, but the output is kept unless it is empty."""
    assert transfer.source
    try:
        result = recover_file(
            transfer.source.as_file(), cast(IO[bytes], transfer), pool, progress, output_limit, reference
        )
    finally:
        pool.clear()  # after an error, nothing that is queued may reach this output or the next
    if result.losses and not result.size:
        raise Refused("nothing could be recovered")
    transfer.remarks = [f"repaired a flipped bit in the block at offset {place}" for place in result.repairs]
    if result.unreadable:
        transfer.remarks.append(f"{result.unreadable} bytes of the archive could not be read")
    transfer.losses = [_describe(loss) for loss in result.losses]


def _describe(loss: Loss) -> str:
    if loss.size is None:
        return f"an unknown number of bytes may be missing at byte {loss.start} of the output"
    if loss.unverified:
        return f"bytes {loss.start}:{loss.start + loss.size} are unverified, from a cut or damaged block"
    if loss.filled:
        return f"lost bytes {loss.start}:{loss.start + loss.size}, filled with zeros"
    return f"lost {loss.size} bytes at byte {loss.start} of the output, too many to fill with zeros"
