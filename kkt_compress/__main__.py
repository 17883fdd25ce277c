"""`python -m kkt_compress` is `kkt`."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the current folder first on the path, where a user's `random.py` would replace Python's.
    if not sys.flags.safe_path and os.path.exists(os.curdir) and os.path.samefile(sys.path[0], os.curdir):
        del sys.path[0]

    from .cli import kkt

    kkt()
