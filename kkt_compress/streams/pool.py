"""Running blocks on several threads, and handing their results over in order.

Only the coding happens on other threads. Reading, writing and every callback happen on the caller's, inside
the pool's methods. `put`, `step` and `drain` block while the pool is full, so memory does not grow with the
input. The blocks of several jobs may be under way at once, which keeps the threads busy on files of a block.
"""

import collections
import operator
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from ..models.base import Progress, ignore_progress
from ..native.runtime.buffers import Buffer
from . import resources
from .budget import SMALL_MEMORY, Budget

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

POLL_SECONDS = 0.1  # between reports of progress, while the caller waits
SMALL_TASK = 1 << 14  # original bytes below which handing a block to a thread costs more than it saves
EXECUTOR_TASKS = 16  # under way at once by default, as an executor does not tell how many workers it has

# A slow block holds up the results behind it. Two may wait for each thread, or more if they are small. Each
# may keep two files open.
BACKLOG_PER_THREAD = 2
SMALL_BACKLOG = 48


class Task(NamedTuple):
    """The call `function(data, *arguments, progress)`, which gives the buffers to write."""

    function: Callable[..., tuple[Buffer, ...]]
    data: Buffer
    arguments: tuple[Any, ...]
    size: int  # of the original bytes
    memory: int  # bytes in use while it runs, `data` included
    window: int = 0  # bytes that its job holds besides, which its other tasks share
    finish: Callable[[tuple[Buffer, ...]], tuple[Buffer, ...]] | None = None  # of the result, in its turn


def raise_error(error: Exception | None) -> None:
    if error:
        raise error


class Job:
    """Where the results of a series of tasks go.

    The first Exception from a task, `write` or `progress` is kept in `error`, and the job's other tasks are
    abandoned. `done` is called once, after the last write, with that error or None.
    """

    def __init__(
        self,
        write: Callable[[Buffer], object],
        progress: Progress = ignore_progress,
        done: Callable[[Exception | None], object] = raise_error,
    ) -> None:
        self.write = write
        self.progress = progress
        self.done = done
        self.error: Exception | None = None


class _Abandoned(Exception):
    """Unwinds a task whose result nobody wants."""


class _Slot:
    """A task in the queue or, without one, the end of a job."""

    def __init__(self, job: Job, task: Task | None, error: Exception | None = None) -> None:
        self.job = job
        self.task = task  # until it starts
        self.ends_job = task is None
        self.size = task.size if task else 0
        self.memory = task.memory if task else 0
        self.window, self.finish = (task.window, task.finish) if task else (0, None)
        self.future: Future[tuple[Buffer, ...]] | None = None
        self.result: tuple[Buffer, ...] = ()
        self.error = error
        self.abandoned = False
        self.coded = 0  # original bytes; written by the worker alone
        self.reported = 0

    @property
    def running(self) -> bool:
        return self.future is not None and not self.future.done()

    def advance(self, nbytes: int) -> None:
        if self.abandoned or self.job.error:
            raise _Abandoned
        self.coded += nbytes

    def report(self) -> None:
        nbytes = self.coded - self.reported
        self.reported += nbytes
        if nbytes and not self.job.error:
            try:
                self.job.progress(nbytes)
            except Exception as error:
                self.job.error = error


class Pool:
    """An ordered queue of tasks. Use it from one thread at a time, and close it.

    `threads` is 0 for every core. `memory_limit` and `overhead` make its `budget`. An `executor` is used
    instead of threads, and is given up to `threads` tasks at a time, or EXECUTOR_TASKS.
    """

    def __init__(
        self,
        threads: int = 1,
        memory_limit: int | None = None,
        *,
        executor: "Executor | None" = None,
        overhead: int = 0,
    ) -> None:
        if operator.index(threads) < 0:
            raise ValueError(f"the number of threads must be 0 or more, not {threads}")
        self.budget = Budget(memory_limit, overhead)
        self._threads = threads or (EXECUTOR_TASKS if executor else resources.cores())
        self._executor = executor
        self._own_threads: Executor | None = None
        self._window = 0  # of the newest task
        self._process = 0  # that the threads belong to
        self._queue: collections.deque[_Slot] = collections.deque()
        self._held: _Slot | None = None  # not started: if it stays alone, it needs no thread

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Abandon what is queued, without waiting: running tasks stop at their next report of progress."""
        self.clear()
        if self._own_threads:
            self._own_threads.shutdown(wait=False)
            self._own_threads = None

    def clear(self) -> None:
        for slot in self._queue:
            slot.abandoned = True
            if slot.future:
                slot.future.cancel()
        self._queue.clear()
        self._held = None

    def put(self, task: Task, job: Job) -> None:
        """Queue a task, and deliver the results that are ready."""
        self.budget.require(task.memory + task.window)
        self._window = task.window
        slot = _Slot(job, task)
        del task
        alone = self._executor is None and (self._threads == 1 or slot.size < SMALL_TASK)
        if self._held:
            self._start(self._held)
        while self._queue and not self._has_room(slot):
            self._wait()
        self._queue.append(slot)
        if alone:
            self._run_here(slot)
        elif self._executor is None and self._own_threads is None:
            self._held = slot
        else:
            self._start(slot)
        self._deliver()
        # The caller reads its next block now, and that needs room too.
        while self._queue and self._memory() + slot.size > self.budget.shared():
            self.step()

    def end(self, job: Job, error: Exception | None = None) -> None:
        """Queue the end of a job. `error` counts only if the job's earlier tasks succeed."""
        self._queue.append(_Slot(job, None, error))
        self._deliver()
        while len(self._queue) > BACKLOG_PER_THREAD * (self._threads + SMALL_BACKLOG):
            self.step()

    def advance(self) -> "Future[tuple[Buffer, ...]] | None":
        """Deliver what is ready, without waiting, and hold nothing back. Gives the oldest task under way."""
        if self._held:
            self._start(self._held)
        self._deliver()
        return self._queue[0].future if self._queue else None

    def step(self) -> bool:
        """Wait for the oldest task and deliver its result. False if there is none."""
        if not self._queue:
            return False
        oldest = self._queue[0]
        while self._queue and self._queue[0] is oldest:
            self._wait()
        return True

    def drain(self) -> None:
        while self.step():
            pass

    def _memory(self) -> int:
        window = max(self._window, *(slot.window for slot in self._queue), 0)
        return window + sum(
            slot.memory if slot.running or slot.task or slot.finish else slot.size for slot in self._queue
        )

    def _has_room(self, new: _Slot) -> bool:
        tasks = [slot for slot in self._queue if not slot.ends_job]
        small = len(tasks) < SMALL_BACKLOG and sum(slot.size for slot in tasks) + new.size <= SMALL_MEMORY
        return (
            sum(slot.running for slot in tasks) < self._threads
            and (small or len(tasks) < BACKLOG_PER_THREAD * self._threads)
            and self._memory() + new.memory <= self.budget.shared()
        )

    def _start(self, slot: _Slot) -> None:
        task, slot.task, self._held = slot.task, None, None
        assert task
        try:
            slot.future = self._submit(task, slot.advance)
        except RuntimeError:  # no thread can start: the process is at a limit, or is exiting
            slot.task, self._threads = task, 1
            self._run_here(slot)

    def _submit(self, task: Task, progress: Progress) -> "Future[tuple[Buffer, ...]]":
        if self._executor:
            return self._executor.submit(_run_elsewhere, task.function, bytes(task.data), task.arguments)
        if self._own_threads is None:
            from concurrent.futures import ThreadPoolExecutor

            self._own_threads = ThreadPoolExecutor(self._threads, "kkt")
            self._process = os.getpid()
        return self._own_threads.submit(task.function, task.data, *task.arguments, progress)

    def _run_here(self, slot: _Slot) -> None:
        task, slot.task, self._held = slot.task, None, None
        assert task
        if not slot.job.error:
            try:
                slot.result = task.function(task.data, *task.arguments, slot.job.progress)
            except Exception as error:
                slot.error = error

    def _wait(self) -> None:
        """Let some task get further, and deliver what is ready."""
        if self._own_threads and self._process != os.getpid():
            raise RuntimeError("the threads at work on this stream were left behind by a fork")
        if self._held:
            self._run_here(self._held)
        elif self._queue[0].running:
            from concurrent.futures import FIRST_COMPLETED, wait

            wait(
                [slot.future for slot in self._queue if slot.future and slot.running],
                POLL_SECONDS,
                FIRST_COMPLETED,
            )
        self._deliver()

    def _deliver(self) -> None:
        for slot in self._queue:
            slot.report()
        while self._queue and not self._queue[0].running and not self._queue[0].task:
            slot = self._queue.popleft()
            job = slot.job
            if slot.ends_job:
                job.done(job.error or slot.error)
            elif not job.error:
                try:
                    self._write(slot)
                except Exception as error:
                    job.error = error
            slot.future, slot.result, slot.finish = None, (), None

    @staticmethod
    def _write(slot: _Slot) -> None:
        raise_error(slot.error)
        if slot.future:
            slot.result = slot.future.result()
            slot.coded = slot.size
            slot.report()
            raise_error(slot.job.error)
        for buffer in slot.finish(slot.result) if slot.finish else slot.result:
            slot.job.write(buffer)


def _run_elsewhere(
    function: Callable[..., tuple[Buffer, ...]], data: bytes, arguments: tuple[Any, ...]
) -> tuple[Buffer, ...]:
    """Run a task for an executor, which may have to pickle the result."""
    return tuple(map(bytes, function(data, *arguments, ignore_progress)))
