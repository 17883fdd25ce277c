"""The mixer's encoder: it plans a block, codes it, and stores it instead if that is no longer."""

from typing import NamedTuple

from ..models import store
from ..models.base import Coded, Progress, Settings, reject_other_options
from ..models.mix import IN_ORDER_NUMBER, NUMBER, describe_piece, header, pieces
from ..models.mix.recipe import Copy, Modelled, Piece, Plan, Raw
from ..native.runtime.buffers import Buffer
from . import levels, memory, planner

MAX_RAW_FIRST = 1 << 15  # raw bytes that may come before all the modelled ones, which a cut among them loses


class Expense(NamedTuple):
    """What some bytes of a block cost."""

    start: int
    length: int
    compressed_bytes: float
    recipe: str


def coded_length(coded: Coded) -> int:
    """The bytes that depend on how a block is coded."""
    return len(coded.payload) + header.length(coded.parameters)


class MixEncoder:
    def check(self, settings: Settings) -> None:
        reject_other_options(settings)

    def block_size(self, settings: Settings, requested: int | None) -> int:
        return requested or levels.LEVELS[settings.level].block_size

    def encode_memory(self, settings: Settings, size: int) -> int:
        return memory.for_block(size, levels.for_block(settings.level, size))

    def encode(self, data: Buffer, settings: Settings, progress: Progress) -> Coded:
        plan = _plan(data, settings)
        if all(not isinstance(piece, Modelled | Copy) for piece in plan.pieces):
            return store.MODEL.encode(data, settings, progress)
        payload = pieces.encode(plan, data, lambda start, stop, *_: progress(stop - start))
        parameters = header.write(plan)
        if payload is None or len(payload) + header.length(parameters) >= len(data):
            return Coded(store.NUMBER, (), data)
        return Coded(IN_ORDER_NUMBER if plan.in_order else NUMBER, parameters, payload)


ENCODER = MixEncoder()


def profile(data: Buffer, settings: Settings, step: int) -> list[Expense]:
    """Where the compressed bytes of one block go, about `step` bytes at a time within each piece."""
    plan = _plan(data, settings)
    expenses: list[Expense] = []
    spent = 0

    def observe(start: int, stop: int, piece: Piece, written: int) -> None:
        nonlocal spent
        expenses.append(Expense(start, stop - start, written - spent, describe_piece(plan, piece)))
        spent = written

    pieces.encode(plan, data, observe, max(step // 24, 1) * 24)
    return expenses


def _plan(data: Buffer, settings: Settings) -> Plan:
    plan = planner.plan_for(data, levels.for_block(settings.level, len(data)))
    raw = sum(piece.length for piece in plan.pieces if isinstance(piece, Raw))
    return plan._replace(in_order=raw > MAX_RAW_FIRST and bool(plan.recipes))
