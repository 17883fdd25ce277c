"""The wrapper's archives, which must decode for ever, and the proof that they use all of its format.

The plain decoders are traced while they read the small ones. Every line must run, and the calls are kept, so
that the tests can ask which values occurred.
"""

import collections
import functools
import inspect
import itertools
import sys
from types import CodeType, SimpleNamespace

import pytest
from frozen_files import archive, is_original, names, small
from reference import container, deflate, digits, jpeg, jpeg_scans, sequences, wrapper

from kkt_compress.models.transforms.deflate.habits import EFFORTS, FOUR_BYTES, MIN_HASH_BITS, REACHES
from kkt_compress.models.transforms.resizing import Kind
from kkt_compress.models.transforms.sequences.model import LEAST, MOST
from kkt_compress.models.wrapper import header, ranges

NAMES, SMALL = names("wrapper"), small("wrapper")
PLAIN_DECODERS = wrapper, deflate, digits, jpeg, jpeg_scans, sequences
BOTH = {False, True}
MAX_BYTES = 300_000

# For each function that is watched, what to keep of its variables `v` and its result.
WATCHED = {
    "decode": lambda v, result: v.parameters[0],
    "undo_range": lambda v, result: [undo for undo, _ in v.stages],
    "undo_chunks": lambda v, result: result,
    "undo_filters": lambda v, result: (v.step, v.width),
    "forecast": lambda v, result: (v.kind, v.left, v.above, v.corner),
    "digits_of": lambda v, result: v,
    "rebuild": lambda v, result: v,
    "Corrections.flag": lambda v, result: (v.name, result),
    "Corrections.near": lambda v, result: (v.name, result, v.expected),
    "Matcher.predict": lambda v, result: (v.self.only_near, v.self.shortest, *result),
    "huffman": lambda v, result: (v.most, v.excess > 0),
    "read_frame": lambda v, result: (v.marker, result),
    "read_scan": lambda v, result: result,
    "read_segments": lambda v, result: v.quantisation,
    "Interval.block": lambda v, result: getattr(v, "highest", 0) > 0 and v.self.run == 0,
    "write_scan": lambda v, result: (v.is_cut, v.number),
    "picture": lambda v, result: v.breaks,
    "Model.block": lambda v, result: (v.extent, result.value),
    "undo_sequences": lambda v, result: v.effort,
    "code_of": lambda v, result: (len(v.symbols), v.short),
    "Model.number": lambda v, result: (v.name, v.context, result),
    "Model.pair": lambda v, result: (v.alone, v.match.place > v.s.n, v.match.length),
    "Model.scores": lambda v, result: len(result),
}


@functools.cache
def plainly_decoded(name):
    """The original, the lines of the plain decoders that ran, and what was kept of their calls."""
    files, lines, calls = {module.__file__ for module in PLAIN_DECODERS}, set(), collections.defaultdict(list)

    def trace(frame, event, result):
        code = frame.f_code
        if code.co_filename not in files:
            return None
        lines.add((code.co_filename, frame.f_lineno))
        if event == "return" and (keep := WATCHED.get(code.co_qualname)):
            calls[code.co_qualname].append(keep(SimpleNamespace(**frame.f_locals), result))
        return trace

    data, before = archive(name), sys.gettrace()
    sys.settrace(trace)
    try:
        return container.decode(data, wrapper.MODELS), lines, calls
    finally:
        sys.settrace(before)


def seen(function):
    return [call for name in SMALL for call in plainly_decoded(name)[2][function]]


def lines_of(code):
    """Those inside its functions."""
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    is_function = code.co_flags & inspect.CO_NEWLOCALS and not code.co_qualname.startswith("<")
    own = {line for _, _, line in code.co_lines() if line} if is_function else set()
    return own.union(*map(lines_of, inner))


def sections_by_depth(name):
    blocks = container.read_chain(archive(name))
    streams = [header.Stream(block.size, 0, block.model, block.parameters) for block in blocks]
    while wrappers := [stream for stream in streams if stream.number == header.NUMBER]:
        yield (sections := [each for it in wrappers for each in header.read(it.parameters, it.length)])
        streams = [stream for section in sections for stream in (section.side, section.main)]


@pytest.mark.parametrize("name", SMALL)
def test_the_plain_decoders_decode(name):
    assert is_original(name, plainly_decoded(name)[0])


def test_the_archives_are_small_wrappers():
    assert sum(len(archive(name)) for name in NAMES) < MAX_BYTES
    assert all(list(sections_by_depth(name)) for name in NAMES)


@pytest.mark.parametrize("module", PLAIN_DECODERS, ids=lambda module: module.__name__)
def test_every_line_of_a_plain_decoder_runs(module):
    ran = {line for name in SMALL for file, line in plainly_decoded(name)[1] if file == module.__file__}
    assert not lines_of(compile(inspect.getsource(module), module.__file__, "exec")) - ran


def test_the_wrapper_is_covered():
    depths = [list(sections_by_depth(name)) for name in SMALL]
    sections = [section for levels in depths for level in levels for section in level]
    assert set(seen("decode")) == {header.PLAIN, header.PACKED}
    assert max(map(len, depths)) == header.MAX_DEPTH
    assert any(len(levels[0]) > 1 for levels in depths)
    assert {kind for section in sections for kind in section.extents} == set(Kind) == set(wrapper.TRANSFORMS)
    assert {section.side.length > 0 for section in sections} == BOTH
    assert {section.main.number for section in sections} > {0, 1, header.NUMBER}
    assert {section.side.number for section in sections} > {0, header.NUMBER}
    assert {len(stages) for stages in seen("undo_range")} >= {1, ranges.MAX_STAGES}


def test_png_is_covered():
    assert any(chunks.startswith(b"\0\0\0\0IDAT") for chunks in seen("undo_chunks"))
    assert {step for step, _ in seen("undo_filters")} == set(range(1, 9))
    assert any(step > width for step, width in seen("undo_filters"))
    forecasts = seen("forecast")
    assert {kind for kind, *_ in forecasts} == set(range(5))
    assert any(kind == 3 and left + above > 255 for kind, left, above, _ in forecasts)
    # Which of Paeth's three are nearest. Left and above alone cannot tie unless they are equal.
    distances = [
        [abs(left + above - corner - byte) for byte in (left, above, corner)]
        for kind, left, above, corner in forecasts
        if kind == 4 and len({left, above, corner}) == 3
    ]
    nearest = {tuple(place for place in range(3) if each[place] == min(each)) for each in distances}
    assert nearest == {(0,), (1,), (2,), (0, 2), (1, 2)}


def test_digits_are_covered():
    runs = seen("digits_of")
    assert {(run.alphabet, run.escapes) for run in runs} == set(itertools.product(range(4), range(4)))
    assert {len(run.data) % 3 for run in runs if run.alphabet >= 2} == {0, 1, 2}
    assert {(run.width > 0, run.indent > 0) for run in runs} == {(False, False), (True, False), (True, True)}
    assert {len(run.separator) for run in runs if run.width} >= {0, 1, 32}


def test_deflates_habits_are_covered():
    streams = seen("rebuild")
    efforts, reaches, hashes, shortest, only_near = map(set, zip(*(it.habits for it in streams), strict=True))
    assert (efforts, reaches) == (set(range(len(EFFORTS))), set(range(len(REACHES))))
    assert (hashes, shortest, only_near) == (set(range(MIN_HASH_BITS, FOUR_BYTES + 1)), {3, 4, 5, 6}, BOTH)
    far = {
        (near, taken)
        for near, least, (length, distance), taken in seen("Matcher.predict")
        if length == least and distance > 4096
    }
    assert far >= {(0, True), (1, False)}


def test_deflates_ranges_are_covered():
    streams = seen("rebuild")
    assert {it.lead.bit_length() - 1 for it in streams} > {0, 16}
    assert {it.window > 0 for it in streams} == {it.trailer for it in streams} == BOTH
    assert {it.final for it in streams} == BOTH
    # A last byte that is not full is padded, or left to the next range.
    assert {8 * it.size > len(it.text) for it in streams if len(it.text) % 8 and not it.trailer} == BOTH


def test_deflates_corrections_are_covered():
    flags, numbers = set(seen("Corrections.flag")), seen("Corrections.near")
    for name in ("to end", "final", "is last", "is literal", "in chain"):
        assert {value for (first, *_), value in flags if first == name} == BOTH, name
    situations = {name[0] for name, _ in flags if isinstance(name[0], tuple)}
    assert {(size, taken) for size, _, taken in situations} == {(0, False)} | {
        *itertools.product(range(1, 8), BOTH)
    }
    assert {far for _, far, _ in situations} == BOTH
    assert {name[1] for name, _ in flags if isinstance(name[0], tuple)} == set(itertools.product(BOTH, BOTH))
    assert {name[0] for name, _ in flags if name[1:2] == ("digits",)} >= {"rank", "distance"}
    corrected = {(name, value > expected) for name, value, expected in numbers if value != expected}
    upwards = {"padding", "new length", "spurned length", "unused length", "code count"}
    either_way = {"kind", "count", "other length", "length", "run kind", "run length", "precode length"}
    assert corrected >= {*itertools.product(upwards, [True]), *itertools.product(either_way, BOTH)}
    assert {value for name, value, _ in numbers if name == "kind"} == {0, 1, 2}
    assert {value for name, value, _ in numbers if name == "run kind"} == {15, 16, 17, 18}
    assert {expected for name, _, expected in numbers if name == "run kind"} == {15, 16, 17, 18}
    assert set(seen("huffman")) == set(itertools.product((7, 15), BOTH))  # whether depths were cut


def test_jpegs_frames_are_covered():
    markers, frames = zip(*seen("read_frame"), strict=True)
    assert set(markers) == {0xC0, 0xC1, 0xC2}
    assert {len(frame.names) for frame in frames} >= {1, 3, 4}
    assert any(len(set(frame.names)) < len(frame.names) for frame in frames)
    sampling = [factors for frame in frames for factors in frame.sampling]
    assert {H for H, _ in sampling} == {V for _, V in sampling} == {1, 2, 3, 4}
    steps = {step for tables in seen("read_segments") for table in tables.values() for step in table}
    assert min(steps) == 0 and max(steps) > 4096
    assert {max(unsent) for frame in frames for unsent in frame.unsent} >= {0, 1, 2, 13}


def test_jpegs_scans_are_covered():
    scans = seen("read_scan")
    bands = {(scan.first > 0, scan.last > 0, scan.high > 0) for scan in scans}
    assert bands == {(False, True, False), *((ac, ac, refining) for ac in BOTH for refining in BOTH)}
    assert {len(scan.members) for scan in scans} == {1, 2, 3, 4}
    assert {(scan.first > 0, scan.interval > 0) for scan in scans} == set(itertools.product(BOTH, BOTH))
    assert {is_cut for is_cut, _ in seen("write_scan")} == BOTH
    assert max(restarts for _, restarts in seen("write_scan")) > 8
    assert any(len(breaks) > 1 for breaks in seen("picture"))
    assert any(seen("Interval.block"))  # a run of several bands, as long as its table allows
    blocks = seen("Model.block")
    assert {extent for extent, _ in blocks} == set(range(15))
    assert {value for _, values in blocks for value in values.values()} >= {-16383, 16383}


def test_sequences_are_covered():
    efforts = list(zip(*seen("undo_sequences"), strict=True))
    bases, qualities, index_bits, word_lengths, sparseness = map(set, efforts)
    assert bases == set(range(LEAST.base_contexts, MOST.base_contexts + 1))
    assert qualities == set(range(LEAST.quality_contexts, MOST.quality_contexts + 1))
    assert sparseness == set(range(MOST.sparseness + 1))
    assert LEAST.index_bits in index_bits and word_lengths >= {LEAST.word_length, MOST.word_length}
    assert {short for _, short in seen("code_of")} > {0, 16}

    numbers = seen("Model.number")
    kinds, endings = ({n for *key, n in numbers if key[: len(its)] == its} for its in ([0], [1, 0]))
    assert (kinds, endings) == (set(range(5)), {0, 1, 2})
    assert {context for name, context, _ in numbers if name == 1} == set(range(5))
    assert {n >> 1 for name, _, n in numbers if name == 2} == set(range(5))  # the alphabets
    assert {(n.bit_length() + 3) // 4 for *_, n in numbers if n > 10} == {1, 2, 3, 4, 5}
    assert max(n for name, _, n in numbers if name == 5) > 63  # fields
    assert max(seen("Model.scores")) > 255

    alone, is_reversed, lengths = map(set, zip(*seen("Model.pair"), strict=True))
    assert alone == is_reversed == BOTH
    assert max(lengths) == 4095
