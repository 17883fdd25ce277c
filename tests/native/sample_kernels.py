"""Kernels that exercise the coder and the native layer."""

from sample_state import Sample

from kkt_compress.coder import steps
from kkt_compress.native.compiler.jit import entry
from kkt_compress.native.compiler.records import local_copy, read_u32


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
