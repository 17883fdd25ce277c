"""What the bytes of a block are: its repeats, kinds and layouts. Nothing here names a format."""
