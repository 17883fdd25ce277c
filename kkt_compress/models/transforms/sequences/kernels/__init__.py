"""The kernels of the sequence model. Only the process that compiles imports these."""
