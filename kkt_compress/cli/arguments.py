"""Telling options from operands as getopt_long does, with each option kept as it was typed."""

import itertools
from collections.abc import Collection
from typing import NamedTuple

from .options import UsageError


class Given(NamedTuple):
    """A long option, or a cluster of short ones such as -ine."""

    names: list[str]
    value: str | None  # of the last name
    words: list[str]


def split(
    arguments: list[str], valued: Collection[str], flags: Collection[str] = ()
) -> tuple[list[Given], list[str]]:
    """The options and the operands. `valued` options need a value.

    An abbreviation of one of those or of `flags` is named in full. Any other option is taken to be a flag.
    """
    options: list[Given] = []
    operands: list[str] = []
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            operands.extend(rest)
        elif word == "-" or not word.startswith("-"):
            operands.append(word)
        else:
            names, value = _long(word, [*valued, *flags]) if word[1] == "-" else _cluster(word, valued)
            words = [word]
            if value is None and names[-1] in valued:
                if (value := next(rest, None)) is None:
                    raise UsageError(f"{names[-1]} needs a value")
                words.append(value)
            options.append(Given(names, value, words))
    return options, operands


def _long(word: str, known: list[str]) -> tuple[list[str], str | None]:
    name, equals, value = word.partition("=")
    meanings = [full for full in known if full.startswith(name)]
    return meanings if len(meanings) == 1 else [name], value if equals else None


def _cluster(word: str, valued: Collection[str]) -> tuple[list[str], str | None]:
    names = [f"-{letter}" for letter in word[1:]]
    count = len(list(itertools.takewhile(lambda name: name not in valued, names))) + 1
    return names[:count], word[count + 1 :] or None
