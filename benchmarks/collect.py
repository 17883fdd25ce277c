"""Build the training files and the held-out files from Debian 12 packages, in a folder outside the checkout.

Needs apt-get, dpkg, flac and Pillow. No recipe is ever tuned on `held`.
"""

import bz2
import gzip
import io
import lzma
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

import click
from PIL import Image, ImageDraw, ImageFont

PACKAGES = """alsa-utils bowtie2-examples dict-foldoc fonts-dejavu-core fortunes-de fortunes-ru fortunes-zh
ieee-data iso-codes jargon-text kleborate-examples lib32stdc++6 libc6-arm64-cross libc6-i386 libstdc++-12-dev
libstdc++6-arm64-cross perl-modules-5.36 proj-data python-matplotlib-data python3-scipy python3-skimage
git python3-vega-datasets sonic-pi-samples unicode-data"""
UNPACK = {".gz": gzip.decompress, ".dz": gzip.decompress, ".bz2": bz2.decompress, ".xz": lzma.decompress}


class Tree:
    """The unpacked packages."""

    def __init__(self, root):
        self.root = root

    def find(self, pattern):
        return sorted(path for path in self.root.rglob(pattern) if path.is_file() and not path.is_symlink())

    def read(self, pattern):
        paths = (path for path in self.find(pattern) if path.suffix != ".dat")
        return b"".join(UNPACK.get(path.suffix, bytes)(path.read_bytes()) for path in paths)

    def picture(self, name):
        return Image.open(self.find(f"skimage/data/{name}.png")[0])

    def sound(self, name):
        return subprocess.check_output(["flac", "-dcs", self.find(f"{name}.flac")[0]])

    def tar(self, pattern, limit):
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as archive:
            for path in self.find(pattern):
                if buffer.tell() <= limit:
                    archive.add(path, str(path.relative_to(self.root))[-90:])
        return buffer.getvalue()


def saved(picture, form):
    buffer = io.BytesIO()
    picture.save(buffer, form)
    return buffer.getvalue()


def scanned(text, font):
    """A page of text, slightly askew, at one bit a pixel."""
    page = Image.new("L", (1600, 1500), 255)
    ImageDraw.Draw(page).multiline_text((80, 60), text, font=ImageFont.truetype(font, 22), fill=0)
    return page.rotate(0.4, Image.BICUBIC, fillcolor=255).point(lambda v: 255 * (v > 150)).convert("1")


def training(tree):
    russian = tree.read("fortunes/ru/*").decode(errors="replace")
    english = tree.read("jargon.txt.gz").decode()
    return {
        "airports.csv": tree.read("_data/airports.csv"),
        "arm64.so": tree.read("aarch64-linux-gnu/lib/libc.so.6"),
        "cat.bmp": saved(tree.picture("chelsea"), "BMP"),
        "coffee.ppm": saved(tree.picture("coffee"), "PPM"),
        "coins.pgm": saved(tree.picture("coins"), "PPM"),
        "drone.wav": tree.sound("ambi_drone"),
        "english.utf16": english[:700_000].encode("utf-16"),
        "faces.f64": tree.read("lfw_subset.npy"),
        "grid.f32": tree.read("CHENYX06.gsb")[:1_500_000],
        "i386.so": tree.read("lib32/libc.so.6"),
        "include.tar": tree.tar("c++/12/bits/*", 2_500_000),
        "klebsiella.fna": tree.read("MGH78578.fna.xz")[:2_000_000],
        "palette.bmp": saved(tree.picture("coffee").quantize(64), "BMP"),
        "russian.txt": russian[:900_000].encode(),
        "russian.utf16": russian[900_000:1_400_000].encode("utf-16"),
        "scan.pbm": saved(scanned(english[200_000:203_500], tree.find("DejaVuSerif.ttf")[0]), "PPM"),
        "tabla.wav": tree.sound("loop_tabla"),
        "unicode.ssv": tree.read("UnicodeData.txt"),
        "weather.csv": tree.read("seattle-temps.csv"),
    }


def held_out(tree):
    terrain = zipfile.ZipFile(tree.find("jacksboro_fault_dem.npz")[0])
    return {
        "chinese.txt": tree.read("fortunes/chinese"),
        "elevation.npy": terrain.read("elevation.npy"),
        "face.rgb": bz2.decompress(tree.find("scipy/misc/face.dat")[0].read_bytes()),
        "foldoc.txt": tree.read("foldoc.dict.dz"),
        "geoid.f32": tree.read("egm96_15.gtx"),
        "german.utf16": tree.read("fortunes/de/zitate").decode().encode("utf-16"),
        "git-x64.elf": tree.read("usr/bin/git"),
        "klebsiella.fna": tree.read("NTUH-K2044.fna.xz"),
        "languages.json": tree.read("json/iso_639-3.json"),
        "languages.xml": tree.read("iso-codes/iso_639-3.xml"),
        "libstdc++-arm64.so": tree.read("aarch64-linux-gnu/lib/libstdc++.so.6.0.30"),
        "libstdc++-x86.so": tree.read("lib32/libstdc++.so.6.0.30"),
        "motorcycle.bmp": saved(tree.picture("motorcycle_left"), "BMP"),
        "oui.csv": tree.read("ieee-data/oui.csv"),
        "perl.tar": tree.tar("perl/5.36.0/**/*.pm", 5_000_000),
        "proj.db": tree.read("proj.db"),
        "reads.fq": tree.read("longreads.fq.gz"),
        "safari.wav": tree.sound("loop_safari"),
        "speech.wav": tree.read("sounds/alsa/*.wav"),
        "unihan.tsv": tree.read("Unihan_IRGSources.txt.bz2")[:5_000_000],
    }


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def main(folder):
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["apt-get", "download", "-qq", *PACKAGES.split()], cwd=scratch, check=True)
        tree = Tree(Path(scratch, "tree"))
        for package in Path(scratch).glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, tree.root], check=True)
        for name, files in ("train", training(tree)), ("held", held_out(tree)):
            (folder / name).mkdir(parents=True, exist_ok=True)
            for file, data in files.items():
                if not data:
                    raise click.ClickException(f"the packages no longer hold the source of {file}")
                (folder / name / file).write_bytes(data)


if __name__ == "__main__":
    main()
