"""Each model's probability of a string, in exact fractions and straight from its definition."""

from collections import Counter, defaultdict
from fractions import Fraction
from math import comb, prod

HALF = Fraction(1, 2)


def rising(start, count):
    return prod(start + i for i in range(count))


def dirichlet(x, alpha=HALF, m=2):
    return Fraction(prod(rising(alpha, count) for count in Counter(x).values()), rising(m * alpha, len(x)))


def kkt(x, order, m=2):
    followers = defaultdict(list)
    for t in range(order, len(x)):
        followers[x[t - order : t]].append(x[t])
    return Fraction(1, m ** min(order, len(x))) * prod(dirichlet(y, m=m) for y in followers.values())


def maximum_likelihood(x):
    return prod(Fraction(count, len(x)) ** count for count in Counter(x).values())


def normaliser(n, m=2):
    values = [1, Fraction(sum(comb(n, j) * j**j * (n - j) ** (n - j) for j in range(n + 1)), n**n)]
    for i in range(1, m - 1):
        values.append(values[-1] + Fraction(n, i) * values[-2])
    return values[m - 1]


def nml(x, m=2):
    return maximum_likelihood(x) / normaliser(len(x), m)


def integer_code_length(value):
    length = max(value.bit_length(), 1)
    return length + 2 * length.bit_length() + 2


def plugin(x, alphabet="01"):
    return maximum_likelihood(x) / 2 ** sum(integer_code_length(x.count(a)) for a in alphabet[:-1])


def ctw(x, depth):
    def weighted(positions, d):
        own = dirichlet([x[t] for t in positions])
        if d == depth or len(positions) < 2:
            return own
        children = ([t for t in positions if x[t - d - 1] == bit] for bit in "01")
        return (own + prod(weighted(child, d + 1) for child in children)) / 2

    return weighted(range(depth, len(x)), 0) / 2 ** min(depth, len(x))


def ptw(x, depth):
    if depth == 0 or not x:
        return dirichlet(x)
    half = 2 ** (depth - 1)
    return (dirichlet(x) + ptw(x[:half], depth - 1) * ptw(x[half:], depth - 1)) / 2


def switching(x, hazard):
    """The sum over all partitions. `hazard(t, start, changes)` is the chance of a change after t bits."""

    def rest(t, start, changes):
        piece = dirichlet(x[start:t])
        if t == len(x):
            return piece
        q = hazard(t, start, changes)
        return (1 - q) * rest(t + 1, start, changes) + q * piece * rest(t + 1, t, changes + 1)

    return rest(1, 0, 0)
