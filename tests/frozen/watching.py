"""Finds out which branches a plain decoder takes."""

import sys
from types import SimpleNamespace


def watched(branches, call):
    """The result of `call`, and all that `branches[function]` yields from that function's variables."""
    by_code, taken = {function.__code__: each for function, each in branches.items()}, set()

    def on_return(frame, event, _):
        if event == "return":
            taken.update(by_code[frame.f_code](SimpleNamespace(**frame.f_locals)))
        return on_return

    def on_call(frame, *_):
        frame.f_trace_lines = False
        return on_return if frame.f_code in by_code else None

    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        return call(), taken
    finally:
        sys.settrace(before)
