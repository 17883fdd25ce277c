"""Turning text into tokens: which words a vocabulary holds, and which codes they get. All of it is policy."""
