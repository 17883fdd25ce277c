"""Who may use an output: never anyone who could not use its input."""

import contextlib
import errno
import os
import stat

POSIX_ACL = "system.posix_acl_access"
ACLS = (POSIX_ACL, "system.nfs4_acl")
ABSENT = (errno.ENODATA, errno.ENOTSUP, errno.EOPNOTSUPP)
HAS_ATTRIBUTES = hasattr(os, "listxattr")


def copy_metadata(source: int, status: os.stat_result, output: int) -> None:
    """Give a private file the owner, rights, times and user attributes of `source`, as far as is allowed."""
    for name in _attributes(source):
        if name.startswith("user."):
            _copy_attribute(source, output, name)
    same_group = _chown(output, status.st_uid, status.st_gid) or _chown(output, -1, status.st_gid)
    with contextlib.suppress(OSError):
        os.utime(output, ns=(status.st_atime_ns, status.st_mtime_ns))
    acls = _acls(source)
    # Setting an ACL sets the mode too. Its entry for the group must not pass to another group.
    if not (acls and same_group and all(_copy_attribute(source, output, name) for name in acls)):
        _set_mode(output, _safe_mode(status, same_group, bool(acls)))


def follow_umask(source: int, status: os.stat_result, output: int) -> None:
    """For an input that is not a named file. A redirected file or a disk still limits the rights."""
    umask = os.umask(0o077)
    os.umask(umask)
    mode = 0o666 & ~umask
    if stat.S_ISREG(status.st_mode) or stat.S_ISBLK(status.st_mode):
        same_group = os.fstat(output).st_gid == status.st_gid
        _set_mode(output, mode & (stat.S_IRWXU | _safe_mode(status, same_group, bool(_acls(source)))))
    else:
        with contextlib.suppress(OSError):
            os.fchmod(output, mode)


def _safe_mode(status: os.stat_result, same_group: bool, has_acl: bool) -> int:
    """The widest mode that grants nothing new, for a file without an ACL."""
    mode = status.st_mode & 0o777
    if has_acl:  # the group's bits are only a mask, and an entry may shut anyone out
        return mode & stat.S_IRWXU
    if same_group:
        return mode
    shared = mode & mode >> 3 & stat.S_IRWXO  # the group and the others get only the rights that both had
    return mode & stat.S_IRWXU | shared << 3 | shared


def _set_mode(output: int, mode: int) -> None:
    """Failure leaves the file private."""
    with contextlib.suppress(OSError):
        if POSIX_ACL in _acls(output):  # from the folder's default; a wider mode would bring it to life
            os.removexattr(output, POSIX_ACL)
        os.fchmod(output, mode)


def _acls(descriptor: int) -> list[str]:
    """The names of the ACLs that a file has, or may have because it cannot be asked."""
    found = []
    for name in ACLS if HAS_ATTRIBUTES else ():
        try:
            os.getxattr(descriptor, name)
        except OSError as error:
            if error.errno in ABSENT:
                continue
        found.append(name)
    return found


def _attributes(descriptor: int) -> list[str]:
    with contextlib.suppress(OSError):
        return os.listxattr(descriptor) if HAS_ATTRIBUTES else []
    return []


def _copy_attribute(source: int, output: int, name: str) -> bool:
    try:
        os.setxattr(output, name, os.getxattr(source, name))
    except OSError:
        return False
    return True


def _chown(descriptor: int, user: int, group: int) -> bool:
    try:
        os.fchown(descriptor, user, group)
    except OSError:
        return False
    return True
