"""Memory that Python and kernels share.

A kernel's state is a `ctypes.Structure`. Python fills it in, and the kernel reads the same declaration
through `records`. A buffer whose length is known only at run time is a `span` field.
"""

import contextlib
import ctypes
import functools
import mmap
from typing import Any, ClassVar

Buffer = bytes | bytearray | memoryview

CACHE_LINE = 64
HUGE_PAGE = 2 << 20


class Span(ctypes.Structure):
    """The address and the number of elements of a buffer. The caller keeps the buffer alive."""

    _fields_ = (("address", ctypes.c_void_p), ("length", ctypes.c_int64))
    element: ClassVar[Any]

    def at(self, index: int) -> Any:
        """One element of a span of structures."""
        return self.element.from_address(
            self.address + range(self.length)[index] * ctypes.sizeof(self.element)
        )

    def point_at(self, buffer: Buffer) -> None:
        self.address = address_of(buffer)
        self.length = memoryview(buffer).nbytes // ctypes.sizeof(self.element)


@functools.cache
def span(element: Any) -> type[Span]:
    """The field type for a buffer of `element`."""
    return type(f"Span_{element.__name__}", (Span,), {"element": element})


class Vector(ctypes.Structure):
    """An array that kernels load and store whole, as one SIMD value. Python sees its `lanes`."""

    element: ClassVar[Any]
    count: ClassVar[int]


@functools.cache
def vector(element: Any, count: int) -> type[Vector]:
    """The field type for `count` lanes of `element`."""
    members = {"element": element, "count": count, "_fields_": [("lanes", element * count)]}
    return type(f"Vector_{element.__name__}_{count}", (Vector,), members)


def as_bytes(data: Buffer) -> memoryview:
    """A flat view of the bytes of any buffer, which is copied only if it is not contiguous."""
    view = memoryview(data)
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def allocate(nbytes: int) -> memoryview:
    """Zeroed memory that starts on a cache line.

    Small buffers come from the heap, which reuses its pages. Large ones cost nothing until they are touched,
    and ask for huge pages, which spare a table that is read at random most of its TLB misses.
    """
    if nbytes < HUGE_PAGE:
        heap = bytearray(nbytes + CACHE_LINE)
        return memoryview(heap)[-address_of(heap) % CACHE_LINE :][:nbytes]
    pages = mmap.mmap(-1, nbytes + HUGE_PAGE, access=mmap.ACCESS_COPY)
    start = -address_of(memoryview(pages)) % HUGE_PAGE
    with contextlib.suppress(AttributeError, OSError):  # an operating system without huge pages
        pages.madvise(mmap.MADV_HUGEPAGE, start, nbytes)
    return memoryview(pages)[start : start + nbytes]


# ctypes takes the address of writable buffers only, so read-only ones go through the buffer protocol.
_PyBuffer = ctypes.c_void_p * 10  # the size of a Py_buffer, whose first member is the address
_get_buffer = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, _PyBuffer, ctypes.c_int)(
    ("PyObject_GetBuffer", ctypes.pythonapi)
)
_release_buffer = ctypes.PYFUNCTYPE(None, _PyBuffer)(("PyBuffer_Release", ctypes.pythonapi))


def address_of(buffer: Buffer) -> int:
    """Where a contiguous buffer starts."""
    view = _PyBuffer()
    _get_buffer(buffer, view, 0)
    address = view[0] or 0
    _release_buffer(view)
    return address
