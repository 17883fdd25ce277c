"""Base64 and hex, as docs/format-wrapper.md has them, in plain Python."""

import base64

ALPHABETS = (
    lambda data: data.hex().encode(),
    base64.b16encode,
    base64.b64encode,
    base64.urlsafe_b64encode,
)
ESCAPES = {b"+": (1, rb"\u002B"), b"-": (1, rb"\u002B"), b"/": (2, rb"\/"), b"_": (2, rb"\/")}


def undo(output, side, number):
    """`output` and `side` are cursors, and `number` reads one from a cursor."""
    text, (alphabet, escapes, width, indent, separator) = b"", (0, 0, 0, 0, b"")
    while side.left():
        text += output.take(number(side))
        data = output.take(number(side))
        if form := number(side):
            (escapes, alphabet), width, indent = divmod(form - 1, 4), number(side), number(side)
            separator = side.take(number(side))
        for column, byte in enumerate(ALPHABETS[alphabet](bytes(data)).rstrip(b"="), indent):
            digit = bytes([byte])
            flag, escape = ESCAPES.get(digit, (0, b""))
            text += separator if width and column and column % width == 0 else b""
            text += escape if escapes & flag else digit
    return text
