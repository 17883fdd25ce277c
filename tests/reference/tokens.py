"""A plain decoder for the token recipes of docs/format-tokens.md."""

import collections
import functools
from types import SimpleNamespace

from . import mix
from .container import require

FLOORS = 1, 2, 3, 4, 6, 9, 14, 24
SAME = 1, 2, 3, 4, 5, 6, 6, 9, 10, 10, 11, 12, 12, 9, 9, 9
OTHER = 1, 7, 7, 8, 8, 8, 8, 13, 13, 7, 7, 8, 8, 14, 15, 15
LAST_WORD = 4
bits = int.bit_length


def read_recipe(numbers, size):
    recipe = SimpleNamespace(model=Tokens, preset=None, inputs=[], by_root=[])
    for _ in range(2):
        n = numbers.next(1, 24)
        recipe.by_root.append(range(len(recipe.inputs), len(recipe.inputs) + n))
        recipe.inputs += [(numbers.context(LAST_WORD), numbers.next(0, 127)) for _ in range(n)]
    recipe.hit_context = numbers.context(LAST_WORD)
    recipe.transform, recipe.table_bits = numbers.next(0, 5), numbers.next(12, 31)
    recipe.index_bits = numbers.next(8, 26)
    recipe.trust_rate, recipe.match_length = numbers.next(0, 1023), numbers.next(2, 8)
    recipe.sure, recipe.separator, recipe.joiner = (
        numbers.next(0, 1023),
        numbers.next(0, 255),
        numbers.next(0, 255),
    )
    recipe.entries, recipe.nodes = numbers.next(1, min(32000, size)), numbers.next(2, 16000)
    recipe.listing, recipe.count = numbers.next(1, 64 * recipe.entries), numbers.next(1, size)
    return recipe


def is_letter(byte):
    return byte > 127 or chr(byte).isalpha()


def byte_token(byte):
    token = entry(b"0", 0, 0)
    token.path, token.inner, token.spelling = (byte >> 4, byte & 15), 1, 1
    token.klass, token.tail, token.tail_bits = byte, byte, 8
    return token


def entry(listed, separator, joiner):
    spaced, text = listed[0] & 1, listed[1:]
    token = SimpleNamespace(text=text, spaced=spaced, spelling=listed[0] >> 1 & 1, breaks=10 in text)
    tail, line = (bytes([joiner] * spaced) + text)[-7:], text.rpartition(b"\n")[2]
    token.tail, token.tail_bits = int.from_bytes(tail, "big"), 8 * len(tail)
    token.width, token.separators = len(line) + (spaced and not token.breaks), line.count(separator)
    return token


def split_listing(listing):
    entries, escaped = [b""], False
    for byte in listing:
        if byte < 31 and not escaped:
            entries.append(entries[-1][:byte])
        elif byte != 31 or escaped:
            entries[-1] += bytes([byte])
        escaped = byte == 31 and not escaped
    return entries[1:]


def first_hint_trust(hint, stage):
    return 500 + 500 * (hint % 12) if hint < 766 else -3000 if hint == 767 and stage >= 2 else 0


def new_slot():
    return SimpleNamespace(check=0, last=0, state=0, counter=[0] * 16)


class Summer:
    def __init__(self, block, recipe):
        self.block, self.recipe, self.word = block, recipe, [0] * 16
        self.table = collections.defaultdict(lambda: [new_slot(), new_slot()])
        self.trust, self.hint_trust = mix.PerNode(lambda *_: 0), mix.PerNode(first_hint_trust)
        self.steps, self.lesson = 0, None

    hash = mix.Mixer.hash

    def find(self, i, node, depth):
        key = mix.top(self.hash(self.recipe.inputs[i][0], i), self.recipe.table_bits + 2)
        bucket = self.table[((key >> 8) + node) % 2 ** (self.recipe.table_bits - 6)]
        checks = [slot.check for slot in bucket]
        if key & 255 in checks:
            home = checks.index(key & 255)
            slot = SimpleNamespace(**vars(bucket[home]) | {"counter": list(bucket[home].counter)})
        else:
            home, slot = int(bucket[1].counter[1] & 15 < bucket[0].counter[1] & 15), new_slot()
        slot.check = key & 255
        return SimpleNamespace(
            i=i, slot=slot, bucket=bucket, home=home, trust=self.trust[i, min(depth, 2), slot.state]
        )

    def nibble(self, root, node, depth, expected, hint, stage):
        if self.lesson:
            self.learn(*self.lesson)
        inputs = [self.find(i, node, depth) for i in self.recipe.by_root[root]]
        hint_trust, walk, k = self.hint_trust[hint, stage], [], 1
        while k < 16:
            total = mix.times(hint_trust[k], mix.sign(expected, k))
            for each in inputs:
                recency = mix.times(each.trust[k], mix.sign(each.slot.last, k))
                total = mix.sat(total + mix.sat((each.slot.counter[k] >> 2) + recency))
            p = mix.squash(total)
            bit = self.block.coder.decode(p << 17)
            walk.append((k, 32767 * bit - p))
            k = 2 * k + bit
        self.steps, self.lesson = self.steps + 1, (k - 16, walk, inputs, hint_trust, expected)
        return k - 16

    def learn(self, nibble, walk, inputs, hint_trust, expected):
        u = (self.steps - 1) // 256 * 256
        boost, dither = 256 + 2**19 // (u + 512) + 2**26 // (u + 2**18), mix.top(self.steps * mix.B, 6)
        for k, error in walk:
            limit = mix.clamp((abs(error) >> 10) + 7 - 4 * bits(dither), 0, 15)
            nudge = mix.mul(error, min(self.recipe.trust_rate * boost >> 5, 16384)) + (dither & 15) >> 4
            mix.add(hint_trust, k, nudge * mix.sign(expected, k))
            for each in inputs:
                (context, rate), c = self.recipe.inputs[each.i], each.slot.counter[k] & 15
                mix.add(each.trust, k, nudge * mix.sign(each.slot.last, k))
                r = max((2 * rate * 5**c // 6**c + 1) // 2, FLOORS[context.forgetting])
                mix.add(
                    each.slot.counter, k, (c < limit) + (mix.mul(error >> 2, r << 8) + (dither & 15) & -16)
                )
        for each in inputs:
            slot = each.bucket[each.home] = each.slot
            slot.state, slot.last = (SAME if nibble == slot.last else OTHER)[slot.state], nibble


class Tokens(Summer):
    def __init__(self, block, recipe, number):
        super().__init__(block, recipe)
        self.tokens, self.history = [byte_token(byte) for byte in range(256)], None
        self.branches = {recipe.nodes: [("node", recipe.nodes + 1 + high) for high in range(16)]}
        for high in range(16):
            self.branches[recipe.nodes + 1 + high] = [("token", 16 * high + low) for low in range(16)]
        self.hits, self.index = collections.Counter(), collections.Counter()
        self.columns = self.fields = self.opener = 0

    def start_run(self, length, root, root_nodes):
        self.history, self.run_length, self.root, self.root_nodes = [0] * 8, length, root, root_nodes
        self.distance, self.length, self.misses, self.after_word = 1, 0, 0, False

    def read_vocabulary(self):
        recipe = self.recipe
        self.start_run(recipe.listing, 1, (None, recipe.nodes))
        listed = split_listing([self.next_token()[0] for _ in range(recipe.listing)])
        require(len(listed) == recipe.entries, "entries")
        self.tokens += [entry(each, recipe.separator, recipe.joiner) for each in listed]
        nodes = [(("node", k), self.read_parent(k)) for k in range(2, recipe.nodes)]
        entries = [(("token", 256 + k), self.read_parent(recipe.nodes)) for k in range(recipe.entries)]
        for child, parent in entries + nodes:
            self.branches.setdefault(parent, []).append(child)
        for root in range(2):
            self.give_paths(root, root, ())
        self.start_run(recipe.count, 0, (0, 1))

    def read_parent(self, high):
        low = 0
        while high - low > 1:
            low, high = (low + high >> 1, high) if self.block.coder.decode(2**31) else (low, low + high >> 1)
        return low

    def give_paths(self, root, node, path):
        for nibble, (kind, number) in enumerate(self.branches.get(node, [])):
            require(nibble < 16 and len(path) < 7, "the tree's shape")
            if kind == "node":
                self.give_paths(root, number, (*path, nibble))
            else:
                token, (a, b) = self.tokens[number], (*path, nibble, 0)[:2]
                token.path, token.inner, token.klass = (*path, nibble), root, a << 4 | b

    def symbol(self, guess, hint):
        kind, number, depth = "node", self.root_nodes[self.root], 0
        hint = hint if self.root == guess.inner else 766
        while kind == "node":
            expected = (*guess.path, 1, *[0] * 7)[depth]
            stage = min(depth, 1) + 2 * (len(guess.path) <= depth + 1)
            nibble = self.nibble(self.root, number, depth, expected, hint, stage)
            hint = hint if nibble == expected else 766
            (kind, number), depth = self.branches[number][nibble], depth + 1
        return number

    def next_token(self):
        recipe, guessed = self.recipe, self.history[-self.distance]
        guess, grade = self.tokens[guessed], sum(step <= self.length for step in mix.GRADES)
        roots = 2 * self.root + 4 * guess.inner
        self.word[3] = guess.klass | grade << 8 | self.misses << 12 | roots << 16 | guessed << 20
        h = mix.top(self.hash(recipe.hit_context, 0), mix.clamp(bits(recipe.count), 10, 14))
        e = self.hits[h]
        if e < 512 - recipe.sure << 22:
            number = self.symbol(guess, 48 * grade + 12 * self.misses + 12 - bits(2**31 - e >> 20 | 1))
        else:
            number = guessed if self.block.coder.decode(2**31 + e) else self.symbol(guess, 767)
        count, target = e & 1023, 2**31 - 2048 if number == guessed else 2048 - 2**31
        self.hits[h] = e + ((target - e) * (65536 // (count + 2)) >> 16 & -1024) + (count < 1023)
        self.follow_match(number, number == guessed)
        token = self.tokens[number]
        joined = self.after_word and token.spaced
        self.root = token.spelling
        self.after_word = bool(token.text) and (is_letter(token.text[-1]) or token.text[-1:].isdigit())
        self.take(number, token, joined)
        return number, joined

    def follow_match(self, number, hit):
        recipe, history, p = self.recipe, self.history, len(self.history)
        self.length = min(self.length + 1, 255) if hit else 0
        self.misses = self.misses * (self.length < 8) if hit else min(self.misses + 1, 3)
        tail = functools.reduce(lambda x, token: x << 16 | token, history[1 - recipe.match_length :])
        history.append(number)
        x = tail % 2**64 * mix.A + (tail >> 64) * mix.B
        entry = mix.top(x, recipe.index_bits)
        check = x >> 10 & 2**32 - 2 ** bits(16 + 2 * self.run_length)
        earlier, self.index[entry] = self.index[entry] ^ check, 2 * p | check
        if 16 <= earlier < 2 * p:
            same = next((m for m in range(8) if history[p - m] != history[earlier // 2 - m]), 8)
            if same > self.length and same >= recipe.match_length:
                self.distance, self.length, self.misses = p - earlier // 2, same, 0

    def take(self, number, token, joined):
        word = self.word
        word[0] = (word[0] << token.tail_bits | token.tail) % 2**64
        if token.inner:
            word[1] = word[1] & ~0xFFFF | mix.top(((word[1] & 0xFFFF) << 16 | number) * mix.A, 16)
        else:
            word[1], word[2] = (word[1] << 16 | number) % 2**64, (word[2] << 8 | token.klass) % 2**64
        if token.breaks:
            self.columns, self.fields, self.opener = token.width, token.separators, number
        else:
            implied = joined and self.recipe.joiner == self.recipe.separator
            self.columns = min(self.columns + token.width, 255)
            self.fields = min(self.fields + token.separators + implied, 255)
        word[4] = self.columns | self.fields << 8 | self.opener << 16

    def decode_next(self):
        if self.history is None:
            self.read_vocabulary()
        number, joined = self.next_token()
        self.block.data.extend(bytes([self.recipe.joiner] * joined) + self.tokens[number].text)
