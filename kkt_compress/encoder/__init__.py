"""The encoder's policy: which model codes a block, and with what plan. Any release may change it.

Decoding imports none of the modules in here.
"""

import importlib
from collections.abc import Callable
from typing import cast

from .. import models
from ..models.base import Encoder, Settings
from ..native.runtime.buffers import Buffer

# The names whose encoder has choices to make, each a module here. Other models are their own encoders.
POLICIES = ("auto", "mix")
UNNAMED = ("wrapper",)  # models that only `auto` writes
NAMES = ("auto", *dict.fromkeys(model.name for model in models.REGISTRY if model.name not in UNNAMED))

# Gives the encoder of each block of one input, from its bytes and whether it is the last, in order.
Scout = Callable[[Buffer, bool], Encoder]


def by_name(name: str) -> Encoder:
    if name not in NAMES:
        raise ValueError(f"unknown model {name!r}: choose from {', '.join(NAMES)}")
    if name in POLICIES:
        return importlib.import_module(f".{name}", __name__).ENCODER
    return cast(Encoder, models.by_name(name).load())


def scout_for(settings: Settings, allows: Callable[[int], bool] = lambda memory: True) -> Scout:
    """`allows` says whether a block may take so much memory. With too little, less is unpacked."""
    if settings.model != "auto":
        return lambda data, last: by_name(settings.model)
    from . import auto

    return auto.Scout(settings, allows).encoder_for
