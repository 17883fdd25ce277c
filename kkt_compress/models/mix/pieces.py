"""Coding a block by its plan.

The payload is the bytes of the raw pieces, then one arithmetic code for all the modelled ones. In a plan that
is in order, long raw pieces interrupt that code instead, so that a cut payload still gives the block's start.

The models see the block with its transforms applied, and each copy made from those bytes. The decoder
therefore ends with a second pass, which undoes the transforms and makes the copies again.
"""

import bisect
import contextlib
from collections.abc import Callable, Iterator

from ...errors import CorruptError
from ...native.runtime.buffers import Buffer, allocate
from ..base import PARTIAL_STEP, Partial, Progress
from ..transforms import TRANSFORMS, Transform
from ..transforms.text import RUN
from .machine import Machine
from .recipe import Copy, Modelled, NumberRecipe, Piece, Plan, Raw

SLICE = 3 << 16  # bytes between reports of progress; a whole number of samples of any width
SLACK = 1 << 10  # room for a payload that outgrows its block
MIN_IN_ORDER = 1 << 9  # bytes of a raw piece that goes in order, for up to 8 more. Part of the format
INSTRUCTION = 16  # bytes; undoing a transform of machine code reads no further ahead than this

# Told the start, the end and the piece of each slice as it is done, and the payload's length so far.
Observer = Callable[[int, int, Piece, int], None]


def placed(plan: Plan) -> Iterator[tuple[int, int, Piece]]:
    start = 0
    for piece in plan.pieces:
        yield start, start + piece.length, piece
        start += piece.length


def transforms_of(plan: Plan) -> list[int]:
    return [
        Transform.NONE if isinstance(recipe, NumberRecipe) else recipe.transform for recipe in plan.recipes
    ]


def transformed(plan: Plan, data: Buffer) -> memoryview:
    """The block as its models see it."""
    if not any(transforms_of(plan)):
        return memoryview(data)
    view = allocate(len(data))
    view[:] = data
    _transform(plan, view, forward=True)
    return view


def encode(plan: Plan, data: Buffer, observe: Observer, step: int = SLICE) -> memoryview | None:
    """The payload, unless it is far longer than the data."""
    view, payload = transformed(plan, data), allocate(len(data) + SLACK)
    raw = _raw_length(plan)
    machine = Machine(plan, view, payload[raw:], decoding=False)
    _run(plan, machine, view, payload, observe, step, decoding=False)
    length = raw + machine.finish()
    return payload[:length] if length <= len(payload) else None


def decode(plan: Plan, payload: Buffer, size: int, progress: Progress) -> memoryview:
    raw, payload = _raw_length(plan), memoryview(payload)
    if raw > len(payload):
        raise CorruptError("a block's raw pieces are longer than its payload")
    data = allocate(size)
    machine = Machine(plan, data, payload[raw:], decoding=True)
    _run(plan, machine, data, payload, lambda start, stop, *_: progress(stop - start), SLICE, decoding=True)
    if any(transforms_of(plan)):
        _transform(plan, data, forward=False)
    return data


class _PayloadEnded(Exception):
    """Stops the machine once the rest of its block would be guesswork."""


def decode_partial(plan: Plan, payload: Buffer, size: int, progress: Progress) -> Partial:
    """The modelled pieces as far as their code goes, every raw byte that is there, and copies of those."""
    data, payload = allocate(size), memoryview(payload)
    decided = _decode_until_cut(plan, data, payload, progress)
    known: list[range] = []
    raw = 0
    for start, stop, piece in placed(plan):
        if _goes_first(plan, piece):
            present = payload[raw : raw + piece.length]
            data[start : start + len(present)] = present
            raw, length = raw + piece.length, len(present)
        elif isinstance(piece, Copy):
            source = _known_from(known, start - piece.distance)
            length = piece.length if source >= piece.distance else min(source, piece.length)
        elif stop <= decided or isinstance(piece, Raw):
            length = min(stop, decided) - start
        else:
            length = _invertible(transforms_of(plan)[piece.recipe], decided - start)
        if length > 0:
            first = known.pop().start if known and known[-1].stop == start else start
            known.append(range(first, start + length))
    _transform(plan, data, forward=False)
    return Partial(data, tuple(known))


def _decode_until_cut(plan: Plan, data: memoryview, payload: memoryview, progress: Progress) -> int:
    """How many bytes were decoded before the coder, which reads ahead, passed the payload's end."""
    raw, decided = _raw_length(plan), 0
    if raw > len(payload):
        return 0
    machine = Machine(plan, data, payload[raw:], decoding=True)

    def observe(start: int, stop: int, piece: Piece, _: int) -> None:
        nonlocal decided
        has_ended = raw + machine.written > len(payload)
        if not has_ended or isinstance(piece, Raw):
            decided = stop
        if has_ended:
            raise _PayloadEnded
        progress(stop - start)

    with contextlib.suppress(_PayloadEnded):
        _run(plan, machine, data, payload, observe, PARTIAL_STEP, decoding=True)
    return decided


def _known_from(known: list[range], position: int) -> int:
    """How many bytes from `position` on are known."""
    index = bisect.bisect(known, position, key=lambda part: part.start)
    return max(known[index - 1].stop - position, 0) if index else 0


def _invertible(transform: int, length: int) -> int:
    """How many original bytes the first `length` of a transformed piece give."""
    if transform == Transform.SPLIT:
        return length // RUN * RUN
    return length - INSTRUCTION if transform else length


def _goes_first(plan: Plan, piece: Piece) -> bool:
    return isinstance(piece, Raw) and not (plan.in_order and piece.length >= MIN_IN_ORDER)


def _raw_length(plan: Plan) -> int:
    """The bytes before the arithmetic code."""
    return sum(piece.length for piece in plan.pieces if _goes_first(plan, piece))


def _run(
    plan: Plan,
    machine: Machine,
    data: memoryview,
    payload: memoryview,
    observe: Observer,
    step: int,
    decoding: bool,
) -> None:
    raw = 0
    for start, stop, piece in placed(plan):
        if isinstance(piece, Modelled):
            for position in range(start, stop, step):
                end = min(position + step, stop)
                machine.code(piece.recipe, position, end)
                observe(position, end, piece, raw + machine.written)
            continue
        if isinstance(piece, Copy):
            machine.follow_copy(piece.distance)
            if decoding:
                _copy(data, start, stop, piece.distance)
        elif not _goes_first(plan, piece):
            stop = start + machine.pass_through(data[start:stop])
        else:
            if decoding:
                data[start:stop] = payload[raw : raw + piece.length]
            else:
                payload[raw : raw + piece.length] = data[start:stop]
            raw += piece.length
        observe(start, stop, piece, raw + machine.written)


def _transform(plan: Plan, data: memoryview, forward: bool) -> None:
    by_recipe = transforms_of(plan)
    for start, stop, piece in placed(plan):
        if isinstance(piece, Copy):
            _copy(data, start, stop, piece.distance)
        elif isinstance(piece, Modelled) and by_recipe[piece.recipe]:
            transform = TRANSFORMS[by_recipe[piece.recipe]]
            (transform.forward if forward else transform.inverse)(data, start, stop)


def _copy(data: memoryview, start: int, stop: int, distance: int) -> None:
    """A copy that overlaps its source repeats it, so each round can take twice as much."""
    source = start - distance
    while start < stop:
        length = min(start - source, stop - start)
        data[start : start + length] = data[source : source + length]
        start += length
