"""A live line of progress under the cell, when a run is started from a notebook."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from windrow.engine.runtime.progress import Progress, Report

_QUIET_SECONDS = 1.0  # a short run shows nothing


@contextmanager
def shown(progress: Report) -> Iterator[Report]:
    """The caller's own `progress`, or else the notebook's, whose line goes when the block ends."""
    ipython = sys.modules.get("IPython")
    if progress or not (ipython and hasattr(ipython.get_ipython(), "kernel")):
        yield progress
        return
    line: Any = None

    def report(now: Progress) -> None:
        nonlocal line
        content = {"text/plain": str(now)}
        if line:
            line.update(content, raw=True)
        elif now.seconds >= _QUIET_SECONDS:
            line = ipython.display.display(content, raw=True, display_id=True)

    try:
        yield report
    finally:
        if line:
            line.update({"text/plain": ""}, raw=True)
