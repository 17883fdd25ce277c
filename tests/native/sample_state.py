import ctypes

from kkt_compress.coder import Coder
from kkt_compress.native.runtime.buffers import span


class Sample(ctypes.Structure):
    _fields_ = (("coder", Coder), ("bits", span(ctypes.c_uint8)), ("probabilities", span(ctypes.c_uint32)))
