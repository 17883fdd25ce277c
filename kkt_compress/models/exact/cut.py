"""Decoding a payload whose end is missing.

The coder reads ahead, and takes zeros past the end. So a byte is decided if the coder had not yet read past
the end when it was decoded.
"""

import ctypes
from typing import Any

from ...native.runtime.buffers import Buffer, allocate
from ...native.runtime.kernel import Kernel
from ..base import PARTIAL_STEP, Progress
from .channel import DECODE, Bits, Channel


class PayloadEnded(Exception):
    """Stops a model once the rest of its block would be guesswork."""


class CutChannel(Channel):
    def __init__(self, size: int, payload: Buffer, progress: Progress) -> None:
        super().__init__(DECODE, Bits(allocate(size), 8 * size), payload, self._advance)
        self._report = progress
        self.decided = 0  # bytes, from the block's start

    def run(self, loop: Kernel, model: ctypes.Structure, *, step: int, uniform: int = 0) -> Any:
        return super().run(loop, model, step=min(step, PARTIAL_STEP), uniform=uniform)

    def _advance(self, nbytes: int) -> None:
        if self.stream.coder.position > len(self.payload):
            raise PayloadEnded
        self.decided += nbytes
        self._report(nbytes)
