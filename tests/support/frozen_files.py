"""Reads the files of tests/frozen. As a script, it decodes them all on the build that the environment names.

An entry of the manifest has the `length` and `sha256` of the original. Its `release` is the first that
decodes it, which is 1 unless stated. Its `reference`, if any, is the file of its base or its dictionary.
"""

import hashlib
import json
import lzma
from pathlib import Path

from kkt_compress import decompress

FOLDER = Path(__file__).parents[1] / "frozen"
MANIFEST_PATH = FOLDER / "manifest.json"
MANIFEST = json.loads(MANIFEST_PATH.read_text())


def names(part=""):
    """Of all the archives, or of those of one part, such as `arrays`."""
    return [name for name in MANIFEST if name.removeprefix("long-").startswith(part)]


def small(part=""):
    """Those that the plain decoders are fast enough for."""
    return [name for name in names(part) if not name.startswith("long-")]


def release(name):
    return MANIFEST[name].get("release", 1)


def path(name):
    return FOLDER / f"{name}.kkt"


def archive(name):
    return path(name).read_bytes()


def reference(name):
    if not (file := MANIFEST[name].get("reference")):
        return None
    stored = (FOLDER / file).read_bytes()
    return lzma.decompress(stored) if file.endswith(".xz") else stored


def summary(original):
    return {"length": len(original), "sha256": hashlib.sha256(original).hexdigest()}


def is_original(name, data):
    return summary(data).items() <= MANIFEST[name].items()


def decoded(name, **options):
    return decompress(archive(name), patch_from=reference(name), **options)


if __name__ == "__main__":
    print(*(name for name in MANIFEST if is_original(name, decoded(name))), sep="\n")
