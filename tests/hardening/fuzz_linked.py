"""Give the linked encoders awkward input, and their decoders blocks that no encoder wrote.

Run with KKT_CHECKED=1. A case depends only on its number, so `fuzz_linked.py 1 N` repeats case N.
"""

import contextlib
import io
import random
import sys

import linked_blocks

import kkt_compress as kkt
from kkt_compress.container.header import encode_header
from kkt_compress.streams.pool import Pool
from kkt_compress.streams.recovery import recover_file

MEMORY, OUTPUT = 1 << 28, 1 << 20  # limits, in bytes
FORGERIES = 4  # of each archive
ENCODER_SHARE = 4  # one case in so many goes through the encoder


def blocks(archive):
    return kkt.blocks(io.BytesIO(archive))


def recovered(archive, reference):
    output = io.BytesIO()
    with Pool(1) as pool:
        recover_file(io.BytesIO(archive), output, pool, reference=reference)
    return output.getvalue()


def forged(rng, archive):
    """One block's parameters, payload or size changed, with CRCs to match."""
    block = rng.choice(blocks(archive))
    header, payload = block.header, bytearray(archive[block.payload_position : block.end_position])
    parameters, kind = [*header.parameters], rng.randrange(8)
    if kind < 4 and parameters:
        place = rng.randrange(min(len(parameters), rng.choice([20, 200])))
        old = parameters[place]
        values = 0, 1, rng.randint(14, 19), old + 1, abs(old - 1), old // 2, 1 << rng.randrange(64)
        parameters[place] = rng.choice(values) % 2**64
    elif kind < 6 and payload:
        payload[rng.randrange(min(len(payload), rng.choice([12, 999])))] = rng.randrange(256)
    elif kind == 6:
        payload = rng.choice([payload[: rng.randint(0, len(payload))], payload + b"\0"])
    else:
        header = header._replace(size=rng.choice([1, header.size + 1, header.size + 5000]))
    framed = encode_header(header._replace(parameters=tuple(parameters)), payload)
    return archive[: block.position] + framed + payload + archive[block.end_position :]


def check_decoders(rng, original, archive, reference):
    assert kkt.decompress(archive, patch_from=reference) == original
    block = rng.choice(blocks(archive))
    assert (
        kkt.read_block(io.BytesIO(archive), block, patch_from=reference) == original[block.start : block.stop]
    )
    with contextlib.suppress(kkt.KktError):
        start = recovered(archive[: rng.randrange(block.payload_position, block.end_position + 1)], reference)
        assert all(byte in (0, right) for byte, right in zip(start, original, strict=False))
    for _ in range(FORGERIES):
        damaged = forged(rng, archive)
        with contextlib.suppress(kkt.KktError):
            assert (
                kkt.decompress(damaged, patch_from=reference, memory_limit=MEMORY, output_limit=OUTPUT)
                == original
            )
        with contextlib.suppress(kkt.KktError):
            last = blocks(damaged)[-1]
            data = kkt.read_block(io.BytesIO(damaged), last, patch_from=reference, memory_limit=MEMORY)
            assert original.endswith(data)
        with contextlib.suppress(kkt.KktError):
            if all(block.memory() < MEMORY for block in blocks(damaged)):
                recovered(damaged, reference)


def encoded(rng):
    """Edited pieces of a reference and of the input itself, with any of the options."""
    length = rng.choice([0, 1, 11, 12, 13, 500, 6000])
    reference = rng.choice([linked_blocks.some_bytes(rng, length), rng.randbytes(length), bytes(length)])
    data = rng.randbytes(1)
    for _ in range(rng.randrange(8)):
        origin = rng.choice([reference, data, rng.randbytes(rng.choice([3, 1500]))])
        piece = origin[rng.choice([0, rng.randint(0, len(origin))]) :][: rng.choice([9, 300, 6000])]
        data += linked_blocks.changed(rng, piece) if piece else b""
    data = data[rng.randrange(2) :] or data
    options = {"block_size": rng.choice([1024, 4096, None]), "rsyncable": rng.random() < 0.3}
    options |= rng.choice([{}, {"long": True}, {"long": 2048}])
    options |= rng.choice(
        [{}, {"patch_from": reference}, {"patch_from": reference}, {"dictionary": reference}]
    )
    return data, kkt.compress(data, 1, threads=1, **options), reference


def main(count, first=0):
    for number in range(first, first + count):
        rng = random.Random(number)
        try:
            make = linked_blocks.random_archive if number % ENCODER_SHARE else encoded
            original, archive, reference = make(rng)
            check_decoders(rng, original, archive, kkt.Dictionary(reference))
        except Exception as error:
            error.add_note(f"in case {number}")
            raise
    print(f"{count} linked archives gave right bytes or an error")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
