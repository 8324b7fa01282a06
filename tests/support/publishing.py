"""Killing a run at a chosen moment of its work, such as between a write and its checkpoint."""

import os
import signal
import subprocess
import sys
from itertools import count
from unittest.mock import patch

import windrow
from windrow.engine.rerun.streamed_rows import StreamedRows
from windrow.engine.runtime.ledger import Ledger
from windrow.engine.runtime.stages.operators import WriterStage
from windrow.steps.sinks._database import ReceiptWriter
from windrow.steps.sinks._file_appender import Journal
from windrow.tables.files import moving

# The process dies just after the nth call of one of these.
MOMENTS = {
    "checkpoint": (Ledger, "commit"),
    "write": (WriterStage, "_process"),
    "offer": (StreamedRows, "offer"),
    "commit": (ReceiptWriter, "settle"),
    "delivery": (WriterStage, "deliver"),
    "append": (Journal, "_add"),
    "copy": (moving, "put_in_place"),
    "removal": (moving, "delete"),
}


def killed(flow, moment, nth, command="run"):
    """Run, resume or accept in batches of 5 rows, in a process of its own. Tells whether it was killed."""
    arguments = [sys.executable, "-P", __file__, flow, moment, str(nth), command]
    child = subprocess.run(arguments, capture_output=True, encoding="utf-8")
    assert not child.stderr, child.stderr
    return child.returncode != 0


def _work(flow, moment, nth, command):
    owner, name = MOMENTS[moment]
    real, calls = getattr(owner, name), count(1)

    def fatal(*arguments, **options):
        result = real(*arguments, **options)
        if next(calls) == int(nth):
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return result

    with patch.object(owner, name, fatal):
        if command == "accept":
            windrow.accept(flow, yes=True)
        else:
            windrow.run(flow, resume=command == "resume", batch_rows=5)


if __name__ == "__main__":
    _work(*sys.argv[1:])
