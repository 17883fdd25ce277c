"""Plain decoders of the array and tally recipes, written from docs/format-arrays.md."""

import bisect
import collections
import itertools
import math
import struct
from types import SimpleNamespace

from . import mix
from .container import require
from .mix import bits, clamp, top


def double(x):
    return struct.unpack("<d", x.to_bytes(8, "little"))[0]


def bits_of(v):
    return int.from_bytes(struct.pack("<d", v), "little")


def power(v):
    return double(bits_of(v) & 0x7FF << 52)


def floor(v):
    return math.floor(clamp(v, -(2**60), 2**60))


def read_tally(numbers):
    width, big_endian, lanes = numbers.next(1, 2), numbers.next(0, 1), 2 ** numbers.next(0, 2)
    raw = [numbers.next(0, 8 * width) for _ in range(lanes)]
    return SimpleNamespace(model=Tally, lane_width=width, width=width * lanes, big_endian=big_endian, raw=raw)


def read_array(numbers, recipe):
    """`recipe` has a sample recipe's fields."""
    width, e = recipe.width, numbers.next(0, 11)
    require(
        (width, e) in ((2, 5), (2, 8), (4, 8), (8, 11)) and not recipe.signed if e else width <= 4, "form"
    )
    recipe.model, recipe.e, recipe.dropped = Array, e, numbers.next(0, 8 * width - 1 - e)
    recipe.step = double(numbers.next(0, bits_of(2.0**200) if e else 0))
    require(recipe.step == 0 or recipe.step >= 2**-200, "step")
    recipe.fill = numbers.next(0, 256**width - 1) if numbers.next(0, 1) else None
    return recipe


class Lane:
    def __init__(self, b, raw):
        self.b, self.raw, self.escapes = b, raw, 0
        self.count, self.start = [0] * 2**b, [0] * (2**b + 1)

    def decode(self, coder):
        if self.b == 0:
            return coder.plain(self.raw)
        start, (low, share) = self.start, divmod(coder.point(16 + self.raw), 65536)
        if share >= start[-1]:
            coder.take(65536 * low + start[-1], 65536 - start[-1])
            s, self.escapes = coder.plain(self.b), self.escapes + 256
        else:
            s = bisect.bisect_right(start, share) - 1
            coder.take(65536 * low + start[s], start[s + 1] - start[s])
        self.count[s] += 256
        return s << self.raw | low

    def share_out(self):
        scale = 2**48 // (sum(self.count) + self.escapes + 256)
        self.start = [total * scale >> 32 for total in itertools.accumulate(self.count, initial=0)]
        self.count, self.escapes = [count - (count >> 3) for count in self.count], self.escapes >> 1


class Tally:
    def __init__(self, block, recipe, number):
        self.block, self.recipe, self.t, self.due = block, recipe, 0, 0
        self.lanes = [Lane(8 * recipe.lane_width - raw, raw) for raw in recipe.raw]

    def decode_next(self):
        for lane in self.lanes:
            value = lane.decode(self.block.coder)
            self.block.data += value.to_bytes(self.recipe.lane_width, mix.order_of(self.recipe))
        self.t += 1
        if self.t >= self.due:
            self.due += min(self.due + 128, 16384)
            for lane in self.lanes:
                lane.share_out()


class Array(mix.Samples):
    def __init__(self, block, recipe, number):
        super().__init__(block, recipe, number)
        self.gap, self.estimators, self.index, self.cells = (collections.Counter() for _ in range(4))
        self.outcomes = 0
        self.distance, self.free = recipe.width, recipe.e and not recipe.step
        if recipe.e:
            self.m = 8 * recipe.width - 1 - recipe.e - recipe.dropped
            self.most, self.rebias = 2 ** (self.m + recipe.e) - 1, 1024 - 2 ** (recipe.e - 1) << 52

    def key_of(self, word):
        key = word >> self.recipe.dropped
        return ~(key & self.most) if self.recipe.e and key > self.most else key

    def word_of(self, key):
        if self.recipe.e:
            key = (~key & self.most) + self.most + 1 if key < 0 else key & self.most
        return key << self.recipe.dropped & 256**self.recipe.width - 1

    def value_of(self, key):
        """None if it is not a number."""
        if not self.recipe.e:
            return float(key)
        magnitude = ~key if key < 0 else key
        x = (magnitude << 52 - self.m) + (2 ** (52 - self.m) >> 1) + self.rebias
        if magnitude >> self.m == 2**self.recipe.e - 1 or x >= 1223 << 52:
            return None
        return math.copysign(0.0 if magnitude == 0 or x < 823 << 52 else double(x), key)

    def near(self, v):
        magnitude = clamp(bits_of(abs(v)) - self.rebias >> 52 - self.m, 0, self.most)
        return ~magnitude if v < 0 else magnitude

    def word_at(self, p):
        stored = int.from_bytes(self.block.data[p : p + self.recipe.width], mix.order_of(self.recipe))
        return stored ^ self.recipe.signed << 8 * self.recipe.width - 1

    def keep(self, t, word):
        w, value = self.around(t)[1], self.value_of(self.key_of(word))
        self.gap[t] = word == self.recipe.fill or value is None
        self.value[t] = self.value[w] if self.gap[t] else value
        self.spread[t], self.error[t] = self.spread[w], 0

    def flag(self, *name):
        bit = self.block.coder.decode(2**31 + self.estimators[name])
        self.estimators[name] = mix.learned(self.estimators[name], bit)
        return bit

    def grade(self, p, d):
        data = self.block.data
        return 0 if p - d < 8 else sum(data[p - k : p] == data[p - d - k : p - d] for k in (4, 8))

    def follow(self, p):
        last = int.from_bytes(self.block.data[p - 8 : p], "little")
        if self.recipe.width == 4:
            last &= -(2**32)
        entry = top(last * mix.A, clamp(bits(self.block.size) - 2, 8, 18))
        found, self.index[entry] = p - self.index[entry], p
        if self.grade(p, found) > self.grade(p, self.distance):
            self.distance = found

    def decode_next(self):
        recipe, p, t = self.recipe, len(self.block.data), len(self.value)
        if p >= 8:
            self.follow(p)
        if recipe.fill is not None and self.flag("fills", *(self.gap[x] for x in self.around(t)[1:])):
            self.keep(t, recipe.fill)
            self.put(recipe.fill)
            return
        earlier = self.word_at(p - self.distance) if self.distance <= p else 0
        self.put(self.repeat_or_fresh(t, earlier, self.grade(p, self.distance)))

    def repeat_or_fresh(self, t, earlier, grade):
        name = "repeats", grade, self.outcomes
        e = self.estimators[name]
        if e >= -(2**29) and self.block.coder.decode(2**31 + e):
            self.keep(t, word := earlier)
        else:
            word = self.fresh(t)
        self.estimators[name] = mix.learned(e, word == earlier)
        self.outcomes = (2 * self.outcomes + (word == earlier)) % 64
        return word

    def count(self, c):
        k = 0
        while k < 64 and self.flag("lengths", c, k):
            k += 1
        return 2 ** (k - 1) + self.block.coder.plain(k - 1) if k else 0

    def on_grid(self, cell):
        key, step = self.cells[cell % 65536], self.recipe.step
        known = self.value_of(key) is not None and floor(self.value_of(key) * (1 / step) + 0.5) == cell
        if not known:
            key = self.near(float(cell) * step)
        z = self.count(known)
        key = (key + (z >> 1 ^ -(z & 1)) + 2**63) % 2**64 - 2**63
        self.cells[cell % 65536] = self.key_of(self.word_of(key))
        return key

    def in_cell(self, cell, unit):
        c, m, plain = ~cell if cell < 0 else cell, self.m, self.block.coder.plain
        first, magnitude = self.near(float(max(c, 1)) * unit), 0
        if c:
            magnitude = first + plain(max(m + 1 - bits(c), 0))
        elif z := self.count(0):
            magnitude = ((first >> m) + 1 - z << m) + plain(m)
        return ~(magnitude & self.most) if cell < 0 else magnitude & self.most

    def fresh(self, t):
        recipe, value, spread, gap, free = self.recipe, self.value, self.spread, self.gap, self.free
        channel, w, n, ne = self.around(t)
        taps = self.taps(t, w)
        guess = clamp(value[w] + self.channels[channel].forecast(taps), -(2.0**200), 2.0**200)
        s = (spread[w] + spread[ne]) * 0.5
        unit = max(power(s * 0.4375), power(guess) * 2**-self.m, 2**-200) if free else recipe.step or 1.0
        quarters = floor(guess * (1 / unit) * 4.0 + (0.0 if free else 2.0))
        neighbours = [int(clamp(value[x] * (1 / unit), -(2**60), 2**60)) for x in (w, n, ne)]
        shift = self.describe(t, quarters, int(min(s * (1 / unit), 2**30) * 64), neighbours)
        if self.flag("strays", gap[w]):
            word, residual = self.block.coder.plain(8 * recipe.width), 0
        else:
            residual = self.residual(shift)
            cell = (quarters >> 2) + residual
            word = self.word_of(
                self.in_cell(cell, unit) if free else self.on_grid(cell) if recipe.e else cell
            )
        self.keep(t, word)
        if not gap[t]:
            s += (abs(value[t] - guess) - s) * (recipe.spread_rate / 256)
            spread[t] = max(min(s, (abs(value[t]) + abs(value[w]) + (0.0 if free else unit)) * 16.0), 2**-200)
            self.error[t], z = residual, s + unit * 0.375
            self.channels[channel].train(taps, value[t] - value[w], 1.0 / (z * z))
        return word
