"""Objects that are fed data piece by piece, in the manner of `lzma.LZMACompressor` and its decompressor."""

import operator
import sys
import threading
from typing import TYPE_CHECKING, Unpack

from ..container.block import Block
from ..container.header import LEAD_BYTES
from ..container.reader import Chain
from ..errors import KktError
from ..native.runtime.buffers import Buffer, as_bytes
from .allowance import Allowance
from .budget import Budget
from .jobs import DecodeTasks, Encoder
from .options import FLUSH_BLOCK, EncoderOptions, References, check_flush_mode, make_encoding, open_reference
from .pool import Job, Pool, raise_error

if TYPE_CHECKING:
    from concurrent.futures import Executor


class KktCompressor:
    """Writes one stream: the same bytes as `compress` gives for all the data at once."""

    FLUSH_BLOCK = FLUSH_BLOCK

    def __init__(
        self,
        level: int | None = None,
        *,
        threads: int = 0,
        executor: "Executor | None" = None,
        memory_limit: int | None = None,
        **options: Unpack[EncoderOptions],
    ) -> None:
        self._output: list[Buffer] = []
        self._job = Job(self._output.append)
        self._pool = Pool(threads, memory_limit, executor=executor)
        self._encoder: Encoder | None = Encoder(make_encoding(level=level, **options), self._pool, self._job)
        self._lock = threading.Lock()

    def compress(self, data: Buffer) -> bytes:
        """Take more data, and return the blocks that are finished, if any."""
        view = as_bytes(data)
        with self._lock:
            encoder = self._take_encoder()
            encoder.feed(view)
            self._pool.advance()
            output = self._take_output()
            self._encoder = encoder
            return output

    def flush(self, mode: int | None = None) -> bytes:
        """Return the rest of the stream. Only after FLUSH_BLOCK can more data follow, in a new stream."""
        check_flush_mode(mode)
        with self._lock, self._pool:
            encoder = self._take_encoder()
            encoder.finish()
            self._pool.drain()
            output = self._take_output()
            self._encoder = encoder if mode == FLUSH_BLOCK else None
            return output

    def _take_encoder(self) -> Encoder:
        """Only a call that succeeds puts it back, so a stream with a hole in it is never completed."""
        encoder, self._encoder = self._encoder, None
        if encoder is None:
            raise ValueError("the compressor has been flushed, or has failed")
        return encoder

    def _take_output(self) -> bytes:
        raise_error(self._job.error)
        output = b"".join(self._output)
        self._output.clear()
        return output


class KktDecompressor:
    """Reads one stream, on the calling thread. A block's bytes come out only once all of it is verified."""

    def __init__(
        self,
        *,
        memory_limit: int | None = None,
        output_limit: int | None = None,
        **references: Unpack[References],
    ) -> None:
        self.eof = False  # all of the stream has been returned
        self.needs_input = True  # False if `decompress(b"")` may return more
        self.unused_data = b""  # what followed the stream, once `eof` is set
        self._budget = Budget(memory_limit)
        self._allowance = Allowance(output_limit)
        self._tasks = DecodeTasks(self._budget, self._allowance, open_reference(**references))
        self._chain = Chain()
        self._input = bytearray()
        self._position = 0  # of the next block's header, in the archive
        self._block: Block | None = None  # whose payload is awaited
        self._memory: int | None = None  # that it needs, once that has been worked out
        self._output = memoryview(b"")
        self._unfinished_call = False
        self._lock = threading.Lock()

    def decompress(self, data: Buffer, max_length: int = -1) -> bytes:
        """Take more of the stream, and return up to `max_length` decoded bytes, or all if it is negative."""
        room = sys.maxsize if operator.index(max_length) < 0 else max_length
        view = as_bytes(data)
        with self._lock:
            if self._unfinished_call:
                raise ValueError("the decompressor was interrupted, and has lost its place")
            if self.eof:
                raise EOFError("already at the end of the stream")
            self._unfinished_call = True
            try:
                output = self._decompress(view, room)
            except KktError:  # every later call meets it again
                self._unfinished_call = False
                raise
            self._unfinished_call = False
            return output

    def _decompress(self, data: memoryview, room: int) -> bytes:
        self._input += data
        pieces: list[memoryview] = []
        while (self._output or self._decode_next()) and room:
            pieces.append(self._output[:room])
            self._output = self._output[room:] or memoryview(b"")
            room -= len(pieces[-1])
        output = b"".join(pieces)
        self.eof = self._ended() and not self._output
        self.needs_input = not self.eof and not self._output
        if self.eof:
            self.unused_data, self._input = bytes(self._input), bytearray()
        return output

    def _ended(self) -> bool:
        return self._chain.complete and self._block is None

    def _decode_next(self) -> bool:
        """Decode a block if all of it has arrived."""
        if self._ended():
            return False
        if self._block is None:
            nbytes = self._chain.header_size(bytes(self._input[:LEAD_BYTES]), self._position)
            if len(self._input) < nbytes:
                return False
            self._block = self._chain.add(bytes(self._input[:nbytes]), self._position)
            self._memory = None
        block = self._block
        if self._memory is None:
            self._allowance.charge(block)
            self._memory = block.memory()
        self._budget.require(self._memory)
        if len(self._input) < block.compressed_size:
            return False
        payload = self._input[block.header_size : block.compressed_size]
        self._output = memoryview(self._tasks.decode(lambda: payload, block))
        del self._input[: block.compressed_size]
        self._position, self._block = block.end_position, None
        return True
