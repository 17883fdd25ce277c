"""An output grants no access that its input did not."""

import os
import stat
import struct

import pytest
from shell_tools import kkt, shell, write

ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
# The owner and user 1234 may read and write. The group may not, though the mask makes the mode 0660.
ENTRIES = [(1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
ONE_GUEST = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in ENTRIES)


@pytest.fixture(autouse=True)
def secret(empty_folder_and_installed_commands):
    try:
        os.setxattr(write("secret"), ACL, ONE_GUEST)
        os.setxattr("secret", "user.origin", b"camera")
    except (AttributeError, OSError):
        pytest.skip("needs ACLs and user attributes")


def rights(name):
    return stat.S_IMODE(os.stat(name).st_mode), os.getxattr(name, ACL) if ACL in os.listxattr(name) else None


def test_acls_and_user_attributes_are_copied_both_ways():
    kkt("--model=store", "secret")
    kkt("-d", "secret.kkt", "-o", "restored")
    for name in ("secret.kkt", "restored"):
        assert (rights(name), os.getxattr(name, "user.origin")) == ((0o660, ONE_GUEST), b"camera")


@pytest.mark.parametrize("call", ["setxattr", "fchown"])
def test_an_acl_that_cannot_be_kept_leaves_only_the_owner(inject, call):
    kkt("--model=store", "secret", env=inject(f"def refuse(*_): raise PermissionError\nos.{call} = refuse"))
    assert rights("secret.kkt") == (0o600, None)


def test_a_folders_default_acl_lets_no_guest_in():
    write("plain").chmod(0o640)
    os.setxattr(".", DEFAULT_ACL, ONE_GUEST)
    kkt("--model=store", "plain")
    assert rights("plain.kkt") == (0o640, None)


def test_a_redirected_file_limits_the_rights_too():
    write("private").chmod(0o600)
    shell("umask 022; kkt --model=store -o a < secret; kkt --model=store -o b < private")
    assert rights("a") == rights("b") == (0o600, None)
