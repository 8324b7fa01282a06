"""Starting the Python processes that work for this one."""

import os
import subprocess
import sys
from collections.abc import Mapping

# Ctrl-C reaches the whole terminal, and it is the parent's to act on.
_DEAF = "import signal; signal.signal(2, signal.SIG_IGN); "


def python_process(
    code: str, *arguments: str, env: Mapping[str, str] = os.environ
) -> "subprocess.Popen[bytes]":
    """One that runs `code` with our imports, and has pipes for its input and output."""
    return subprocess.Popen(
        # -P keeps the user's folder from shadowing our imports.
        [sys.executable, "-P", "-c", _DEAF + code, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**env, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
