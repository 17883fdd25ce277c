"""Giving every block of an input its base or its dictionary."""

from ...models.linked.reference import Dictionary
from .. import Scout


def with_reference(inner: Scout, base: Dictionary | None, dictionary: Dictionary | None) -> Scout:
    """A patch's blocks are each the last for `inner`, so that it carries nothing from one to the next."""
    if base:
        from .patch import WithBase

        return lambda data, last: WithBase(inner(data, True), base)
    from .dictionary import WithDictionary

    assert dictionary
    return lambda data, last: WithDictionary(inner(data, last), dictionary)
