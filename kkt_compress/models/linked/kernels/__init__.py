"""The kernels of the linked models."""
