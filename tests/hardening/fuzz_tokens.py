"""Give the tokeniser awkward text, and the token model payloads and sizes that no encoder wrote.

Run with KKT_CHECKED=1. A case depends only on its number, so `fuzz_tokens.py 1 N` repeats case N.
"""

import random
import sys

import token_plans
import vocabularies

from kkt_compress.models import mix
from kkt_compress.models.base import ignore_progress
from kkt_compress.models.mix import header
from kkt_compress.models.mix.recipe import Lexicon


def decode(plan, payload, size):
    parameters = header.write(plan)
    mix.MODEL.decode_memory(parameters, size)
    return (mix.IN_ORDER if plan.in_order else mix.MODEL).decode(parameters, payload, size, ignore_progress)


def damaged(rng, payload):
    payload = bytearray(payload)
    for _ in range(rng.choice([1, 5])):
        payload[rng.randrange(len(payload))] = rng.randrange(256)
    return payload


def case(rng):
    size = rng.choice([None, None, 40, 300, 4097, 20_000])
    plan, data = token_plans.block(rng, size) if size else vocabularies.block(rng)
    _, payload = token_plans.encode(plan, data) or (None, None)
    if payload:
        assert decode(plan, payload, len(data)) == data
        assert len(decode(plan, damaged(rng, payload), len(data))) == len(data)
    entries = rng.randint(1, len(data))
    lexicon = Lexicon(
        entries, rng.choice([2, 3, 40, 3000]), rng.randint(1, 3 * entries), rng.randint(1, len(data))
    )
    forged = plan._replace(recipes=(*plan.recipes[:-1], plan.recipes[-1]._replace(lexicon=lexicon)))
    for noise in rng.randbytes(len(data)), bytes([rng.choice([0, 255])]) * len(data):
        assert len(decode(forged, noise, len(data))) == len(data)


def main(count, first=0):
    for number in range(first, first + count):
        try:
            case(random.Random(number))
        except Exception as error:
            error.add_note(f"in case {number}")
            raise
    print(f"{count} token recipes decoded within their memory")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
