"""The mixer: several KT context models at once, with a recipe chosen for each piece of the input."""

from typing import NamedTuple

from ...native.buffers import Buffer
from .. import store
from ..base import Coded, Parameters, Progress, Settings, reject_other_options
from . import header, machine, pieces, transforms
from .recipe import Copy, Modelled, Piece, Plan, SampleRecipe, Transform

NUMBER = 1


class Stretch(NamedTuple):
    start: int
    length: int
    compressed_bytes: float
    recipe: str


class Mix:
    def check(self, settings: Settings) -> None:
        reject_other_options(settings)

    def block_size(self, settings: Settings, requested: int | None) -> int:
        from .levels import LEVELS

        return requested or LEVELS[settings.level].block_size

    def encode_memory(self, settings: Settings, size: int) -> int:
        from . import levels, planner

        return planner.memory(size, levels.for_block(settings.level, size))

    def encode(self, data: Buffer, settings: Settings, progress: Progress) -> Coded:
        plan = _plan(data, settings)
        if all(not isinstance(piece, Modelled | Copy) for piece in plan.pieces):
            return store.MODEL.encode(data, settings, progress)
        payload = pieces.encode(plan, data, lambda start, stop, *_: progress(stop - start))
        parameters = header.write(plan)
        if payload is None or len(payload) + header.length(parameters) >= len(data):
            return Coded(store.NUMBER, (), data)
        return Coded(NUMBER, parameters, payload)

    def decode_memory(self, parameters: Parameters, size: int) -> int:
        plan = header.read(parameters, size)
        scratch = transforms.memory(max(pieces.transforms_of(plan), default=0), size)
        return size + machine.memory(plan, size) + scratch

    def decode(self, parameters: Parameters, payload: Buffer, size: int, progress: Progress) -> Buffer:
        return pieces.decode(header.read(parameters, size), payload, size, progress)

    def describe(self, parameters: Parameters, size: int) -> str:
        plan = header.read(parameters, size)
        return "; ".join(dict.fromkeys(_describe(plan, piece) for piece in plan.pieces if piece.length > 16))


MODEL = Mix()


def profile(data: Buffer, settings: Settings, step: int) -> list[Stretch]:
    """Where the compressed bytes of one block go, in stretches of about `step` bytes within each piece."""
    plan = _plan(data, settings)
    stretches: list[Stretch] = []
    spent = 0

    def observe(start: int, stop: int, piece: Piece, written: int) -> None:
        nonlocal spent
        stretches.append(Stretch(start, stop - start, written - spent, _describe(plan, piece)))
        spent = written

    pieces.encode(plan, data, observe, max(step // 12, 1) * 12)
    return stretches


def _plan(data: Buffer, settings: Settings) -> Plan:
    from . import levels, planner  # which a decoder does not need

    return planner.plan_for(data, levels.for_block(settings.level, len(data)))


def _describe(plan: Plan, piece: Piece) -> str:
    if not isinstance(piece, Modelled):
        return "copy" if isinstance(piece, Copy) else "raw"
    recipe = plan.recipes[piece.recipe]
    if isinstance(recipe, SampleRecipe):
        words = [f"{8 * recipe.width}-bit samples", f"step {recipe.channels}"]
        words += [f"row {recipe.row}"] if recipe.row else []
    else:
        words = [Transform(recipe.transform).name.lower().replace("_", "-") if recipe.transform else "bytes"]
        words += [f"stride {recipe.stride}"] if recipe.stride else []
        words += [f"fields by {chr(recipe.separator)!a}"] if recipe.separator != ord("\n") else []
    count = len(recipe.mixing.contexts)
    return ", ".join([*words, f"{count} context{'s' * (count > 1)}"])
