"""Reversible rewrites of part of a block, which a model then sees in place of the original."""

from . import addresses, text
from .base import InPlace, Transform

__all__ = ["TRANSFORMS", "Transform"]

TRANSFORMS: dict[int, InPlace] = {
    Transform.X86: addresses.for_machine(Transform.X86),
    Transform.X86_64: addresses.for_machine(Transform.X86_64),
    Transform.ARM64: addresses.for_machine(Transform.ARM64),
    Transform.CARRIAGE_RETURNS: text.CARRIAGE_RETURNS,
    Transform.SPLIT: text.SPLIT,
}
