"""Headers and payloads that no encoder writes cost bounded time and memory, and decode as the pages say."""

import random

import pytest
import token_plans
import vocabularies
from reference import mix as reference

from kkt_compress.models import mix
from kkt_compress.models.base import ignore_progress
from kkt_compress.models.mix import header, pieces
from kkt_compress.models.mix.features import parse
from kkt_compress.models.mix.machine import Machine
from kkt_compress.models.mix.recipe import Addend, Lexicon, Modelled, Raw
from kkt_compress.models.mix.tokens import model


def text_block():
    entries = [vocabularies.Entry(0, text, 0) for text in (b"x" * 31, b"y")]
    return vocabularies.whole(random.Random(0), entries, [0, 0], [0, 1])


@pytest.mark.parametrize("kept", [0, 1, 5])
def test_a_raw_piece_has_zeros_past_the_end_of_the_payload(kept):
    """A decoder writes past a token's end, into the next piece."""
    plan, data = text_block()
    plan = plan._replace(pieces=(*plan.pieces, Raw(pieces.MIN_IN_ORDER)), in_order=True)
    data += bytes(pieces.MIN_IN_ORDER)
    parameters, payload = token_plans.encode(plan, data)
    payload = payload.rstrip(b"\0") + bytes(kept)
    assert reference.decode_in_order(parameters, payload, len(data)) == data
    assert mix.IN_ORDER.decode(parameters, payload, len(data), ignore_progress) == data


def test_empty_tokens_cannot_prolong_a_slice():
    size, (plan, _) = 100_000, text_block()
    recipe = plan.recipes[0]._replace(lexicon=Lexicon(1, 2, 1, size), sure=0)  # a listing too short for text
    plan = plan._replace(recipes=(recipe,), pieces=(Raw(1), Modelled(size - 1, 0)))
    data, payload = bytearray(size), random.Random(0).randbytes(size)
    machine = Machine(plan, data, payload, decoding=True)
    machine.code(0, 1, 11)
    assert machine.written < 100


def test_new_contexts_leave_nothing_behind():
    plan, data = text_block()

    def cached_after(context):
        recipe = plan.recipes[0]._replace(words=(Addend(parse(context), 9),))
        mix.MODEL.decode(
            header.write(plan._replace(recipes=(recipe,))), bytes(400), len(data), ignore_progress
        )
        return model._rates.cache_info().currsize

    assert cached_after("t1") == cached_after("t2")
