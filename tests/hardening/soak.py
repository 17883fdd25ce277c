"""Send a stream of so many MiB through `kkt | kkt -d`, and check its bytes and that memory stays flat.

Every block holds some data for the models. The rest is runs, repeats and noise, which cost little time.
"""

import concurrent.futures
import contextlib
import os
import random
import subprocess
import sys
import sysconfig

import samples
import xxhash

MIB = 1 << 20
KKT = os.path.join(sysconfig.get_path("scripts"), "kkt")
MODELLED = 1 << 16  # bytes in every eighth MiB
BASELINE_SHARE = 8  # a stream this many times shorter sets the memory to expect
TOLERANCE = 1.25


def stream(mebibytes):
    rng, kinds = random.Random(0), [kind(MODELLED) for kind in samples.KINDS.values()]
    for number in range(mebibytes):
        lead = number.to_bytes(8) + (rng.choice(kinds) if number % 8 == 0 else b"")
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


def round_trip(mebibytes):
    """The peak memory of the encoder and of the decoder."""
    with contextlib.ExitStack() as stack:
        feeder = stack.enter_context(concurrent.futures.ThreadPoolExecutor(1))
        encoder = subprocess.Popen([KKT, "-T2"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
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


def main(mebibytes):
    baseline = mebibytes // BASELINE_SHARE
    round_trip(baseline)  # compiles the kernels, in child processes whose memory would count
    for short, long in zip(round_trip(baseline), round_trip(mebibytes), strict=True):
        assert long <= short * TOLERANCE, "memory grew with the stream"


if __name__ == "__main__":
    main(int(sys.argv[1]))
