"""Unpacking what is already compressed: finding it, deciding whether that pays, and writing the wrapper."""
