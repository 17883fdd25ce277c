"""All that a decoder needs. What a release has written is frozen: add to it, and change nothing.

This module is the registry. A model's module is imported when it is first used.
"""

import importlib
from typing import NamedTuple, cast

from ..errors import CorruptError, UnsupportedError
from .base import Linked, Model


class Registration(NamedTuple):
    number: int  # in the format
    name: str
    module: str
    attribute: str = "MODEL"

    def load(self) -> Model:
        return getattr(importlib.import_module(f".{self.module}", __name__), self.attribute)

    def load_linked(self) -> Linked:
        return cast(Linked, self.load())


REGISTRY = (
    Registration(0, "store", "store"),
    Registration(1, "mix", "mix"),
    Registration(2, "kkt", "exact.contexts", "KKT"),
    Registration(3, "kt", "exact.contexts", "KT"),
    Registration(4, "laplace", "exact.contexts", "LAPLACE"),
    Registration(5, "dirichlet", "exact.contexts", "DIRICHLET"),
    Registration(6, "plugin", "exact.two_part", "PLUGIN"),
    Registration(7, "sieve", "exact.two_part", "SIEVE"),
    Registration(8, "nml", "exact.two_part", "NML"),
    Registration(9, "ctw", "exact.trees", "CTW"),
    Registration(10, "ptw", "exact.trees", "PTW"),
    Registration(11, "willems", "exact.switching", "WILLEMS"),
    Registration(12, "willems-quadratic", "exact.switching", "WILLEMS_QUADRATIC"),
    Registration(13, "shamir-merhav", "exact.switching", "SHAMIR_MERHAV"),
    Registration(14, "wrapper", "wrapper"),
    Registration(15, "mix", "mix", "IN_ORDER"),
)

# These refer to bytes outside their block, so no ordinary model may nest them.
LONG, PATCH, DICTIONARY = 16, 17, 18
LINKED = {
    LONG: Registration(LONG, "long", "linked.long"),
    PATCH: Registration(PATCH, "patch", "linked.patch"),
    DICTIONARY: Registration(DICTIONARY, "dictionary", "linked.dictionary"),
}


def by_name(name: str) -> Registration:
    return next(registration for registration in REGISTRY if registration.name == name)


def by_number(number: int) -> Registration:
    """An ordinary model."""
    for registration in REGISTRY:
        if registration.number == number:
            return registration
    if number in LINKED:
        raise CorruptError(f"model {number} cannot be nested here")
    raise UnsupportedError(f"model {number} needs a newer kkt")
