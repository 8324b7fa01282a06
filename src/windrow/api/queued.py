"""The process that takes one ticket from the queue and does what it says."""

import os
import sys
import traceback
from pathlib import Path

from filelock import FileLock

from windrow.engine.config import read_config
from windrow.engine.history.folders import Busy, Launch
from windrow.engine.history.summary import CANCEL, Journal, read_summary
from windrow.errors import WindrowError
from windrow.flow.workspace import Workspace
from windrow.scheduling.queue import Ticket, dispatch, retire
from windrow.scheduling.store import transaction

_LOGGED_OUTPUT = 20_000


def main(workspace: Workspace, id: str) -> None:
    with transaction(workspace) as store:
        ticket = store.get(Ticket, id)
        if ticket is None or ticket.state not in ("launched", "queued"):
            return
        lock = FileLock(ticket.file(workspace, "lock"))
        lock.acquire()
        ticket.state, ticket.process = "taken", os.getpid()
        store.put(id, ticket)
    problem, put_back = "", False
    try:
        put_back = not _work(ticket, workspace)
    except (WindrowError, OSError) as error:
        problem = str(error)
    except Exception:
        problem = traceback.format_exc(limit=-3)
    _log_output(ticket, workspace)
    with transaction(workspace) as store:
        lock.release()
        stop = ticket.file(workspace, "stop")
        ticket.state = (
            "queued" if not stop.exists() else "cancelled" if stop.read_text("utf-8") == CANCEL else "paused"
        )
        current = store.get(Ticket, id)
        if current and current.process == os.getpid():  # else it was queued anew meanwhile
            retire(store, ticket, workspace, problem)
            if put_back:
                store.put(id, ticket)
    dispatch(workspace)
    if problem:
        from windrow.scheduling.alerts import alerts_of

        alerts = alerts_of(ticket.flow, ticket.params, ticket.alerts, workspace, also_own=True)
        alerts.ended(ticket.info(workspace))


def _work(ticket: Ticket, workspace: Workspace) -> bool:
    """Whether the run began."""
    from windrow.api.history import given_params, locate
    from windrow.api.jobs import setup
    from windrow.engine.graph.build import build_graph
    from windrow.engine.rerun.reruns import rerun
    from windrow.engine.runtime.stages.base import Settings
    from windrow.jobs.runner import run_file
    from windrow.scheduling.alerts import alerts_of

    around = setup(workspace, Settings(broker=read_config(workspace).broker or None, full=ticket.full))
    launch = Launch(ticket.id, ticket.by, (ticket.file(workspace, "stop"),))
    params, base = ticket.params, None
    if ticket.action != "run":
        base = locate(ticket.base or ticket.id, workspace.folder).folder
        params = given_params(base)
    source = around.load(workspace.folder / ticket.flow, params)
    if launch.stop_files[0].exists():
        return False
    try:
        if base and ticket.action != "resume":
            graph = build_graph(source, params, workspace)
            result = rerun(graph, base, ticket.action, around.settings, None, launch)
        else:
            result = run_file(source, params, around, resume=base is not None, progress=None, launch=launch)
    except Busy:
        return False
    if ticket.alerts and (info := read_summary(result.folder)):
        alerts = alerts_of(ticket.flow, ticket.params, ticket.alerts, workspace)
        alerts.log = Journal(result.folder, info).log
        alerts.ended(info)
    return True


def _log_output(ticket: Ticket, workspace: Workspace) -> None:
    """What scripts printed."""
    sys.stdout.flush()
    folder, output = ticket.run_folder(workspace), ticket.file(workspace, "out")
    if folder and output.exists() and (info := read_summary(folder)):
        with output.open("rb") as file:
            file.seek(max(0, output.stat().st_size - _LOGGED_OUTPUT))
            if text := file.read().decode("utf-8", "replace").strip():
                Journal(folder, info).log(text)


if __name__ == "__main__":
    main(Workspace(Path(sys.argv[1])), sys.argv[2])
