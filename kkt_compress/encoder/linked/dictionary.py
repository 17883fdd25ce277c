"""The encoder of -D. Every block names the dictionary, so that a missing one shows before any output."""

from ...models import DICTIONARY
from ...models.base import Coded, Encoder, Progress, Settings, uncounted
from ...models.linked import dictionary
from ...models.linked.reference import Dictionary
from ...native.runtime.buffers import Buffer
from ..mix import coded_length
from .nested import Delegate, best_preset, encode_nested, sample_of

SAMPLE = 1 << 15  # bytes of the dictionary that choose the preset
EFFORT_BY_LEVEL = dict(enumerate((0, 0, 0, 1, 1, 1, 2, 2, 2), start=1))
ALWAYS_PRIMED = 1 << 14  # bytes; a longer block is also coded without, since the tuned models may win


class WithDictionary(Delegate):
    def __init__(self, inner: Encoder, reference: Dictionary) -> None:
        super().__init__(inner)
        self._reference = reference

    def encode_memory(self, settings: Settings, size: int) -> int:
        ways = (dictionary.way_for(EFFORT_BY_LEVEL[settings.level], n) for n in range(dictionary.PRESETS))
        return max(map(dictionary.primed_memory, ways)) + size + self._inner.encode_memory(settings, size)

    def encode(self, data: Buffer, settings: Settings, progress: Progress) -> Coded:
        reference, tries_both = self._reference, len(data) > ALWAYS_PRIMED
        choices = []
        if len(data) <= dictionary.MAX_SIZE:
            preset = reference.derived("preset", self._preset)
            way = dictionary.way_for(EFFORT_BY_LEVEL[settings.level], preset)
            payload = dictionary.encode(reference, way, data, progress)
            if payload is not None:
                choices.append(Coded(DICTIONARY, dictionary.write(reference, way), payload))
            tries_both |= payload is None or len(payload) > len(data)
        if tries_both:
            counted = uncounted(progress) if len(data) <= dictionary.MAX_SIZE else progress
            nested, unprimed = encode_nested(data, self._inner, settings, counted)
            parameters = dictionary.write(reference, dictionary.UNPRIMED, nested)
            choices.append(Coded(DICTIONARY, parameters, unprimed))
        return min(choices, key=coded_length)

    def _preset(self) -> int:
        return best_preset(sample_of(self._reference.data[-dictionary.MAX_PRIMER :], SAMPLE))
