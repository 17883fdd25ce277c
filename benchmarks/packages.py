"""The packages that the corpora come from: their versions, and how to fetch and read them.

Debian's versions are those of Debian 12's main suite, which outlive those of its security suite.
"""

import bz2
import gzip
import lzma
import subprocess
import sys
import zipfile

DEBIAN = """
abacas-examples=1.3.1-9
alsa-utils:amd64=1.2.8-1
asymptote-doc=2.85+ds-1
bowtie2-examples=2.5.0-3
dict-foldoc=20230119-1
filtlong-data=0.2.1-3
fonts-dejavu-core=2.37-6
fortunes-de=0.35-1
fortunes-it=1.99-4.1
fortunes-ru=1.52-3.1
fortunes-zh=2.98
git:amd64=1:2.39.5-0+deb12u3
gnuplot-doc=5.4.4+dfsg1-2
golang-1.19-src=1.19.8-2
ibus-table-wubi=1.8.12-1
ieee-data=20220827.1
iso-codes=4.15.0-1
jargon-text=4.4.7-4.1
kleborate-examples=2.3.1-2
lib32stdc++6:amd64=12.2.0-14+deb12u1
libc6-amd64-cross=2.36-8cross1
libc6-arm64-cross=2.36-8cross1
libc6-i386-cross=2.36-8cross1
libgirepository1.0-dev:amd64=1.74.0-3
libguava-java=31.1-1
libjs-leaflet=1.7.1~dfsg-7
libjs-pdf=2.14.305+dfsg-2
libjs-three=111+dfsg1-3
libstdc++-12-dev:amd64=12.2.0-14+deb12u1
libstdc++6-arm64-cross=12.2.0-14cross1
libxerces2-java=2.12.2-1
logstalgia:amd64=1.1.4-1
manpages-es=4.18.1-1
manpages-zh=1.6.4.0-1
perl-modules-5.36=5.36.0-7+deb12u3
proj-data=9.1.1-1
python-matplotlib-data=3.6.3-1
python3-nibabel=5.0.0-2
python3-scipy:amd64=1.10.1-2
python3-skimage=0.19.3-8
python3-sklearn=1.2.1+dfsg-1
python3-sympy=1.11.1-1
python3-vega-datasets=0.9+dfsg-1
qcat-examples=1.1.0-6
r-bioc-rsamtools:amd64=2.14.0-1
r-bioc-variantannotation:amd64=1.44.1-1
r-cran-janeaustenr=1.0.0-1
r-cran-officer=0.6.0+dfsg-1
r-cran-openxlsx:amd64=4.2.5.2-1
r-cran-spdata=2.2.1-1
r-cran-tokenizers:amd64=0.3.0-1
samtools-test=1.16.1-1
sonic-pi-samples=3.2.2~repack-8
sphinx-doc=5.3.0-4
sqlite3-doc=3.40.1-2+deb12u2
unicode-data=15.0.0-1
xplanet-images=1.3.1-3
zabbix-server-pgsql:amd64=1:6.0.14+dfsg-1+b1
"""
NPM = "vega-datasets@2.8.1 world-countries@5.0.0"
WINDOWS_WHEELS = "lxml==5.3.0"
PILLOW = "pillow==13.1.0"  # how it draws text and picks a palette may change between releases

PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
UNPACK = {".gz": gzip.decompress, ".dz": gzip.decompress, ".bz2": bz2.decompress, ".xz": lzma.decompress}


class CorpusError(Exception):
    """The corpora cannot be built. The message is one line."""


def run(*command, cwd=None):
    """The output of a program that must succeed."""
    try:
        return subprocess.run(command, cwd=cwd, capture_output=True, check=True).stdout
    except FileNotFoundError:
        raise CorpusError(f"{command[0]} is not installed") from None
    except subprocess.CalledProcessError as error:
        reason = " ".join(error.stderr.decode(errors="replace").split())
        raise CorpusError(f"{command[0]} failed: {reason}") from None


class Package:
    """An unpacked package. A pattern matches the end of a path. Files come in the order of their paths."""

    def __init__(self, root):
        self.root = root

    def find(self, pattern):
        paths = sorted(path for path in self.root.rglob(pattern) if path.is_file() and not path.is_symlink())
        if not paths:
            raise CorpusError(f"{self.root.name} holds no {pattern}")
        return paths

    def path(self, pattern):
        return self.find(pattern)[0]

    def read(self, pattern):
        """The files, decompressed and joined. The indexes that lie beside fortune files are left out."""
        paths = (path for path in self.find(pattern) if path.suffix != ".dat")
        return b"".join(UNPACK.get(path.suffix, bytes)(path.read_bytes()) for path in paths)

    def members(self, *patterns):
        """The files as they are, by name."""
        paths = (path for pattern in patterns for path in self.find(pattern))
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths}


def fetch(scratch):
    """Every package by name, unpacked in the empty folder `scratch`."""
    run("apt-get", "download", "-qq", *DEBIAN.split(), cwd=scratch)
    run("npm", "pack", "--loglevel=error", *NPM.split(), cwd=scratch)
    windows = ("--platform=win32", "--python-version=3.11", "--no-deps")
    run(*PIP, "download", *windows, *WINDOWS_WHEELS.split(), cwd=scratch)
    for file in scratch.glob("*.deb"):
        run("dpkg", "-x", file, scratch / file.name.partition("_")[0])
    for file in scratch.glob("*.tgz"):
        run("tar", "-xf", file, f"--one-top-level={file.name.rpartition('-')[0]}", cwd=scratch)
    for file in scratch.glob("*.whl"):
        with zipfile.ZipFile(file) as wheel:
            wheel.extractall(scratch / file.name.partition("-")[0])
    return {folder.name: Package(folder) for folder in scratch.iterdir() if folder.is_dir()}


def use_pinned_pillow(scratch):
    """Make later imports of PIL find the pinned release, and leave the installed one alone."""
    run(*PIP, "install", "--target", scratch / "pillow", PILLOW)
    sys.path.insert(0, str(scratch / "pillow"))
