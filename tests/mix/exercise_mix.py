"""Run on whichever build the environment names: round-trip many blocks, and print a digest of their codes."""

import hashlib
import io
import random

import frozen_files
import number_arrays
import plans
import samples
import vocabularies

from kkt_compress import compress, decompress
from kkt_compress.models import mix
from kkt_compress.streams.jobs import list_blocks

CODINGS = "tokens", "floats", "tallied", "deflate", "digits", "png-filters", "jpeg", "sequences"
# The starts of frozen originals, which do not depend on this platform's zlib or Pillow.
ORIGINALS = {
    "long-tokens-log-6": 20_000,  # for the word that compares numbers
    "long-tokens-readings-6": None,
    "long-tokens-in-order": None,
    "long-arrays-field": 40_000,
    "long-wrapper-everything": None,
}


def main():
    digest = hashlib.sha256()
    for seed in range(165):
        plan, data = (plans.block if seed < 150 else vocabularies.block)(random.Random(seed))
        if coded := plans.encode(plan, data):
            model = mix.IN_ORDER if plan.in_order else mix.MODEL
            assert model.plan(coded[0], len(data)) == plan._replace(tokenised=()), seed
            assert model.decode(*coded, len(data), lambda _: None) == data, seed
            digest.update(coded[1])
    sizes = [*range(301), *(edge + step for edge in (2048, 4096, 8192) for step in (-1, 0, 1))]
    kinds = list(samples.KINDS.values())
    inputs = [(kinds[size % len(kinds)](size + 40)[:size], 1 + size % 9) for size in sizes]
    inputs += [(samples.mixture(140_000), level) for level in (1, 6)]
    inputs += [(kind(70_000), 3) for kind in kinds]
    inputs += [(kind(200_000), 2) for kind in (samples.prose, samples.wide)]  # long enough for tokens
    inputs += [(frozen_files.decoded(name)[:size], 6) for name, size in ORIGINALS.items()]
    inputs += [(number_arrays.pack(number_arrays.weights(70_000), "bfloat16"), 3)]
    described = ""
    for data, level in inputs:
        archive = compress(data, level=level)
        assert decompress(archive) == data, (len(data), level)
        digest.update(archive)
        described += "".join(block.describe() for block in list_blocks(io.BytesIO(archive)))
    assert not (missed := [coding for coding in CODINGS if coding not in described]), missed
    print(digest.hexdigest())


if __name__ == "__main__":
    main()
