"""Payloads round-trip, are as short as the theory says, and follow docs/format-exact.md."""

import contextlib
import math
import random
from pathlib import Path

import pytest
from reference import exact as reference

import kkt_compress
from kkt_compress import CorruptError, code_length
from kkt_compress.models import REGISTRY, by_name
from kkt_compress.models.base import Settings
from kkt_compress.models.exact import channel
from kkt_compress.models.exact.schedules import scheduled_order

TEXT = Path(reference.__file__).read_bytes()
CASES = [
    ("kkt", {}),
    *(("kkt", {"order": k}) for k in (0, 1, 3, 12, 28)),
    *(("kkt", {"order": k, "symbols": "bytes"}) for k in (None, 1, 3)),
    *((name, {"symbols": s}) for name in ("kt", "laplace", "plugin", "nml") for s in ("bits", "bytes")),
    ("dirichlet", {"alpha": 0.001, "symbols": "bytes"}),
    ("dirichlet", {"alpha": 1000}),
    ("sieve", {}),
    *(("ctw", {"depth": d}) for d in (0, 4, 24, 48)),
    ("ctw", {"schedule": "best"}),
    ("ptw", {}),
    ("ptw", {"depth": 4}),
    ("willems", {}),
    ("willems-quadratic", {}),
    ("shamir-merhav", {"alpha": 0.3}),
]
each_case = pytest.mark.parametrize(
    "name, options", CASES, ids=["-".join(map(str, [name, *options.values()])) for name, options in CASES]
)


def longest(name, size):
    """The slow models get less."""
    return min(size, {"willems": 64, "shamir-merhav": 64, "willems-quadratic": 16}.get(name, size))


def encode(name, options, data):
    coded = by_name(name).load().encode(data, Settings(name, **options), channel.ignore_progress)
    return coded._replace(payload=bytes(coded.payload))


def decode(name, parameters, payload, size):
    model = by_name(name).load()
    model.decode_memory(parameters, size)
    return bytes(model.decode(parameters, payload, size, channel.ignore_progress))


def samples(size):
    rng = random.Random(size)
    skewed = bytes(rng.choices(b"\0\x01\x80\xff", weights=(90, 4, 4, 2), k=size))
    return [TEXT[:size], rng.randbytes(size), skewed, bytes(size), b"\xff" * size]


@contextlib.contextmanager
def checked_generic_kernels():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KKT_CHECKED", "1")
        patch.setenv("KKT_CPU", "generic")
        patch.setattr(channel, "KERNELS", {key: each.unloaded() for key, each in channel.KERNELS.items()})
        yield


def test_every_exact_model_has_a_case_and_a_reference_decoder():
    exact = {entry.name: entry.number for entry in REGISTRY if entry.module.startswith("exact.")}
    assert set(exact) == {name for name, _ in CASES}
    assert set(exact.values()) == set(reference.MODELS)


@each_case
def test_archives_round_trip_over_several_blocks(name, options):
    data, block_size = (TEXT[:140], None) if name == "willems-quadratic" else (TEXT[:1100], 1024)
    archive = kkt_compress.compress(data, model=name, block_size=block_size, **options)
    assert kkt_compress.decompress(archive) == data


@each_case
def test_payloads_are_as_long_as_the_code_length(name, options):
    for data in samples(longest(name, 3000)):
        coded, ideal = encode(name, options, data), code_length(data, name, **options) / 8
        assert len(coded.payload) <= ideal + 2
        assert decode(name, coded.parameters, coded.payload, len(data)) == data


@each_case
def test_the_reference_decoder_agrees(name, options):
    for data in samples(longest(name, 200))[:3]:
        assert reference.decode(*encode(name, options, data), len(data)) == data


@pytest.mark.parametrize("dense_depth", [0, 1, 7, 10])
def test_the_reference_decoder_agrees_on_every_ctw_layout(dense_depth):
    payload, parameters = random.Random(1).randbytes(500), (10, dense_depth, 2048)
    assert reference.decode(9, parameters, payload, 500) == decode("ctw", parameters, payload, 500)


def test_ctw_states_the_branches_that_it_needs():
    _, (depth, dense_depth, branches), payload = encode("ctw", {}, TEXT[:500])
    with checked_generic_kernels():
        for fewer in (0, 1, branches // 2, branches - 1):
            with pytest.raises(CorruptError, match="more branches"):
                decode("ctw", (depth, dense_depth, fewer), payload, 500)


@each_case
def test_every_short_length_in_checked_generic_kernels(name, options):
    kinds = samples(300)
    # Sending the counts of 256 symbols takes thousands of calls, whatever the length.
    stride = 13 if (name, options.get("symbols")) in (("nml", "bytes"), ("plugin", "bytes")) else 1
    inputs = [kinds[size % len(kinds)][:size] for size in range(0, longest(name, 300) + 1, stride)]
    on_host = [encode(name, options, data) for data in inputs]
    with checked_generic_kernels():
        for data, coded in zip(inputs, on_host, strict=True):
            assert encode(name, options, data) == coded
            assert decode(name, coded.parameters, coded.payload, len(data)) == data


@each_case
def test_damaged_blocks_decode_or_are_refused(name, options):
    rng, size = random.Random(name), longest(name, 60)
    _, parameters, payload = encode(name, options, TEXT[:size])
    payloads = [b"", b"\xff" * 99, rng.randbytes(99), payload[: len(payload) // 2]]
    for place in rng.choices(range(len(payload)), k=12):
        payloads.append(payload[:place] + rng.randbytes(1) + payload[place + 1 :])
    blocks = [(parameters, damaged) for damaged in payloads]
    for i in range(len(parameters) + 1):
        for values in ([], [0], [1], [3], [8], [19], [49], [10**6], [2**64 - 1]):
            blocks.append(((*parameters[:i], *values, *parameters[i + 1 :]), payload))
    with checked_generic_kernels():
        for block in blocks:
            with contextlib.suppress(CorruptError):
                assert len(decode(name, *block, size)) == size


@pytest.mark.parametrize("byte", [b"\0", b"\xff"])
def test_kkt_is_exact_on_ten_megabytes_of_one_bit(byte):
    n, k = 8 * 10**7, 4
    closed_form = k + (math.lgamma(n - k + 1) + math.lgamma(0.5) - math.lgamma(n - k + 0.5)) / math.log(2)
    data = byte * (n // 8)
    coded = encode("kkt", {"order": k}, data)
    assert len(coded.payload) <= closed_form / 8 + 2
    assert decode("kkt", coded.parameters, coded.payload, len(data)) == data


def test_kkt_has_room_for_its_worst_input():
    """A de Bruijn sequence shows each context one 0 and one 1."""
    seen, window, bits = set(), 0, []
    for _ in range(1 << 17):
        window = window << 1 & 0x1FFFF | 1
        window ^= window in seen
        seen.add(window)
        bits.append(str(window & 1))
    data = int("".join(bits), 2).to_bytes(1 << 14)
    assert len(encode("kkt", {"order": 16}, data).payload) == pytest.approx(1.5 * len(data), abs=8)


def test_nml_is_exact_on_a_lopsided_block_of_bytes():
    n, scale = 1 << 14, 500
    normalisers = [2**-scale, 2 ** (code_length("0" * n, "nml") - scale)]
    for m in range(1, 255):
        normalisers.append(normalisers[-1] + n / m * normalisers[-2])
    expected = math.log2(normalisers[-1]) + scale
    assert code_length(b"a" * n, "nml", symbols="bytes") == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    "schedule, orders",
    [
        ("sqrt-log", [0, 0, 1, 3, 4, 4]),
        ("log-log", [0, 0, 1, 3, 4, 4]),
        ("log-over-loglog", [0, 0, 1, 3, 4, 4]),
        ("half-log", [0, 0, 1, 7, 8, 11]),
        ("power:2,0.5", [0, 0, 3, 7, 8, 9]),
        ("power:100,100", [0, 0, 28, 28, 28, 28]),
        ("best", [0, 0, 3, 14, 16, 22]),
        (lambda n: n / 3 - 1, [0, 0, 1, 28, 28, 28]),
    ],
)
def test_schedules(schedule, orders):
    assert [scheduled_order(schedule, n, 28) for n in (0, 1, 8, 2**14, 2**16, 2**22)] == orders


def test_a_schedule_sets_each_blocks_parameters():
    assert encode("kkt", {"schedule": lambda n: n // 100}, bytes(100)).parameters == (1, 8)
    assert encode("ctw", {"schedule": "half-log"}, bytes(128)).parameters[0] == 5
    assert encode("kkt", {}, b"\x55" * 100).parameters == (1, 1)


@pytest.mark.parametrize(
    "name, options, message",
    [
        ("kkt", {"order": 29}, "0 to 28"),
        ("kkt", {"order": 4, "symbols": "bytes"}, "0 to 3"),
        ("kkt", {"order": 1, "schedule": "best"}, "not both"),
        ("kkt", {"symbols": "words"}, "bits or bytes"),
        ("kkt", {"schedule": "fast"}, "unknown schedule"),
        *(("kkt", {"schedule": f"power:{text}"}, "power:C,A") for text in ("1", "a,b", "-1,1", "nan,1")),
        ("kt", {"order": 1}, "takes no order"),
        *(("dirichlet", {"alpha": alpha}, "alpha must be") for alpha in (0, math.nan, math.inf)),
        ("shamir-merhav", {"alpha": 2}, "alpha must be"),
        ("ctw", {"depth": 49}, "0 to 48"),
        ("willems", {"block_size": 1 << 20}, "square of the block size"),
        ("willems-quadratic", {"block_size": 2048}, "cube of the block size"),
        ("nml", {"symbols": "bytes", "block_size": 2 << 20}, "at most 1 MiB"),
    ],
)
def test_bad_options_are_refused(name, options, message):
    with pytest.raises(ValueError, match=message):
        kkt_compress.compress(b"x", model=name, **options)


def test_blocks_that_would_take_hours_are_refused():
    with pytest.raises(CorruptError, match="too long"):
        by_name("willems-quadratic").load().decode_memory((), 1025)
    with pytest.raises(ValueError, match="at most 64 KiB"):
        code_length(bytes(1 << 17), "willems")
