"""Compressing and decompressing in memory, in one call."""

import io
from typing import TYPE_CHECKING, Unpack

from ..container.splitter import Splitter
from ..models.base import Progress, ignore_progress
from ..native.runtime.buffers import Buffer, as_bytes
from .jobs import EncodeTasks, queue_decompression
from .options import EncoderOptions, References, make_encoding, open_reference
from .pool import Job, Pool

if TYPE_CHECKING:
    from concurrent.futures import Executor


def compress(
    data: Buffer,
    level: int | None = None,
    *,
    threads: int = 0,
    executor: "Executor | None" = None,
    memory_limit: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[EncoderOptions],
) -> bytes:
    """One stream that holds the bytes of any buffer."""
    encoding = make_encoding(level=level, **options)
    output = io.BytesIO()
    job = Job(output.write, progress or ignore_progress)
    with Pool(threads, memory_limit, executor=executor) as pool:
        tasks = EncodeTasks(encoding, pool.budget)
        for block, link in Splitter(encoding.block_size, encoding.lines, encoding.rsyncable).split(
            as_bytes(data)
        ):
            pool.put(tasks.make(block, link), job)
            if job.error:
                break
        pool.end(job)
        pool.drain()
    return output.getvalue()


def decompress(
    data: Buffer,
    *,
    threads: int = 0,
    executor: "Executor | None" = None,
    memory_limit: int | None = None,
    output_limit: int | None = None,
    progress: Progress | None = None,
    **references: Unpack[References],
) -> bytes:
    """The original bytes of all the streams in `data`."""
    source = io.BytesIO(data if isinstance(data, bytes) else as_bytes(data))
    output = io.BytesIO()
    job = Job(output.write, progress or ignore_progress)
    with Pool(threads, memory_limit, executor=executor) as pool:
        queue_decompression(
            source, pool, job, output_limit=output_limit, reference=open_reference(**references)
        )
        pool.drain()
    return output.getvalue()
