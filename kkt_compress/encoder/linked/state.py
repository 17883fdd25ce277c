"""The memory of the kernels that find copies and cuts."""

from ctypes import Structure, c_int64, c_uint8, c_uint32, sizeof

from ...models.linked.copies import Copy
from ...native.runtime.buffers import allocate, span

KERNELS = f"{__package__}.kernels"
ANCHOR_BITS = 7  # one place in 128 is remembered by --long
KEY_BYTES = 12  # that the index of a base hashes


class Match(Structure):
    """A `Copy`, as a kernel writes it."""

    _fields_ = tuple((name, c_int64) for name in Copy._fields)


class Matches(Structure):
    _fields_ = (("items", span(Match)), ("count", c_int64))

    def reserve(self, count: int) -> None:
        self._memory = allocate(count * sizeof(Match))
        self.items.point_at(self._memory)
        self.count = 0

    def copies(self) -> list[Copy]:
        numbers = self._memory[: self.count * sizeof(Match)].cast("q")
        width = len(Copy._fields)
        return [*map(Copy, *(numbers[field::width] for field in range(width)))]


class Held(Structure):
    """A block in the window."""

    _fields_ = (("offset", c_int64), ("data", span(c_uint8)))


class Window(Structure):
    _fields_ = (
        ("blocks", span(Held)),  # in order. The last is the one to search
        ("anchors", span(c_int64)),  # a check above the low bits of an offset in the stream
        ("matches", Matches),
    )


class Alignment(Structure):
    _fields_ = (
        ("base", span(c_uint8)),
        ("index", span(c_uint32)),  # a check above the number of a stride of the base
        ("stride", c_int64),
        ("data", span(c_uint8)),
        ("position", c_int64),
        ("shift", c_int64),  # of the last match
        ("matches", Matches),
    )


class Chunk(Structure):
    _fields_ = (("data", span(c_uint8)),)
