"""Codes the items of a range, in their order."""

from typing import Any

from .....native.compiler.jit import Record, entry, inline
from .....native.compiler.records import local_copy
from ..state import BASES, BASES_AGAIN, CRLF, MAX_ITEM, NAME, NAMED_QUALITIES, QUALITIES, Sequences
from . import items
from .bases import code_letters
from .items import PLUS, put
from .names import code_name
from .qualities import code_qualities
from .symbols import KIND, SHAPE, code_number


@inline
def _code_shape(model: Record, core: Record, decoding: bool) -> None:
    shape = model.text.shape
    ending, width, count, rest = shape.ending, shape.width, shape.count, shape.rest
    for step in range(4):  # a loop, so that the mixer is compiled into it once
        context = step + int(step == 3 and rest > 1)  # the count has come round to the last place
        number = code_number(model, core, decoding, SHAPE, context, ending)
        ending, width, count, rest = width, count, rest, number
    shape.ending, shape.width, shape.count, shape.rest = ending, width, count, rest


@inline
def _put_heading(text: Record, decoding: bool, kind: int) -> None:
    put(text, decoding, PLUS)
    if kind == QUALITIES:
        items.put_ending(text, decoding)
    else:
        for position in range(text.name + 1, text.name_stop):
            put(text, decoding, text.data[position])


@inline
def _code_paragraph(model: Record, core: Record, decoding: bool, kind: int) -> bool:
    text, is_bases = model.text, kind <= BASES_AGAIN
    shape, letters = text.shape, model.letters if is_bases else model.scores
    if kind == BASES:
        _code_shape(model, core, decoding)
    count, room = items.letter_count(shape), min(len(text.data) - text.position, MAX_ITEM)
    if kind > NAMED_QUALITIES or shape.ending > CRLF or min(shape.width, count) == 0:
        return False
    if items.byte_count(shape) > room:
        return False
    if not is_bases:
        _put_heading(text, decoding, kind)
    if not decoding:
        items.gather(text, letters)
    if not is_bases:
        code_qualities(model, core, decoding, count)
    elif not code_letters(model, core, decoding, count):
        return False
    items.lay_out(text, decoding, letters)
    return True


def code_items(decoding: bool) -> Any:
    @entry(Sequences)
    def run(model: Record, stop: int) -> int:
        """Code the items that start before `stop`. Return where the last one ends that the payload covers."""
        core, text = local_copy(model.core), model.text
        covered = text.position
        while text.position < stop and not text.failed:
            kind = NAME if decoding else items.find_item(text)
            kind = text.kind = code_number(model, core, decoding, KIND, text.kind, kind)
            if kind == NAME:
                code_name(model, core, decoding)
            elif not _code_paragraph(model, core, decoding, kind):
                text.failed = 1
            if core.coder.position <= len(core.coder.payload):
                covered = text.position
        model.core.coder = core.coder
        return covered

    return run
