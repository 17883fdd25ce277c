"""The encoder's options, checked once. With the input, they alone decide the archive's bytes."""

import operator
from typing import NamedTuple, Unpack

from .. import encoder
from ..models.base import MAX_BLOCK_SIZE, MIN_BLOCK_SIZE, Settings
from ..models.options import ModelOptions

LEVELS = range(1, 10)
DEFAULT_LEVEL = Settings().level
FLUSH_BLOCK = 1  # as in `compression.zstd`


class EncoderOptions(ModelOptions, total=False):
    """The arguments of `make_encoding` other than the level, for the functions that pass them on."""

    model: str | None
    block_size: int | None
    lines: bool


class Encoding(NamedTuple):
    settings: Settings
    block_size: int
    lines: bool

    def memory(self, size: int) -> int:
        """What encoding a block of `size` takes, the block included, if it has nothing to unpack."""
        return size + encoder.by_name(self.settings.model).encode_memory(self.settings, size) if size else 0


def make_encoding(
    *,
    level: int | None = None,
    model: str | None = None,
    block_size: int | None = None,
    lines: bool = False,
    **options: Unpack[ModelOptions],
) -> Encoding:
    """Fill in the default for each option that is None, and raise ValueError for a bad one."""
    level = DEFAULT_LEVEL if level is None else operator.index(level)
    if level not in LEVELS:
        raise ValueError(f"the level must be from {LEVELS[0]} to {LEVELS[-1]}, not {level}")
    if block_size is not None and not MIN_BLOCK_SIZE <= operator.index(block_size) <= MAX_BLOCK_SIZE:
        raise ValueError(f"the block size must be from 1 KiB to 1 GiB, not {block_size} bytes")
    settings = Settings(model, level, **options)
    chosen = encoder.by_name(settings.model)
    chosen.check(settings)
    return Encoding(settings, chosen.block_size(settings, block_size), bool(lines))


def check_flush_mode(mode: int | None) -> None:
    if mode not in (None, FLUSH_BLOCK):
        raise ValueError(f"the mode of a flush must be FLUSH_BLOCK or None, not {mode!r}")
