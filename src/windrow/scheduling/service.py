"""What a server does every second: queue what is due, and start what may start."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from windrow.flow.workspace import Workspace
from windrow.scheduling.queue import Ticket
from windrow.scheduling.schedules import Schedule, tick
from windrow.scheduling.store import transaction

_SECONDS = 1.0
_SILENT_SECONDS = 60.0
_BEAT_FILE = "serving"


@contextmanager
def serving(
    workspace: Workspace, dispatch: Callable[[Workspace], None], holds: Callable[[Schedule], bool]
) -> Iterator[None]:
    """Fire the schedules and `dispatch` the queue while the block lasts. Started runs go on after it."""
    stop, beat = threading.Event(), workspace.state / _BEAT_FILE

    def work() -> None:
        told = None
        while not stop.is_set():
            try:
                with suppress(FileNotFoundError):
                    beat.touch()
                tick(workspace, time.time(), holds)
                dispatch(workspace)
                told = None
            except Exception as error:  # a full disk, say, must not end the schedules for good
                if told != (told := f"{type(error).__name__}: {error}"):
                    print(told, file=sys.stderr, flush=True)
            stop.wait(_SECONDS)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(5)
        beat.unlink(missing_ok=True)


def adopt(workspace: Workspace) -> None:
    """Take on the schedules and queued runs of a workspace that was moved, copied or restored."""
    with transaction(workspace) as store:
        for ticket in store.all(Ticket):
            store.put(ticket.id, replace(ticket, stamp=workspace.stamp))
        for schedule in store.all(Schedule):
            store.put(schedule.name, replace(schedule, stamp=workspace.stamp))


def is_served(workspace: Workspace) -> bool:
    with suppress(FileNotFoundError):
        return time.time() < (workspace.state / _BEAT_FILE).stat().st_mtime + _SILENT_SECONDS
    return False
