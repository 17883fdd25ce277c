"""The kernels give the probabilities that the theory defines."""

import itertools
import math
import random
from fractions import Fraction

import definitions
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kkt_compress import code_length
from kkt_compress.models.exact.orders import best_order

seeded = settings(derandomize=True, deadline=None, max_examples=40)


def bit_strings(longest):
    runs = st.lists(st.tuples(st.text("01", min_size=1, max_size=6), st.integers(1, 30)), min_size=1)
    return runs.map(lambda parts: "".join(text * times for text, times in parts)[:longest])


def bits(probability):
    numerator, denominator = Fraction(probability).as_integer_ratio()
    return math.log2(denominator) - math.log2(numerator)


def close(length):
    return pytest.approx(length, abs=1e-4)


CONTEXT_COLUMNS = [("kt", {}), ("laplace", {})]
CONTEXT_COLUMNS += [("kkt", {"order": k}) for k in (1, 2)] + [("ctw", {"depth": d}) for d in (1, 2)]
CONTEXT_VECTORS = {
    "0000": "35/128 1/5 5/32 3/32 5/32 3/32",
    "0110": "3/128 1/30 1/32 1/16 1/32 5/128",
    "0100110": "5/2048 1/280 1/512 1/256 9/4096 3/1024",
    "01010101": "35/32768 1/630 175/4096 25/1024 45/2048 105/8192",
    "00001111": "35/32768 1/630 25/4096 3/1024 15/4096 23/8192",
}
PIECE_COLUMNS = [("nml", {}), ("ptw", {"depth": 3})]
PIECE_COLUMNS += [(name, {}) for name in ("willems", "willems-quadratic", "shamir-merhav")]
PIECE_VECTORS = {
    "01": "1/10 9/64 5/32 3/16 3/16",
    "0000": "32/103 235/1024 1725/8192 309/2048 21/128",
    "0110": "2/103 27/1024 229/8192 85/2048 13/384",
    "00001111": "512/556403 9305/524288 4052229/536870912 485093/67108864 143/14336",
}
VECTORS = [
    (x, *column, probability)
    for columns, rows in ((CONTEXT_COLUMNS, CONTEXT_VECTORS), (PIECE_COLUMNS, PIECE_VECTORS))
    for x, row in rows.items()
    for column, probability in zip(columns, row.split(), strict=True)
]


@pytest.mark.parametrize("x, model, options, probability", VECTORS)
def test_vectors(x, model, options, probability):
    assert code_length(x, model, **options) == pytest.approx(bits(probability), abs=1e-7)


@pytest.mark.parametrize(
    "past, x, probability",
    [
        ("00", "0000", "35/128"),
        ("00", "0110", "3/128"),
        ("00", "0100110", "17/8192"),
        ("00", "01010101", "375/65536"),
        ("00", "00001111", "259/65536"),
        ("110", "0100110", "7/2048"),
    ],
)
def test_ctw_vectors_with_a_known_past(past, x, probability):
    assert code_length(past + x, "ctw", depth=len(past)) - len(past) == close(bits(probability))


def test_vectors_over_larger_alphabets():
    assert code_length(b"aab", "kt", symbols="bytes") == close(bits("1/5724160"))
    assert definitions.dirichlet("0120", m=3) == Fraction(1, 315)
    assert definitions.normaliser(4, m=3) == Fraction(231, 32)


@pytest.mark.parametrize(
    "n, nml, kt", [(1, 1, 1), (2, 1.321928, 1.415037), (10, 2.220397, 2.504738), (100, 3.723554, 4.149480)]
)
def test_worst_regrets(n, nml, kt):
    assert code_length("0" * n, "nml") == close(nml)
    assert code_length("0" * n, "kt") == close(kt)


@pytest.mark.parametrize(
    "model, options",
    [
        *CONTEXT_COLUMNS,
        *PIECE_COLUMNS,
        ("dirichlet", {"alpha": 0.01}),
        ("ctw", {"depth": 5}),
        ("ptw", {}),
        ("ptw", {"depth": 1}),
        ("shamir-merhav", {"alpha": 0.1}),
    ],
)
def test_probabilities_sum_to_one(model, options):
    for n in (0, 1, 2, 3, 8):
        strings = map("".join, itertools.product("01", repeat=n))
        assert sum(2 ** -code_length(x, model, **options) for x in strings) == pytest.approx(1, abs=1e-7)


@pytest.mark.parametrize("model, options", [("kt", {}), ("nml", {}), ("dirichlet", {"alpha": 0.02})])
def test_probabilities_of_byte_pairs_sum_to_one(model, options):
    same, different = (2 ** -code_length(x, model, symbols="bytes", **options) for x in (b"aa", b"az"))
    assert 256 * same + 256 * 255 * different == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("model", ["plugin", "sieve"])
def test_two_part_codes_meet_krafts_inequality(model):
    assert sum(2 ** -code_length(f"{x:08b}", model) for x in range(256)) < 1


@seeded
@given(bit_strings(300), st.integers(0, 28), st.integers(0, 48), st.sampled_from(["1/1000", "3/10", "7"]))
def test_bit_models_match_their_definitions(x, order, depth, alpha):
    assert code_length(x, order=order) == close(bits(definitions.kkt(x, order)))
    assert code_length(x, "ctw", depth=depth) == close(bits(definitions.ctw(x, depth)))
    assert code_length(x, "ptw") == close(bits(definitions.ptw(x, (len(x) - 1).bit_length())))
    assert code_length(x, "nml") == close(bits(definitions.nml(x)))
    assert code_length(x, "plugin") == close(bits(definitions.plugin(x)))
    expected = bits(definitions.dirichlet(x, Fraction(alpha)))
    assert code_length(x, "dirichlet", alpha=float(Fraction(alpha))) == close(expected)


@seeded
@given(st.lists(st.sampled_from(b"\0abc\xff"), min_size=1, max_size=150).map(bytes), st.integers(0, 3))
def test_byte_models_match_their_definitions(x, order):
    for model, options, probability in [
        ("kkt", {"order": order}, definitions.kkt(x, order, 256)),
        ("laplace", {}, definitions.dirichlet(x, 1, 256)),
        ("plugin", {}, definitions.plugin(x, range(256))),
        ("nml", {}, definitions.nml(x, 256)),
    ]:
        assert code_length(x, model, symbols="bytes", **options) == pytest.approx(bits(probability), abs=2e-3)


@seeded
@given(bit_strings(8))
def test_change_point_models_match_their_definitions(x):
    for model, options, hazard in [
        ("willems", {}, lambda t, start, changes: Fraction(1, 2 * (t - start + 1))),
        ("willems-quadratic", {}, lambda t, start, changes: Fraction(2 * changes + 1, 2 * t)),
        ("shamir-merhav", {"alpha": 0.25}, lambda t, start, changes: 1 - (1 - 1 / (t + 1)) ** 0.25),
    ]:
        assert code_length(x, model, **options) == close(bits(definitions.switching(x, hazard)))


def test_ctw_is_exact_when_beta_leaves_the_range_of_a_double():
    """The two halves have opposite rules, so β falls to about 2^-1500 and comes back."""
    x = ("0" * 750 + "1" * 750) + "01" * 750
    assert code_length(x, "ctw", depth=1) == close(bits(definitions.ctw(x, 1)))
    deep = "".join(f"{i:02b}" + "0" * 20 + str(i & 1) for i in random.Random(0).choices(range(4), k=300))
    assert code_length(deep, "ctw", depth=30) == pytest.approx(bits(definitions.ctw(deep, 30)), abs=1e-3)


@seeded
@given(bit_strings(4000), st.integers(0, 18))
def test_best_order_is_the_shortest(x, max_order):
    data = int(x, 2).to_bytes(-(-len(x) // 8))
    lengths = [code_length(data, order=k) for k in range(max_order + 1)]
    k, length = best_order(data, max_order)
    assert length == pytest.approx(lengths[k], abs=1e-3)
    assert length == pytest.approx(min(lengths), abs=1e-3)


def test_best_order_counts_across_slices():
    data = bytes(random.Random(0).choices(b"ACGT", k=600_000))
    k, length = best_order(data, 18)
    assert length == pytest.approx(code_length(data, order=k), abs=0.1)
    assert best_order(b"", 5) == (0, 0)


def gamma(z):
    return z if z < 1 else math.log2(z) / 2 + 1


def regret(x, model, parts, **options):
    """Against the best memoryless source for each of `parts`, less an allowance for rounding."""
    ideal = sum(bits(definitions.maximum_likelihood(part)) for part in parts)
    return code_length(x, model, **options) - ideal - 1e-4


@seeded
@given(bit_strings(2000))
def test_memoryless_regret_bounds(x):
    n = len(x)
    worst_kt = (math.lgamma(n + 1) + math.lgamma(0.5) - math.lgamma(n + 0.5)) / math.log(2)
    assert regret(x, "kt", [x]) <= min(worst_kt, math.log2(n) / 2 + 1)
    assert regret(x, "laplace", [x]) <= math.log2(n + 1)
    assert regret(x, "plugin", [x]) <= definitions.integer_code_length(n)
    assert regret(x, "sieve", [x]) <= math.log2(math.ceil(math.sqrt(n))) + 2
    assert regret(x, "nml", [x]) == pytest.approx(code_length("0" * n, "nml"), abs=1e-3)


@seeded
@given(bit_strings(2000), st.integers(0, 6), st.randoms())
def test_context_regret_bounds(x, k, rng):
    def leaves(context):
        if len(context) == k or rng.random() < 0.3:
            return [context]
        return leaves("0" + context) + leaves("1" + context)

    def followers(contexts):
        return [[x[t] for t in range(k, len(x)) if x.endswith(context, 0, t)] for context in contexts]

    n, full, tree = max(len(x) - k, 0), list(map("".join, itertools.product("01", repeat=k))), leaves("")
    assert regret(x, "kkt", followers(full), order=k) <= k + 2**k * gamma(n / 2**k)
    size = len(tree)
    assert regret(x, "ctw", followers(tree), depth=k) <= 2 * size - 1 + size * gamma(n / size) + k
    assert code_length(x, "ctw", depth=k) <= code_length(x, order=k) + 2**k - 1 + 1e-4


@seeded
@given(st.lists(bit_strings(60), min_size=1, max_size=4), st.sampled_from([0.01, 0.5, 1]))
def test_piecewise_regret_bounds(parts, epsilon):
    x, c, log = "".join(parts), len(parts) - 1, math.log2
    n = len(x)
    learning = (c + 1) * gamma(n / (c + 1))
    linear = sum(1.5 * log(len(part)) + 2 for part in parts[:-1]) + log(len(parts[-1])) / 2 + 1
    quadratic = (c and c * log(math.e * n / c)) + log(n) / 2 + 1
    assert regret(x, "willems", parts) <= learning + linear
    assert regret(x, "willems-quadratic", parts) <= learning + quadratic
    power = c * log(n / epsilon) + epsilon * log(n)
    assert regret(x, "shamir-merhav", parts, alpha=epsilon) <= learning + power
    segments = (c + 1) * ((n - 1).bit_length() + 1)
    assert regret(x, "ptw", parts) <= 2 * segments + segments * gamma(n / segments)
