"""The tally model: each lane of a number is one step of the coder, by how often its symbol has occurred.

A lane's value is a symbol above some raw bits. Now and then the counts are turned into shares of the coder's
range. A symbol too rare to have a share is an escape, and is then sent as it is.
"""

from typing import Any

from .....coder import steps
from .....native.compiler.jit import Record, entry, inline
from .....native.compiler.records import local_copy
from .....native.compiler.scalars import divide, unlikely
from ...kernels.numbers import read_sample, write_sample
from ..state import SHARE_BITS, SHARES, TallyModel

COUNT = 256  # what one occurrence adds. A lane's total stays below 2^26
FIRST_INTERVAL, LONGEST_INTERVAL = 128, 1 << 14  # numbers between sharings
FADE_BITS = 3  # each sharing takes one part in 2^this from the counts


@inline
def _share_out(lane: Record, decoding: bool) -> None:
    counts, total = lane.counts, lane.escapes + COUNT
    for symbol in range(len(counts)):
        total += counts[symbol]
    scale, so_far, start = divide(SHARES << 32, total), 0, 0
    for symbol in range(len(counts)):
        count = counts[symbol]
        if count:
            so_far += count
            counts[symbol] = count - (count >> FADE_BITS)
            stop = so_far * scale >> 32  # below SHARES, so the escape always has one
            if decoding:
                for share in range(start, stop):
                    lane.owners[share] = symbol
            start = stop
        lane.starts[symbol + 1] = start
    lane.escapes >>= 1


@inline
def _code_lane(lane: Record, coder: Record, decoding: bool, value: int, bits: int) -> int:
    """The raw bits pick one of 2^raw_bits copies of the shares, which spares them a division of their own."""
    raw_bits, starts = lane.raw_bits, lane.starts
    unit, escape = steps.unit_of(coder, SHARE_BITS + raw_bits), starts[len(lane.counts)]
    symbol, raw = value >> raw_bits, value & ((1 << raw_bits) - 1)
    if decoding:
        point = steps.point_of(coder, unit, SHARE_BITS + raw_bits)
        raw, share = point >> SHARE_BITS, point & (SHARES - 1)
        symbol, escapes = lane.owners[share], share >= escape
    else:
        escapes = starts[symbol] == starts[symbol + 1]
    if unlikely(escapes):
        steps.narrow(coder, decoding, unit, raw << SHARE_BITS | escape, SHARES - escape)
        symbol = steps.code_bits(coder, decoding, symbol, bits - raw_bits)
        lane.escapes += COUNT
    else:
        start = starts[symbol]
        steps.narrow(coder, decoding, unit, raw << SHARE_BITS | start, starts[symbol + 1] - start)
    lane.counts[symbol] += COUNT
    return symbol << raw_bits | raw


def code_tally(decoding: bool) -> Any:
    @entry(TallyModel)
    def run(shared: Record, stop: int) -> int:
        """Code the whole numbers from `core.position` to `stop`."""
        model, coder = local_copy(shared), local_copy(shared.core.coder)
        data, lanes, position, bits = model.core.data, model.lanes, model.core.position, 8 * model.width
        while position < stop:
            for place in range(len(lanes)):
                value = 0 if decoding else read_sample(data, position, model)
                if lanes[place].raw_bits == bits:
                    value = steps.code_bits(coder, decoding, value, bits)
                else:
                    value = _code_lane(lanes[place], coder, decoding, value, bits)
                if decoding:
                    write_sample(data, position, model, value)
                position += model.width
            model.seen += 1
            if unlikely(model.seen >= model.due):
                model.due += min(model.due + FIRST_INTERVAL, LONGEST_INTERVAL)
                for place in range(len(lanes)):
                    if lanes[place].raw_bits < bits:
                        _share_out(lanes[place], decoding)
        shared.core.coder, shared.seen, shared.due = coder, model.seen, model.due
        return 0

    return run
