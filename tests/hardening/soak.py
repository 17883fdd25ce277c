"""Send a stream of so many MiB through `kkt | kkt -d`, and check its bytes and that memory stays flat.

Every block holds some data for the models. The rest is runs, repeats and noise, which cost little time.
Further arguments are options for the encoder.
"""

import concurrent.futures
import contextlib
import itertools
import os
import random
import subprocess
import sys
import sysconfig

import frozen_files
import made_up_text
import number_arrays
import samples
import xxhash

MIB = 1 << 20
KKT = os.path.join(sysconfig.get_path("scripts"), "kkt")
MODELLED = 1 << 16  # bytes in every eighth MiB
TOKENISED = 600_000  # bytes of text, enough for tokens
BASELINE_SHARE = 8  # a stream this many times shorter sets the memory to expect
TOLERANCE = 1.25


def kinds():
    """Something for each coding."""
    yield from (kind(MODELLED) for kind in samples.KINDS.values())
    yield from (made_up_text.chatter(TOKENISED), made_up_text.log(MODELLED))
    yield number_arrays.pack(number_arrays.weights(4 * MODELLED), "bfloat16")
    yield number_arrays.pack(number_arrays.field(2 * MODELLED), "float32")
    yield frozen_files.decoded("long-wrapper-everything")


def stream(mebibytes):
    """The kinds take turns, so that a short stream has them all."""
    rng, turns = random.Random(0), itertools.cycle(kinds())
    for number in range(mebibytes):
        lead = number.to_bytes(8) + (next(turns) if number % 8 == 0 else b"")
        unit = rng.randbytes(rng.choice([1, 1, 3, 5000, MIB]))
        yield (lead + unit * (MIB // len(unit) + 1))[:MIB]


def feed(pipe, mebibytes):
    digest = xxhash.xxh3_128()
    with pipe:
        for chunk in stream(mebibytes):
            digest.update(chunk)
            pipe.write(chunk)
    return digest.digest()


def peak_memory(process):
    """Wait for a process to succeed, and return its largest resident size in MiB."""
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{process.args} failed"
    return usage.ru_maxrss // (MIB if sys.platform == "darwin" else 1024)


def round_trip(mebibytes, options):
    """The peak memory of the encoder and of the decoder."""
    with contextlib.ExitStack() as stack:
        feeder = stack.enter_context(concurrent.futures.ThreadPoolExecutor(1))
        encoder = subprocess.Popen([KKT, "-T2", *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        decoder = subprocess.Popen([KKT, "-T2", "-d"], stdin=encoder.stdout, stdout=subprocess.PIPE)
        stack.callback(encoder.kill)
        stack.callback(decoder.kill)
        encoder.stdout.close()
        sent, received = feeder.submit(feed, encoder.stdin, mebibytes), xxhash.xxh3_128()
        while chunk := decoder.stdout.read(MIB):
            received.update(chunk)
        peaks = peak_memory(encoder), peak_memory(decoder)
        assert received.digest() == sent.result(), "the bytes differ"
    print(
        f"{mebibytes} MiB round-tripped: the encoder held {peaks[0]} MiB, the decoder {peaks[1]} MiB",
        flush=True,
    )
    return peaks


def main(mebibytes, options):
    baseline = mebibytes // BASELINE_SHARE
    round_trip(baseline, options)  # compiles the kernels, in child processes whose memory would count
    for short, long in zip(round_trip(baseline, options), round_trip(mebibytes, options), strict=True):
        assert long <= short * TOLERANCE, "memory grew with the stream"


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
