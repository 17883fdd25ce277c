"""The vocabulary that kernels are written in, and the child process that compiles them."""
