"""The textbook universal codes, each exactly as defined. docs/theory.md explains them.

A model is a `base.ExactModel`, which turns settings into parameters and allocates tables, and a module of
`kernels`, which predicts bits. `channel` joins the two to the arithmetic coder.

Every probability comes from integers and from IEEE double +, −, ×, ÷ and square root, in the order that
docs/format-exact.md gives. No value is ever subnormal, and nothing calls a maths library.
"""

from typing import Any

from ...native.buffers import Buffer
from .. import by_name
from ..base import Settings, ignore_progress
from .base import ExactModel
from .channel import Bits
from .orders import best_order

__all__ = ["best_order", "code_length"]


def code_length(data: Buffer | str, model: str = "kkt", **options: Any) -> float:
    """The bits that `model` needs for `data` as one block, given its length and without the container.

    `data` is a buffer, or a string of the digits 0 and 1. `options` are those of `compress`. For an exact
    model the result is −log2 of the probability of `data`; for the others it is the size of the payload.
    """
    settings, coder = Settings(model=model, **options), by_name(model).load()
    coder.check(settings)
    bits = Bits.parse(data) if isinstance(data, str) else Bits.of(data)
    if isinstance(coder, ExactModel):
        return coder.measure(bits, settings)
    if bits.length % 8:
        raise ValueError(f"model {model} takes whole bytes")
    return 8.0 * len(coder.encode(bits.data, settings, ignore_progress).payload) if bits.length else 0.0
