"""The sequence model of docs/format-sequences.md, in plain Python."""

import collections
import re

from . import mix, mixers
from .mix import A, bits, top

ALPHABETS = b"ACGT", b"acgt", b"ACGU", b"acgu"
ENDINGS = b"", b"\n", b"\r\n"
FIELD = re.compile(rb"[A-Za-z0-9]*[^A-Za-z0-9]|[A-Za-z0-9]+")
IDLE = 4096


def base_of(letter):
    return max(0, *(alphabet.find(letter) for alphabet in ALPHABETS))


def packed(bases):
    return sum(base << 2 * back for back, base in enumerate(reversed(bases)))


def code_of(symbols):
    short = min((256 - len(symbols)) // 15, 16)
    return short, {16 * r if r < short else 15 * short + r: byte for r, byte in enumerate(symbols)}


class Mixer(mixers.Mixer):
    def byte(self, code):
        short, symbols = code
        first = self.nibble(0, 0, 0, 0)
        return symbols.get(16 * first + (self.nibble(first + 1, 1, 0, 0) if first >= short else 0), 0)


class Match:
    def __init__(self, place=0, misses=(0,) * 28, length=0):
        self.place, self.misses, self.length, self.expected = place, list(misses), length, 0

    def missed(self, count):
        return sum(self.misses[:count])

    @property
    def penalty(self):
        return 4 * sum(map(self.missed, (8, 16, 28))) - bits(self.length) if self.place else IDLE


class Strands:
    def __init__(self, size, index_bits, k, sparseness):
        self.index_bits, self.k, self.sparseness = index_bits, k, sparseness
        self.n, self.end = 32, 4 * (size // 2 + 32)
        self.H, self.index, self.asked = [0] * self.end, {}, []
        self.match, self.mirrored = Match(), 0
        self.phases = collections.deque([0] * 4 for _ in range(3))

    def last(self, count):
        return packed(self.H[self.n - count : self.n])

    def differences(self, place):
        return [int(self.H[place - back] != self.H[self.n - back]) for back in range(1, 29)]

    def is_known(self, place):
        return 32 <= place < self.n - 1 or self.end - self.n <= place < self.end - 32

    def append(self, base):
        self.H[self.n], self.H[self.end - 1 - self.n] = base, 3 - base
        self.n += 1
        self.mirrored = self.mirrored >> 2 | 3 - base << 2 * self.k - 2
        self.phases.append([c - (c >> 5) + 512 * (b == base) for b, c in enumerate(self.phases.popleft())])
        word = self.last(self.k)
        h = (min(word, self.mirrored) + 1) * A
        sampled = (h >> 32) % 2**self.sparseness == 0
        return [(*divmod(top(h, self.index_bits + 5), 32), self.mirrored < word, self.n)] * sampled

    def follow(self, bases):
        match = self.match
        missed = [int(base != match.expected >> 2 - 2 * i & 3) for i, base in enumerate(bases)]
        match.misses = (missed[::-1] + match.misses)[:28]
        match.length = 0 if any(missed) else min(match.length + len(bases), 4095)
        match.place += len(bases)
        if match.missed(16) > 9 or not self.is_known(match.place):
            self.match = Match()

    def look_up(self, slot, check, strand, at):
        old, self.index[slot] = self.index.get(slot), (check, strand, at)
        if old and old[0] == check:
            place = (old[2] if old[1] == strand else self.end - old[2] + self.k) + self.n - at
            if self.is_known(place) and place != self.match.place:
                misses = self.differences(place)
                match = Match(place, misses, [*misses, 1].index(1))
                if match.length >= self.k and match.penalty < self.match.penalty:
                    self.match = match

    def advance(self, bases):
        asked, self.asked = self.asked, [word for base in bases for word in self.append(base)]
        if self.match.place:
            self.follow(bases)
        for word in asked:
            self.look_up(*word)
        place = self.match.place
        self.match.expected = packed(self.H[place : place + 2]) if place else 0

    def frame(self):
        P = self.phases
        return sum((P[j][b] >= P[(j + 1) % 3][b]) << 16 * b + j for b in range(4) for j in range(3))


class Model:
    def __init__(self, payload, size, effort, spellings):
        shared = mixers.shared(payload, mix.clamp(bits(size) + 4, 16, 22))
        self.numbers = Mixer(shared, 0, [0], [], 60, 20)
        self.bases, self.names, self.qualities = (
            Mixer(shared, i + 1, range(inputs), [], *rates)
            for i, (inputs, *rates) in enumerate([(effort[0], 80, 20), (2, 160, 20), (effort[1], 80, 16)])
        )
        self.strands, self.size = Strands(size, *effort[2:]), size
        self.name_code, self.quality_code = map(code_of, spellings)

    def number(self, name, context):
        self.numbers.word[0] = context << 4 | name
        node = number = self.numbers.nibble(0, 0, 0, 0)
        for place in range(number - 10):
            digit = self.numbers.nibble(node, 0, 0, 0)
            node, number = 16 * node + digit, 16 * number * (place > 0) + digit
        return number

    def pair(self, alone):
        s, word = self.strands, self.bases.word
        match, active = s.match, s.match.place != 0
        word[0] = (16 + match.expected) * active | packed(match.misses[3::-1]) << 8 | s.last(3) << 16
        word[1], word[2] = s.frame() | s.last(1) << 4, s.last(9)
        hint = ((bits(match.length) + 1) * 4 + min(match.missed(8), 3)) * 12
        hint += 3 - min((match.missed(28) + 2) // 3, 3)
        nibble = self.bases.nibble(alone, alone, match.expected & 15 - 3 * alone, hint * active)
        bases = divmod(nibble, 4)[: 2 - alone]
        s.advance(bases)
        return bases

    def letters(self, count):
        letters, context = bytearray(), 0
        while len(letters) < count:
            sort = self.number(2, context)
            alphabet, context = sort >> 1, sort + 1
            length = self.number(3, alphabet) if sort & 1 else count - len(letters)
            if alphabet == 4:
                letters += bytes([self.number(4, 0) & 255]) * length
            for left in range(length, 0, -2) if alphabet < 4 else ():
                letters += bytes(ALPHABETS[alphabet][base] for base in self.pair(int(left == 1)))
        return letters

    def scores(self, letters):
        count, word, scores = len(letters), self.qualities.word, bytearray()
        q1 = q2 = q3 = slow = unrest = 0
        for i in range(count):
            near = packed([base_of(letters[min(j, count - 1)]) for j in range(max(i - 2, 0), i + 3)])
            rough = bits(unrest >> 6)
            word[0] = max(q2, q3) | slow >> 8 << 8 | rough << 16
            word[1], word[2] = q1 | min(i, 255) << 8, q1 >> 1 | near << 8
            scores.append(q := self.qualities.byte(self.quality_code))
            if i == 0:
                q1, slow = q, 256 * q
            slow, unrest = slow + (256 * q - slow >> 4), unrest + (256 * abs(q - q1) - unrest >> 3)
            q1, q2, q3 = q, q1, q2
        return scores

    def spell(self, f, above, room):
        field, word, h = b"", self.names.word, 0
        while len(field) < room and (not field or field[-1:].isalnum()):
            i, agrees = len(field), above.ljust(len(field), b"\0").startswith(field)
            over = above[i] if i < len(above) else 0
            word[0], word[1] = f | agrees << 6 | min(i, 15) << 7 | over * agrees << 11, (h + f) % 2**64
            field += bytes([self.names.byte(self.name_code)])
            h = (h + field[-1] + 1) * A % 2**64
        return field

    def name(self, last_name, room):
        name, fields, f, same = b"", FIELD.findall(last_name), 0, -1
        while len(name) < room and not name.endswith(b"\n"):
            if same < 0 and fields:
                same = self.number(5, f)
            field = fields.pop(0) if fields else b""
            if same <= 0 or not field:
                field = self.spell(f, field, room - len(name))
            name, f, same = name + field, min(f + 1, 63), same - 1
        return name

    def text(self):
        text, kind, name = b"", 0, b""
        while len(text) < self.size:
            kind = self.number(0, kind)
            if kind == 0:
                text += (name := self.name(name, min(self.size - len(text), 2**19)))
                continue
            if kind == 1:
                ending, width, count = (self.number(1, step) for step in range(3))
                rest = self.number(1, 3 + (count > 1))
            if kind <= 2:
                line = letters = self.letters(width * count + rest)
            else:
                text += b"+" + (ENDINGS[ending] if kind == 3 else name[1:])
                line = self.scores(letters)
            for length in [width] * count + [rest] * (rest > 0):
                text, line = text + line[:length] + ENDINGS[ending], line[length:]
        return text
