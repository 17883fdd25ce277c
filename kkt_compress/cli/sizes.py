"""Sizes on the command line. As in xz, every unit is a power of 1024."""

import re

UNITS = "kmgt"
MAX_SIZE = (1 << 63) - 1


def parse_size(text: str) -> int:
    match = re.fullmatch(rf"([0-9]{{1,20}})(?:([{UNITS}])i?)?b?", text.lower())
    if not match:
        raise ValueError(f"{text!r} is not a size such as 4096, 64M or 1GiB")
    digits, unit = match.groups()
    size = int(digits) << (10 * (UNITS.index(unit) + 1) if unit else 0)
    if size > MAX_SIZE:
        raise ValueError(f"{text} is too large")
    return size


def parse_memory(text: str) -> int:
    """A size, or a share of the memory that this process may use. `max` is 0, which is no limit."""
    if text == "max":
        return 0
    if not text.endswith("%"):
        return parse_size(text)
    if not re.fullmatch("(100|[1-9][0-9]?)%", text):
        raise ValueError(f"{text!r} is not a share from 1% to 100%")

    from ..streams import resources

    return resources.memory() * int(text[:-1]) // 100


def parse_range(text: str) -> tuple[int, int | None]:
    """`START:END`, END excluded. Either may be left out."""
    first, colon, last = text.partition(":")
    if not colon:
        raise ValueError(f"{text!r} is not a range such as 100:200, 1M: or :4k")
    start, end = parse_size(first or "0"), parse_size(last) if last else None
    if end is not None and end < start:
        raise ValueError(f"{text} ends before it starts")
    return start, end
