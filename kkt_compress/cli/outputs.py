"""Where results go. A file appears under its name only when it is complete."""

import contextlib
import errno
import fcntl
import os
import signal
import stat
from collections.abc import Iterator

from ..native.runtime.buffers import Buffer
from . import access, signals
from .files import Source, naming, write_all
from .routes import Mirror, Target, already_exists

NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EMLINK)
NO_FULL_SYNC = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY)


class Output:
    """A descriptor, a device or a FIFO, written in place."""

    def __init__(self, target: Target, sparse: bool) -> None:
        self.name = target.name
        with naming(self.name):
            self.descriptor = self._open(target)
        self._is_open = True
        self._sparse = None
        if sparse:
            from .sparse import SparseWriter, takes_holes

            self._sparse = SparseWriter(self.descriptor) if takes_holes(self.descriptor) else None

    def _open(self, target: Target) -> int:
        if target.descriptor is not None:
            return os.dup(target.descriptor)  # opening it by name would lose its position, or its `>>`
        return os.open(target.name, os.O_WRONLY | os.O_NOCTTY)

    def write(self, data: Buffer) -> int:
        try:
            with naming(self.name):
                return self._sparse.write(data) if self._sparse else write_all(self.descriptor, data)
        except BrokenPipeError:
            signals.die(signal.SIGPIPE)

    def commit(self, like: Source, replace: bool, sync: bool) -> None:
        """Finish the output. `like` is the input, whose owner, rights and times a new file takes."""
        with naming(self.name):
            self._end_hole()
            self._close()

    def discard(self) -> None:
        """Release whatever `commit` has not."""
        with contextlib.suppress(OSError):
            self._end_hole()  # what was decoded before an error stays in an output that is written in place
        with contextlib.suppress(OSError):
            self._close()

    def _end_hole(self) -> None:
        if self._sparse:
            self._sparse.finish()

    def _close(self) -> None:
        if self._is_open:
            self._is_open = False
            os.close(self.descriptor)  # a network file system may report a failed write only now


class NewFile(Output):
    """A private temporary file beside the output, which `commit` renames."""

    def _open(self, target: Target) -> int:
        self._directory = os.path.dirname(target.name) or os.curdir
        # Not derived from the output's name, which may already be as long as a name can be.
        self.temporary = os.path.join(self._directory, f".kkt-{os.urandom(8).hex()}.tmp")
        with signals.postponed:
            descriptor = os.open(self.temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            signals.cleanups.add(self._unlink)
        return descriptor

    def commit(self, like: Source, replace: bool, sync: bool) -> None:
        with naming(self.name):
            self._end_hole()
            inherit = access.copy_metadata if like.is_named_file else access.follow_umask
            inherit(like.fileno(), like.status, self.descriptor)
            if sync:
                _sync(self.descriptor)
            self._close()
            if replace:
                os.replace(self.temporary, self.name)
            else:
                _rename_without_replacing(self.temporary, self.name)
            signals.cleanups.remove(self._unlink)
            if sync:
                _sync_directory(self._directory)

    def discard(self) -> None:
        super().discard()
        if self._unlink in signals.cleanups:
            with contextlib.suppress(OSError):
                self._unlink()
            signals.cleanups.remove(self._unlink)

    def _unlink(self) -> None:
        os.unlink(self.temporary)


def open_output(target: Target, terminal_allowed: bool, sparse: bool, sync: bool) -> Output:
    if target.mirror:
        _make_directories(target.mirror, sync)
    if not target.direct:
        return NewFile(target, sparse)
    output = Output(target, sparse)
    if not terminal_allowed and os.isatty(output.descriptor):
        output.discard()
        reason = "compressed data is not written to a terminal (-f forces it, -h gives help)"
        raise OSError(errno.EINVAL, reason, target.name)
    return output


def _make_directories(mirror: Mirror, sync: bool) -> None:
    """A new directory takes its original's rights, which may be all that keeps its files private."""
    path, original = mirror.root, mirror.source
    _make_root(os.path.realpath(path), sync)
    for name in mirror.below:
        parent, path, original = path, os.path.join(path, name), os.path.join(original, name)
        if not os.path.isdir(path):
            os.mkdir(path, stat.S_IRWXU)
            with _directory(original) as like, _directory(path) as new:
                access.copy_metadata(like, os.fstat(like), new)
                os.fchmod(new, os.fstat(new).st_mode | stat.S_IRWXU)  # it has yet to be filled
            if sync:
                _sync_directory(parent)


def _make_root(path: str, sync: bool) -> None:
    """`os.makedirs`, except that each new name can be synced."""
    if not os.path.isdir(path):
        _make_root(os.path.dirname(path), sync)
        os.makedirs(path, exist_ok=True)
        if sync:
            _sync_directory(os.path.dirname(path))


def _sync(descriptor: int) -> None:
    """On macOS, `fsync` leaves the bytes in the drive's cache. Some file systems have no better."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError as error:
            if error.errno not in NO_FULL_SYNC:
                raise
    os.fsync(descriptor)


def _rename_without_replacing(old: str, new: str) -> None:
    try:
        os.link(old, new)
    except OSError as error:
        if os.path.lexists(new):
            raise already_exists(new) from None
        if error.errno not in NO_HARD_LINKS:
            raise
        os.rename(old, new)  # on FAT and the like, the look just above is the only guard there is
    else:
        os.unlink(old)


def _sync_directory(path: str) -> None:
    with _directory(path) as descriptor:
        _sync(descriptor)


@contextlib.contextmanager
def _directory(path: str) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
