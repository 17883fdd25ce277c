"""The kernels that find what a block shares with bytes outside it."""
