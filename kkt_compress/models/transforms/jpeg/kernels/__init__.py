"""The kernels of the transforms. Only the process that compiles imports these."""
