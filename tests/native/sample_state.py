import ctypes

from kkt_compress.coder import Coder
from kkt_compress.native.buffers import span


class Job(ctypes.Structure):
    _fields_ = (("coder", Coder), ("bits", span(ctypes.c_uint8)), ("probabilities", span(ctypes.c_uint32)))
