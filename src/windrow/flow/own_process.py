"""Settings for a process that is Windrow's own. A program that imports Windrow keeps those that it has."""

import atexit
import gc
import os


def start_quickly() -> None:
    # Imports make little garbage, and the last collection at exit would only free what the system frees.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # Else pydantic reads the list of entry points of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
