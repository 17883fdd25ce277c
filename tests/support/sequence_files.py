"""Made-up FASTA, FASTQ, base64 and hex."""

import base64
import json
import random

COMPLEMENTS = bytes.maketrans(b"ACGT", b"TGCA")


def genome(size, seed=0):
    return bytes(random.Random(seed).choices(b"ACGT", k=size))


def other_strand(bases):
    return bases.translate(COMPLEMENTS)[::-1]


def mutated(bases, spacing, seed=0):
    """With an error every `spacing` bases or so, of which one in five is an insertion or a deletion."""
    rng, bases = random.Random(seed), bytearray(bases)
    for _ in range(len(bases) // spacing):
        place = rng.randrange(len(bases))
        bases[place : place + 1] = rng.choices(b"ACGT", k=rng.choice((0, 2, *[1] * 8)))
    return bytes(bases)


def wrapped(text, width, ending=b"\n"):
    return b"".join(text[start : start + width] + ending for start in range(0, len(text), width))


def fasta(*sequences, width=60, ending=b"\n"):
    records = (
        b">chr%d made up" % number + ending + wrapped(bases, width, ending)
        for number, bases in enumerate(sequences)
    )
    return b"".join(records)


def fastq(count, length=50, seed=0, ending=b"\n", named=False, varied=False):
    rng, source, records = random.Random(seed), genome(count * length // 4 + length, seed), []
    for number in range(count):
        bases = mutated(source[rng.randrange(len(source) - length) :][:length], 25, number)
        bases = rng.choice((bases, other_strand(bases), bases[:40] + b"N" + bases[41:]))
        bases = bases if varied else bases.ljust(length, b"A")[:length]
        name = b"run7.%d lane:%d:%d/1" % (number + 95, number // 40, rng.randrange(3000))
        scores = bytes(73 - min(int(rng.expovariate(0.2)), 40) for _ in bases)
        records += b"@" + name, bases, b"+" + name * named, scores
    return ending.join([*records, b""])


def _base64(data, width, ending):
    return wrapped(base64.b64encode(data), width, ending)


def _json(text):
    return json.dumps({"name": "a file", "content": text.decode()}).encode()


ENCODINGS = {
    "bare": base64.b64encode,
    "for URLs": base64.urlsafe_b64encode,
    "wrapped": base64.encodebytes,
    "mail": lambda data: (
        b"Content-Transfer-Encoding: base64\r\n\r\n%s\r\n--end--" % _base64(data, 76, b"\r\n")
    ),
    "JSON": lambda data: _json(b"-----BEGIN CERTIFICATE-----\n" + _base64(data, 64, b"\n")),
    "PHP's JSON": lambda data: _json(base64.b64encode(data)).replace(b"/", rb"\/"),
    ".NET's JSON": lambda data: _json(base64.b64encode(data)).replace(b"+", rb"\u002B"),
    "XML": lambda data: b"<data>%s</data>" % _base64(data, 76, b"&#13;\n    "),
    "LDIF": lambda data: wrapped(b"photo:: " + base64.b64encode(data), 75, b"\n "),
    "data URL": lambda data: b'<img src="data:image/png;base64,%s">' % base64.b64encode(data),
    "hex": lambda data: wrapped(data.hex().encode(), 60),
    "SQL's hex": lambda data: b"INSERT INTO files VALUES (0x%s);" % base64.b16encode(data),
}
