"""Doing the routes. The blocks of all files share one pool, so the threads stay busy from file to file.

The pool delivers results in order, on this thread. With --rm, a compressed file goes through it a second
time, to be decoded and compared, and later files may overtake it: so reports have a queue of their own.
"""

import collections
import itertools
import os
import resource
import stat
import time
from collections.abc import Callable

from ..container.header import MAGIC
from ..container.reader import resembles_archive
from ..models.base import Progress
from ..streams import jobs
from ..streams.options import Encoding, make_encoding, open_reference
from ..streams.pool import Job, Pool
from .compiling import explain_compiling
from .console import Console, explain
from .files import STANDARD, STDOUT, Source
from .options import Options, UsageError
from .outputs import NewFile
from .progress import Bar
from .routes import Route, Routes, Skipped, original_name
from .summary import models_of, process_memory, work_of
from .transfer import Transfer

SPARE_DESCRIPTORS = 40  # for the standard streams, imports, the kernel cache and the compilers' pipes
MIB = 1 << 20


class Run:
    def __init__(self, routes: Routes, options: Options, console: Console) -> None:
        self._routes = routes
        self._options = options
        self._console = console
        self._encoding = _encoding_of(options) if options.mode == "compress" else None
        self._reference = (
            self._encoding.base or self._encoding.dictionary
            if self._encoding
            else open_reference(options.patch_from, options.dictionary)
        )
        models = models_of(routes) if options.memory and not self._encoding else None
        if self._encoding:
            models = {self._encoding.settings.model}
        overhead = process_memory(models) + routes.memory // MIB * MIB  # a few routes are part of the first
        self._pool = Pool(options.threads, options.memory, overhead=overhead)
        self._descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        self._unreported: collections.deque[Transfer] = collections.deque()
        self._unverified: collections.deque[Transfer] = collections.deque()
        self._reported = 0  # routes
        self._reported_work = 0  # in the bar's units
        self._output_failed = False

        prints_data = options.writes and os.isatty(STDOUT) and STANDARD in (options.output, *options.files)
        wanted = console.is_watched and not prints_data if options.progress is None else options.progress
        self._bar = Bar(self._total_work, wanted, at_once=bool(options.progress))
        if wanted and STANDARD in options.files:
            self._bar.total()  # standard input cannot be summarised once reading has begun
        self._bar.has_room = self._pool.budget.grant
        console.make_room = self._bar.hidden
        explain_compiling(console)

    def run(self) -> None:
        try:
            for route in self._routes:
                if self._output_failed:
                    break
                self._start(route)
                self._queue_verifications()
            self._drain()
        finally:
            self._pool.close()
            for transfer in self._unreported:
                if transfer.output:
                    transfer.output.discard()
            self._bar.close()

    def _drain(self) -> None:
        while self._unverified or self._pool.step():
            self._queue_verifications()

    def _lacks_descriptors(self) -> bool:
        """Whether one more route might not get its two."""
        needed = SPARE_DESCRIPTORS + 2 * (len(self._unreported) + 1)
        return self._descriptors != resource.RLIM_INFINITY and needed > self._descriptors

    def _start(self, route: Route) -> None:
        if route.status and not stat.S_ISREG(route.status.st_mode):
            self._drain()  # a pipe may keep us waiting
        while self._lacks_descriptors() and self._pool.step():
            self._queue_verifications()
        transfer = Transfer(route, self._options)
        self._unreported.append(transfer)
        try:
            self._queue(transfer, transfer.open())
        except Exception as error:
            self._finish(transfer, error)

    def _queue(self, transfer: Transfer, source: Source) -> None:
        options, file = self._options, source.as_file()
        job = Job(transfer.write, self._progress(transfer), lambda error: self._written(transfer, error))
        source.idle = self._pool.advance
        if self._encoding:
            flush_due = _flush_timer(source, options.flush_timeout) if options.flush_timeout else None
            jobs.queue_compression(file, self._encoding, self._pool, job, flush_due)
        elif options.mode == "recover":
            from .recovery import recover

            recover(transfer, self._pool, job.progress, options.output_limit, self._reference)
            job.done(None)
        elif options.quick:
            jobs.quick_check(file, job.progress)
            job.done(None)
        elif self._is_foreign(transfer.route, source):
            from .foreign import read_foreign

            self._drain()
            for data in read_foreign(source, transfer.route.path, options):
                job.write(data)
            job.done(None)
        else:
            start, stop = options.range or (0, None)
            jobs.queue_decompression(
                file,
                self._pool,
                job,
                start=start,
                stop=stop,
                output_limit=options.output_limit,
                reference=self._reference,
            )

    def _is_foreign(self, route: Route, source: Source) -> bool:
        """Whether -dcf takes this for other data. What is named like an archive is one, however damaged."""
        options = self._options
        if not (options.mode == "decompress" and options.force and options.range is None):
            return False
        if options.output != STANDARD and (options.output or route.path != STANDARD):
            return False
        if original_name(route.path, options.suffix) is not None:
            return False
        lead = source.peek(len(MAGIC))
        return not (lead and resembles_archive(lead))

    def _written(self, transfer: Transfer, error: Exception | None) -> None:
        if self._encoding and transfer.removes and not error:
            self._unverified.append(transfer)  # the pool takes no work while it is delivering
        else:
            self._finish(transfer, error)

    def _queue_verifications(self) -> None:
        while self._unverified:
            transfer = self._unverified.popleft()
            try:
                self._queue_verification(transfer)
            except OSError as error:
                self._finish(transfer, error)

    def _queue_verification(self, transfer: Transfer) -> None:
        source, output = transfer.source, transfer.output
        assert source and isinstance(output, NewFile)
        size = source.tell()
        source.seek(0)

        def compared(error: Exception | None) -> None:
            self._finish(transfer, error or (transfer.mismatch() if source.tell() != size else None))

        with Source(output.temporary) as archive:
            job = Job(transfer.compare, self._progress(transfer), compared)
            jobs.queue_decompression(archive.as_file(), self._pool, job, reference=self._reference)

    def _finish(self, transfer: Transfer, error: Exception | None) -> None:
        transfer.finish(error)
        while self._unreported and self._unreported[0].finished:
            transfer = self._unreported.popleft()
            self._reported += 1
            self._reported_work += transfer.work
            if not self._output_failed:
                self._report(transfer)

    def _report(self, transfer: Transfer) -> None:
        route, error, console = transfer.route, transfer.error, self._console
        for remark in transfer.remarks:
            console.note(f"{route.name}: {remark}")
        for loss in transfer.losses:
            console.error(f"{route.name}: {loss}")
        if isinstance(error, Skipped):
            console.skip(explain(error, route.name))
        elif error:
            console.error(explain(error, route.name))
            # Every other route would say the same of an output that they share.
            shared = route.target.name if route.target and route.target.direct else None
            self._output_failed = shared is not None and getattr(error, "filename", None) == shared
        elif console.verbosity > 0:
            console.detail(f"{route.name}: {transfer.summary()}")

    def _progress(self, transfer: Transfer) -> Progress:
        def advance(nbytes: int) -> None:
            transfer.work += nbytes
            self._bar.advance(nbytes, self._unreported[0].route.name)

        return advance

    def _total_work(self) -> int | None:
        remaining = work_of(itertools.islice(self._routes, self._reported, None), self._options)
        return None if remaining is None else self._reported_work + remaining


def _flush_timer(source: Source, timeout: float) -> Callable[[], bool]:
    """To call after each read. As in xz, a flush is due if the next read would wait and bytes have waited."""
    deadline: float | None = None

    def due() -> bool:
        nonlocal deadline
        deadline = deadline or time.monotonic() + timeout
        if source.wait(deadline):
            return False
        deadline = None
        return True

    return due


def _encoding_of(options: Options) -> Encoding:
    try:
        return make_encoding(**options.encoding, patch_from=options.patch_from, dictionary=options.dictionary)
    except ValueError as error:
        raise UsageError(str(error)) from None
