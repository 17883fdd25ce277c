"""A file compressor built on Krichevsky-Trofimov context models."""

__version__ = "0.1.0"
