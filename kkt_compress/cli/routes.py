"""From the names on the command line to routes: what to read, where to write it, and what to leave alone.

Every route is planned before any is done, so that a clash between two of them is found before any work. Only
the names are kept, since there may be millions, and each route is worked out again in its turn.
"""

import errno
import functools
import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from .files import STANDARD, STDIN, STDOUT, STDOUT_NAME, Source, descriptor_named
from .options import SUFFIX, Options, UsageError

TAR_SUFFIX = ".tkkt"
MEMORY_PER_ROUTE = 400  # bytes while planning, besides two copies of its path


class Skipped(Exception):
    """An input that is left alone, with status 2."""


class Refused(Exception):
    """A route that would do harm, or cannot be done."""


class Mirror(NamedTuple):
    """With --output-dir: the directories `below` the input's `source` are to exist below `root` too."""

    root: str
    source: str
    below: list[str]


class Target(NamedTuple):
    name: str
    descriptor: int | None = None  # if it is already open
    direct: bool = False  # written in place: a descriptor, a device or a FIFO
    status: os.stat_result | None = None  # of the file that has this name now
    mirror: Mirror | None = None


class Route(NamedTuple):
    path: str
    status: os.stat_result | None = None
    target: Target | None = None
    problem: Exception | None = None  # reported in the route's turn, in place of doing it

    @property
    def name(self) -> str:
        return "(stdin)" if self.path == STANDARD else self.path


class Routes:
    """Raises `UsageError` if they clash."""

    def __init__(self, options: Options) -> None:
        self._options = options
        # For each name on the command line, what it stands for: paths, and routes with a problem.
        self._entries: list[tuple[str, list[str | Route]]] = [(top, []) for top in options.files]
        self._inputs: set[int] = set()
        self._reference = _reference_identity(options)
        self._resolve = functools.cache(os.path.realpath)
        self.memory = 0  # in bytes
        writers: dict[str, str] = {}
        workable = 0
        for found, route in (
            (found, route) for top, found in self._entries for route in _expand(top, options)
        ):
            found.append(route if route.problem else route.path)
            self.memory += MEMORY_PER_ROUTE + 2 * len(route.path)
            workable += not route.problem
            if workable > 1 and options.output not in (None, STANDARD):
                raise UsageError("-o takes one input; -c joins several")
            if route.status:
                self._inputs.add(_identity(route.status))
            if route.target and not route.target.direct:
                self._claim_output(route, route.target, writers)

    def __iter__(self) -> Iterator[Route]:
        for top, entry in ((top, entry) for top, found in self._entries for entry in found):
            route = _job(entry, top, self._options) if isinstance(entry, str) else entry
            if route.target:
                route = route._replace(problem=_danger(route.target, self._inputs, self._options))
            yield route._replace(problem=self._harm_to_reference(route) or route.problem)

    def _harm_to_reference(self, route: Route) -> Exception | None:
        if self._reference is None:
            return None
        if self._options.remove and route.status and _identity(route.status) == self._reference:
            return Skipped("is the base or the dictionary, which --rm does not delete")
        if route.target and route.target.status and _identity(route.target.status) == self._reference:
            return OSError(
                errno.EINVAL, "is the base or the dictionary, which no output replaces", route.target.name
            )
        return None

    def _claim_output(self, route: Route, target: Target, writers: dict[str, str]) -> None:
        directory, name = os.path.split(target.name)
        place = os.path.join(self._resolve(directory), name)
        if place in writers:
            raise UsageError(f"{writers[place]} and {route.name} would both write {target.name}")
        writers[place] = route.name


def original_name(path: str, suffix: str) -> str | None:
    """What `path` decompresses to, or None if it does not have a compressed file's name."""
    for ending, replacement in ((suffix, ""), (SUFFIX, ""), (TAR_SUFFIX, ".tar")):
        if path.endswith(ending) and os.path.basename(path) != ending:
            return path.removesuffix(ending) + replacement
    return None


def check_not_terminal(source: Source, options: Options) -> None:
    if source.isatty() and not options.force:
        raise Refused("compressed data is not read from a terminal (-f forces it, -h gives help)")


def _expand(path: str, options: Options) -> Iterator[Route]:
    if options.recursive and path != STANDARD and os.path.isdir(path):
        if os.path.islink(path):
            yield Route(path, problem=Skipped("is a symbolic link to a directory"))
        else:
            yield from _walk(path, options)
    else:
        yield _job(path, path, options)


def _walk(top: str, options: Options) -> Iterator[Route]:
    """A directory's files in order of name, then its subdirectories."""
    directories = [top]
    while directories:
        directory = directories.pop()
        files: list[str] = []
        below: list[str] = []
        try:
            for entry in os.scandir(directory):
                if not entry.is_symlink():
                    (below if entry.is_dir() else files).append(entry.path)
        except OSError as error:
            yield Route(directory, problem=error)
            continue
        directories += sorted(below, reverse=True)
        for path in sorted(files):
            if (original_name(path, options.suffix) is None) == (options.mode == "compress"):
                yield _job(path, top, options)


def _job(path: str, top: str, options: Options) -> Route:
    """`top` is the name on the command line that led to `path`."""
    try:
        status = _examine(path, options, named=path == top)
        return Route(path, status, _target(path, top, options) if options.writes else None)
    except (OSError, Skipped) as problem:
        return Route(path, problem=problem.with_traceback(None))


def _examine(path: str, options: Options, named: bool) -> os.stat_result:
    if path == STANDARD:
        return os.fstat(STDIN)
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        raise Skipped("is a directory (-r processes its files)")
    streams_allowed = named and not options.remove and (options.output or not options.writes)
    if not (stat.S_ISREG(status.st_mode) or streams_allowed):
        raise Skipped("is not a regular file")
    if options.remove and os.path.islink(path):
        raise Skipped("is a symbolic link, which --rm does not delete")
    if options.remove and status.st_nlink > 1:
        raise Skipped("has other hard links, so --rm does not delete it")
    return status


def _target(path: str, top: str, options: Options) -> Target:
    name = options.output or (STANDARD if path == STANDARD else _output_name(path, options))
    mirror = _mirror(path, top, options.output_dir) if options.output_dir else None
    if mirror:
        name = os.path.join(mirror.root, *mirror.below, os.path.basename(name))
    elif name == STANDARD:
        return Target(STDOUT_NAME, STDOUT, direct=True, status=os.fstat(STDOUT))
    try:
        status = os.stat(name)
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ELOOP):
            raise
        status = None
    if not options.output:
        return Target(name, status=status, mirror=mirror)
    descriptor = descriptor_named(name)
    special = status is not None and not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode))
    direct = special or descriptor is not None
    if direct and options.remove:
        raise UsageError("--rm needs an output that is a regular file")
    if options.flush_timeout and not direct:  # a signal would remove all that had been flushed
        raise UsageError("--flush-timeout needs an output that is written in place: use > FILE")
    return Target(name, descriptor, direct, status)


def _mirror(path: str, top: str, root: str) -> Mirror:
    """As with `cp -r`, the last part of `top` is kept, unless it is `.` or `..`."""
    source, last = os.path.split(top.rstrip(os.sep))
    if last in ("", os.curdir, os.pardir):
        source = top
    return Mirror(root, source, [part for part in path[len(source) :].split(os.sep)[:-1] if part])


def _output_name(path: str, options: Options) -> str:
    original = original_name(path, options.suffix)
    if options.mode == "compress":
        if original is not None and not options.force:
            raise Skipped("already has a compressed file's suffix (-f compresses it again)")
        return path + options.suffix
    if original is None:
        raise Skipped("has an unknown suffix (-c, -o or -S names the output)")
    return original


def _danger(target: Target, inputs: set[int], options: Options) -> Exception | None:
    mode = target.status.st_mode if target.status else 0
    two_way = stat.S_ISCHR(mode) or stat.S_ISSOCK(mode)
    if target.status and _identity(target.status) in inputs and not two_way:
        return OSError(errno.EINVAL, "is both an input and the output", target.name)
    if stat.S_ISDIR(mode):
        return IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), target.name)
    if not (target.direct or options.force) and os.path.lexists(target.name):
        return already_exists(target.name)
    return None


def already_exists(name: str) -> FileExistsError:
    return FileExistsError(errno.EEXIST, "already exists (-f replaces it)", name)


def _reference_identity(options: Options) -> int | None:
    if options.reference is None or options.mode == "list":
        return None
    status = os.stat(options.reference)
    if (
        STANDARD in options.files
        and os.path.samestat(status, os.fstat(STDIN))
        and not stat.S_ISREG(status.st_mode)
    ):
        raise UsageError("standard input cannot be both the input and the base or the dictionary")
    return None if stat.S_ISCHR(status.st_mode) else _identity(status)


def _identity(status: os.stat_result) -> int:
    return status.st_dev << 128 | status.st_ino
