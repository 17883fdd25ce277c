"""Codes a name against the one above, a field at a time. Fields that have not changed are only counted.

A field is a run of letters and digits with the byte that ends it.
"""

import numpy as np

from .....native.compiler.jit import Record, View, inline
from ....mix.kernels.nibbles import HASH_A
from ..state import MAX_ITEM
from .items import LINE_FEED, put
from .symbols import SAME_FIELDS, code_byte, code_number

IN_FIELD = np.array([int(bytes([byte]).isalnum()) for byte in range(256)])
MAX_FIELD = 63  # later fields share their contexts


@inline
def _field_stop(data: View, position: int, stop: int) -> int:
    while position < stop and IN_FIELD[data[position]]:
        position += 1
    return min(position + 1, stop)


@inline
def _same_fields(text: Record, above: int, stop: int) -> int:
    data, count = text.data, 0
    for offset in range(min(text.name_stop - above, stop - text.position)):
        byte = data[above + offset]
        if byte != data[text.position + offset]:
            break
        count += 1 - IN_FIELD[byte]
    return count


@inline
def _spell(
    model: Record, core: Record, decoding: bool, field: int, above: tuple[int, int], stop: int
) -> None:
    """Code one field. `above` is where the field above it starts and stops."""
    text, features = model.text, model.names.mixer.features
    data, start, spelled, agrees = text.data, text.position, 0, 1
    for position in range(start, stop):
        offset = position - start
        over = data[above[0] + offset] if above[0] + offset < above[1] else 0
        features[0] = field | agrees << 6 | min(offset, 15) << 7 | (over if agrees else 0) << 11
        features[1] = spelled + field
        byte = code_byte(model.names, core, decoding, 0 if decoding else data[position])
        put(text, decoding, byte)
        spelled = (spelled + byte + 1) * HASH_A
        agrees &= int(byte == over)
        if not IN_FIELD[byte]:
            break


@inline
def code_name(model: Record, core: Record, decoding: bool) -> None:
    text = model.text
    data, start, above = text.data, text.position, text.name
    stop, field, same = min(len(data), start + MAX_ITEM), 0, -1
    while text.position < stop and (text.position == start or data[text.position - 1] != LINE_FEED):
        if same < 0 and above < text.name_stop:
            same = 0 if decoding else _same_fields(text, above, stop)
            same = code_number(model, core, decoding, SAME_FIELDS, field, same)
        above_stop = _field_stop(data, above, text.name_stop)
        if same > 0 and above < above_stop:
            for position in range(above, above_stop):
                put(text, decoding, data[position])
        else:
            _spell(model, core, decoding, field, (above, above_stop), stop)
        above, field, same = above_stop, min(field + 1, MAX_FIELD), same - 1
    text.name, text.name_stop = start, text.position
