"""What kkt raises for an archive that it cannot read. Bad arguments raise ValueError instead."""


class KktError(Exception):
    """The base of every error about an archive."""


class CorruptError(KktError):
    """The archive is damaged."""


class UnsupportedError(KktError):
    """The archive is intact, and needs a newer kkt."""
