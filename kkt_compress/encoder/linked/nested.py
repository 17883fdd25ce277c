"""Handing bytes to an ordinary encoder, and choosing a recipe that can be primed."""

from ...models import store
from ...models.base import MAX_PARAMETERS, Encoder, Progress, Settings, uncounted
from ...models.linked.dictionary import PRESETS
from ...models.linked.nested import Nested
from ...models.mix import pieces, presets
from ...models.mix.recipe import Preset
from ...native.runtime.buffers import Buffer
from ..mix import ENCODER as MIX

# Parameters of a nested stream, and of a script. A header also needs room for its own numbers.
ROOM, SCRIPT_ROOM = MAX_PARAMETERS * 7 // 8, MAX_PARAMETERS // 32
TRIAL_CONTEXTS = 6
SAMPLE_PIECES = 8


class Delegate:
    """The encoder of one block, which leaves the settings to the ordinary one that it wraps."""

    def __init__(self, inner: Encoder) -> None:
        self._inner = inner

    def check(self, settings: Settings) -> None:
        self._inner.check(settings)

    def block_size(self, settings: Settings, requested: int | None) -> int:
        return self._inner.block_size(settings, requested)


def encode_nested(
    data: Buffer, encoder: Encoder, settings: Settings, progress: Progress, room: int = ROOM
) -> tuple[Nested, Buffer]:
    """By `encoder`, unless that takes more than `room` parameters: then by the mixer alone, or stored."""
    if not data:
        return Nested(0), b""
    coded = encoder.encode(data, settings, progress)
    for simpler in (MIX, store.MODEL):
        if len(coded.parameters) > room:
            del coded  # its memory
            coded = simpler.encode(data, Settings("mix", settings.level), uncounted(progress))
    return Nested.of(len(data), coded), coded.payload


def encode_script(script: bytes, settings: Settings, progress: Progress) -> tuple[Nested, Buffer]:
    return encode_nested(script, MIX, Settings("mix", settings.level), uncounted(progress), SCRIPT_ROOM)


def script_memory(length: int, settings: Settings) -> int:
    return MIX.encode_memory(Settings("mix", settings.level), length) if length else 0


def sample_of(data: Buffer, length: int) -> bytes:
    """About `length` bytes, from all over."""
    if len(data) <= length:
        return bytes(data)
    starts = range(0, len(data), -(-len(data) // SAMPLE_PIECES))
    return b"".join(data[start : start + length // SAMPLE_PIECES] for start in starts)


def best_preset(sample: bytes) -> int:
    """The number of the preset that codes `sample` shortest."""

    def cost(number: int) -> int:
        payload = pieces.encode(
            presets.plan(Preset(number, TRIAL_CONTEXTS), len(sample)), sample, lambda *_: None
        )
        return len(sample) if payload is None else len(payload)

    return min(range(PRESETS), key=cost) if len(sample) > 1 else 0
