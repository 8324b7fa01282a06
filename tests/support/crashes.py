"""Crashes just before or after a checkpoint, which a timed kill would hardly ever hit."""

import os
import subprocess
import sys
from random import Random
from unittest.mock import patch

import windrow
from windrow.engine.runtime.coordinator import Coordinator
from windrow.engine.runtime.ledger import Ledger

_KILLED = 9


def run_with_crashes(flow, seed, crashes, *, hard=False):
    """A `hard` crash ends a process of its own, and closes nothing. The others are a second Ctrl-C."""
    for attempt in range(seed, seed + crashes):
        if _crash(flow, attempt, hard):
            break
    return windrow.run(flow, resume=True, keep_rows=True)


def crash_once(flow, seed, *, hard):
    """Start a run and crash it. Tells whether it came to an end first."""
    _crash(flow, seed, hard)
    return any(run.state in ("complete", "incomplete", "failed") for run in windrow.runs(flow))


def _crash(flow, seed, hard):
    if not hard:
        return _attempt(flow, seed, _interrupt)
    child = subprocess.run([sys.executable, "-P", __file__, flow, str(seed)], capture_output=True)
    assert child.returncode in (0, _KILLED), child.stderr.decode()
    return child.returncode == 0


def _interrupt():
    raise KeyboardInterrupt


def _attempt(flow, seed, crash):
    """Checkpoints and requests to stop fall at random. Tells whether the run came to an end."""
    pick, commit, due = Random(seed), Ledger.commit, Coordinator._commit_due
    moments = iter([False] * pick.randint(2, 15) + [True])

    def risky_commit(ledger):
        if next(moments, False):
            crash()
        commit(ledger)
        if next(moments, False):
            crash()

    def random_due(coordinator, now, progressed):
        coordinator.run.stopping |= progressed and pick.random() < 0.02
        return due(coordinator, now, progressed) or (progressed and pick.random() < 0.4)

    with patch.object(Ledger, "commit", risky_commit), patch.object(Coordinator, "_commit_due", random_due):
        try:
            windrow.run(flow, resume=True, keep_rows=True, batch_rows=pick.choice([1, 2, 5]))
        except KeyboardInterrupt:
            return False
        except windrow.RunError as error:
            if error.result.status == "interrupted":
                return False
            assert "fault in Windrow" not in str(error)
    return True


if __name__ == "__main__":
    sys.exit(0 if _attempt(sys.argv[1], int(sys.argv[2]), lambda: os._exit(_KILLED)) else _KILLED)
