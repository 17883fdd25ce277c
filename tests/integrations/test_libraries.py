import subprocess
import sys
import tarfile

import fsspec
import numcodecs
import numpy
import pytest
import zarr
from archives import text

import kkt_compress as kkt
from kkt_compress.integrations.fsspec import register


@pytest.mark.parametrize("protocol", ["file", "memory"])
@pytest.mark.parametrize("compression", ["kkt", "infer"])
def test_fsspec(tmp_path, protocol, compression):
    register()
    url, content = f"{protocol}://{tmp_path}/notes.kkt", text(2000).decode()
    for mode in ("wt", "at"):
        with fsspec.open(url, mode, compression=compression) as file:
            file.write(content)
    with fsspec.open(url) as file:
        assert kkt.decompress(file.read()).decode() == 2 * content
    with fsspec.open(url, compression=compression) as file:
        file.seek(2000)
        assert file.read().decode() == content


@pytest.mark.parametrize(("mode", "content"), [("wb", b"half"), ("wt", "half"), ("ab", b"half")])
def test_an_exception_inside_fsspecs_with_leaves_a_truncated_archive(tmp_path, mode, content):
    register()
    with pytest.raises(KeyError), fsspec.open(tmp_path / "a.kkt", mode, compression="kkt") as file:
        file.write(content)
        raise KeyError
    with kkt.open(tmp_path / "a.kkt") as file:
        assert file.read(4) == b"half"
        with pytest.raises(kkt.TruncatedError):
            file.read()


def test_an_unrelated_exception_does_not_truncate_what_fsspec_writes(tmp_path):
    register()
    with fsspec.open(tmp_path / "closed", "wb", compression="kkt") as opened_before:
        try:
            raise KeyError
        except KeyError:
            opened_before.write(b"whole")
            opened_before.close()
            with fsspec.open(tmp_path / "within", "wb", compression="kkt") as file:
                file.write(b"whole")
    assert [kkt.decompress(path.read_bytes()) for path in tmp_path.iterdir()] == [b"whole"] * 2


@pytest.mark.parametrize("values", [numpy.arange(144.0).reshape(12, 12).T, numpy.arange(50).astype("M8[s]")])
def test_numcodecs(values):
    codec = numcodecs.get_codec({"id": "kkt", "level": 1})
    assert codec.get_config() == {"id": "kkt", "level": 1}
    out = numpy.zeros_like(values)
    codec.decode(codec.encode(values), out)
    assert (out == values).all()
    with pytest.raises(kkt.OutputLimitError):
        codec.decode(codec.encode(values), bytearray(8))
    with pytest.raises(ValueError):
        numcodecs.get_codec({"id": "kkt", "level": 0})


def test_zarr_reads_both_formats_without_importing_kkt_first(tmp_path):
    values = numpy.arange(400).reshape(40, 10)  # small chunks need no special kernel
    for version, codec in (
        (2, numcodecs.get_codec({"id": "kkt"})),
        (3, {"name": "kkt", "configuration": {}}),
    ):
        path = tmp_path / str(version)
        zarr.create_array(path, data=values, chunks=(20, 10), compressors=codec, zarr_format=version)
    for chunk in ("2/1.0", "3/c/1/0"):
        assert kkt.decompress((tmp_path / chunk).read_bytes()) == values[20:].tobytes()
    program = "import zarr; print(*(zarr.open_array(path)[:].sum() for path in '23'))"
    sums = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)
    assert list(map(int, sums.split())) == [values.sum()] * 2


def test_fsspecs_tar_file_system(tmp_path):
    register()
    (tmp_path / "notes").write_bytes(b"inside")
    with kkt.open(tmp_path / "a.tar.kkt", "wb") as file, tarfile.open(fileobj=file, mode="w") as tar:
        tar.add(tmp_path / "notes", "notes")
    system = fsspec.filesystem("tar", fo=str(tmp_path / "a.tar.kkt"), compression="kkt")
    assert system.cat("notes") == b"inside"
