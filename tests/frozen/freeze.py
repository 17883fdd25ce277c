"""Makes the frozen archives that are missing, and adds them to the manifest. It never replaces one.

    PYTHONPATH=tests:tests/support .venv/bin/python tests/frozen/freeze.py

A maker returns an original and its archive, and then the base or the dictionary if decoding needs one.
Archives named `long-*` are too slow for the plain decoders. Release 1's makers are here, and others in PARTS.
"""

import importlib
import itertools
import json
import lzma
import random
import sys
from functools import partial

import frozen_files
import plans
import samples
import xxhash
from archives import forge

from kkt_compress import compress, decompress
from kkt_compress.models.mix import IN_ORDER_NUMBER, NUMBER, presets
from kkt_compress.models.mix.features import parse
from kkt_compress.models.mix.recipe import ByteRecipe, Copy, Mixing, Modelled, Plan, Preset, Raw, SampleRecipe

# Each has a module of makers, and begins the names of its archives. The numbers are releases.
PARTS = {"arrays": 2, "linked": 2, "tokens": 2, "wrapper": 2}
MAX_PLAIN_REFERENCE = 4096  # bytes; a longer one is compressed, with xz so that it does not depend on kkt

# Between them, these read every field of every word.
TEXT = "c1-8 c9-16 word,word1-2 expected,length,misses state,s1-7 f1-4,g1-4 head,sibling,parent,first,indent"
FIELDS = "nee,ne,n,nw,nww offset,field,agrees,changed h0-3 h4-7"
RECORDS = "column nee,ne,n,nw,nww nnee,nne,nn,nnw,nnww"
SIGNAL = "channel,fraction,spread size,value e1,e2,ew,en dw,dn,dne"

EXACT = {
    "kkt": [
        *({"order": k} for k in (None, 0, 3, 12, 28)),
        *({"order": k, "symbols": "bytes"} for k in range(4)),
    ],
    **{name: [{"symbols": "bits"}, {"symbols": "bytes"}] for name in ("kt", "laplace", "plugin", "nml")},
    "dirichlet": [{"alpha": 0.001, "symbols": "bytes"}, {"alpha": 0.3}, {"alpha": 1000}],
    "sieve": [{}],
    "ctw": [*({"depth": depth} for depth in (0, 4, 24, 48)), {"schedule": "best"}],
    "ptw": [{}, {"depth": 4}, {"depth": 48}],
    "willems": [{}],
    "willems-quadratic": [{}],
    "shamir-merhav": [{}, {"alpha": 0.3}, {"alpha": 1}],
}
# The short and the long original of the models whose time grows faster than the length.
SLOW = {"willems": (40, 1000), "shamir-merhav": (40, 1000), "willems-quadratic": (12, 64)}


def chosen(data, **options):
    """What the encoder makes of `data`."""
    return data, compress(data, **options)


def planned(plan, data):
    parameters, payload = plans.encode(plan, data)
    checksum = xxhash.xxh64_intdigest(data) % 2**32
    model = IN_ORDER_NUMBER if plan.in_order else NUMBER
    return data, forge(payload, model=model, parameters=parameters, size=len(data), checksum=checksum)


def whole(recipe, data, table_bits=14, index_bits=10):
    first = getattr(recipe, "width", 1)
    pieces = Raw(first), Modelled(len(data) - first, 0)
    return planned(Plan(table_bits, index_bits, (recipe,), pieces), data)


def joined(streams):
    return tuple(map(b"".join, zip(*streams, strict=True)))


def mixing(contexts, selectors="", rates=(80, 30)):
    return Mixing(tuple(map(parse, contexts.split())), tuple(map(parse, selectors.split())), *rates)


def bytewise(contexts, selectors="", rates=(80, 30), match_length=4, sure=100, **rest):
    return ByteRecipe(mixing(contexts, selectors, rates), parse("length,misses"), match_length, sure, **rest)


def signal(width, big_endian, signed, channels, row, windows, contexts=SIGNAL, selectors="channel"):
    return SampleRecipe(
        mixing(contexts, selectors), width, big_endian, signed, channels, row, windows, 0, 16, 224, 48
    )


def edited(data, size, edits):
    """`data` over and over, with a few bytes changed: long, yet cheap to keep."""
    rng, repeated = random.Random(size), bytearray((data * (size // len(data) + 1))[:size])
    for _ in range(edits):
        repeated[rng.randrange(size)] = rng.choice(data)
    return bytes(repeated)


def container():
    text = samples.prose(2500)
    streams = [chosen(b""), chosen(b"x"), chosen(text[:1100], model="store", block_size=1024)]
    streams += [(b"", bytes(7)), chosen(text, level=1, block_size=1024, lines=True), (b"", bytes(512))]
    return joined(streams)


def exact(model):
    size, _ = SLOW.get(model, (150, None))
    return joined(chosen(samples.table(size), model=model, **options) for options in EXACT[model])


def long_exact(model):
    _, size = SLOW.get(model, (None, 40_000))
    data = (
        bytes(size // 2)
        + edited(b"\0\0\0\0\0\0\0\x01", size // 2, size // 200)
        + samples.prose(size // 200 + 2)
    )
    data = data if model in SLOW else data.replace(b"\0\0\0\0\0\0\0\x01", bytes(8), size // 20)
    return joined(
        chosen(data, model=model, **options) for options in EXACT[model] if options != {"alpha": 1000}
    )


def preset(number):
    kind = (samples.prose, samples.markup, samples.wide, samples.records)[number]
    sizes = {size: 40 for size in range(1, presets.MAX_SIZE)} | {presets.MAX_SIZE: 400}
    return joined(planned(presets.plan(Preset(number, size), n), kind(n, size)) for size, n in sizes.items())


def text_words():
    deep = (
        b"".join(b" " * indent + b"If x:\n" for indent in (1, 62, 63, 70, 1, 63))
        + b"\t\xc3\xa9t\xc3\xa9 9\n\n"
    )
    return whole(bytewise(TEXT, "known,found", sure=0), samples.markup(500) + deep + samples.prose(200))


def field_words():
    wide = b'"a;b";' + b";" * 260 + b"x" * 260 + b"\n"
    return whole(bytewise(FIELDS, sure=0, separator=ord(";")), samples.table(500, separator=";") + wide * 2)


def record_words():
    return joined(
        whole(bytewise(RECORDS, sure=0, stride=stride), samples.records(250)) for stride in (1, 2, 19)
    )


def code(kind, transform, automaton):
    """Real forms, then every opcode in several states, which the second pass must undo behind a copy."""
    rng = random.Random(transform)
    data = kind(600)
    for byte in range(256):
        data += rng.choice([b"", b"\x66", b"\x48"]) + bytes([byte, rng.choice(b"\x04\x05\x44\x84\xc0")])
        data += rng.choice([b"\x25", b"\x24"]) + b"\x90" * 2 + bytes([0x0F, byte, 0x05, 1, 0, 0, 0])
    recipe = bytewise("state,s1-2", sure=0, transform=transform, automaton=automaton)
    pieces = Raw(3), Modelled(len(data) - 3, 0), Copy(300, len(data) - 10), Modelled(100, 0)
    return planned(Plan(14, 10, (recipe,), pieces), data + data[10:410])


def symbol_codes():
    order = bytes(random.Random(0).sample(range(256), 256))
    data = bytes(range(256))
    codes = [(0, 1), (0, 256), (1, 0), (8, 120), (15, 1)]
    return joined(whole(bytewise("none", short=order[:s], medium=order[s : s + m]), data) for s, m in codes)


def sample_formats():
    def one(number, width, big_endian, signed):
        order, channels = "big" if big_endian else "little", 1 + number % 3
        recipe = signal(width, big_endian, signed, channels, 7 * (number % 5), (4, 8 + number))
        return whole(recipe, samples.sound(100 * width, number, width, order))

    formats = itertools.product((1, 2, 3, 4), (0, 1), (0, 1))
    return joined(one(number, *form) for number, form in enumerate(formats))


def extremes():
    """The highest rates, on data that drives weights, sums and forecasts to their limits."""
    rng, fastest = random.Random(0), (1023, 1023)
    runs = b"".join(bytes([rng.choice(b"\0\xff")]) * rng.randint(1, 40) for _ in range(40))
    pairs = b"\0\xff" * 300 + runs + b"\x55" * 1300 + samples.noise(50)
    jumps = b"".join(rng.choice([bytes(4), b"\1\0\0\0", b"\1\0\0\0", rng.randbytes(4)]) for _ in range(200))
    hasty = signal(4, 0, 0, 1, 0, (4, 4, 5), "none", "")._replace(spread_rate=256, retention=255)
    steep = signal(2, 0, 0, 1, 0, (4,), "none", "")._replace(spread_rate=1, retention=0)
    return joined(
        [
            whole(bytewise("none@7", "none none", fastest, sure=0), pairs),
            whole(bytewise("c1@1 none@3 c2@4 c1-2@6", "", fastest, match_length=16, sure=1023), pairs),
            whole(hasty, jumps),
            whole(steep, bytes(2 * 9) + (bytes(2 * 14) + b"\1\0\0\4") * 8),
        ]
    )


def saturation():
    """Many inputs overshoot together, until a trust of -32768 is negated. Few series of draws do that."""
    recipe = bytewise("none@7 " * 12 + "c1@7 " * 12, "none " * 6, (1023, 1023), sure=0)
    rng = random.Random(1)
    runs = b"".join(bytes([rng.choice(b"\0\xff")]) * rng.choice([4]) for _ in range(375))
    return whole(recipe, runs)


def random_plans(first):
    return joined(planned(*plans.block(random.Random(seed), 80)) for seed in range(first, first + 10))


def long_bytes():
    """Over a million nibbles, through a table that is far too small, and across several slices."""
    recipe = bytewise("c1-2@2 column,n word", "c1 none none none none known", sure=0, stride=19)
    return whole(recipe, edited(samples.records(380), 540_000, 300), table_bits=12, index_bits=8)


def long_signal():
    """Thousands of fits, and rings that go round many times."""
    recipe = signal(1, 0, 0, 3, 120, (4, 8, 118, 122, 126, 238, 242, 362))._replace(train_bits=1)
    return whole(recipe, samples.image(3000, columns=40) + edited(bytes(range(100, 220)), 210_000, 50))


MAKERS = {
    "container": container,
    **{f"exact-{model}": partial(exact, model) for model in EXACT},
    **{f"preset-{number}": partial(preset, number) for number in range(4)},
    "words-text": text_words,
    "words-fields": field_words,
    "words-records": record_words,
    "code-x86": partial(code, samples.x86, 1, 1),
    "code-x86-64": partial(code, samples.x86_64, 2, 2),
    "code-arm64": partial(code, samples.arm64, 3, 0),
    "carriage-returns": lambda: whole(
        bytewise("h0,field", transform=4), samples.table(500, ending="\r") + b"\n"
    ),
    "split": lambda: whole(bytewise("c1-2", transform=5), samples.utf16(500)),
    "long-split": lambda: whole(bytewise("c1-2", transform=5), (samples.utf16(1000) * 1100)[:-2]),
    "symbol-codes": symbol_codes,
    "sample-formats": sample_formats,
    "extremes": extremes,
    "saturation": saturation,
    **{f"plans-{first}": partial(random_plans, first) for first in (1000, 1010)},
    **{f"level-{n}": lambda n=n: chosen(samples.table(300, n), level=n) for n in range(1, 10)},
    **{f"long-level-{n}": lambda n=n: chosen(samples.mixture(2000, n), level=n) for n in range(1, 10)},
    **{f"long-{name}": lambda kind=kind: chosen(kind(12_000)) for name, kind in samples.KINDS.items()},
    **{f"long-exact-{model}": partial(long_exact, model) for model in EXACT},
    "long-tuned": lambda: chosen(samples.markup(200_000), level=9),
    "long-blocks": lambda: chosen(samples.table(40_000), level=2, block_size=16_384),
    "long-preset": lambda: planned(
        presets.plan(Preset(0, 6), 2**20), edited(samples.prose(3000), 2**20, 500)
    ),
    "long-bytes": long_bytes,
    "long-signal": long_signal,
}
del MAKERS["long-noise"]  # which is only stored


def every_maker():
    """By name, each with its release."""
    makers = {name: (maker, 1) for name, maker in MAKERS.items()}
    for part, release in PARTS.items():
        makers |= {
            name: (maker, release) for name, maker in importlib.import_module(f"freeze_{part}").MAKERS.items()
        }
    return makers


def write_new(file, contents):
    with open(frozen_files.FOLDER / file, "xb") as new:
        new.write(contents)
    return file


def store(name, release, original, archive, reference=None):
    """Write an archive's files, and return its entry of the manifest."""
    assert decompress(archive, patch_from=reference) == original
    entry = frozen_files.summary(original) | {"release": release}
    write_new(frozen_files.path(name).name, archive)
    if reference is None:
        return entry
    if len(reference) > MAX_PLAIN_REFERENCE:
        return entry | {"reference": write_new(f"{name}.reference.xz", lzma.compress(reference))}
    return entry | {"reference": write_new(f"{name}.reference", reference)}


def main(names):
    manifest, makers = dict(frozen_files.MANIFEST), every_maker()
    for name in names or [name for name in makers if name not in manifest]:
        if name in manifest or frozen_files.path(name).exists():
            sys.exit(f"{name}.kkt is frozen")
        maker, release = makers[name]
        manifest[name] = store(name, release, *maker())
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in manifest.items())
        frozen_files.MANIFEST_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(sys.argv[1:])
