"""The encoder's policy: which model codes a block, and with what plan. Any release may change it.

Decoding imports none of the modules in here.
"""

import importlib
from typing import cast

from .. import models
from ..models.base import Encoder

# The names whose encoder has choices to make, each a module here. Other models are their own encoders.
POLICIES = ("auto", "mix")
UNNAMED = ("wrapper",)  # models that only `auto` writes
NAMES = ("auto", *(model.name for model in models.REGISTRY if model.name not in UNNAMED))


def by_name(name: str) -> Encoder:
    if name not in NAMES:
        raise ValueError(f"unknown model {name!r}: choose from {', '.join(NAMES)}")
    if name in POLICIES:
        return importlib.import_module(f".{name}", __name__).ENCODER
    return cast(Encoder, models.by_name(name).load())
