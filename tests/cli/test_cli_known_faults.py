"""Kinds of fault that users of other compressors have met, sought through the installed command."""

import random
import struct
import subprocess

import pytest
from shell_tools import TEXT, blocks_of, kkt, noise, read, stored, text, with_variables, write

from kkt_compress import compress
from kkt_compress.container.header import encode_header


def round_trip(contents, *options, **how):
    files = [write(f"in/{i}", data) for i, data in enumerate(contents)]
    assert kkt("-d", input=kkt("-c", *options, *files, **how), **how) == b"".join(contents)


def test_every_proper_prefix_fails():
    archive = stored(TEXT[:2100])
    files = [write(f"{length}.kkt", archive[:length]) for length in range(len(archive))]
    kkt("-t", *files, status=1, says=["truncated"] * len(files))


@pytest.mark.parametrize("model", ["auto", "store"])  # the exact models have this test among their own
def test_every_small_length_round_trips_with_bounds_checks(model):
    lengths = [*range(301), 1023, 1024, 1025]
    options = ("--model", model, "--block-size=1k")
    round_trip([TEXT[:length] for length in lengths], *options, env=with_variables(KKT_CHECKED="1"))


def test_incompressible_blocks_decode_and_barely_grow():
    data = noise(3_000_000)
    archive = kkt("--block-size=1M", input=data)
    assert len(archive) < len(data) * 1.0001
    assert kkt("-d", input=archive) == data


def test_files_that_lie_in_their_headers():
    huge = struct.pack("<I", 0xFFFFFFF0)
    headers = [
        b"BM" + huge * 13,
        b"RIFF" + huge + b"WAVEfmt " + huge * 5 + b"data" + huge,
        b"\x7fELF\2\1\1" + bytes(9) + b"\2\0\x3e\0" + huge * 11,
        b"P5 99999999 0 65535\n",
    ]
    bodies = [b"", text(9000), b"\xe8\xe9\xff\xff\x00" * 2000, bytes(range(256)) * 40]
    round_trip([header + body for header in headers for body in bodies], "--block-size=4099")


def test_an_unknown_target_is_one_line():
    kkt("--order=1", input=TEXT, env=with_variables(KKT_CPU="z80"), status=1, says="KKT_CPU")


def test_mutations_behind_valid_checksums_are_reported_or_harmless():
    rng, files = random.Random(0), []
    for archive in (compress(TEXT), compress(TEXT, order=10)):
        (block,) = blocks_of(archive)
        for _ in range(100):
            payload, parameters = bytearray(archive[block.header_size :]), list(block.header.parameters)
            victim = rng.choice([payload, parameters or payload])
            victim[rng.randrange(len(victim))] ^= 1 << rng.randrange(8)
            header = encode_header(block.header._replace(parameters=tuple(parameters)), payload)
            files.append(write(f"{len(files)}.kkt", header + payload))
    command = ["kkt", "-d", "-M", "300M", *files]
    result = subprocess.run(command, capture_output=True, text=True, env=with_variables(KKT_CHECKED="1"))
    decoded = [file.stem for file in files if file.with_suffix("").exists()]
    reasons = [line.split(": ")[2].split()[0] for line in result.stderr.splitlines()]
    assert result.returncode == 1
    assert "internal error" not in result.stderr
    assert reasons.count("corrupt") > len(files) // 2
    assert len(reasons) + len(decoded) == len(files)
    assert all(read(name) == TEXT for name in decoded)
