"""Samples as unsigned numbers. `model` has their `width`, `big_endian`, and the `sign_bit` to flip."""

from ....native.compiler.jit import Record, View, inline


@inline
def read_sample(data: View, position: int, model: Record) -> int:
    value = 0
    for k in range(model.width):
        value = value << 8 | data[position + (k if model.big_endian else model.width - 1 - k)]
    return value ^ model.sign_bit


@inline
def write_sample(data: View, position: int, model: Record, value: int) -> None:
    for k in range(model.width):
        data[position + (model.width - 1 - k if model.big_endian else k)] = (value ^ model.sign_bit) >> 8 * k
