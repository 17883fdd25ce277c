"""One route under way: its open files, and the steps that make its result final."""

import os

from ..container.reader import READ_STEP
from ..native.runtime.buffers import Buffer
from .files import STANDARD, Source
from .options import Options
from .outputs import Output, open_output
from .routes import Refused, Route, check_not_terminal


class Transfer:
    def __init__(self, route: Route, options: Options) -> None:
        self.route = route
        self._options = options
        self.removes = options.remove and route.path != STANDARD
        self.source: Source | None = None
        self.output: Output | None = None
        self.written = 0
        self.work = 0  # original bytes coded so far
        self.finished = False
        self.error: Exception | None = None
        self.remarks: list[str] = []  # what recovery repaired
        self.losses: list[str] = []  # what the output lacks, though it is kept

    def open(self) -> Source:
        if self.route.problem:
            raise self.route.problem
        self.source = Source(self.route.path)
        compressing = self._options.mode == "compress"
        if not compressing:
            check_not_terminal(self.source, self._options)
        if self.route.target:
            terminal_allowed = self._options.force or not compressing
            self.output = open_output(self.route.target, terminal_allowed, self._options.sparse, self.removes)
        return self.source

    def write(self, data: Buffer) -> int:
        size = self.output.write(data) if self.output else len(data)
        self.written += size
        return size

    def compare(self, decoded: Buffer) -> None:
        """Check the next bytes that the output decodes to against the input, which has been rewound."""
        assert self.source
        rest = memoryview(decoded)
        while rest:
            original = self.source.read(min(len(rest), READ_STEP))
            if not original or original != bytes(rest[: len(original)]):
                raise self.mismatch()
            rest = rest[len(original) :]

    def mismatch(self) -> Refused:
        if self._input_changed():
            return Refused("changed while it was being read, so it is kept and no output is written")
        return Refused("the output did not decode to the input, which is kept")

    def finish(self, error: Exception | None) -> None:
        """Commit the output if there was no error, and release everything. Raises nothing."""
        self.error = error
        try:
            if not error:
                self._commit()
        except Exception as late_error:
            self.error = late_error
        if self.output:
            self.output.discard()
        if self.source:
            self.source.close()
        self.finished = True

    def summary(self) -> str:
        assert self.source
        if not self.output:
            return "OK"
        if self._options.range or self._options.mode == "recover":
            return f"{self.written} bytes, to {self.output.name}"
        read, written = self.source.tell(), self.written
        original, compressed = (read, written) if self._options.mode == "compress" else (written, read)
        ratio = f" (ratio {compressed / original:.3f})" if original else ""
        return f"{read} -> {written} bytes{ratio}, to {self.output.name}"

    def _commit(self) -> None:
        assert self.source
        if self.source.shrank and not self.removes:
            self.losses.append("shrank while it was being read, so the result may lack part of it")
        if self.output:
            self.output.commit(self.source, self._options.force, sync=self.removes)
        if self.removes:
            if self._input_changed():
                raise Refused("changed while it was being read, so it is kept")
            os.unlink(self.route.path)

    def _input_changed(self) -> bool:
        assert self.source
        try:
            return _version(os.lstat(self.route.path)) != _version(self.source.status)
        except OSError:
            return True


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
