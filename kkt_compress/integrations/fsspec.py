"""The fsspec compression "kkt"."""

import sys
import traceback
from typing import IO

from fsspec.compression import register_compression
from fsspec.core import OpenFile

from ..streams.file import KktFile


def register() -> None:
    """Teach fsspec the compression and its suffix, in this process. It has no entry point for that."""
    register_compression("kkt", _File, "kkt", force=True)


class _File(KktFile):
    """At the end of a `with` block, fsspec calls `close` and keeps the exception to itself.

    So `close` looks for that exception, lest a failed writer leave an archive that seems complete.
    """

    def __init__(self, file: IO[bytes], mode: str = "rb") -> None:
        self._unrelated = sys.exception()  # the whole block may be inside an `except`
        super().__init__(file, mode)

    def close(self) -> None:
        error = sys.exception()
        failed = error is not self._unrelated and _ending_with_block()
        with self._leaving(error if failed else None):
            super().close()


def _ending_with_block() -> bool:
    return any(frame.f_code is OpenFile.__exit__.__code__ for frame, _ in traceback.walk_stack(None))
