"""The coefficient model of docs/format-jpeg.md, in plain Python."""

import collections
import itertools

from . import mix, mixers
from .mix import bits, clamp, scale

P = 256, 382, 432, 487, 512, 479, 375, 207
S = 0, -54, -196, -372, -512, -556, -473, -272
COSINES = [(P[f], S[f], (-1) ** f * P[f], -((-1) ** f) * S[f]) for f in range(8)]
ZIGZAG = [(v, d - v) for d in range(15) for v in range(8)[:: 1 if d % 2 else -1] if 0 <= d - v < 8]
CROSS = (0, 1), (0, -1), (1, 0), (-1, 0)


def level(x):
    return min(scale(x) >> 1, 15)


def limit(x):
    return clamp(x, -16383, 16383)


def dot(x, y):
    return sum(a * b for a, b in zip(x, y, strict=True))


def train(w, t, e, floor, rate):
    gain = e << 24 >> bits(dot(t, t) + e * e + floor * floor)
    w[:] = [(weight + (tap * gain >> rate) + 2**31) % 2**32 - 2**31 for weight, tap in zip(w, t, strict=True)]


def first_weights(v, u):
    (top, top_slope), (left, left_slope) = ((20 // f, -(10 // f)) if f else (44, 0) for f in (v, u))
    both = (top, left, top_slope, left_slope, 0, 0, 0, 0), (66, 80, 13, 33, 13, 40, 13, 26)
    return [[weight << 16 for weight in weights] for weights in both]


class Mixer(mixers.Mixer):
    residual = mix.Samples.residual


class Block:
    def __init__(self):
        self.value, self.error = collections.Counter(), collections.Counter()
        self.column, self.row = ([[0] * 4 for _ in range(8)] for _ in range(2))
        self.coefficients = [0] * 64
        self.dc = self.extent = self.energy = 0

    def add(self, v, u, value):
        for j in range(4):
            self.column[u][j] += COSINES[v][j] * value
            self.row[v][j] += COSINES[u][j] * value


def taps_of(here, near, v, u, y, x):
    """All but the last two of the spread's."""
    N, W, NE, G = near

    def total(block, *offsets):
        return sum(abs(block.error[v + i, u + j]) for i, j in offsets)

    top, top_slope = (N.column[u][2 + j] - here.column[u][j] >> 8 if y else 0 for j in (0, 1))
    left, left_slope = (W.row[v][2 + j] - here.row[v][j] >> 8 if x else 0 for j in (0, 1))
    taps = top, left, top_slope, left_slope, N.value[v, u], W.value[v, u], NE.value[v, u], G.error[v, u]
    return taps, [
        4 * total(here, (0, -1), (-1, 0)),
        2 * total(here, (0, -2), (-2, 0), (-1, -1), (-1, 1), (1, -1)),
        4 * (total(N, (0, 0)) + total(W, (0, 0))),
        total(N, *CROSS) + total(W, *CROSS) + 2 * total(NE, (0, 0)),
        4 * total(G, (0, 0)),
        2 * (abs(top) + abs(left) if v + u else abs(top - left)),
    ]


class Model:
    def __init__(self, payload, table_bits):
        shared = mixers.shared(payload, table_bits)
        self.extents = Mixer(shared, 0, range(2), [2], 60, 16)
        self.values = Mixer(shared, 1, range(3), [3], 90, 10)
        self.weights = [[first_weights(*place) for place in ZIGZAG] for _ in range(4)]

    def picture(self, columns, rows, sampling, steps, unsent):
        """The coefficients, by component, row and column. The last three are lists by component."""
        blocks = {}
        for mcu_row, (c, (H, V)) in itertools.product(range(rows), enumerate(sampling)):
            for y, x in itertools.product(range(mcu_row * V, mcu_row * V + V), range(columns * H)):
                N = blocks.get((c, y - 1, x)) or blocks.get((c, y, x - 1), Block())
                W, NE = blocks.get((c, y, x - 1), N), blocks.get((c, y - 1, x + 1), N)
                guide = (
                    (c - 1, y * sampling[c - 1][1] // V, x * sampling[c - 1][0] // H)
                    if c
                    else (0, y - 1, x - 1)
                )
                blocks[c, y, x] = self.block(
                    c, y, x, (N, W, NE, blocks.get(guide, Block())), steps[c], unsent[c]
                )
        return {place: block.coefficients for place, block in blocks.items()}

    def block(self, c, y, x, near, steps, unsent):
        (N, W, NE, G), here, word = near, Block(), self.extents.word
        word[0] = N.extent | W.extent << 4 | level(abs(N.dc - W.dc)) << 8 | c << 12
        word[1] = c | G.extent << 4 | level(N.energy + W.energy >> 4) << 8
        word[2] = c | (N.extent + W.extent + NE.extent + 1) // 3 << 4
        extent = here.extent = self.extents.nibble(0, 0, 0, 0)
        base, trend, word = N.dc + W.dc >> 1, 4 * extent, self.values.word
        here.add(0, 0, limit(4 * base * steps[0]))
        places, nonzero = [(v, u) for v, u in ZIGZAG if v + u <= extent], collections.Counter()
        for k, (v, u) in enumerate(places):
            (a, b), step, found = self.weights[c][k], steps[k], nonzero[v + u]
            taps, sizes = taps_of(here, near, v, u, y, x)
            sizes += trend * step, 48 * step
            expected = clamp(dot(taps, a) >> 20, -16 * 16383, 16 * 16383)
            spread = clamp(dot(sizes, b) >> 23, 0, 16 * 16383)

            r, sign = 2**20 // step, -1 if expected < 0 else 1
            lean, width = abs(expected) * r >> 20, spread * r >> 20
            centre, shift = lean + 31 >> 6, bits(11 * width >> 12)
            size, fine = width >> shift, lean >> 3 if lean < 96 else 12 + (lean + 31 >> 4 & 3)
            leaning = min(lean >> 6 + shift, 3) if shift else fine
            ending = extent - v - u + 3 if v + u < extent or found else min(len(places) - 1 - k, 2)
            beside = clamp((W.value[v, u] * sign * r >> 22) - centre >> shift, -2, 2) + 2
            side, common = min(centre >> shift, 2), min(ending, 5) | (v > 0) + (u > 0) << 4
            word[0] = leaning | shift << 4 | level(size >> 2) << 8 | min(centre, 15) << 12
            word[1] = k | ending << 6 | shift << 11 | min(c, 1) << 15 | beside << 16 | side << 19
            word[1] |= min(found, 3) << 21
            word[2] = common | scale(size >> 1) << 8
            word[3] = common | v + u << 8 | side << 12

            q = (self.values.residual(shift) + centre) * sign
            here.coefficients[k] = q + (0 if k else base) << unsent[k]
            value = here.value[v, u] = limit(4 * q * step)
            error = here.error[v, u] = limit(value - (expected + 8 >> 4))
            here.add(v, u, value)
            train(a, taps, error, spread >> 2, 7)
            train(b, sizes, 8 * abs(error) - (spread >> 1), spread >> 1, 5)
            miss = abs(error) * r >> 20
            here.energy, trend = here.energy + miss, trend + miss - (trend >> 3)
            nonzero[v + u] += q != 0
        here.dc = here.coefficients[0] >> unsent[0]
        return here
