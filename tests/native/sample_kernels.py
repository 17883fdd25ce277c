"""Kernels that exercise the coder and the native layer."""

import math

from sample_state import Sample

from kkt_compress.coder import steps
from kkt_compress.native.compiler.jit import entry
from kkt_compress.native.compiler.records import local_copy, read_u32
from kkt_compress.native.compiler.scalars import square_root


def code_bits(decoding):
    @entry(Sample)
    def run(job, _):
        coder = local_copy(job.coder)
        steps.start(coder, decoding)
        for i in range(len(job.bits)):
            job.bits[i] = steps.code(coder, decoding, job.bits[i], job.probabilities[i])
        return 0 if decoding else steps.finish(coder)

    return run


@entry(Sample)
def read_word(job, index):
    return read_u32(job.bits, index)


SQUARES = tuple(n * n for n in range(40))


@entry(Sample)
def use_constants_and_libc(job, step):
    """LLVM turns these into a table, memmove and memset. A step of 0 raises."""
    bits, total = job.bits, 0
    for i in range(0, len(bits), step):
        total += SQUARES[bits[i]]
    half = len(bits) // 2
    for i in range(half):
        bits[i] = bits[i + 1]
    for i in range(half, len(bits)):
        bits[i] = 7
    return total + int(square_root(step * 1.5e10))


@entry(Sample)
def call_a_library(job, x):
    return int(math.sin(x))


@entry(Sample)
def hash_is_negative(job, x):
    return 1 if (x & 0xFFFFFFFF) * 0x2545F4914F6CDD1D < 0 else 0
