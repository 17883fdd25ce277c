"""The mixers of a transform that has its own model."""

import collections
from types import SimpleNamespace

from . import mix
from .coder import Decoder


def shared(payload, table_bits):
    table = collections.defaultdict(lambda: [mix.Slot(), mix.Slot()])
    return SimpleNamespace(
        plan=SimpleNamespace(table_bits=table_bits), size=2**22, coder=Decoder(payload), table=table
    )


class Mixer(mix.Mixer):
    def __init__(self, shared, number, inputs, selectors, weight_rate, bias_rate):
        inputs, selectors = ([mix.context_of((0xFFFF0 | w) << 3) for w in ws] for ws in (inputs, selectors))
        recipe = SimpleNamespace(inputs=inputs, selectors=selectors)
        recipe.weight_rate, recipe.bias_rate = weight_rate, bias_rate
        super().__init__(shared, recipe, number)
        self.trust = mix.PerNode(
            lambda i, depth, *state: depth and mix.first_trust(len(inputs) + 1, i, depth, *state)
        )
