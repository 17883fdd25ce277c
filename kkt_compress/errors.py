"""What kkt raises for an archive that it cannot read. Bad arguments raise ValueError instead."""


class KktError(Exception):
    """The base of every error about an archive. Its text is one line, fit to show to a user."""


class NotKktError(KktError):
    """The input is not an archive at all."""


class TruncatedError(KktError, EOFError):
    """The archive ends before its last block does."""


class CorruptError(KktError):
    """The archive is damaged. `position` is where, in bytes from the archive's start, if that is known."""

    def __init__(self, reason: str, position: int | None = None) -> None:
        super().__init__(reason, position)
        self.reason = reason
        self.position = position

    def __str__(self) -> str:
        place = "" if self.position is None else f" at offset {self.position}"
        return f"corrupt{place}: {self.reason}"


class UnsupportedError(KktError):
    """The archive is intact, and needs a newer kkt."""


class MissingReferenceError(KktError):
    """The archive needs the base or dictionary that `need` describes. `wrong` if another was given."""

    def __init__(self, need: str, wrong: bool) -> None:
        super().__init__(need, wrong)
        self.need = need
        self.wrong = wrong

    def __str__(self) -> str:
        option = "--patch-from" if self.need.startswith("base") else "-D"
        return f"needs {self.need}, " + ("not the one given" if self.wrong else f"which {option} names")


class MemoryLimitError(KktError):
    """One block needs more memory than is allowed. Both amounts are in bytes."""

    def __init__(self, needed: int, limit: int) -> None:
        super().__init__(needed, limit)
        self.needed = needed
        self.limit = limit

    def __str__(self) -> str:
        return (
            f"needs more memory: {self.needed / 2**20:.1f} MiB, with a limit of {self.limit / 2**20:.1f} MiB"
        )


class OutputLimitError(KktError):
    """The archive holds more bytes than the caller allowed, or would take longer to decode than those do.

    In the second case, `work` is the limit that its blocks so far need.
    """

    def __init__(self, limit: int, work: int | None = None) -> None:
        super().__init__(limit, work)
        self.limit = limit
        self.work = work

    def __str__(self) -> str:
        if self.work is None:
            return f"holds more than the limit of {self.limit} bytes"
        return f"is too slow to decode: its work counts as {self.work} bytes, with a limit of {self.limit}"
