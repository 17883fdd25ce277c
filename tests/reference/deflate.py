"""The deflate transform of docs/format-wrapper.md, undone in plain Python. It trusts its input."""

import collections
import itertools
import struct
import zlib

from .coder import Decoder

# good, lazy, nice, chain, indexed
EFFORTS = [
    (0, 0, 0, 0, 258),
    (4, 0, 8, 4, 4),
    (4, 0, 16, 8, 5),
    (4, 0, 32, 32, 6),
    (4, 4, 16, 16, 258),
    (8, 16, 32, 32, 258),
    (8, 16, 128, 128, 258),
    (8, 32, 128, 256, 258),
    (32, 128, 258, 1024, 258),
    (32, 258, 258, 4096, 258),
]
ORDER = (16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15)
RUNS = {16: (3, 2), 17: (3, 3), 18: (11, 7)}  # the shortest, and the extra bits
LENGTH_BITS = [0] * 8 + [bits for bits in range(1, 6) for _ in range(4)]
DISTANCE_BITS = [0, 0] + [bits for bits in range(14) for _ in range(2)]
FIXED = [8] * 144 + [9] * 112 + [7] * 24 + [8] * 8, [5] * 32
NONE = (0, 0)


class Corrections:
    def __init__(self, data):
        self.coder, self.estimators = Decoder(data), collections.defaultdict(lambda: (2**22, 0))

    def flag(self, *name):
        p, count = self.estimators[name]
        bit, rate = self.coder.decode(p << 9), (count + 1).bit_length()
        self.estimators[name] = p + (2**23 - p >> rate) if bit else p - (p >> rate), min(count + 1, 126)
        return bit

    def number(self, name):
        digits = known = 1
        while digits < 21 and not self.flag(name, "digits", digits):
            digits += 1
        for _ in range(digits - 1):
            known = 2 * known + (self.flag(name, digits, known) if known < 4 else self.coder.decode(2**31))
        return known - 1

    def near(self, name, expected):
        if self.flag(name, "same"):
            return expected
        return expected + (1 if self.flag(name, "above") else -1) * (1 + self.number(name))


class Matcher:
    def __init__(self, plain, effort, reach, hash_bits, shortest, only_near):
        self.plain, self.hash_bits, self.shortest, self.only_near = plain, hash_bits, shortest, only_near
        self.good, self.lazy, self.nice, self.chain, self.indexed = EFFORTS[effort]
        self.reach = {0: 1, 8: 32768}.get(reach, 2 ** (reach + 8) - 262)
        self.width = 4 if hash_bits == 17 else 3
        self.heads, self.links = collections.Counter(), collections.Counter()
        self.inserted, self.pending = 0, NONE

    def hash(self, p):
        if self.width == 4:
            return int.from_bytes(self.plain[p : p + 4], "little") * 0x1E35A7BD >> 16 & 0xFFFF
        shift, (a, b, c) = (self.hash_bits + 2) // 3, self.plain[p : p + 3]
        return (a << 2 * shift ^ b << shift ^ c) % 2**self.hash_bits

    def candidates(self, p):
        while (p := p - self.links[p % 32768]) > 0:
            yield p

    def agreement(self, candidate, p, most):
        return next((n for n in range(most) if self.plain[candidate + n] != self.plain[p + n]), most)

    def search(self, p, best):
        most, found = min(len(self.plain) - p, 258), NONE
        if most < self.width:
            return NONE
        while self.inserted <= p:
            q, self.inserted = self.inserted, self.inserted + 1
            self.links[q % 32768], self.heads[self.hash(q)] = min(q - self.heads[self.hash(q)], 65535), q
        chain = self.chain // 4 if best >= self.good else self.chain
        for place, candidate in enumerate(itertools.islice(self.candidates(p), chain)):
            if p - candidate > self.reach - (place > 0):
                break
            if (length := self.agreement(candidate, p, most)) > best:
                best, found = length, (length, p - candidate)
                if length >= min(self.nice, most):
                    break
        return found

    def predict(self, p):
        """The match that is found, and whether it is taken."""
        found = length, distance = self.pending if self.pending != NONE else self.search(p, 2)
        self.pending = NONE
        if length < self.shortest or (length == self.shortest and self.only_near and distance > 4096):
            return found, False
        if length < self.lazy:
            self.pending = self.search(p + 1, length)
        return found, self.pending == NONE

    def ranked(self, p, length, rank):
        matching = (c for c in self.candidates(p) if self.agreement(c, p, length) == length)
        return p - next(itertools.islice(matching, rank, None))


def surprise(corrections, matcher, p, found, taken, situation):
    if taken and corrections.flag("is literal", situation):
        return NONE
    name = "other length" if taken else "spurned length" if found[0] else "new length"
    length = corrections.near(name, max(found[0], 3))
    if corrections.flag("in chain", length > found[0], length == 3):
        return length, matcher.ranked(p, length, corrections.number("rank"))
    return length, 1 + corrections.number("distance")


def split(value, widths):
    """A value's place among ranges of 2^width each, what is left of it, and that width."""
    for place, width in enumerate(widths):
        if value < 2**width:
            return place, value, width
        value -= 2**width


def huffman(counts, symbols, most):
    """zlib's code lengths, and how many symbols there are up to the last one used."""
    heap = [symbol for symbol in range(symbols) if counts[symbol]]
    keys = {symbol: (counts[symbol], 0) for symbol in heap}
    while len(heap) < 2:
        last = max(heap, default=-1)
        heap.append(last + 1 if last < 2 else 0)
        keys[heap[-1]] = 1, 0
    used, merged, parents = max(heap) + 1, [], {}

    def sift(place):
        while (child := 2 * place + 1) < len(heap):
            child += child + 1 < len(heap) and keys[heap[child + 1]] <= keys[heap[child]]
            if keys[heap[place]] <= keys[heap[child]]:
                return
            heap[place], heap[child], place = heap[child], heap[place], child

    for place in reversed(range(len(heap) // 2)):
        sift(place)
    while len(heap) > 1:
        a, heap[0] = heap[0], heap[-1]
        heap.pop()
        sift(0)
        b, heap[0] = heap[0], symbols + len(merged)
        keys[heap[0]] = keys[a][0] + keys[b][0], max(keys[a][1], keys[b][1]) + 1
        parents[a] = parents[b] = heap[0]
        merged += a, b
        sift(0)
    depths, excess = collections.Counter(), 0
    for node in reversed(merged):
        excess += depths[parents[node]] == most
        depths[node] = min(depths[parents[node]] + 1, most)
    leaves = [node for node in merged if node < symbols]
    if excess:
        lengths = [depths[leaf] for leaf in leaves]
        for _ in range(0, excess, 2):
            length = max(length for length in lengths if length < most)
            lengths.remove(length), lengths.remove(most)
            lengths += length + 1, length + 1
        depths = collections.Counter(dict(zip(leaves, sorted(lengths, reverse=True), strict=True)))
    return [depths[symbol] for symbol in range(symbols)], used


def bits(value, count):
    return f"{value % 2**count:0{count}b}"[::-1] if count else ""


def codes(lengths):
    code, table = 0, {}
    for length in range(1, 16):
        for symbol in (symbol for symbol, its in enumerate(lengths) if its == length):
            table[symbol], code = f"{code:0{length}b}", code + 1
        code *= 2
    return table


def dynamic_header(corrections, items):
    """The header's bits, and the two codes' lengths."""
    tables, runs = [], []
    for table, symbols in enumerate((286, 30)):
        expected, used = huffman(
            collections.Counter(item[1] for item in items if item[0] == table), symbols, 15
        )
        count = corrections.near("code count", used)
        tables.append([corrections.near("length" if n else "unused length", n) for n in expected[:count]])
    lengths, border, filled = tables[0] + tables[1], len(tables[0]), 0
    while filled < len(lengths):
        ahead = lengths[filled : border if filled < border else None]
        same, symbol = len(list(next(itertools.groupby(ahead))[1])), 15
        if same >= 3 and ahead[0] == 0:
            symbol = 18 if same >= 11 else 17
        elif same >= 3 and filled not in (0, border) and lengths[filled - 1] == ahead[0]:
            symbol = 16
        if (symbol := corrections.near("run kind", symbol)) == 15:
            runs.append((ahead[0], ""))
            filled += 1
        else:
            least, extra = RUNS[symbol]
            length = corrections.near("run length", min(same, least + 2**extra - 1))
            runs.append((symbol, bits(length - least, extra)))
            filled += length
    expected, _ = huffman(collections.Counter(symbol for symbol, _ in runs), 19, 7)
    spelled = [corrections.near("precode length", expected[symbol]) for symbol in ORDER]
    count = corrections.near("code count", max(4, *(place + 1 for place, n in enumerate(spelled) if n)))
    precode = codes([spelled[ORDER.index(symbol)] for symbol in range(19)])
    text = bits(border - 257, 5) + bits(len(tables[1]) - 1, 5) + bits(count - 4, 4)
    text += "".join(bits(length, 3) for length in spelled[:count])
    return text + "".join(precode[symbol] + extra for symbol, extra in runs), tables


def items_of(token, byte):
    """A token's symbols: the code that each is in, its number, and its extra bits."""
    length, distance = token
    if not length:
        return [(0, byte, "")]
    symbol, *extra = (28, 0, 0) if length == 258 else split(length - 3, LENGTH_BITS)
    far, *far_extra = split(distance - 1, DISTANCE_BITS)
    return [(0, 257 + symbol, bits(*extra)), (1, far, bits(*far_extra))]


def rebuild(plain, habits, lead, window, trailer, payload, size):
    corrections, matcher = Corrections(payload), Matcher(plain, *habits)
    text, p, kind, count, recent = bits(lead, lead.bit_length() - 1), window, 2, 0, (1, 1)
    while True:
        kind, to_end = corrections.near("kind", kind), corrections.flag("to end")
        count = count if to_end else corrections.near("count", count)
        if kind == 0:
            stored = plain[p:] if to_end else plain[p : p + count]
            body = bits(corrections.near("padding", 0), -(len(text) + 3) % 8)
            body += bits(len(stored), 16) + bits(~len(stored), 16) + "".join(bits(byte, 8) for byte in stored)
            p += len(stored)
            matcher.inserted, matcher.pending = max(matcher.inserted, p - 32768), NONE
        else:
            items = []
            for _ in itertools.count() if to_end else range(count):
                if p == len(plain):
                    break
                found, taken = matcher.predict(p)
                size_class = min(max(found[0] - 2, 0) if found[0] <= 5 else found[0].bit_length() + 1, 7)
                situation = size_class, found[1] > 1024, taken
                token, recent = found if taken else NONE, (recent[1], corrections.flag(situation, recent))
                if not recent[1]:
                    token, matcher.pending = surprise(corrections, matcher, p, found, taken, situation), NONE
                items += items_of(token, plain[p])
                p += max(token[0], 1)
                if token[0] > matcher.indexed:
                    matcher.inserted = p
            items.append((0, 256, ""))
            body, lengths = dynamic_header(corrections, items) if kind == 2 else ("", FIXED)
            tables = [codes(table) for table in lengths]
            body += "".join(tables[table][symbol] + extra for table, symbol, extra in items)
        final = p == len(plain) and corrections.flag("final")
        text += bits(final, 1) + bits(kind, 2) + body
        if final or (p == len(plain) and corrections.flag("is last")):
            break
    ending = struct.pack(">I", zlib.adler32(plain)) if trailer else b""
    packed = int(text[::-1], 2).to_bytes(len(text) // 8 + 1, "little")
    return packed[: size - len(ending)] + ending
