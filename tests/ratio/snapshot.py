"""Compressed sizes for each kind of data at each level. `make snapshot` rewrites them in sizes.txt.

Some inputs come from Python or Pillow, and differ between their releases. So each row also holds the size
that bz2 gives, by which the recorded sizes are scaled to the bytes at hand.
"""

import bz2
import functools
import sysconfig
import unicodedata
from pathlib import Path
from pydoc_data.topics import topics
from typing import NamedTuple

import jpegs
import samples

from kkt_compress import compress
from kkt_compress.encoder.levels import LEVELS

TABLE = Path(__file__).with_name("sizes.txt")
PICTURE = Path(__file__).parents[2] / "docs" / "images" / "redundancy.png"
SAMPLE_BYTES = 60_000
MANUAL_BYTES = 120_000  # every release has this much
LONG_BYTES = 450_000  # the encoder may treat long text differently from short
MODULES = ("_pydecimal", "difflib", "mailbox", "optparse", "pickletools")  # large, and seldom changed


def python_manual():
    """Its paragraphs of prose, each once: the topics overlap, by an amount that varies between releases."""
    paragraphs = (paragraph for name in sorted(topics) for paragraph in topics[name].split("\n\n"))
    prose = (text for text in paragraphs if text[:1].isupper() and text.endswith("."))
    return "\n\n".join(dict.fromkeys(prose)).encode()[:MANUAL_BYTES]


def python_source():
    library = Path(sysconfig.get_path("stdlib"))
    return b"".join((library / f"{name}.py").read_bytes() for name in MODULES)


def unicode_table():
    database = unicodedata.ucd_3_2_0
    fields = database.name, database.category, database.bidirectional, database.decomposition
    named = (character for character in map(chr, range(0x2000)) if database.name(character, None))
    rows = ([f"{ord(character):04X}", *(field(character) for field in fields)] for character in named)
    return "".join(",".join(row) + "\n" for row in rows).encode()


INPUTS = {
    "python-manual": python_manual,
    "python-source": python_source,
    "unicode-table": unicode_table,
    "png": PICTURE.read_bytes,
    "jpeg": functools.partial(jpegs.photo, 480, 360),
    "long-prose": functools.partial(samples.prose, LONG_BYTES),
    "mixture": functools.partial(samples.mixture, SAMPLE_BYTES),
    **{name: functools.partial(kind, SAMPLE_BYTES) for name, kind in samples.KINDS.items()},
}


class Row(NamedTuple):
    original: int
    bz2: int
    sizes: dict[int, int]  # by level


def measure(name):
    data = INPUTS[name]()
    return Row(len(data), len(bz2.compress(data)), {level: len(compress(data, level)) for level in LEVELS})


def recorded():
    (_, _, _, *levels), *rows = map(str.split, TABLE.read_text().splitlines())
    return {
        name: Row(int(original), int(peer), dict(zip(map(int, levels), map(int, sizes), strict=True)))
        for name, original, peer, *sizes in rows
    }


def record():
    lines = [("input", "original", "bz2", *LEVELS)]
    for name in INPUTS:
        row = measure(name)
        lines.append((name, row.original, row.bz2, *row.sizes.values()))
    TABLE.write_text("".join(f"{name:14}{''.join(f'{n:>9}' for n in rest)}\n" for name, *rest in lines))


if __name__ == "__main__":
    record()
