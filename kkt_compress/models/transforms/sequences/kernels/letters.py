"""Tables of the letters that stand for bases."""

import numpy as np

from ..state import ALPHABETS

LETTERS = np.frombuffer(b"".join(ALPHABETS), np.uint8).astype(np.int64)
# By byte: its base; a bit for each alphabet that has it; and 1 if it is neither a base nor an unknown one.
BASE_OF = np.array([max(0, *(letters.find(byte) for letters in ALPHABETS)) for byte in range(256)])
ALPHABETS_OF = np.array(
    [sum((byte in letters) << number for number, letters in enumerate(ALPHABETS)) for byte in range(256)]
)
FOREIGN = np.array([int(byte not in b"".join(ALPHABETS) + b"Nn") for byte in range(256)])
