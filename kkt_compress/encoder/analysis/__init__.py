"""What the bytes of a block are. Nothing here names a format: `segments.analyse` is the way in.

| Word | Meaning |
|---|---|
| chunk | 4 KiB of the block |
| kind | What a chunk's byte counts say that it is |
| family | A class of data that one line of the library suits, such as prose or images |
| layout | A family, with the strides, separators and samples that were found in the bytes |
| echo | A repeat that is too short to be a copy |
| segment | A range of the block that has one layout |
"""
