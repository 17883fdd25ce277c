"""From what a package holds to a file of a corpus. No result depends on the time, the user or the machine.

PIL is imported late, once `packages.use_pinned_pillow` has run.
"""

import io
import struct
import tarfile
import zipfile
import zlib

from packages import run

TAR_NAME_LENGTH = 90  # a ustar header has room for 100 bytes


def head(data, limit):
    """The whole lines in the first `limit` bytes."""
    return data[: data.rindex(b"\n", 0, limit) + 1]


def tar(members, limit=float("inf")):
    """An archive that ends with the member that passes `limit` bytes. Times and owners are zero."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, data in members.items():
            if buffer.tell() > limit:
                break
            header = tarfile.TarInfo(name[-TAR_NAME_LENGTH:])
            header.size = len(data)
            archive.addfile(header, io.BytesIO(data))
    return buffer.getvalue()


def unzipped(path, member):
    with zipfile.ZipFile(path) as archive:
        return archive.read(member)


def r_text(package):
    """The data sets of an R package, joined. Each is a length and a zlib stream, and must hold strings."""
    rest, text = package.read("data/Rdata.rdb"), b""
    while rest:
        inflater = zlib.decompressobj()
        text += _r_strings(io.BytesIO(inflater.decompress(rest[4:])))
        rest = inflater.unused_data
    return text


def _r_strings(stream):
    """A vector of strings in R's serialisation, one to a line."""

    def integers(count):
        return struct.unpack(f">{count}i", stream.read(4 * count))

    stream.seek(len(b"X\n"))
    version, _writer, _reader = integers(3)
    if version == 3:
        stream.read(*integers(1))  # the name of the encoding
    _type, lines = integers(2)
    return b"".join(stream.read(integers(2)[1]) + b"\n" for _ in range(lines))  # each: type, length, bytes


def wav(path):
    return run("flac", "-dcs", path)


def picture(path, form, colours=None):
    from PIL import Image

    image = Image.open(path)
    return _saved(image.quantize(colours) if colours else image, form)


def scanned(text, font_path):
    """A page of text, slightly askew, at one bit a pixel."""
    from PIL import Image, ImageDraw, ImageFont

    font = ImageFont.truetype(font_path, 22, layout_engine=ImageFont.Layout.BASIC)
    page = Image.new("L", (1600, 1500), 255)
    ImageDraw.Draw(page).multiline_text((80, 60), text, font=font, fill=0)
    askew = page.rotate(0.4, Image.BICUBIC, fillcolor=255)
    return _saved(askew.point(lambda value: 255 * (value > 150)).convert("1"), "PPM")


def _saved(image, form):
    buffer = io.BytesIO()
    image.save(buffer, form)
    return buffer.getvalue()
