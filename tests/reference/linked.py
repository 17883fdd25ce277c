"""A plain decoder of the linked models, from docs/format-linked.md. It shares no code with the package.

`decode(archive, reference)` gives the original. `reference` is the base or the dictionary, if one is needed.
"""

import bisect
import collections
import functools
from types import SimpleNamespace

import xxhash

from . import container, exact, mix, wrapper
from .coder import Decoder
from .container import Cursor, require
from .mix import bits, clamp, top

LONG, PATCH, DICTIONARY = 16, 17, 18
ORDINARY = wrapper.MODELS | {number: functools.partial(exact.decode, number) for number in exact.MODELS}
ANY = 2**64 - 1
M = 0x2545F4914F6CDD1D
EFFORTS = (4, 21, 16), (8, 22, 17), (15, 25, 20)

Stream = collections.namedtuple("Stream", "length model parameters payload")
Copy = collections.namedtuple("Copy", "start length source edited")


# Shared parts


def read_stream(numbers, payload, longest):
    if not (length := numbers.next(0, longest)):
        return Stream(0, None, (), b"")
    payload_size, model, count = numbers.take(3)
    return Stream(length, model, tuple(numbers.take(count)), payload.take(payload_size))


def decode_stream(stream, models=ORDINARY):
    if not stream.length:
        return b""
    require(stream.model in models, "a stream's model")
    return bytes(models[stream.model](stream.parameters, stream.payload, stream.length))


def require_ended(*cursors):
    require(not any(cursor.left() for cursor in cursors), "something left over")


def number(script):
    start, value = script.position, wrapper.number(script)
    require(script.position - start <= 10 and value <= ANY, "a script's number")
    return value


def read_copies(script, n, size):
    skips, lengths, changes = ([number(script) for _ in range(n)] for _ in range(3))
    copies, end, shift = [], 0, 0
    for skip, marked, change in zip(skips, lengths, changes, strict=True):
        shift += -(change + 1) // 2 if change % 2 else change // 2
        copies.append(Copy(end + skip, marked // 2, end + skip + shift, marked % 2))
        end += skip + marked // 2
        require(marked // 2 >= 8 and end <= size, "a copy's length")
    return copies


def gaps_between(copies, size):
    starts = [0, *(copy.start + copy.length for copy in copies)]
    stops = [*(copy.start for copy in copies), size]
    return [range(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop]


def fill_gaps(data, copies, rest):
    rest = Cursor(rest)
    for gap in gaps_between(copies, len(data)):
        data[gap.start : gap.stop] = rest.take(len(gap))
    require_ended(rest)


class Known:
    """Stands in for the arithmetic decoder while priming with one byte."""

    def __init__(self, byte, expected):
        self.byte, self.bits = byte, [int(byte == expected)]  # the flag, if one is asked for

    def decode(self, probability):
        return self.bits.pop(0)


class Primable(mix.Bytes):
    def prime(self, byte):
        self.block.coder = Known(byte, self.block.data[-self.block.distance])
        self.decode_next()

    def symbol(self, expected, hint):
        if isinstance(coder := self.block.coder, Known):
            coder.bits = [nibble >> k & 1 for nibble in self.paths[coder.byte] for k in (3, 2, 1, 0)]
        return super().symbol(expected, hint)


def new_mixer(plan, size, first_byte):
    """The state that the recipes share, and a model for each."""
    block = SimpleNamespace(plan=plan, size=size, data=bytearray(first_byte), distance=1, length=0, misses=0)
    block.table = collections.defaultdict(lambda: [mix.Slot(), mix.Slot()])
    block.index = collections.Counter()
    return block, [Primable(block, recipe, number) for number, recipe in enumerate(plan.recipes)]


# Model 16


def read_long(parameters, payload, size):
    numbers, payload, long = mix.Numbers(parameters), Cursor(payload), SimpleNamespace(size=size)
    long.reach, long.distances = numbers.next(1, 2**40), []
    for _ in range(numbers.next(0, ANY)):
        long.distances.append(numbers.next(1, long.distances[-1] - 1 if long.distances else long.reach))
    n = numbers.next(0, size // 8)
    long.script, long.rest = read_stream(numbers, payload, 30 * n), read_stream(numbers, payload, size)
    script = Cursor(decode_stream(long.script))
    long.copies = read_copies(script, n, size)
    require_ended(numbers, payload, script)
    return long


def decode_long(long, earlier, models):
    """`earlier` has the stream's blocks of model 16, by how far back they start."""
    require(all(distance in earlier for distance in long.distances), "a source")
    data = bytearray(long.size)
    fill_gaps(data, long.copies, decode_stream(long.rest, models))
    for start, length, source, edited in long.copies:
        places = [(source, data[:start]), *((source + back, earlier[back]) for back in long.distances)]
        found = [block[at : at + length] for at, block in places if 0 <= at <= len(block) - length]
        require(found and not edited, "a copy's source")
        data[start : start + length] = found[0]
    return bytes(data)


# Edited copies


@functools.cache
def squashes():
    """From -2048 to 2047."""
    u, upper = 2**32, []
    for _ in range(2048):
        upper.append(min(2**48 // (2**32 + u), 65535))
        u = u * 4271771996 >> 32
    return [1, *(65536 - upper[j] for j in range(2047, 0, -1)), *upper]


def stretch(q):
    return bisect.bisect_left(squashes(), 16 * q + 8) - 2048


def signed(x):
    return (x + 2**63) % 2**64 - 2**63


def joined(first, *fields):
    """`fields` are values, each with its width."""
    for value, width in fields:
        first = first << width | value % 2**width
    return first


def vote(g, node):
    if node == 0:
        return min(g, 1)
    left = 9 - bits(node)
    return g >> left - 1 & 1 if g and 256 + g >> left == node else 2


class Moves(dict):
    def note(self, key, value):
        self[key % 2**16] = key, value

    def moved(self, word, key, more=0):
        noted, value = self.get(key % 2**16, (None, 0))
        return word + value + more if noted == key else word


class Edits:
    def __init__(self, base, copies, payload):
        self.base, self.coder = base, Decoder(payload)
        self.k = clamp(bits(sum(copy.length for copy in copies if copy.edited)) + 2, 16, 22)
        self.counters = collections.defaultdict(lambda: SimpleNamespace(level=0, count=0))
        self.weights = collections.defaultdict(lambda: [0] * 7)
        self.relative, self.absolute = Moves(), Moves()
        self.misses, self.d = 0, [0] * 8  # the latest first
        for start, length, source, _ in copies:
            a = source % 2**32
            for key in range(a >> 6, (a + length >> 6) + 1):
                self.relative.note(key, start - source)

    def bit(self, node, group, contexts):
        hashes = (
            (signed(context * M) >> 16) * 4096 + 256 * i + (node if i else 0)
            for i, context in enumerate([group, *contexts])
        )
        counters, weights = [self.counters[top(x * M, self.k)] for x in hashes], self.weights[group]
        inputs = [*(stretch((c.level >> 10) + 2048) * min(c.count, 3) // 3 for c in counters), 128]
        total = sum(x * (weight + 16000) for x, weight in zip(inputs, weights, strict=True))
        p = self.squash(total >> 16)
        bit = self.coder.decode(p << 16)
        for i, x in enumerate(inputs):
            weights[i] = clamp(weights[i] + (x * (2**16 * bit - p) + 2**13 >> 14), -(2**22), 2**22)
        for c in counters:
            c.level += ((2**21 - 1) * (2 * bit - 1) - c.level) * (2**17 // (2 * c.count + 3)) >> 16
            c.count = min(c.count + 1, 255 if node else 1023)
        return bit

    def squash(self, j):
        return squashes()[clamp(j, -2048, 2047) + 2048]

    def difference(self, phase, g, o, b, here):
        t, d = 4 * phase + 2 * min(g[0], 1) + min(g[1], 1), self.d
        contexts = [
            joined(self.misses % 2**32, (phase, 3)),
            joined(here >> 16, (b, 8), (t, 5)),
            joined(o, (b + d[0], 8), (b, 8), (self.misses, 1)),
            joined(g[1], (g[0], 8), (t, 5)),
            joined(d[1], (d[0], 8), (d[7], 8), (phase, 3)),
        ]

        def bit_at(node):
            group = 9 * (2 * phase + min(node, 1)) + 3 * vote(g[0], node) + vote(g[1], node)
            return self.bit(node, group, contexts)

        node = 1 if bit_at(0) else 256
        while node < 256:
            node = 2 * node + bit_at(node)
        self.misses, self.d = (2 * self.misses + (node > 256)) % 2**32, [node - 256, *d[:7]]
        return node - 256

    def decode(self, copy):
        base, made, shift, phase = self.base, bytearray(), copy.source - copy.start, 0
        for s in range(copy.source, copy.source + copy.length):
            here = int.from_bytes(base[s : s + 4], "little") if s + 4 <= len(base) else 0
            if phase in (0, 4):
                word, target = here, (s + 4 + here) % 2**32
                guesses = self.relative.moved(word, target >> 6, shift), self.absolute.moved(word, word >> 8)
            g = [(guess - base[s]) % 256 for guess in guesses]
            d = self.difference(phase, g, base[s], base[s - 1] if s else 0, here)
            made.append((base[s] + d) % 256)
            guesses = [guess >> 8 for guess in guesses]
            phase = phase + 1 if 1 <= phase <= 3 else min(d, 1)
            if phase == 4:
                c = (int.from_bytes(made[-4:], "little") - word) % 2**32
                self.relative.note(target >> 6, c - shift)
                self.absolute.note(word >> 8, c)
        return made


# Model 17


def apply_x86(data, p, stop, wide):
    previous = 0
    while p + 5 <= stop:
        byte, p = data[p], p + 1
        jumps = byte == 0xE9 or (previous == 0x0F and 0x80 <= byte <= 0x8F)
        refers = byte & 0xC7 == 5 and mix.among(
            previous, "03 10 11 28 29 39 3B 63 6F 80 83 89 8B 8D B6 C6 C7 FF"
        )
        previous = byte
        if byte == 0xE8 or (wide and (jumps or refers)):
            if data[p + 3] in (0, 255):
                x = int.from_bytes(data[p : p + 4], "little") + p + 4
                data[p : p + 4] = (x % 2**24).to_bytes(3, "big") + bytes([255 * (x >> 24 & 1)])
            p, previous = p + 4, 0


def apply_arm64(data, start, stop):
    for p in range((start + 3) // 4 * 4, stop - 3, 4):
        x = int.from_bytes(data[p : p + 4], "little")
        if x >> 26 == 0x25:
            x = x & 0xFC000000 | x + (p >> 2) & 0x03FFFFFF
        elif x & 0x9F000000 == 0x90000000:
            page = (x >> 29 & 3 | x >> 3 & 0x1FFFFC) + (p >> 12)
            x = x & 0x9F00001F | (page & 3) << 29 | (page & 0x1FFFFC) << 3
        data[p : p + 4] = x.to_bytes(4, "little")


def convert(data, start, stop, transform, x86, arm64):
    if transform == 3:
        arm64(data, start, stop)
    elif transform:
        x86(data, start, stop, transform == 2)


def read_patch(parameters, payload, size):
    numbers, payload, patch = mix.Numbers(parameters), Cursor(payload), SimpleNamespace(size=size, plan=None)
    patch.fingerprint, patch.base_size = numbers.take(2)
    n, e = numbers.next(0, size // 8), numbers.next(0, size)
    patch.primer, edited = numbers.next(e, min(patch.base_size, 2**30 - size)), numbers.next(0, size)
    edits_size = numbers.next(0, ANY if edited else 0)
    patch.script = read_stream(numbers, payload, 30 * (n + e))
    patch.edits, patch.rest = payload.take(edits_size), read_stream(numbers, payload, size)
    script, end = Cursor(decode_stream(patch.script)), 0
    patch.copies, patch.excerpts = read_copies(script, n, size), []
    for _ in range(e):
        start = end + number(script)
        end = start + number(script)
        require(end <= patch.base_size, "an excerpt")
        patch.excerpts.append(range(start, end))
    require_ended(numbers, payload, script)
    require(all(0 <= c.source <= patch.base_size - c.length for c in patch.copies), "a copy's source")
    require(sum(map(len, patch.excerpts)) == patch.primer, "primer")
    require(sum(copy.length * copy.edited for copy in patch.copies) == edited, "edited")
    require(sum(map(len, gaps_between(patch.copies, size))) == patch.rest.length, "the rest's length")
    if patch.primer:
        require(patch.primer >= 2 and patch.rest.model == 1, "a primed rest")
        plan = patch.plan = mix.read_plan(patch.rest.parameters, patch.primer + size)
        require(all(r.model is mix.Bytes and r.transform <= 3 for r in plan.recipes), "a primed recipe")
        require(plan.pieces[0].stop == 1, "the raw byte")
        require(all(piece.kind >= mix.FIRST_RECIPE for piece in plan.pieces[1:]), "a primed piece")
    return patch


def stretches(plan, start, stop):
    """The start, the stop and the recipe's number of each."""
    cuts = ((max(start, p.start), min(stop, p.stop), p.kind - mix.FIRST_RECIPE) for p in plan.pieces[1:])
    return [cut for cut in cuts if cut[0] < cut[1]]


def place_to_follow(patch, gap):
    """Where in the buffer the base goes on after the copy before `gap`, or None."""
    places = [place for excerpt in patch.excerpts for place in excerpt]
    for start, length, source, _ in patch.copies:
        if start + length == gap.start and source + length in places:
            return places.index(source + length)
    return None


def decode_primed_gaps(patch, base, data):
    plan, primer = patch.plan, patch.primer
    excerpts = bytearray().join(base[excerpt.start : excerpt.stop] for excerpt in patch.excerpts)
    block, models = new_mixer(plan, primer + len(data), excerpts[:1])
    for start, stop, recipe in stretches(plan, 1, primer):
        convert(excerpts, start, stop, plan.recipes[recipe].transform, apply_x86, apply_arm64)
        for byte in excerpts[start:stop]:
            models[recipe].prime(byte)
    block.coder = Decoder(patch.rest.payload)
    for gap in gaps_between(patch.copies, len(data)):
        block.data += data[len(block.data) - primer : gap.start]
        if (place := place_to_follow(patch, gap)) is not None:
            block.distance, block.length, block.misses = primer + gap.start - place, 32, 0
        for start, stop, recipe in stretches(plan, primer + gap.start, primer + gap.stop):
            for _ in range(start, stop):
                models[recipe].decode_next()
            data[start - primer : stop - primer] = block.data[start:stop]
            transform = plan.recipes[recipe].transform
            convert(data, start - primer, stop - primer, transform, mix.undo_x86, mix.undo_arm64)


def decode_patch(base, parameters, payload, size):
    patch, data = read_patch(parameters, payload, size), bytearray(size)
    require(base is not None, "a base")
    require((xxhash.xxh64_intdigest(base), len(base)) == (patch.fingerprint, patch.base_size), "the base")
    edits = Edits(base, patch.copies, patch.edits)
    for copy in patch.copies:
        made = edits.decode(copy) if copy.edited else base[copy.source : copy.source + copy.length]
        data[copy.start : copy.start + copy.length] = made
    if patch.primer:
        decode_primed_gaps(patch, base, data)
    else:
        fill_gaps(data, patch.copies, decode_stream(patch.rest))
    return bytes(data)


# Model 18


def decode_with_dictionary(dictionary, parameters, payload, size):
    numbers, payload = mix.Numbers(parameters), Cursor(payload)
    fingerprint, way = numbers.next(0, 2**32 - 1), numbers.next(0, 12)
    require(dictionary is not None and xxhash.xxh64_intdigest(dictionary) >> 32 == fingerprint, "dictionary")
    if way == 0:
        stream = read_stream(numbers, payload, size)
        require(stream.length == size, "the stream's length")
        require_ended(numbers, payload)
        return decode_stream(stream)
    require(1 <= size <= 2**20, "size")
    require_ended(numbers)
    preset_size, table_bits, index_bits = EFFORTS[(way - 1) // 4]
    recipe = mix.read_preset(mix.Numbers([(way - 1) % 4, preset_size]))
    plan = SimpleNamespace(table_bits=table_bits, index_bits=index_bits, recipes=[recipe])
    block, (model,) = new_mixer(plan, 3 * 2**20 + 2, b"\n")
    for byte in b"\n" + dictionary[-(2**21) :]:
        model.prime(byte)
    block.coder = Decoder(payload.items)
    for _ in range(size):
        model.decode_next()
    return bytes(block.data[-size:])


# Archives


def decode(archive, reference=None):
    models = ORDINARY | {
        PATCH: functools.partial(decode_patch, reference),
        DICTIONARY: functools.partial(decode_with_dictionary, reference),
    }
    chain, held, reaches = container.read_chain(archive), {}, set()

    def decode_next(parameters, payload, size):
        """The container gives a model no offset, so this reads the same chain beside it."""
        block = next(chain)
        if block.offset == 0:
            held.clear()
            reaches.clear()
        if block.model != LONG:
            return models[block.model](parameters, payload, size)
        long = read_long(parameters, payload, size)
        reaches.add(long.reach)
        require(len(reaches) == 1, "one reach")
        earlier = {block.offset - offset: data for offset, data in held.items()}
        return held.setdefault(block.offset, decode_long(long, earlier, models))

    return container.decode(archive, dict.fromkeys([*models, LONG], decode_next))
