"""Decoders for the exact models, written from docs/format-exact.md and sharing no code with the package."""

import functools
import math
from collections import defaultdict

from .coder import Decoder


def decode(model, parameters, payload, size):
    """The bytes of a block whose model number is in MODELS."""
    block = Block(payload, 8 * size)
    MODELS[model](block, *parameters)
    return block.history.to_bytes(size, "big")


class Block:
    def __init__(self, payload, n):
        self.decoder, self.n, self.history = Decoder(payload), n, 0

    def read(self, p):
        return self.decoder.decode(min(max(int(p * 2**32), 1), 2**32 - 1))

    def next_bit(self, p):
        bit = self.read(p)
        self.history = self.history << 1 | bit
        return bit

    def context(self, d):
        return self.history & (2**d - 1)

    def positions(self, uniform):
        for _ in range(min(uniform, self.n)):
            self.next_bit(0.5)
        return range(uniform, self.n)


def kt(zeros, ones):
    return (2 * ones + 1) / (2 * (zeros + ones) + 2)


def add_up(values):
    """The built-in sum compensates for rounding, which the format does not."""
    return functools.reduce(float.__add__, values, 0.0)


def contexts(block, w, k=0, a=1, b=2):
    table = defaultdict(lambda: [0, 0])
    for t in block.positions(w * k):
        j = t % w
        zeros, ones = counts = table[j, block.context(w * k + j)]
        prior = a << (w - 1 - j)
        counts[block.next_bit((b * ones + prior) / (b * (zeros + ones) + 2 * prior))] += 1


def draw(block, weights, taken):
    w = len(weights).bit_length() - 1
    for _ in range(block.n // w):
        left = weights
        for _ in range(w):
            halves = left[: len(left) // 2], left[len(left) // 2 :]
            zero, one = map(sum, halves)
            left = halves[block.next_bit(one / max(zero + one, 1))]
        weights[block.context(w)] -= taken


def choice(block, count, mass):
    start, stop = 0, count
    while stop - start > 1:
        middle = (start + stop) // 2
        lower, upper = mass(start, middle), mass(middle, stop)
        p, lighter = min(lower, upper) / (lower + upper), True
        while lighter and p < 2**-20:
            lighter = block.read(2**-20)
            p *= 2**20
        lighter = lighter and block.read(p)
        start, stop = (middle, stop) if bool(lighter) == (upper <= lower) else (start, middle)
    return start


def plugin(block, w):
    counts = []
    for _ in range(2**w - 1):
        length = count = 0
        while (bit := block.read(0.5)) == block.read(0.5):
            length = 2 * length + bit
        for _ in range(length):
            count = 2 * count + block.read(0.5)
        counts.append(count)
    draw(block, [*counts, block.n // w - sum(counts)], 0)


def sieve(block):
    grid = math.isqrt(block.n - 1) + 1
    angle = (choice(block, grid, lambda start, stop: stop - start) + 0.5) / grid * (math.pi / 2)
    s = 1.0
    for i in range(12, 0, -1):
        s = 1 - s * (angle * angle) / (2 * i * (2 * i + 1))
    one = max(int((s * angle) * (s * angle) * 2**32), 1)
    draw(block, [2**32 - one, one], 0)


@functools.cache
def nml_weight(m, j):
    if m > 2:
        return nml_weight(m - 1, j) + j / (m - 2) * nml_weight(m - 2, j)
    if j < 64:
        decay, factorial = 1.0, math.factorial(j)
        for _ in range(j):
            decay /= math.e
        top = j**j if m == 1 else sum(j**i * factorial // math.factorial(i) for i in range(j + 1))
        return top / factorial * decay
    x = 1 / j
    if m == 1:
        return 1 / (math.sqrt(2 * math.pi * j) * (1 + x * (1 / 12 + x * (1 / 288 - x * (139 / 51840)))))
    return 0.5 + (2 / 3 - x * (4 / 135 - x * (8 / 2835 + x * (16 / 8505)))) * nml_weight(1, j)


def nml(block, w):
    def counts(m, total):
        if m == 1:
            return [total]
        scaled = [nml_weight(m // 2, j) * 2**-480 for j in range(total + 1)]
        products = [scaled[j] * scaled[total - j] for j in range(total + 1)]
        first = choice(block, total + 1, lambda start, stop: add_up(products[start:stop]))
        return counts(m // 2, first) + counts(m // 2, total - first)

    draw(block, counts(2**w, block.n // w), 1)


class Node:
    def __init__(self):
        self.counts, self.v, self.s = [0, 0], 1.0, 0

    def store(self, x, shift):
        mantissa, exponent = math.frexp(x)
        mantissa, carry = math.frexp(math.floor(mantissa * 2**33 + 0.5) / 2**33)
        exponent += carry + shift
        kept = min(max(exponent, -127), 129)
        self.v, self.s = math.ldexp(mantissa, kept), exponent - kept


def weighted_bit(block, p, path):
    seen = []
    for node, length in path:
        own = kt(*node.counts)
        seen.append((node, own, p))
        odds = (2**length - 1) * node.v
        share = 1 / (odds + 1)
        p = odds * share * own + share * p
    bit = block.next_bit(p)
    for node, own, rest in seen:
        node.counts[bit] += 1
        node.store(node.v * (own / rest if bit else (1 - own) / (1 - rest)), node.s)
    return bit


def ptw(block, d):
    nodes = {i: Node() for i in range(1, d + 1)}
    for t in range(block.n):
        weighted_bit(block, 0.5, [(node, 1) for node in nodes.values()])
        nodes.update((i, Node()) for i in range(1, d + 1) if (t + 1) % 2**i == 0)


def ctw(block, depth, dense, most_nodes):
    nodes = {}  # by depth and context
    leaf_below = {}  # by depth and context: an earlier leaf's context
    for _ in block.positions(depth):
        keys = [(d, block.context(d)) for d in range(depth + 1)]
        if keys[-1] not in nodes:
            d = max((key[0] for key in keys if key in leaf_below), default=-1)
            if d >= dense and keys[d] not in nodes:
                other = leaf_below[keys[d]]
                below = next(k for e in range(d + 1, depth + 1) if (k := (e, other % 2**e)) in nodes)
                node, old, length = nodes.setdefault(keys[d], Node()), nodes[below], below[0] - d
                node.counts = list(old.counts)
                if below[0] < depth:
                    node.store(2**length * old.v / ((2**length - 1) * old.v + 1), min(old.s, 0))
            leaf_below.update(dict.fromkeys(keys, keys[-1][1]))
            nodes.update((key, Node()) for key in [*keys[:dense], keys[-1]] if key not in nodes)
        depths = [key[0] for key in reversed(keys[:-1]) if key in nodes] + [-1]
        path = [(nodes[keys[d]], d - depths[i + 1]) for i, d in enumerate(depths[:-1])]
        leaf = nodes[keys[-1]]
        leaf.counts[weighted_bit(block, kt(*leaf.counts), path)] += 1
    assert dense == depth or sum(d >= dense for d, _ in nodes) <= most_nodes


def switching(block, hazard, counts_changes=False):
    weights, counts = [], []
    for t in range(block.n):
        fresh = [0.0 if t else 1.0] * (t + 1 if counts_changes else 1)
        for s, row in enumerate(weights):
            for c, weight in enumerate(row):
                passed = weight * hazard(t, s, c)
                row[c] -= passed
                fresh[c + 1 if counts_changes else 0] += passed
        weights.append(fresh)
        counts.append([0, 0])
        sums, estimates = [add_up(row) for row in weights], [kt(*pair) for pair in counts]
        total, one = add_up(sums), add_up(map(float.__mul__, sums, estimates))
        bit = block.next_bit(one / total)
        for row, pair, estimate in zip(weights, counts, estimates, strict=True):
            gain = estimate * (1 / one) if bit else (1 - estimate) * (1 / (total - one))
            row[:] = [max(weight * gain, 2**-256) for weight in row]
            pair[bit] += 1


def shamir_merhav(block, a, b):
    @functools.cache
    def hazard(t):
        terms = [a / b / (t + 1)]
        while (i := len(terms)) < 60 and terms[-1] >= 2**-256:
            terms.append(terms[-1] * (i - a / b) / ((i + 1) * (t + 1)))
        return add_up(terms)

    switching(block, lambda t, s, c: hazard(t))


MODELS = {
    2: contexts,
    3: contexts,
    4: lambda block, w: contexts(block, w, b=1),
    5: lambda block, w, a, b: contexts(block, w, a=a, b=b),
    6: plugin,
    7: sieve,
    8: nml,
    9: ctw,
    10: ptw,
    11: lambda block: switching(block, lambda t, s, c: 0.5 / (t - s + 1)),
    12: lambda block: switching(block, lambda t, s, c: (c + 0.5) / t, counts_changes=True),
    13: shamir_merhav,
}
