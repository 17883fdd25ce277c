"""Token recipes decode as docs/format-tokens.md says, from any cut, in slices of any size."""

import random

import pytest
import token_plans
import vocabularies
from reference import mix as reference

from kkt_compress import CorruptError, UnsupportedError
from kkt_compress.models import mix
from kkt_compress.models.base import ignore_progress
from kkt_compress.models.mix import header
from kkt_compress.models.mix.features import FORGETTING_BITS, TokenFeature


def coded_block(seed, size):
    rng = random.Random(seed)
    while True:
        plan, data = token_plans.block(rng, size)
        if coded := token_plans.encode(plan, data):
            return plan, data, *coded


@pytest.mark.parametrize("seed", range(20))
def test_the_plain_decoder_agrees(seed):
    _, data, parameters, payload = coded_block(seed, 900)
    assert reference.decode(parameters, payload, len(data)) == data


@pytest.mark.parametrize("seed", range(100, 160))
def test_awkward_text_round_trips_in_slices_of_any_size(seed):
    plan, data, parameters, payload = coded_block(seed, random.Random(seed).choice([60, 4100, 9000]))
    assert header.read(parameters, len(data)) == plan._replace(tokenised=())
    assert mix.MODEL.decode(parameters, payload, len(data), ignore_progress) == data
    assert token_plans.encode(plan, data, step=12) == (parameters, payload)


@pytest.mark.parametrize("seed", range(30))
def test_tokens_among_other_pieces_round_trip_in_slices_of_any_size(seed):
    plan, data = vocabularies.block(random.Random(seed))
    coded = token_plans.encode(plan, data)
    assert (mix.IN_ORDER if plan.in_order else mix.MODEL).decode(*coded, len(data), ignore_progress) == data
    assert token_plans.encode(plan, data, step=24) == coded


@pytest.mark.parametrize("seed", range(200, 210))
def test_a_cut_payload_gives_only_right_bytes(seed):
    _, data, parameters, payload = coded_block(seed, 5000)
    payload += bytes(8)  # which the coder reads ahead
    for kept in (*range(0, len(payload), 97), len(payload)):
        partial = mix.MODEL.decode_partial(parameters, payload[:kept], len(data), ignore_progress)
        assert all(
            partial.data[part.start : part.stop] == data[part.start : part.stop] for part in partial.known
        )
    assert partial.start == data


def with_recipe(**changes):
    plan, data, *_ = coded_block(0, 900)
    lexicon = plan.recipes[0].lexicon._replace(**changes.pop("lexicon", {}))
    return header.write(plan._replace(recipes=(plan.recipes[0]._replace(lexicon=lexicon, **changes),))), len(
        data
    )


@pytest.mark.parametrize(
    "changes",
    [
        {"lexicon": {"entries": 901}},
        {"lexicon": {"nodes": 1}},
        {"lexicon": {"nodes": 16_001}},
        {"lexicon": {"listing": 1 << 20}},
        {"lexicon": {"tokens": 901}},
        {"match_length": 9},
        {"table_bits": 32},
    ],
)
def test_an_unsound_recipe_is_corrupt(changes):
    with pytest.raises(CorruptError):
        mix.MODEL.decode_memory(*with_recipe(**changes))


def test_an_unknown_feature_needs_a_newer_kkt():
    with pytest.raises(UnsupportedError, match="newer kkt"):
        mix.MODEL.decode_memory(*with_recipe(hit_context=len(TokenFeature) << FORGETTING_BITS))
