"""From the names on the command line to routes: what to read, where to write it, and what to leave alone.

Every route is planned before any is done, so that a clash between two of them is found before any work.
"""

import errno
import functools
import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

import click

from .files import STANDARD, STDIN, STDOUT, STDOUT_NAME, Source, descriptor_named
from .options import SUFFIX, Options

TAR_SUFFIX = ".tkkt"


class Skipped(Exception):
    """An input that is left alone, with status 2."""


class Refused(Exception):
    """A route that would do harm, or cannot be done."""


class Target(NamedTuple):
    name: str
    descriptor: int | None = None  # if it is already open
    direct: bool = False  # written in place: a descriptor, a device or a FIFO
    status: os.stat_result | None = None  # of the file that has this name now


class Route(NamedTuple):
    path: str
    status: os.stat_result | None = None
    target: Target | None = None
    problem: Exception | None = None  # reported in the route's turn, in place of doing it

    @property
    def name(self) -> str:
        return "(stdin)" if self.path == STANDARD else self.path


def plan(options: Options) -> list[Route]:
    routes = [route for path in options.files for route in _expand(path, options)]
    inputs = {_identity(route.status) for route in routes if route.status}
    if options.output not in (None, STANDARD) and sum(not route.problem for route in routes) > 1:
        raise click.UsageError("-o takes one input; -c joins several")
    _check_distinct_outputs(routes)
    return [
        route._replace(problem=_danger(route.target, inputs, options)) if route.target else route
        for route in routes
    ]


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
        yield _job(path, options, named=True)


def _walk(top: str, options: Options) -> Iterator[Route]:
    """A directory's files in order of name, then its subdirectories."""
    directories = [top]
    while directories:
        directory = directories.pop()
        try:
            entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
            directories += (entry.path for entry in entries[::-1] if entry.is_dir(follow_symlinks=False))
            files = [entry.path for entry in entries if not (entry.is_symlink() or entry.is_dir())]
        except OSError as error:
            yield Route(directory, problem=error)
            continue
        for path in files:
            if (original_name(path, options.suffix) is None) == (options.mode == "compress"):
                yield _job(path, options, named=False)


def _job(path: str, options: Options, named: bool) -> Route:
    try:
        status = _examine(path, options, named)
        return Route(path, status, _target(path, options) if options.writes else None)
    except (OSError, Skipped) as problem:
        return Route(path, problem=problem)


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


def _target(path: str, options: Options) -> Target:
    name = options.output or (STANDARD if path == STANDARD else _output_name(path, options))
    if name == STANDARD:
        return Target(STDOUT_NAME, STDOUT, direct=True, status=os.fstat(STDOUT))
    try:
        status = os.stat(name)
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ELOOP):
            raise
        status = None
    if not options.output:
        return Target(name, status=status)
    descriptor = descriptor_named(name)
    special = status is not None and not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode))
    direct = special or descriptor is not None
    if direct and options.remove:
        raise click.UsageError("--rm needs an output that is a regular file")
    return Target(name, descriptor, direct, status)


def _output_name(path: str, options: Options) -> str:
    original = original_name(path, options.suffix)
    if options.mode == "compress":
        if original is not None and not options.force:
            raise Skipped("already has a compressed file's suffix (-f compresses it again)")
        return path + options.suffix
    if original is None:
        raise Skipped("has an unknown suffix (-c, -o or -S names the output)")
    return original


def _check_distinct_outputs(routes: list[Route]) -> None:
    resolve = functools.cache(os.path.realpath)
    writers: dict[tuple[str, str], Route] = {}
    for route in routes:
        if route.target and not route.target.direct:
            directory, name = os.path.split(route.target.name)
            first = writers.setdefault((resolve(directory), name), route)
            if first is not route:
                raise click.UsageError(f"{first.name} and {route.name} would both write {route.target.name}")


def _danger(target: Target, inputs: set[tuple[int, int]], options: Options) -> Exception | None:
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


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
