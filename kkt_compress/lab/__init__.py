"""The `kkt-lab` command: benchmarks, and the theory on real data.

Each verb's module measures a *report*, a dictionary that JSON can hold, and has a `table` that words it. The
module of the same name in `charts` draws it. Neither measures anything, so a saved report can be shown again.
"""

from ..cli import exit_if_unsupported

exit_if_unsupported("kkt-lab")
