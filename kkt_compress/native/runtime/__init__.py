"""What every process needs to run kernels: buffers, the catalogue, the cache and loading. Never numba."""
