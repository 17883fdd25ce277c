"""Code lengths, without the container."""

from typing import Any

from ..models.base import Settings, ignore_progress
from ..models.exact.base import ExactModel
from ..models.exact.channel import Bits
from ..native.runtime.buffers import Buffer
from . import by_name


def code_length(data: Buffer | str, model: str = "kkt", **options: Any) -> float:
    """The bits that `model` needs for `data` as one block, given its length and without the container.

    `data` is a buffer, or a string of the digits 0 and 1. `options` are those of `compress`. For an exact
    model the result is −log2 of the probability of `data`; for the others it is the size of the payload.
    """
    settings, coder = Settings(model=model, **options), by_name(model)
    coder.check(settings)
    bits = Bits.parse(data) if isinstance(data, str) else Bits.of(data)
    if isinstance(coder, ExactModel):
        return coder.measure(bits, settings)
    if bits.length % 8:
        raise ValueError(f"model {model} takes whole bytes")
    return 8.0 * len(coder.encode(bits.data, settings, ignore_progress).payload) if bits.length else 0.0
