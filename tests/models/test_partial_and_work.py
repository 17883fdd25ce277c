"""What every model says of a cut payload, and of its work."""

import random

import plans
import pytest
import samples
from number_arrays import pack, weights

from kkt_compress import encoder, models
from kkt_compress.models import mix
from kkt_compress.models.base import PARTIAL_STEP, STEPS_PER_BYTE, Settings, ignore_progress
from kkt_compress.models.mix.recipe import Copy, Modelled, Plan, Preset, Raw

CHANGE_POINT_SIZES = {"willems": 500, "shamir-merhav": 500, "willems-quadratic": 30}
NAMES = ["store", "mix", *(entry.name for entry in models.REGISTRY if entry.module.startswith("exact."))]


def decode_cut(model, parameters, payload, data):
    """The result, with every known byte checked."""
    partial = model.decode_partial(parameters, payload, len(data), ignore_progress)
    for part in partial.known:
        assert part and partial.data[part.start : part.stop] == data[part.start : part.stop]
    return partial


@pytest.mark.parametrize("name", NAMES)
def test_a_cut_payload_gives_the_start_of_its_block(name):
    data = samples.prose(CHANGE_POINT_SIZES.get(name, 6000))
    coded = encoder.by_name(name).encode(data, Settings(name), ignore_progress)
    model, length = models.by_number(coded.model).load(), len(coded.payload)
    for kept in (0, 1, length // 2, length - 1):
        start = decode_cut(model, coded.parameters, coded.payload[:kept], data).start
        assert len(start) >= 0.7 * len(data) * kept / length - PARTIAL_STEP


@pytest.mark.parametrize("seed", range(30))
def test_a_cut_payload_of_any_plan_gives_only_right_bytes(seed):
    rng = random.Random(seed)
    plan, data = plans.block(rng, longest=1500)
    parameters, payload = plans.encode(plan, data) or ((), b"")
    for kept in rng.sample(range(len(payload)), min(len(payload), 8)):
        decode_cut(mix.MODEL, parameters, payload[:kept], data)


@pytest.mark.parametrize("seed", range(10))
def test_a_cut_payload_in_order_gives_only_right_bytes(seed):
    rng = random.Random(seed)
    plan, data = plans.in_order(rng)
    parameters, payload = plans.encode(plan, data)
    for kept in rng.sample(range(len(payload)), 8):
        decode_cut(mix.IN_ORDER, parameters, payload[:kept], data)


@pytest.mark.parametrize(
    "middle", [samples.noise(100_000), pack(weights(100_000), "bfloat16")], ids=["raw", "tallied"]
)
def test_a_cut_in_data_without_contexts_keeps_all_before_it(middle):
    data = samples.prose(40_960) + middle + samples.markup(40_000)
    coded = encoder.by_name("mix").encode(data, Settings("mix"), ignore_progress)
    model, half = models.by_number(coded.model).load(), len(coded.payload) // 2
    assert len(decode_cut(model, coded.parameters, coded.payload[:half], data).start) > 0.45 * len(data)


def test_a_cut_among_the_raw_bytes_keeps_those_before_it_and_their_copies():
    noise = samples.noise(3000)
    data = samples.prose(1000) + noise + noise[:500]
    parts = Raw(1), Modelled(999, 0), Raw(3000), Copy(500, 3000)
    parameters, payload = plans.encode(Plan(16, 12, (mix.header.presets.recipe(Preset(0, 2)),), parts), data)
    partial = decode_cut(mix.MODEL, parameters, payload[:2001], data)
    assert partial.known == (range(1), range(1000, 3000), range(4000, 4500))
    assert partial.start == data[:1]


@pytest.mark.parametrize("seed", range(10))
def test_no_plan_takes_more_work_than_its_size_pays_for(seed):
    plan, data = plans.block(random.Random(seed))
    assert len(data) <= mix.MODEL.decode_work(mix.header.write(plan), len(data)) < STEPS_PER_BYTE * len(data)


@pytest.mark.parametrize(("name", "power"), [("kt", 1), ("willems", 2), ("willems-quadratic", 3)])
def test_work_grows_as_the_time_does(name, power):
    model = models.by_name(name).load()
    parameters = model.plan(Settings(name), 0)
    growth = model.decode_work(parameters, 1000) / model.decode_work(parameters, 500)
    assert growth == pytest.approx(2**power, rel=0.01)
