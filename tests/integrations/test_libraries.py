import subprocess
import sys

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
    url, content = f"{protocol}://{tmp_path}/notes.kkt", text(3000).decode()
    for mode in ("wt", "at"):
        with fsspec.open(url, mode, compression=compression) as file:
            file.write(content)
    with fsspec.open(url) as file:
        assert kkt.decompress(file.read()).decode() == 2 * content
    with fsspec.open(url, compression=compression) as file:
        file.seek(3000)
        assert file.read().decode() == content


@pytest.mark.parametrize("values", [numpy.arange(900.0).reshape(30, 30).T, numpy.arange(50).astype("M8[s]")])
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
    values = numpy.arange(4000).reshape(40, 100)
    for version, codec in (
        (2, numcodecs.get_codec({"id": "kkt"})),
        (3, {"name": "kkt", "configuration": {}}),
    ):
        path = tmp_path / str(version)
        zarr.create_array(path, data=values, chunks=(20, 100), compressors=codec, zarr_format=version)
    for chunk in ("2/1.0", "3/c/1/0"):
        assert kkt.decompress((tmp_path / chunk).read_bytes()) == values[20:].tobytes()
    program = "import zarr; print(*(zarr.open_array(path)[:].sum() for path in '23'))"
    sums = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)
    assert list(map(int, sums.split())) == [values.sum()] * 2
