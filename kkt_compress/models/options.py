"""The options that some models take. Declaring one here gives it to the API and to the command line."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypedDict


class Option(NamedTuple):
    metavar: str  # or all the values, joined by |
    parse: Callable[[str], Any]  # from the command line
    help: str
    implies: str | None = None  # the model that it selects, if none is named


class ModelOptions(TypedDict, total=False):
    order: Annotated[int | None, Option("K", int, "Context length", implies="kkt")]
    schedule: Annotated[
        str | Callable[[int], int] | None,
        Option(
            "NAME",
            str,
            "best, sqrt-log, log-log, log-over-loglog, half-log or power:C,A",
            implies="kkt",
        ),
    ]
    depth: Annotated[int | None, Option("D", int, "Depth of the tree of ctw or ptw")]
    alpha: Annotated[float | None, Option("A", float, "Prior of dirichlet; epsilon of shamir-merhav")]
    symbols: Annotated[str | None, Option("bits|bytes", str, "What is counted")]


MODEL_OPTIONS: dict[str, Option] = {
    name: annotation.__metadata__[0] for name, annotation in ModelOptions.__annotations__.items()
}
