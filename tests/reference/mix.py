"""A plain decoder of the mixer's payloads, written from docs/format-mix.md.

It shares no code with the package, and reads the presets from the page itself.
"""

import collections
import functools
import re
from pathlib import Path
from types import SimpleNamespace

from .coder import Decoder
from .container import Cursor, require

PAGE = Path(__file__).parents[2] / "docs" / "format-mix.md"

A, B, C = 0x2545F4914F6CDD1D, 0x9E3779B97F4A7C15, 0x5851F42D4C957F2D
RATES = 128, 85, 64, 51, 43, 37, 32, 28, 26, 22, 18, 12, 8, 5, 2, 1
FLOORS = 1, 2, 5, 8, 12, 18, 28, 51
GRADES = 1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 28, 48, 96, 255
STARTS = 0, 1, 2, 3, 4, 6, 8, 12
EXTRA = 0, 0, 0, 0, 1, 1, 2, 0
DIVERGED, RULED_OUT = 766, 767
REACH = 2**18 - 1

bits = int.bit_length


def clamp(x, least, most):
    return least if x < least else most if x > most else x


def sat(x):
    return -32768 if x < -32768 else 32767 if x > 32767 else x


def mul(x, y):
    return x * y + 2**14 >> 15


def top(x, n):
    return x % 2**64 >> 64 - n


def before(data, end):
    return int.from_bytes(data[end - 8 : end], "big") if end >= 8 else 0


def order_of(recipe):
    return "big" if recipe.big_endian else "little"


def learned(e, hit):
    count, target = e & 1023, 2**31 - 2048 if hit else 2048 - 2**31
    return e + ((target - e) * (65536 // (count + 2)) >> 16 & -1024) + (count < 1023)


def among(byte, text):
    """Whether `byte` is in a list such as "05-0B 77"."""
    return any(int(item[:2], 16) <= byte <= int(item[-2:], 16) for item in text.split())


# Parameters

Context = collections.namedtuple("Context", "forgetting f m g n")
Piece = collections.namedtuple("Piece", "kind start stop distance")
RAW, COPY, FIRST_RECIPE = range(3)


def context_of(number):
    return Context(number & 7, number >> 3 & 15, number >> 7 & 0xFFFF, number >> 23 & 15, number >> 27)


class Numbers(Cursor):
    def next(self, least, most):
        (number,) = self.take(1)
        require(least <= number <= most, "a number's range")
        return number

    def context(self, last_word):
        context = context_of(self.next(0, 2**43 - 1))
        require(all(word <= last_word or word == 15 for word in (context.f, context.g)), "newer")
        return context


@functools.cache
def presets():
    """For each preset, its fields' items."""
    listing = re.search(r"```text\n(preset 0.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]
    return [
        {name: items.split() for name, items in re.findall(r"(\w+): ([^:;]*);", text)}
        for text in listing.split("preset ")[1:]
    ]


def read_preset(numbers):
    number, n = numbers.next(0, 3), numbers.next(1, 15)
    fields, shares = presets()[number], 1 + max(n // 3, 1)

    def contexts(name):
        return [context_of(int(item, 16)) for item in fields[name]]

    return SimpleNamespace(
        model=Bytes,
        preset=(number, n),
        inputs=contexts("inputs")[:n],
        selectors=contexts("selectors")[: n // 3],
        weight_rate=int(*fields["weight_rate"]) // shares,
        bias_rate=int(*fields["bias_rate"]) // shares,
        hit_context=contexts("hit_context")[0],
        transform=0,
        automaton=0,
        match_length=int(*fields["match_length"]),
        sure=256 // n**2,
        stride=0,
        separator=10,
        short=bytes.fromhex("".join(fields.get("short", ""))),
        medium=bytes.fromhex("".join(fields.get("medium", ""))),
    )


def read_recipe(numbers, size):
    from . import arrays, tokens

    kind = numbers.next(0, 5)
    if kind == 3:
        return tokens.read_recipe(numbers, size)
    if kind == 5:
        return arrays.read_tally(numbers)
    if kind == 2:
        return read_preset(numbers)
    recipe, last_word = SimpleNamespace(model=Samples if kind else Bytes, preset=None), 2 if kind else 13
    recipe.inputs = [numbers.context(last_word) for _ in range(numbers.next(1, 24))]
    recipe.selectors = [numbers.context(last_word) for _ in range(numbers.next(0, 6))]
    recipe.weight_rate, recipe.bias_rate = numbers.next(0, 1023), numbers.next(0, 1023)
    if kind:
        recipe.width, recipe.big_endian = numbers.next(1, 4 if kind == 1 else 8), numbers.next(0, 1)
        recipe.signed, recipe.channels = numbers.next(0, 1), numbers.next(1, 16)
        recipe.row = numbers.next(0, REACH)
        require(recipe.row == 0 or recipe.row > recipe.channels, "row")
        recipe.train_bits, recipe.solve_interval = numbers.next(0, 8), numbers.next(16, 4096)
        recipe.retention, recipe.spread_rate = numbers.next(0, 255), numbers.next(1, 256)
        recipe.windows = [numbers.next(4, REACH) for _ in range(numbers.next(1, 8))]
        return recipe if kind == 1 else arrays.read_array(numbers, recipe)
    recipe.hit_context = numbers.context(last_word)
    recipe.transform, recipe.automaton = numbers.next(0, 5), numbers.next(0, 2)
    recipe.match_length, recipe.sure = numbers.next(2, 16), numbers.next(0, 1023)
    recipe.stride, recipe.separator = numbers.next(0, REACH), numbers.next(0, 255)
    s = numbers.next(0, 15)
    count, symbols = s + numbers.next(0, min(256 - s, (3840 - 255 * s) // 15)), b""
    while n := min(8, count - len(symbols)):
        symbols += numbers.next(0, 256**n - 1).to_bytes(n, "little")
    require(len(set(symbols)) == count, "symbols")
    recipe.short, recipe.medium = symbols[:s], symbols[s:]
    return recipe


def read_plan(parameters, size):
    numbers, plan = Numbers(parameters), SimpleNamespace()
    if len(parameters) == 2 and size > 1:
        plan.recipes = [read_preset(numbers)]
        plan.table_bits = clamp(bits(size * parameters[1]) + 5, 12, 24)
        plan.index_bits = clamp(bits(size) + 1, 8, 20)
        plan.pieces = [Piece(RAW, 0, 1, None), Piece(FIRST_RECIPE, 1, size, None)]
        return plan
    plan.table_bits, plan.index_bits = 12 + numbers.next(0, 19), 8 + numbers.next(0, 18)
    plan.recipes = [read_recipe(numbers, size) for _ in range(numbers.next(0, 32))]
    plan.pieces, start = [], 0
    while start < size:
        kind = numbers.next(0, 1 + len(plan.recipes) if start else RAW)
        length = numbers.next(1, size - start)
        if kind >= FIRST_RECIPE:
            require(length % getattr(plan.recipes[kind - FIRST_RECIPE], "width", 1) == 0, "whole samples")
        plan.pieces.append(
            Piece(kind, start, start + length, numbers.next(1, start) if kind == COPY else None)
        )
        start += length
    require(not numbers.left(), "numbers left over")
    return plan


# Nibbles


@functools.cache
def mask(m):
    return sum(15 << 4 * k for k in range(16) if m >> k & 1)


@functools.cache
def sign(nibble, node):
    below = 5 - bits(node)  # the bits at this node and after it
    if 16 + nibble >> below != node:
        return 0
    return 1 if nibble >> below - 1 & 1 else -1


def times(x, s):
    if (x, s) == (-32768, -1):
        return -32768
    return x * s


@functools.cache
def logit_of(p):
    def log(x):
        return (bits(x) << 23) + (x << 24 - bits(x))

    return log(16 * p + 8) - log(65528 - 16 * p) >> 12


def squash(total):
    def knot(octave):
        return 16384 + -32768 // (2**octave + 1)

    octave, part = divmod(min(abs(total), 15359), 1024)
    above = knot(octave) + ((knot(octave + 1) - knot(octave)) * part >> 10)
    return 16384 + above if total > 0 else 16384 - above


class Slot:
    def __init__(self, check=0, last=0, run=0, count=(0,) * 16, p=(2048,) * 16):
        self.check, self.last, self.run, self.count, self.p = check, last, run, list(count), list(p)


class PerNode(dict):
    """For each key, a value at each node. All start as `first(*key)`."""

    def __init__(self, first):
        self.first = first

    def __missing__(self, key):
        return self.setdefault(key, [self.first(*key)] * 16)


def add(values, node, change):
    values[node] = sat(values[node] + change)


def first_weight(shares, i, depth, count, run):
    return (19000 if count == 1 else 33000) // shares


def first_trust(shares, i, depth, count, run):
    return (0 if count == 0 else 5600 if run >= min(count, 7) else 700) // shares


def first_hint_trust(depth, hint):
    if hint in (DIVERGED, RULED_OUT):
        return 0
    grade, misses, c = hint // 48, hint // 12 % 4, hint % 12
    return 900 * min(c, 1) + 128 * c + (300 if misses else 250 * max(grade - 5, 0))


class Mixer:
    def __init__(self, block, recipe, number):
        self.block, self.recipe, self.number = block, recipe, number
        self.word, self.t, self.lesson = [0] * 16, 0, None
        self.weight = PerNode(functools.partial(first_weight, len(recipe.inputs) + 1))
        self.trust = PerNode(functools.partial(first_trust, len(recipe.inputs) + 1))
        self.hint_trust = PerNode(first_hint_trust)
        self.extra, self.bias = PerNode(lambda row, i: 0), PerNode(lambda row: 0)

    def hash(self, context, salt):
        _, f, m, g, n = context
        return (self.word[f] & mask(m)) * A + (self.word[g] & mask(n)) * B + (salt + 1) * B

    def find(self, i, place, depth):
        """Input i's slot and all that goes with it."""
        context = self.recipe.inputs[i]
        key = top(self.hash(context, 32 * self.number + i) + place * C, self.block.plan.table_bits + 2)
        bucket, check = self.block.table[key >> 8], key & 255
        matches = [side for side in (0, 1) if bucket[side].check == check]
        if matches:
            side, slot = matches[0], Slot(**vars(bucket[matches[0]]))
        else:
            side, slot = int(bucket[1].count[1] < bucket[0].count[1]), Slot(check)
        cell = i, depth, slot.count[1], slot.run
        return SimpleNamespace(
            slot=slot,
            matched=bool(matches),
            bucket=bucket,
            side=side,
            floor=FLOORS[context.forgetting],
            weight=self.weight[cell],
            trust=self.trust[cell],
        )

    def select(self, inputs, place):
        selectors = self.recipe.selectors
        if selectors:
            found = sum(source.matched << len(inputs) - 1 - i for i, source in enumerate(inputs))
            self.word[15] = found << 8 | found.bit_count()
        row_bits = clamp(bits(self.block.size) - 4, 8, 11 + len(selectors) // 2)
        return [top(self.hash(selector, j) + place * C, row_bits) for j, selector in enumerate(selectors)]

    def nibble(self, place, depth, guess, hint):
        if self.lesson:
            self.learn(*self.lesson)
        inputs = [self.find(i, place, depth) for i in range(len(self.recipe.inputs))]
        rows, hint_trust = self.select(inputs, place), self.hint_trust[depth, hint]
        k, walk = 1, []
        while k < 16:
            logits = [logit_of(source.slot.p[k]) for source in inputs]
            total = times(hint_trust[k], sign(guess, k))
            for source, logit in zip(inputs, logits, strict=True):
                share = mul(logit, source.weight[k]) + times(source.trust[k], sign(source.slot.last, k))
                total = sat(total + sat(share))
            for row in rows:
                for i, logit in enumerate(logits):
                    total = sat(total + mul(logit, self.extra[row, i][k]))
                total = sat(total + self.bias[row,][k])
            p = squash(total)
            bit = self.block.coder.decode(p << 17)
            walk.append((k, logits, p, bit))
            k = 2 * k + bit
        self.t += 1
        self.lesson = k - 16, walk, inputs, rows, hint_trust, guess
        return k - 16

    def learn(self, nibble, walk, inputs, rows, hint_trust, guess):
        u = (self.t - 1) // 256 * 256
        boost = 256 + 2**19 // (u + 512) + 2**26 // (u + 2**18)
        dither = top(self.t * B, 6)
        rounding = dither & 15
        for k, logits, p, bit in walk:
            error = 32767 * bit - p
            step = mul(error, min(self.recipe.weight_rate * boost >> 5, 16384)) + rounding & -16
            nudge = mul(error, min(self.recipe.bias_rate * boost >> 5, 16384)) + rounding >> 4
            add(hint_trust, k, nudge * sign(guess, k))
            for row in rows:
                add(self.bias[row,], k, nudge)
            for i, source in enumerate(inputs):
                slot, change = source.slot, mul(logits[i], step)
                add(source.weight, k, change)
                for row in rows:
                    add(self.extra[row, i], k, change)
                add(source.trust, k, nudge * sign(slot.last, k))
                wrong = 4095 - slot.p[k] if bit else slot.p[k]
                wrong -= (wrong * max(RATES[slot.count[k]], source.floor) >> 4) + rounding >> 4
                slot.p[k] = 4095 - wrong if bit else wrong
                slot.count[k] += slot.count[k] < 15 - bits(dither)
        for source in inputs:
            slot = source.bucket[source.side] = source.slot
            slot.run, slot.last = min(slot.run + 1, 7) if nibble == slot.last else 1, nibble


# Bytes


def symbol_tree(short, medium):
    """The number of each place, and the byte at each leaf, by their paths."""
    if not short and not medium:
        medium = bytes(range(256))
    others = [byte for byte in range(256) if byte not in short + medium]
    places, leaves, parents = {(): 0}, {}, [()]
    for symbols, new_places in (short, 16), (medium, (len(others) + 15) // 16), (others, 0):
        branches = [(*path, nibble) for path in parents for nibble in range(16)]
        leaves.update(zip(branches, symbols, strict=False))
        parents = branches[len(symbols) :][:new_places]
        for path in parents:
            places[path] = len(places)
    return places, leaves


def text_step(state, byte):
    for kind, members in {"a": "61-7A 80-FF", "A": "41-5A", "0": "30-39", " ": "20"}.items():
        if among(byte, members):
            return kind, None if state == kind else ord(kind)
    return "start", byte


def x86_state(name, i=0, d=0):
    return ("opcode", 0, 0) if (name, i, d) == ("operands", 0, 0) else (name, i, d)


def x86_after_opcode(wide, name, byte):
    long = 2 if name == "short" else 4
    if among(byte, "26 2E 36 3E 64-67 F0 F2 F3") or (wide and among(byte, "40-4F")):
        return x86_state("short" if byte == 0x66 or name == "short" else "prefixed")
    special = {
        0x0F: ("second", 0),
        0xC4: ("vex", 1),
        0xC5: ("vex", 0),
        0xF6: ("test", 1),
        0xF7: ("test", long),
    }
    if byte in special:
        return x86_state(*special[byte])
    if (byte < 0x40 and byte & 7 == 4) or among(byte, "6A 6B 70-80 82 83 A8 B0-B7 C0 C1 C6 CD E0-E7 EB"):
        immediate = 1
    elif (byte < 0x40 and byte & 7 == 5) or among(byte, "68 69 81 A0-A3 A9 B8-BF C7 E8 E9"):
        immediate = long
    else:
        immediate = 2 if byte == 0xC2 else 0
    if (byte < 0x40 and byte & 7 < 4) or among(byte, "62 63 69 6B 80-8F C0 C1 C6 C7 D0-D3 D8-DF FE FF"):
        return x86_state("modrm", immediate)
    return x86_state("operands", immediate)


def x86_after_second(byte):
    if byte in (0x38, 0x3A):
        return x86_state("third", int(byte == 0x3A))
    if among(byte, "80-8F"):
        return x86_state("operands", 4)
    if among(byte, "05-0B 30-37 77 A0-A2 A8-AA C8-CF"):
        return x86_state("opcode")
    return x86_state("modrm", int(among(byte, "70-73 A4 AC BA C2 C4-C6")))


def x86_step(wide, state, byte):
    name, i, d = state
    if name == "operands":
        return x86_state("operands", i, d - 1) if d else x86_state("operands", i - 1), None
    if name == "index":
        return x86_state("operands", i, 4 if d == 0 and byte & 7 == 5 else d), None
    if name in ("modrm", "test"):
        i = 0 if name == "test" and byte >> 3 & 7 else i
        d = (4 * (byte & 7 == 5), 1, 4, 0)[byte >> 6]
        return x86_state("index" if byte & 7 == 4 and byte < 0xC0 else "operands", i, d), byte
    if name == "second":
        return x86_after_second(byte), byte
    if name == "third":
        return x86_state("modrm", i), byte
    if name == "vex":
        return x86_state("vex" if i else "second"), byte
    return x86_after_opcode(wide, name, byte), byte


@functools.cache
def automaton(number):
    """For each state's number and byte, the next state's number and what is emitted."""
    step = functools.partial(x86_step, number == 2) if number else text_step
    states, moves = [x86_state("opcode") if number else "start"], {}
    for source, state in enumerate(states):
        for byte in range(256):
            following, emitted = step(state, byte)
            if following not in states:
                states.append(following)
            moves[source, byte] = states.index(following), emitted
    return moves


def extend(x, byte, n):
    return top((256 * x + byte + 1) * A, n) | 1


class Bytes(Mixer):
    def __init__(self, block, recipe, number):
        super().__init__(block, recipe, number)
        self.places, self.leaves = symbol_tree(recipe.short, recipe.medium)
        self.paths = {byte: path for path, byte in self.leaves.items()}
        self.hits, self.one, self.two = (collections.Counter() for _ in range(3))
        self.heads, self.parents, self.starts = [0] * 64, [0] * 64, [0] * 256
        self.current = self.previous = self.older = 0
        self.head = self.first = self.indent = self.last_indent = 0
        self.agrees = self.quoted = self.field = self.above = self.start = self.changed = self.hashes = 0
        self.text = self.setting = self.place = self.value = self.earlier = self.gap = 0
        self.last = collections.Counter()

    def symbol(self, expected, hint):
        path, guesses = (), (*self.paths[expected], 0, 0)
        while path in self.places:
            guess = guesses[len(path)]
            path += (self.nibble(self.places[path], len(path), guess, hint),)
            if path[-1] != guess:
                hint = DIVERGED
        return self.leaves.get(path, 0)

    def decode_next(self):
        block, data, word, stride = self.block, self.block.data, self.word, self.recipe.stride
        p = len(data)
        recent, expected = int.from_bytes(data[-16:], "big"), data[p - block.distance]
        grade = sum(step <= block.length for step in GRADES)
        word[0], word[1], word[3] = recent % 2**64, recent >> 64, expected | grade << 8 | block.misses << 12
        if stride:
            word[6] = p % stride
            word[7], word[8] = (before(data, p - max(rows * stride - 3, 0)) for rows in (1, 2))

        h = top(self.hash(self.recipe.hit_context, 0), clamp(bits(block.size), 10, 16))
        e = self.hits[h]
        if e < 512 - self.recipe.sure << 22:
            byte = self.symbol(expected, 48 * grade + 12 * block.misses + 12 - bits(2**31 - e >> 20 | 1))
        elif block.coder.decode(2**31 + e):
            byte = expected
        else:
            byte = self.symbol(expected, RULED_OUT)
        data.append(byte)

        self.hits[h] = learned(e, byte == expected)
        self.follow_match(p, recent, byte == expected)
        was = self.current
        self.take_letter(byte)
        self.take_shape(byte)
        self.take_follower(recent >> 8 & 255, recent & 255, byte)
        self.take_outline(byte, was)
        self.take_digit(byte)
        if not stride:
            self.take_field(p, byte)

    def follow_match(self, p, recent, hit):
        block, data = self.block, self.block.data
        if hit:
            block.length = min(block.length + 1, 255)
            block.misses *= block.length < 8
        else:
            block.length, block.misses = 0, min(block.misses + 1, 3)
        tail = recent % 256 ** (self.recipe.match_length - 1)
        x = tail % 2**64 * A + (tail >> 64) * B
        entry, check = top(x, block.plan.index_bits), x >> 10 & 2**32 - 2 ** bits(block.size)
        earlier, block.index[entry] = block.index[entry] ^ check, p | check
        if 16 <= earlier < p:
            same = next((n for n in range(16) if data[p - n] != data[earlier - n]), 16)
            if same > block.length and same >= self.recipe.match_length:
                block.distance, block.length, block.misses = p - earlier, same, 0

    def take_letter(self, byte):
        letter = byte + 32 if 65 <= byte <= 90 else byte
        if 97 <= letter <= 122 or letter >= 128:
            self.current = extend(self.current, letter, 24)
        elif self.current:
            self.current, self.previous, self.older = 0, self.current >> 4, self.previous
        self.word[2] = self.current | self.previous << 24 | self.older << 44

    def take_shape(self, byte):
        history = self.word[4] >> 8
        state, emitted = automaton(self.recipe.automaton)[self.word[4] & 255, byte]
        if emitted is not None:
            history = (history << 8 | emitted) % 2**56
        self.word[4] = state | history << 8

    def take_follower(self, a, b, byte):
        self.one[b] = (self.one[b] << 8 | byte) % 2**32
        self.two[a, b] = (self.two[a, b] << 8 | byte) % 2**32
        self.word[5] = self.one[byte] | self.two[b, byte] << 32

    def take_outline(self, byte, was):
        if byte == 10:
            if self.first:
                self.heads[self.indent], self.last_indent = self.head, self.indent
            self.first = self.indent = self.head = 0
        elif self.first:
            if self.head == 0 and self.current == 0:
                self.head = was & 0xFFFF
        elif byte <= 32:
            self.indent = min(self.indent + 1, 63)
        else:
            self.first = byte
            if self.indent > self.last_indent:
                self.parents[self.indent], self.heads[self.indent] = self.heads[self.last_indent], 0
        kin = self.heads[self.indent] << 16 | self.parents[self.indent] << 32
        self.word[12] = self.head | kin | self.first << 48 | self.indent << 56

    def take_digit(self, byte):
        if 48 <= byte <= 57:
            self.gap = clamp(10 * self.gap + byte - 47 - (self.word[13] & 15), -7, 7)
            self.value = self.last[self.setting] = self.value | byte - 47 << 4 * self.place
            self.place = min(self.place + 1, 15)
        else:
            if self.place:
                self.text = self.text << 8 | 48
            self.text = 0 if byte == 10 else (self.text << 8 | byte) % 2**64
            self.setting = top(self.text * A, 12)
            self.earlier, self.place, self.value, self.gap = self.last[self.setting], 0, 0, 0
        digit = self.earlier >> 4 * self.place & 15
        self.word[13] = digit | self.gap % 16 << 4 | self.place << 8 | self.setting << 12

    def take_field(self, p, byte):
        word = self.word
        self.agrees &= byte == word[7] >> 16 & 255
        if byte == 10 or (byte == self.recipe.separator and not self.quoted):
            self.field = 0 if byte == 10 else min(self.field + 1, 255)
            self.above = self.starts[self.field]
            self.start = self.starts[self.field] = p + 1
            self.changed = (2 * self.changed + 1 - self.agrees) % 16
            self.quoted, self.agrees, self.hashes = 0, 1, (self.hashes << 16) % 2**128
        else:
            self.quoted ^= byte == 34
            self.hashes = self.hashes & -65536 | extend(self.hashes & 65535, byte, 16)
        offset = p + 1 - self.start
        word[7] = before(self.block.data, min(self.above + offset + 3, p + 1))
        word[9] = min(offset, 255) | self.field << 8 | self.agrees << 16 | self.changed << 20
        word[10], word[11] = self.hashes % 2**64, self.hashes >> 64


def undo_x86(data, p, stop, wide):
    previous = 0
    while p + 5 <= stop:
        byte, p = data[p], p + 1
        jumps = byte == 0xE9 or (previous == 0x0F and 0x80 <= byte <= 0x8F)
        refers = byte & 0xC7 == 5 and among(previous, "03 10 11 28 29 39 3B 63 6F 80 83 89 8B 8D B6 C6 C7 FF")
        previous = byte
        if byte == 0xE8 or (wide and (jumps or refers)):
            if data[p + 3] in (0, 255):
                x = data[p + 3] << 24 | data[p] << 16 | data[p + 1] << 8 | data[p + 2]
                data[p : p + 4] = ((x - (p + 4) + 2**24) % 2**25 - 2**24).to_bytes(4, "little", signed=True)
            p, previous = p + 4, 0


def undo_split(data, start, stop):
    for first in range(start, stop, 2**20):
        run = bytes(data[first : min(first + 2**20, stop)])
        for place in range(len(run)):
            data[first + place] = run[place // 2 + place % 2 * ((len(run) + 1) // 2)]


def undo_arm64(data, start, stop):
    for p in range((start + 3) // 4 * 4, stop - 3, 4):
        x = int.from_bytes(data[p : p + 4], "little")
        if x >> 26 == 0x25:
            x = x & 0xFC000000 | x - (p >> 2) & 0x03FFFFFF
        elif x & 0x9F000000 == 0x90000000:
            page = (x >> 29 & 3 | x >> 3 & 0x1FFFFC) - (p >> 12)
            x = x & 0x9F00001F | (page & 3) << 29 | (page & 0x1FFFFC) << 3
        data[p : p + 4] = x.to_bytes(4, "little")


# Samples


def scale(x):
    k = bits(x | 4) - 3
    return 4 * k + (x >> k)


def bands(numbers, shift):
    word = 0
    for place, x in enumerate(numbers):
        steps = (x - 1 if x > 0 else -x) >> shift
        word |= 2 * max(j for j in range(8) if STARTS[j] <= steps) + (x > 0) << 4 * place
    return word


def grid(x):
    return (x + 4096.0) - 4096.0


class Channel:
    def __init__(self, recipe):
        taps = 4 * len(recipe.windows)
        self.recipe, self.seen, self.trained, self.due = recipe, 0, 0, 0
        self.a, self.m, self.v = [0.0] * taps, [[0.0] * (i + 1) for i in range(taps)], [0.0] * taps

    def forecast(self, taps):
        sums = [0.0] * 4
        for i, tap in enumerate(taps):
            sums[i % 4] += tap * self.a[i]
        return (sums[0] + sums[2]) + (sums[1] + sums[3])

    def train(self, taps, target, importance):
        self.seen += 1
        if self.seen % 2**self.recipe.train_bits:
            return
        for i, tap in enumerate(taps):
            for j in range(i + 1):
                self.m[i][j] += taps[j] * (tap * importance)
            self.v[i] += tap * (target * importance)
        self.trained += 1
        if self.trained >= self.due:
            self.due += min(self.due + 8, self.recipe.solve_interval)
            self.solve()

    def solve(self):
        f, g, count, kept = self.m, self.v, len(self.a), self.recipe.retention / 256
        self.m, self.v = [[grid(x * kept) for x in row] for row in f], [grid(x * kept) for x in g]
        for i in range(count):
            f[i][i] = f[i][i] * (1 + 2**-30) + 0.125
        inverse = [0.0] * count
        for k in reversed(range(count)):
            inverse[k] = 1 / f[k][k] if f[k][k] > 0.0625 else 0.0
            for i in range(k):
                ratio = f[k][i] * inverse[k]
                g[i] -= g[k] * ratio
                for j in range(i + 1):
                    f[i][j] -= f[k][j] * ratio
        for i in range(count):
            for j in range(i):
                g[i] -= f[i][j] * self.a[j]
            x = g[i] * inverse[i]
            self.a[i] = grid(x) if -64 < x < 64 else 0.0


class Samples(Mixer):
    def __init__(self, block, recipe, number):
        super().__init__(block, recipe, number)
        self.value, self.error, self.spread = (collections.Counter() for _ in range(3))
        self.channels = [Channel(recipe) for _ in range(recipe.channels)]

    def residual(self, shift):
        head, exponent, offset = self.nibble(0, 0, 0, 0), 0, 0
        if head >> 1 == 7:
            exponent = self.nibble(1, 1, 0, 0)
        if exponent == 15:
            exponent += self.nibble(2, 2, 0, 0)
        for _ in range(shift + EXTRA[head >> 1] + exponent):
            offset = 2 * offset + self.block.coder.decode(2**31)
        m = (STARTS[head >> 1] + 2**exponent - 1 << shift) + offset
        return m + 1 if head & 1 else -m

    def around(self, t):
        recipe = self.recipe
        n = t - (recipe.row or 2 * recipe.channels)
        return (
            (t % recipe.row if recipe.row else t) % recipe.channels,
            t - recipe.channels,
            n,
            n + recipe.channels,
        )

    def taps(self, t, w):
        return [float(self.value[t - k + j] - self.value[w]) for k in self.recipe.windows for j in range(4)]

    def describe(self, t, quarters, s, neighbours):
        """Set the words, and return the shift."""
        word, (channel, w, n, _) = self.word, self.around(t)
        expected, shift = quarters >> 2, bits(14 * s >> 12)
        word[0] = channel | (0 if shift else quarters & 3) << 4 | scale(s) << 8
        word[0] |= scale(abs(expected)) << 16 | expected % 2**16 << 24
        word[1] = bands([self.error[x] for x in (t - 1, t - 2, w, n)], shift)
        word[2] = bands([x - expected for x in neighbours], shift)
        return shift

    def put(self, value):
        stored = value ^ self.recipe.signed << 8 * self.recipe.width - 1
        self.block.data += stored.to_bytes(self.recipe.width, order_of(self.recipe))

    def decode_next(self):
        recipe, value, error, spread = self.recipe, self.value, self.error, self.spread
        t, most = len(value), 256**recipe.width - 1
        channel, w, n, ne = self.around(t)
        taps = self.taps(t, w)
        quarters = int(clamp(value[w] + self.channels[channel].forecast(taps), 0, most) * 4.0 + 2.0)
        expected, s = quarters >> 2, spread[w] + spread[ne] >> 1
        shift = self.describe(t, quarters, s, [value[x] for x in (w, n, ne)])

        value[t] = expected + self.residual(shift) & most
        error[t] = value[t] - expected
        spread[t] = s + ((64 * abs(error[t]) - s) * recipe.spread_rate >> 8)
        z = float(spread[t] + 24)
        self.channels[channel].train(taps, value[t] - value[w], 4096.0 / (z * z))
        self.put(value[t])


# Payload


def decode_in_order(parameters, payload, size):
    """Model 15."""
    return decode(parameters, payload, size, interrupting=512)


def decode(parameters, payload, size, interrupting=2**64):
    """Raw pieces of `interrupting` bytes or more lie between arithmetic codes."""
    plan, source, data = read_plan(parameters, size), Cursor(bytes(payload)), bytearray()
    lengths = [stop - start for kind, start, stop, _ in plan.pieces if kind == RAW]
    raw = Cursor(source.take(sum(length for length in lengths if length < interrupting)))
    block = SimpleNamespace(plan=plan, size=size, data=data, coder=Decoder(source.take(source.left())))
    block.table, block.index = collections.defaultdict(lambda: [Slot(), Slot()]), collections.Counter()
    block.distance, block.length, block.misses = 1, 0, 0
    models = [recipe.model(block, recipe, number) for number, recipe in enumerate(plan.recipes)]
    for kind, start, stop, distance in plan.pieces:
        if kind == RAW and stop - start >= interrupting:
            data += block.coder.read(stop - start).to_bytes(stop - start, "big")
            block.coder = Decoder(block.coder.payload[block.coder.position :])
        elif kind == RAW:
            data += raw.take(stop - start)
        elif kind == COPY:
            for p in range(start, stop):
                data.append(data[p - distance])
            block.distance, block.length, block.misses = distance, 32, 0
        else:
            while len(data) < stop:
                models[kind - FIRST_RECIPE].decode_next()
    for kind, start, stop, distance in plan.pieces:
        if kind == COPY:
            for p in range(start, stop):
                data[p] = data[p - distance]
        elif kind != RAW and hasattr(recipe := plan.recipes[kind - FIRST_RECIPE], "transform"):
            if recipe.transform in (1, 2):
                undo_x86(data, start, stop, wide=recipe.transform == 2)
            elif recipe.transform == 3:
                undo_arm64(data, start, stop)
            elif recipe.transform == 4:
                data[start:stop] = [{10: 13, 13: 10}.get(byte, byte) for byte in data[start:stop]]
            elif recipe.transform == 5:
                undo_split(data, start, stop)
    return bytes(data)
