"""The format around the models' payloads, as docs/format.md specifies it.

An archive is one or more streams, and a stream is a chain of blocks. `integers`, `checks` and `header` are
the bytes; `block` codes a block, and `linked` decodes those that do not stand alone; `splitter` and `reader`
turn an input into blocks; `ending` tells whether an archive can be appended to; `recovery` finds what is left
of a damaged one.
"""
