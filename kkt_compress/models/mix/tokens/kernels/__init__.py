"""The token model's kernels. Only the process that compiles imports these."""
