"""The encoder's options, checked once. With the input, they alone decide the archive's bytes."""

import operator
import os
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypedDict, Unpack

from .. import encoder
from ..models.base import MAX_BLOCK_SIZE, MIN_BLOCK_SIZE, Settings
from ..models.options import ModelOptions
from ..native.runtime.buffers import Buffer

if TYPE_CHECKING:
    from ..models.linked.reference import Dictionary

Reference: TypeAlias = "Dictionary | Buffer | str | os.PathLike[str] | None"

LEVELS = range(1, 10)
DEFAULT_LEVEL = Settings().level
FLUSH_BLOCK = 1  # as in `compression.zstd`
RSYNCABLE_BLOCK_SIZE = 2 << 20  # smaller blocks lose less to an edit, and compress less
DEFAULT_WINDOW = 1 << 30
WINDOW_BITS = range(10, 37)  # as in zstd, so small a number is the window's logarithm


class References(TypedDict, total=False):
    """The options that reading takes too."""

    patch_from: Reference
    dictionary: Reference


class EncoderOptions(ModelOptions, References, total=False):
    """The arguments of `make_encoding` other than the level, for the functions that pass them on."""

    model: str | None
    block_size: int | None
    lines: bool
    rsyncable: bool
    long: bool | int | None


class Encoding(NamedTuple):
    settings: Settings
    block_size: int
    lines: bool
    rsyncable: bool = False
    window: int = 0
    base: "Dictionary | None" = None
    dictionary: "Dictionary | None" = None

    def memory(self, size: int) -> int:
        """What encoding a block of `size` takes, the block included, if it has nothing to unpack."""
        return size + encoder.by_name(self.settings.model).encode_memory(self.settings, size) if size else 0


def make_encoding(
    *,
    level: int | None = None,
    model: str | None = None,
    block_size: int | None = None,
    lines: bool = False,
    rsyncable: bool = False,
    long: bool | int | None = None,
    patch_from: Reference = None,
    dictionary: Reference = None,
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
    size, window = chosen.block_size(settings, block_size), _window(long)
    if rsyncable and block_size is None:
        size = min(size, RSYNCABLE_BLOCK_SIZE)
    reference = open_reference(patch_from, dictionary)
    references = (None, reference) if patch_from is None else (reference, None)
    return Encoding(settings, size, bool(lines), bool(rsyncable), window, *references)


def _window(long: bool | int | None) -> int:
    if long is None or isinstance(long, bool):
        return DEFAULT_WINDOW if long else 0
    window = 1 << long if operator.index(long) in WINDOW_BITS else long
    if not 1 << WINDOW_BITS[0] <= window <= 1 << WINDOW_BITS[-1]:
        raise ValueError(f"the long window must be from 1 KiB to 64 GiB, not {long} bytes")
    return window


def open_reference(patch_from: Reference = None, dictionary: Reference = None) -> "Dictionary | None":
    if patch_from is not None and dictionary is not None:
        raise ValueError("a base and a dictionary cannot be used together")
    if (source := dictionary if patch_from is None else patch_from) is None:
        return None
    from ..models.linked.reference import Dictionary

    return source if isinstance(source, Dictionary) else Dictionary(source)


def check_flush_mode(mode: int | None) -> None:
    if mode not in (None, FLUSH_BLOCK):
        raise ValueError(f"the mode of a flush must be FLUSH_BLOCK or None, not {mode!r}")
