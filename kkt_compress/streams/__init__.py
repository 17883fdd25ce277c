"""Whole archives: between files, in memory, and behind file objects.

`options` says what to write. `pool` runs the blocks in order, within a `budget` of the `resources`. `jobs`
joins them into the operations on open files that a command needs, and `recovery` adds the one for damaged
archives. `writer`, `sink` and `lifetime` are a file that is being written, and `raw` one that is being read.
The other modules are the API in the style of `lzma`.
"""
