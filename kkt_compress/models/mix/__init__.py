"""The mixer: several KT context models at once, with a recipe chosen for each piece of the input."""

from ...native.runtime.buffers import Buffer
from ..base import Parameters, Partial, Progress
from ..transforms import TRANSFORMS, Transform
from . import header, machine, pieces
from .recipe import ArrayRecipe, Copy, Modelled, Piece, Plan, Recipe, SampleRecipe, TallyRecipe, TokenRecipe

NUMBER, IN_ORDER_NUMBER = 1, 15
TALLY_STEPS, ARRAY_STEPS = 2, 16  # for each byte; an array's are for its flags, besides those of samples


class Mix:
    def __init__(self, in_order: bool) -> None:
        self._in_order = in_order

    def plan(self, parameters: Parameters, size: int) -> Plan:
        return header.read(parameters, size)._replace(in_order=self._in_order)

    def decode_memory(self, parameters: Parameters, size: int) -> int:
        plan = self.plan(parameters, size)
        scratch = max(
            (TRANSFORMS[number].memory(size) for number in pieces.transforms_of(plan) if number), default=0
        )
        return size + machine.memory(plan, size) + scratch

    def decode(self, parameters: Parameters, payload: Buffer, size: int, progress: Progress) -> Buffer:
        return pieces.decode(self.plan(parameters, size), payload, size, progress)

    def decode_work(self, parameters: Parameters, size: int) -> int:
        plan = self.plan(parameters, size)
        modelled = (piece for piece in plan.pieces if isinstance(piece, Modelled))
        by_bytes = sum(piece.length * _steps_per_byte(plan.recipes[piece.recipe]) for piece in modelled)
        catching_up = size * sum(isinstance(recipe, ArrayRecipe) for recipe in plan.recipes)
        tokens = sum(_token_steps(recipe) for recipe in plan.recipes if isinstance(recipe, TokenRecipe))
        return size + by_bytes + catching_up + tokens

    def decode_partial(
        self, parameters: Parameters, payload: Buffer, size: int, progress: Progress
    ) -> Partial:
        return pieces.decode_partial(self.plan(parameters, size), payload, size, progress)

    def describe(self, parameters: Parameters, size: int) -> str:
        plan = self.plan(parameters, size)
        return "; ".join(
            dict.fromkeys(describe_piece(plan, piece) for piece in plan.pieces if piece.length > 16)
        )


MODEL, IN_ORDER = Mix(in_order=False), Mix(in_order=True)


def _token_steps(recipe: TokenRecipe) -> int:
    """The longest code for every token, and two nibbles for each byte of the listing."""
    from .tokens.state import MAX_DEPTH

    entries, nodes, listing, tokens = recipe.lexicon
    inputs = max(len(recipe.words), len(recipe.letters))
    return (MAX_DEPTH * tokens + 2 * listing) * inputs + 16 * (entries + nodes)


def _steps_per_byte(recipe: Recipe) -> int:
    """Two nibbles, and for samples a forecast whose fitting grows with the square of its windows."""
    if isinstance(recipe, TokenRecipe):
        return 0
    if isinstance(recipe, TallyRecipe):
        return TALLY_STEPS
    if isinstance(recipe, ArrayRecipe):
        return ARRAY_STEPS + _steps_per_byte(recipe.samples)
    forecast = len(recipe.windows) ** 2 if isinstance(recipe, SampleRecipe) else 0
    return 2 * (len(recipe.mixing.contexts) + len(recipe.mixing.selectors)) + forecast


def _describe_transform(transform: int) -> list[str]:
    return [Transform(transform).name.lower().replace("_", "-")] if transform else []


def describe_piece(plan: Plan, piece: Piece) -> str:
    if not isinstance(piece, Modelled):
        return "copy" if isinstance(piece, Copy) else "raw"
    recipe = plan.recipes[piece.recipe]
    if isinstance(recipe, TallyRecipe):
        return f"{8 * recipe.width}-bit numbers, tallied"
    noun = "samples"
    if isinstance(recipe, ArrayRecipe):
        noun = "floats on a grid" if recipe.step else "floats" if recipe.exponent_bits else "integers"
        recipe = recipe.samples
    if isinstance(recipe, SampleRecipe):
        words = [f"{8 * recipe.width}-bit {noun}", f"step {recipe.channels}"]
        words += [f"row {recipe.row}"] if recipe.row else []
    elif isinstance(recipe, TokenRecipe):
        words = [*_describe_transform(recipe.transform), f"tokens, vocabulary {recipe.lexicon.entries}"]
    else:
        words = _describe_transform(recipe.transform) or ["bytes"]
        words += [f"stride {recipe.stride}"] if recipe.stride else []
        words += [f"fields by {chr(recipe.separator)!a}"] if recipe.separator != ord("\n") else []
    count = len(recipe.words if isinstance(recipe, TokenRecipe) else recipe.mixing.contexts)
    return ", ".join([*words, f"{count} context{'s' * (count > 1)}"])
