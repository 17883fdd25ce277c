"""The plain decoder, which follows docs/format-mix.md, agrees with the package."""

import random

import plans
import pytest
import samples
from reference import container
from reference import mix as reference

from kkt_compress import CorruptError, UnsupportedError, compress
from kkt_compress.models import mix
from kkt_compress.models.mix import header, pieces, presets
from kkt_compress.models.mix.recipe import Preset


def decode(parameters, payload, size):
    return bytes(mix.MODEL.decode(parameters, payload, size, lambda _: None))


@pytest.mark.parametrize("seed", range(40))
def test_random_plans(seed):
    plan, data = plans.block(random.Random(seed), longest=150)
    assert reference.decode(*plans.encode(plan, data), len(data)) == data


@pytest.mark.parametrize("seed", range(10))
def test_random_plans_in_order(seed):
    rng = random.Random(seed)
    plan, data = plans.in_order(rng, longest=60)
    parameters, payload = plans.encode(plan, data)
    assert reference.decode_in_order(parameters, payload, len(data)) == data
    for coded in payload, rng.randbytes(len(payload)):
        decoded = mix.IN_ORDER.decode(parameters, coded, len(data), lambda _: None)
        assert decoded == reference.decode_in_order(parameters, coded, len(data))


@pytest.mark.parametrize("seed", range(100, 120))
def test_payloads_that_no_encoder_writes(seed):
    rng = random.Random(seed)
    plan, data = plans.block(rng, longest=100)
    block = header.write(plan), rng.randbytes(2 * len(data)), len(data)
    assert reference.decode(*block) == decode(*block)


@pytest.mark.parametrize("level, size", [(1, 3000), (6, 1000), (9, 300)])
@pytest.mark.parametrize("kind", [kind for kind in samples.KINDS if kind != "noise"])
def test_the_encoders_own_choices(kind, level, size):
    data = samples.KINDS[kind](size)
    archive = compress(data, level, model="mix")
    assert container.decode(archive, {1: reference.decode}) == data


@pytest.mark.parametrize("number", range(len(presets.PRESETS)))
def test_the_page_lists_the_presets(number):
    for size in range(1, presets.MAX_SIZE + 1):
        plan = presets.plan(Preset(number, size), 1000)
        spelled_out = plan._replace(recipes=(plan.recipes[0]._replace(preset=None),))
        named, expected = (reference.read_plan(header.write(each), 1000) for each in (plan, spelled_out))
        expected.recipes[0].preset = number, size
        assert named == expected


def test_the_page_has_the_same_limits():
    def accepts(read, errors):
        try:
            read(parameters, len(data))
        except errors:
            return False
        return True

    rng, verdicts = random.Random(0), []
    edges = [0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 18, 19, 24, 32, 255, 256, 1023, 4096, 2**18 - 1, 2**43 - 1]
    for _ in range(100):
        plan, data = plans.block(rng, longest=20)
        for _ in range(50):
            parameters = list(header.write(plan))
            parameters[rng.randrange(len(parameters))] = rng.choice(edges) + rng.randrange(2)
            verdicts.append(accepts(header.read, (CorruptError, UnsupportedError)))
            assert accepts(reference.read_plan, container.Invalid) == verdicts[-1], parameters
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize("seed", range(20))
def test_slices_leave_no_trace(seed):
    plan, data = plans.block(random.Random(seed))
    assert pieces.encode(plan, data, lambda *_: None, step=24) == plans.encode(plan, data)[1]
