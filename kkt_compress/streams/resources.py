"""The cores and the memory that this process may use, a container's limits included."""

import contextlib
import functools
import math
import os
import resource
from collections.abc import Iterator

CGROUP_ROOT = "/sys/fs/cgroup"
CGROUP_MEMBERSHIP = "/proc/self/cgroup"


@functools.cache
def cores() -> int:
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    quotas = [*_cgroup_values("", "cpu.max"), *_cgroup_values("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    for quota, period in quotas:
        counts.append(math.ceil(quota / period))
    return min(counts)


@functools.cache
def memory() -> int:
    """In bytes: the least of the machine's memory, the cgroup's limit and the process's own limits."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for controller, name in (("", "memory.max"), ("", "memory.high"), ("memory", "memory.limit_in_bytes")):
        limits += [limit for (limit,) in _cgroup_values(controller, name)]
    for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            limits.append(limit)
    return min(limits)


def _cgroup_values(controller: str, *names: str) -> Iterator[list[int]]:
    """The numbers in the files `names` of this process's cgroup and of each one above it.

    The controller is "" in version 2 of cgroups. A file that says "max" or -1 sets no limit.
    """
    for line in _text(CGROUP_MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            parts = path.rstrip("/").split("/")
            for depth in range(1, len(parts) + 1):
                folder = os.path.join(CGROUP_ROOT, controller, *parts[:depth])
                words = [word for name in names for word in _text(os.path.join(folder, name)).split()]
                if words and all(map(str.isdigit, words)):
                    yield [int(word) for word in words]


def _text(path: str) -> str:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return os.fsdecode(file.read())
    return ""
