"""The token model: text as words and marks from the block's own vocabulary, a few nibbles to each.

A block without a token recipe imports none of this.
"""
