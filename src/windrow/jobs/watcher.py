"""A small process that outlives a job's own, to send the alert that a killed job cannot."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from windrow.scheduling.alerts import Alerts

_PATIENCE_SECONDS = 10.0


@contextmanager
def alert_if_killed(run: Path, alerts: "Alerts") -> Iterator[None]:
    """If this process dies inside the block, another one sends the run's "interrupted" alert."""
    from windrow.language import language
    from windrow.scheduling.queue import DETACHED

    recipients = [
        each.model_dump(include={"to", "secret", "repeat"})
        for each in alerts.recipients
        if "interrupted" in each.on
    ]
    if not recipients:
        yield
        return
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "WINDROW_LANG": language.get()},
        **DETACHED,
    ) as watcher:
        assert watcher.stdin
        # Addresses hold secrets, so they stay off the command line.
        watcher.stdin.write(
            json.dumps([str(run), str(alerts.workspace.folder), alerts.name, recipients]).encode()
        )
        watcher.stdin.flush()
        yield
        watcher.kill()


def _watch() -> None:
    """Wait for the job's process to die, which closes the pipe, then alert. The imports wait too."""
    run, workspace, name, recipients = json.loads(sys.stdin.buffer.read())
    from windrow.engine.history.summary import Journal, read_summary
    from windrow.flow.workspace import Workspace
    from windrow.scheduling.alerts import Alerts, Recipient

    # The system may free the run's lock a moment after it has closed the pipe.
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (info := read_summary(Path(run))) and info.state == "running" and time.monotonic() < deadline:
        time.sleep(0.1)
    if info and info.state == "interrupted":
        alerts = Alerts(name, [Recipient(**each) for each in recipients], Workspace(Path(workspace)))
        alerts.log = Journal(Path(run), info).log
        alerts.ended(info)


if __name__ == "__main__":
    _watch()
