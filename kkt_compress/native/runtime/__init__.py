"""What every process needs to run kernels: buffers, the cache and loading. Nothing here imports numba."""
