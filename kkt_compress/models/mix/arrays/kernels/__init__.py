"""The kernels of the array and tally models. Only the process that compiles imports these."""
