"""What each level spends."""

from typing import NamedTuple

from ..models.base import Settings

KIB, MIB = 1 << 10, 1 << 20


class Level(NamedTuple):
    block_size: int
    tier: int  # of the library
    table_bits: int  # tables that outgrow the processor's cache cost more time than another context
    index_bits: int
    sure: int  # see ByteRecipe
    preset_size: int
    windows: int  # this and the next three: see SampleRecipe
    train_bits: int
    solve_interval: int
    retention: int  # a forecast that is fitted seldom must forget more each time
    token_level: int  # see `tokens.levels`
    binary_sure: int = 0  # at least, where the bytes are not text: flags cost less of their size
    grain: int = 64 * KIB  # the fewest bytes that are given one layout
    code_share: int = 85  # a symbol code costs a little size, so it must cut the nibbles to this percentage


LEVELS = {
    1: Level(
        block_size=8 * MIB,
        tier=0,
        table_bits=21,
        index_bits=17,
        sure=600,
        preset_size=1,
        windows=2,
        train_bits=4,
        solve_interval=256,
        retention=160,
        token_level=1,
        grain=256 * KIB,
    ),
    2: Level(
        block_size=8 * MIB,
        tier=1,
        table_bits=22,
        index_bits=18,
        sure=400,
        preset_size=3,
        windows=3,
        train_bits=3,
        solve_interval=128,
        retention=192,
        token_level=2,
        grain=128 * KIB,
    ),
    3: Level(
        block_size=16 * MIB,
        tier=2,
        table_bits=23,
        index_bits=19,
        sure=200,
        preset_size=4,
        windows=3,
        train_bits=3,
        solve_interval=128,
        retention=192,
        token_level=3,
        grain=128 * KIB,
    ),
    4: Level(
        block_size=16 * MIB,
        tier=3,
        table_bits=23,
        index_bits=20,
        sure=128,
        preset_size=5,
        windows=4,
        train_bits=3,
        solve_interval=128,
        retention=192,
        token_level=4,
    ),
    5: Level(
        block_size=16 * MIB,
        tier=4,
        table_bits=23,
        index_bits=20,
        sure=96,
        preset_size=6,
        windows=4,
        train_bits=2,
        solve_interval=128,
        retention=208,
        token_level=5,
        binary_sure=128,
    ),
    6: Level(
        block_size=16 * MIB,
        tier=4,
        table_bits=24,
        index_bits=20,
        sure=40,
        preset_size=8,
        windows=6,
        train_bits=2,
        solve_interval=64,
        retention=224,
        token_level=6,
        binary_sure=128,
    ),
    7: Level(
        block_size=32 * MIB,
        tier=5,
        table_bits=26,
        index_bits=22,
        sure=16,
        preset_size=10,
        windows=6,
        train_bits=1,
        solve_interval=64,
        retention=224,
        token_level=7,
        code_share=75,
    ),
    8: Level(
        block_size=32 * MIB,
        tier=6,
        table_bits=27,
        index_bits=22,
        sure=4,
        preset_size=12,
        windows=8,
        train_bits=1,
        solve_interval=64,
        retention=224,
        token_level=8,
        code_share=70,
    ),
    9: Level(
        block_size=64 * MIB,
        tier=7,
        table_bits=29,
        index_bits=24,
        sure=1,
        preset_size=15,
        windows=8,
        train_bits=0,
        solve_interval=32,
        retention=224,
        token_level=9,
        code_share=64,
    ),
}

MIN_TOKENISED = 160 * KIB  # bytes of text that pay for a vocabulary
DEFAULT, SHORT_BLOCK = Settings().level, MIB
TINY_BLOCK, TINY_PRESET = 8 * KIB, 5
TABLE_BITS_BESIDE_TOKENS = 28
SHORT_WINDOWS = 4  # at the default; more taps take longer to learn than a short signal lasts
TRIAL_LEVEL = 3


def for_block(number: int, size: int) -> Level:
    """From the default up, a short block gets the next level's contexts, since start-up outweighs their time.

    Tiny ones come by the thousand, and have too few bytes to teach many contexts.
    """
    level = LEVELS[number] if size > SHORT_BLOCK else LEVELS[number]._replace(binary_sure=0)
    if number <= DEFAULT and size <= TINY_BLOCK:
        windows = min(level.windows, SHORT_WINDOWS)
        return level._replace(
            tier=max(level.tier, 1), windows=windows, preset_size=min(number + 1, TINY_PRESET)
        )
    if number >= DEFAULT and size <= SHORT_BLOCK:
        above = LEVELS[min(number + 1, max(LEVELS))]
        windows = SHORT_WINDOWS if number == DEFAULT else level.windows
        return level._replace(tier=above.tier, token_level=above.token_level, windows=windows)
    return level


def beside_tokens(level: Level) -> Level:
    """For the rest of a block whose text is tokens, which have slots of their own."""
    return level._replace(table_bits=min(level.table_bits, TABLE_BITS_BESIDE_TOKENS))


def for_trials(level: Level) -> Level:
    """A cheap level that ranks layouts as `level` would, on the same kernels."""
    return min(level, LEVELS[TRIAL_LEVEL], key=lambda candidate: candidate.tier)
