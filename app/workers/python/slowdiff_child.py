"""What multiprocessing runs to make the __main__ of a child that is not forked.

It costs nothing until the child asks for something that the user's code has defined.
"""

import os


def __getattr__(name: str) -> object:
    setup, stmt = os.environ.get("SLOWDIFF_SETUP", ""), os.environ.get("SLOWDIFF_STMT", "")
    if name.endswith("__") or name not in setup + stmt:
        raise AttributeError(name)
    import slowdiff_main

    return getattr(slowdiff_main.rebuild_main(setup, stmt), name)
