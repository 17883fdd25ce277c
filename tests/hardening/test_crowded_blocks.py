"""Blocks that ask the planner for more pieces or larger recipes than a header or its memory holds."""

import random

import pytest
import samples
from fuzz_encoder import check_plan

from kkt_compress.encoder import levels, library, memory, planner
from kkt_compress.encoder.analysis import choice, segments
from kkt_compress.encoder.analysis.layouts import MAX_LAG, Family, Layout, Samples
from kkt_compress.models.mix import machine, pieces, presets
from kkt_compress.models.mix.recipe import Copy, Plan, Preset, SampleRecipe


def sample_recipes(plan):
    return [recipe for recipe in plan.recipes if isinstance(recipe, SampleRecipe)]


def cut_sound(copy_length, count):
    """Each copy costs four pieces: itself, the samples after it, and a few raw bytes on either side."""
    rng, sound = random.Random(0), samples.sound(1 << 18)
    gaps = (sound[4 * rng.randrange(1 << 15) + 2 :][:100] for _ in range(count))
    return sound + b"".join(
        sound[:copy_length] + rng.randbytes(1) + gap + rng.randbytes(1) + b"x" for gap in gaps
    )


def test_thousands_of_copies_that_end_inside_samples():
    check_plan(cut_sound(4101, 7900), level=7)
    plan = check_plan(cut_sound(4101, 3900), level=6)
    assert sample_recipes(plan)
    assert sum(isinstance(piece, Copy) for piece in plan.pieces) > 3800


def test_thousands_of_changes_of_kind():
    rng, letters = random.Random(0), bytes(b"ACGT"[byte % 4] for byte in range(256))
    parts = (rng.randbytes(20_480).translate(letters if number % 2 else None) for number in range(3200))
    assert len(check_plan(b"".join(parts), level=9).pieces) >= 3200


def wide_image(columns, rows):
    """Each row is the one above, with a little noise."""
    rng, noise_mask = random.Random(columns), int.from_bytes(b"\7" * columns)
    row, image = int.from_bytes(bytes(rng.choices(range(90, 170), k=columns))), bytearray()
    for _ in range(rows):
        more, less = (int.from_bytes(rng.randbytes(columns)) & noise_mask for _ in range(2))
        row = (row + more - less) % 256**columns
        image += row.to_bytes(columns)
    return image


def test_few_recipes_keep_long_rows():
    images = (wide_image(choice.LONG_ROW + 300 * number, 100) for number in range(1, 5))
    plan = check_plan(b"".join(images), level=6)
    assert sum(recipe.row > choice.LONG_ROW for recipe in sample_recipes(plan)) == choice.MAX_LONG_ROWS


@pytest.mark.parametrize("number", levels.LEVELS)
def test_the_largest_recipes_fit_the_memory_that_is_asked_for(number):
    size = levels.LEVELS[number].block_size
    level = levels.for_block(number, size)

    def pictures(row):
        forms = (
            Layout(Family.IMAGE, samples=Samples(1, 0, 0, 0, channels, row)) for channels in range(1, 17)
        )
        return [library.recipe_for(form, level) for form in forms]

    def largest(recipes):
        return max(recipes, key=lambda recipe: machine.memory(Plan(12, 8, (recipe,), ()), size))

    families = library.lines().keys() - {"image", "sound"}
    usual = largest([*pictures(choice.LONG_ROW), *(library.recipe_for(Layout(f), level) for f in families)])
    recipes = [largest(pictures(MAX_LAG + 12))] * choice.MAX_LONG_ROWS
    for preset in range(len(presets.PRESETS)):
        recipes.append(largest([usual, presets.recipe(Preset(preset, level.preset_size))]))
    recipes += [usual] * (segments.MAX_LAYOUTS - len(recipes))
    plan = Plan(level.table_bits, level.index_bits, tuple(recipes), ())
    assert machine.memory(plan, size) + 2 * size + pieces.SLACK <= memory.for_block(size, level)


@pytest.mark.parametrize("level", levels.LEVELS)
def test_a_presets_tables_fit_the_memory_that_is_asked_for(level):
    data = samples.prose(planner.MAX_PRESET)
    for size in (33_000, 44_000, 66_000, len(data)):
        assert check_plan(data[:size], level).recipes[0].preset


@pytest.mark.parametrize(("number", "megabytes"), [(1, 128), (6, 256), (9, 1000)])
def test_a_full_block_leaves_the_interpreter_room_within_the_levels_promise(number, megabytes):
    level = levels.LEVELS[number]
    assert level.block_size + memory.for_block(level.block_size, level) < (megabytes - 24) << 20
