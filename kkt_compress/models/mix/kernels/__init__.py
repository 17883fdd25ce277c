"""The mixer's kernel code, imported only to compile it."""
