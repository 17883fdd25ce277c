"""The fsspec compression "kkt"."""

from fsspec.compression import register_compression

from ..streams.file import KktFile


def register() -> None:
    """Teach fsspec the compression and its suffix, in this process. It has no entry point for that."""
    register_compression("kkt", KktFile, "kkt", force=True)
