"""The tokeniser's kernels. Only the process that compiles imports these."""
