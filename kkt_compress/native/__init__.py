"""Compiled kernels.

`buffers`, `kernel`, `cache` and `target` run in every process and never import numba. The other modules
are the vocabulary that kernels are written in, and are imported only by the process that compiles.
"""
