"""Starts the Python worker. This file must parse in any Python, however old."""

import os
import sys

if sys.version_info[:2] < (3, 8):
    REASON = (
        sys.executable + " is Python " + ".".join(map(str, sys.version_info[:3])) + ", and a "
        'statement needs 3.8 or later; name a newer "interpreter", or time a command that runs '
        "this one with -c"
    )
    os.write(4, ("fail " + REASON.replace("%", "%25").replace(" ", "%20") + "\n").encode())
    sys.exit(1)

if __name__ == "__main__":
    # Python has put this folder first, unless PYTHONSAFEPATH is set. With it, the user's folder
    # must not hide an installed module either, so it comes after them.
    is_safe = getattr(sys.flags, "safe_path", False)
    if not is_safe:
        del sys.path[0]
    sys.path.append(os.path.dirname(__file__))
    import slowdiff_worker

    sys.path.insert(-1 if is_safe else 0, os.getcwd())
    sys.exit(slowdiff_worker.main())
