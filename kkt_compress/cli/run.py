"""Doing the jobs. The blocks of all files share one pool, so the threads stay busy from file to file.

The pool delivers results in order, on this thread. With --rm, a compressed file goes through it a second
time, to be decoded and compared, and later jobs may overtake it: reports therefore have a queue of their own.
"""

import collections
import os
import stat
import threading

import click

from ..container.header import MAGIC
from ..container.reader import READ_STEP, resembles_archive
from ..models.base import Progress
from ..native.kernel import compile_listeners
from ..streams import jobs as operations
from ..streams.options import Plan, make_plan
from ..streams.pool import Job as Sink
from ..streams.pool import Pool
from .console import Console, explain
from .files import STANDARD, STDERR, STDOUT, Source
from .options import Options
from .outputs import NewFile
from .plan import Job, Skipped, original_name
from .progress import Bar
from .survey import models_of, process_memory, work_of
from .transfer import Transfer


class Run:
    def __init__(self, jobs: list[Job], options: Options, console: Console) -> None:
        self._jobs = jobs
        self._options = options
        self._console = console
        self._plan = _encoder_plan(options) if options.mode == "compress" else None
        models = [self._plan.settings.model] if self._plan else models_of(jobs) if options.memory else None
        self._pool = Pool(options.threads, options.memory, overhead=process_memory(models))
        self._unreported: collections.deque[Transfer] = collections.deque()
        self._unverified: collections.deque[Transfer] = collections.deque()
        self._reported = 0  # jobs
        self._reported_work = 0  # in the bar's units
        self._output_failed = False
        self._compilation_explained = threading.Lock()  # taken once, by whichever thread is first

        watched = os.isatty(STDERR) and options.verbosity >= 0
        prints_data = options.writes and os.isatty(STDOUT) and STANDARD in (options.output, *options.files)
        wanted = watched and not prints_data if options.progress is None else options.progress
        self._bar = Bar(self._total_work, wanted, at_once=bool(options.progress))
        if wanted and STANDARD in options.files:
            self._bar.total()  # standard input cannot be surveyed once reading has begun
        console.make_room = self._bar.hidden
        if watched:
            compile_listeners.append(self._explain_compilation)

    def run(self) -> None:
        try:
            for job in self._jobs:
                if self._output_failed:
                    break
                self._start(job)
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

    def _start(self, job: Job) -> None:
        if job.status and not stat.S_ISREG(job.status.st_mode):
            self._drain()  # a pipe may keep us waiting
        transfer = Transfer(job, self._options)
        self._unreported.append(transfer)
        try:
            self._queue(transfer, transfer.open())
        except Exception as error:
            self._finish(transfer, error)

    def _queue(self, transfer: Transfer, source: Source) -> None:
        options, file = self._options, source.as_file()
        sink = Sink(transfer.write, self._progress(transfer), lambda error: self._written(transfer, error))
        if self._plan:
            operations.queue_compression(file, self._plan, self._pool, sink)
        elif options.mode == "recover":
            from .recovery import recover

            recover(transfer, self._pool, sink.progress)
            sink.done(None)
        elif options.quick:
            operations.quick_check(file, sink.progress)
            sink.done(None)
        elif self._is_plain(transfer.job, source):
            self._drain()
            while data := source.read(READ_STEP):
                sink.write(data)
            sink.done(None)
        else:
            start, stop = options.range or (0, None)
            operations.queue_decompression(file, self._pool, sink, start=start, stop=stop)

    def _is_plain(self, job: Job, source: Source) -> bool:
        """Whether -dcf copies this input. An empty one is a cut archive only if it is named like one."""
        options = self._options
        if not (options.mode == "decompress" and options.force and options.range is None):
            return False
        if options.output != STANDARD and (options.output or job.path != STANDARD):
            return False
        lead = source.peek(len(MAGIC))
        return not resembles_archive(lead) if lead else original_name(job.path, options.suffix) is None

    def _written(self, transfer: Transfer, error: Exception | None) -> None:
        if self._plan and transfer.removes and not error:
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
            sink = Sink(transfer.compare, self._progress(transfer), compared)
            operations.queue_decompression(archive.as_file(), self._pool, sink)

    def _finish(self, transfer: Transfer, error: Exception | None) -> None:
        transfer.finish(error)
        while self._unreported and self._unreported[0].finished:
            transfer = self._unreported.popleft()
            self._reported += 1
            self._reported_work += transfer.work
            if not self._output_failed:
                self._report(transfer)

    def _report(self, transfer: Transfer) -> None:
        job, error, console = transfer.job, transfer.error, self._console
        for remark in transfer.remarks:
            console.note(f"{job.name}: {remark}")
        for loss in transfer.losses:
            console.error(f"{job.name}: {loss}")
        if isinstance(error, Skipped):
            console.skip(explain(error, job.name))
        elif error:
            console.error(explain(error, job.name))
            # Every other job would say the same of an output that they share.
            shared = job.target.name if job.target and job.target.direct else None
            self._output_failed = shared is not None and getattr(error, "filename", None) == shared
        elif console.verbosity > 0:
            console.detail(f"{job.name}: {transfer.summary()}")

    def _progress(self, transfer: Transfer) -> Progress:
        def advance(nbytes: int) -> None:
            transfer.work += nbytes
            self._bar.advance(nbytes, self._unreported[0].job.name)

        return advance

    def _total_work(self) -> int | None:
        remaining = work_of(self._jobs[self._reported :], self._options)
        return None if remaining is None else self._reported_work + remaining

    def _explain_compilation(self) -> None:
        from ..native import cache

        if self._compilation_explained.acquire(blocking=False):
            if cache.prepare():
                self._console.note("compiling for this processor, which takes a few seconds the first time")
            else:
                self._console.note("compiling on every run: set KKT_CACHE_DIR to a private, writable folder")


def _encoder_plan(options: Options) -> Plan:
    try:
        return make_plan(**options.encoding)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
