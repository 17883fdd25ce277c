"""A prefix code for integers: the binary form of ℓ(n) with each bit doubled, then 01, then n in binary.

ℓ(n) is the number of binary digits of n, and ℓ(0) = 1. Every code starts with 11, so zero bits can pad a
list of them to whole bytes. Bits are handled as text, which converts to and from bytes in linear time.
"""

import re
from collections.abc import Iterable, Iterator

from ..errors import CorruptError

MAX_DIGITS = 64

_PREFIXES = {
    digits: "".join(bit + bit for bit in f"{digits:b}") + "01" for digits in range(1, MAX_DIGITS + 1)
}
_DIGITS = {prefix: digits for digits, prefix in _PREFIXES.items()}
_match_prefix = re.compile("11(?:00|11){0,6}01").match


def code(n: int) -> str:
    """The code of n, as a string of 0s and 1s."""
    if not 0 <= n < 1 << MAX_DIGITS:
        raise ValueError(f"{n} is not an unsigned {MAX_DIGITS}-bit integer")
    binary = f"{n:b}"
    return _PREFIXES[len(binary)] + binary


def encode_integers(values: Iterable[int]) -> bytes:
    """The codes of `values`, high bit first, padded with zero bits to whole bytes."""
    bits = "".join(map(code, values))
    bits += "0" * (-len(bits) % 8)
    return int(bits or "0", 2).to_bytes(len(bits) // 8)


def decode_integers(data: bytes) -> Iterator[int]:
    """The values in `data`. Anything that `encode_integers` would not have written is a CorruptError."""
    bits = f"{int.from_bytes(data):0{8 * len(data)}b}" if data else ""
    end = 0
    while prefix := _match_prefix(bits, end):
        digits = _DIGITS.get(prefix[0], 0)
        start = prefix.end()
        end = start + digits
        if not digits or end > len(bits) or (digits > 1 and bits[start] == "0"):
            raise CorruptError("a malformed integer in a header")
        yield int(bits[start:end], 2)
    if len(bits) - end >= 8 or "1" in bits[end:]:
        raise CorruptError("a malformed integer in a header")
