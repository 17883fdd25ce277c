"""A file compressor built on Krichevsky-Trofimov context models.

The API follows `lzma`'s. Its modules are imported on first use, so that the command starts quickly.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from .errors import (
    CorruptError,
    KktError,
    MemoryLimitError,
    MissingReferenceError,
    NotKktError,
    OutputLimitError,
    TruncatedError,
    UnsupportedError,
)

if TYPE_CHECKING:
    from .container.block import Block
    from .encoder.lengths import code_length
    from .models.linked.reference import Dictionary
    from .streams.access import blocks, read_block
    from .streams.file import KktFile, open
    from .streams.incremental import KktCompressor, KktDecompressor
    from .streams.oneshot import compress, decompress
    from .streams.options import FLUSH_BLOCK

__version__ = "2.0.0"

__all__ = [
    "FLUSH_BLOCK",
    "Block",
    "CorruptError",
    "Dictionary",
    "KktCompressor",
    "KktDecompressor",
    "KktError",
    "KktFile",
    "MemoryLimitError",
    "MissingReferenceError",
    "NotKktError",
    "OutputLimitError",
    "TruncatedError",
    "UnsupportedError",
    "blocks",
    "code_length",
    "compress",
    "decompress",
    "open",
    "read_block",
]

_HOMES = {
    "FLUSH_BLOCK": "streams.options",
    "Block": "container.block",
    "Dictionary": "models.linked.reference",
    "KktCompressor": "streams.incremental",
    "KktDecompressor": "streams.incremental",
    "KktFile": "streams.file",
    "open": "streams.file",
    "blocks": "streams.access",
    "read_block": "streams.access",
    "code_length": "encoder.lengths",
    "compress": "streams.oneshot",
    "decompress": "streams.oneshot",
}


def require_system() -> None:
    """Raise RuntimeError on Windows. An unknown processor is refused only once a kernel is needed."""
    if sys.platform == "win32":
        from .native.runtime.catalogue import require_platform

        require_platform()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_system()
    value = globals()[name] = getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
