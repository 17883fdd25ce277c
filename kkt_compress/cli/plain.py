"""Parsing a correct command line of short options, without click, whose import is half of start-up."""

import getopt
import os
from typing import Any

from .options import FLAGS

SHORT = {name: flag for flag in FLAGS for name in flag.names if len(name) == len("-x")}


def parse_plain(arguments: list[str]) -> dict[str, Any] | None:
    """What click would give, or None if this is a case for click: a long option, a mistake, or completion."""
    if any(name.endswith("_COMPLETE") or name == "POSIXLY_CORRECT" for name in os.environ):
        return None
    letters = "".join(name[1] + ":" * ("metavar" in flag.details) for name, flag in SHORT.items())
    given = {flag.variable: flag.default for flag in FLAGS}
    try:
        pairs, files = getopt.gnu_getopt(arguments, letters)
        for name, text in pairs:
            variable, details = SHORT[name].variable, SHORT[name].details
            if "metavar" in details:
                given[variable] = details.get("type", str)(text)
            else:
                given[variable] = (
                    given[variable] + 1 if "count" in details else details.get("flag_value", True)
                )
    except (getopt.GetoptError, ValueError):
        return None
    return given | {"files": tuple(files)}
