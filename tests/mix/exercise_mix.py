"""Run on whichever build the environment names: round-trip many blocks, and print a digest of their codes."""

import hashlib
import random

import plans
import samples

from kkt_compress import compress, decompress
from kkt_compress.models import mix


def main():
    digest = hashlib.sha256()
    for seed in range(150):
        plan, data = plans.block(random.Random(seed))
        if coded := plans.encode(plan, data):
            assert mix.header.read(coded[0], len(data)) == plan, seed
            assert mix.MODEL.decode(*coded, len(data), lambda _: None) == data, seed
            digest.update(coded[1])
    sizes = [*range(301), *(edge + step for edge in (2048, 4096, 8192) for step in (-1, 0, 1))]
    kinds = list(samples.KINDS.values())
    inputs = [(kinds[size % len(kinds)](size + 40)[:size], 1 + size % 9) for size in sizes]
    inputs += [(samples.mixture(140_000), level) for level in (1, 6)]
    inputs += [(kind(70_000), 3) for kind in kinds]
    inputs += [(kind(200_000), 2) for kind in (samples.prose, samples.wide)]  # long enough for tokens
    for data, level in inputs:
        archive = compress(data, level=level)
        assert decompress(archive) == data, (len(data), level)
        digest.update(archive)
    print(digest.hexdigest())


if __name__ == "__main__":
    main()
