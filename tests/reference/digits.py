"""Base64 and hex, as docs/format-wrapper.md has them, in plain Python."""

import base64

ALPHABETS = (
    lambda data: data.hex().encode(),
    base64.b16encode,
    base64.b64encode,
    base64.urlsafe_b64encode,
)
ESCAPES = {b"+": (1, rb"\u002B"), b"-": (1, rb"\u002B"), b"/": (2, rb"\/"), b"_": (2, rb"\/")}


def digits_of(data, alphabet, escapes, width, indent, separator):
    text = b""
    for column, byte in enumerate(ALPHABETS[alphabet](data).rstrip(b"="), indent):
        digit = bytes([byte])
        flag, escape = ESCAPES.get(digit, (0, b""))
        text += separator if width and column and column % width == 0 else b""
        text += escape if escapes & flag else digit
    return text


def undo(output, side, number):
    """`output` and `side` are cursors, and `number` reads one from a cursor."""
    text, style = b"", (0, 0, 0, 0, b"")
    while side.left():
        text += output.take(number(side))
        data = bytes(output.take(number(side)))
        if form := number(side):
            escapes, alphabet = divmod(form - 1, 4)
            style = alphabet, escapes, number(side), number(side), side.take(number(side))
        text += digits_of(data, *style)
    return text
