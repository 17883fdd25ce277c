"""Compiled kernels: `runtime` loads and calls them, and `compiler` builds them."""
