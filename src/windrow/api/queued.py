"""Moving the queue. Each ticket gets a process that runs this module, and does what the ticket says."""

import os
import subprocess
import sys
import tempfile
import traceback
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from windrow.engine.config import read_config
from windrow.engine.history.folders import Busy, Launch
from windrow.engine.history.listing import find_run, flow_folders
from windrow.engine.history.states import ACTIVE
from windrow.engine.history.stopping import requested_stop
from windrow.engine.history.summary import Journal, RunInfo, read_summary
from windrow.errors import WindrowError
from windrow.flow.own_process import start_quickly
from windrow.flow.workspace import Workspace
from windrow.language import speaking, tr, zone
from windrow.scheduling.backfills import go_on_after
from windrow.scheduling.queue import DETACHED, Ticket, claim_due, retire, sweep
from windrow.scheduling.store import transaction

if TYPE_CHECKING:
    from windrow.engine.history.result import Result
    from windrow.engine.runtime.progress import Report

_LOGGED_OUTPUT = 20_000
_children: list[subprocess.Popen[bytes]] = []


def dispatch(workspace: Workspace) -> None:
    """Start what may start. Whoever adds or ends a run calls this, so the queue moves with no server."""
    _children[:] = [child for child in _children if child.poll() is None]
    with transaction(workspace) as store:
        dead = list(sweep(store, workspace))
        due = claim_due(store, workspace)
    for ticket in due:
        _launch(ticket, workspace)
    for ticket, info in dead:
        _alert_in_its_place(ticket, info, workspace)


def _launch(ticket: Ticket, workspace: Workspace) -> None:
    folder = ticket.file(workspace, "lock").parent
    folder.mkdir(exist_ok=True)
    # The process reads its own output back. The system removes the file when it ends, however it ends.
    with tempfile.TemporaryFile(dir=folder) as file:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", __spec__.name, str(workspace.folder), ticket.id],
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            cwd=workspace.folder,
            env={
                **os.environ,
                "WINDROW_LANG": ticket.language,
                "PYTHONIOENCODING": "utf-8",
            },
            **DETACHED,
        )
    _children.append(child)


def _alert_in_its_place(ticket: Ticket, info: RunInfo, workspace: Workspace) -> None:
    """Send the alerts of a run that died or could not start, those in a job's own file included."""
    from windrow.scheduling.alerts import alerts_of

    with speaking(ticket.language, ticket.zone):
        alerts_of(ticket, workspace, also_own=True).ended(info)


def main(workspace: Workspace, id: str) -> None:
    with transaction(workspace) as store:
        ticket = store.get(Ticket, id)
        if ticket is None or ticket.taken or ticket.state not in ACTIVE:
            return
        lock = FileLock(ticket.file(workspace, "lock"))
        lock.acquire()
        ticket.state, ticket.process = "running", os.getpid()
        store.put(id, ticket)
    zone.set(ticket.zone)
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
        ticket.state = requested_stop(ticket.file(workspace, "stop")) or "queued"
        current = store.get(Ticket, id)
        if current and current.process == os.getpid():  # else it was queued anew meanwhile
            retire(store, ticket, workspace, problem)
            if put_back:
                store.put(id, ticket)
            else:
                go_on_after(ticket, store, workspace)
    dispatch(workspace)
    if problem:
        _alert_in_its_place(ticket, ticket.info(workspace), workspace)


def _work(ticket: Ticket, workspace: Workspace) -> bool:
    """Do what the ticket says. False if the run did not begin, as it was stopped or its flow is busy."""
    from windrow.scheduling.alerts import alerts_of

    try:
        result = perform(ticket, workspace, Launch(ticket.id, ticket.by, (ticket.file(workspace, "stop"),)))
    except Busy:
        return False
    if result and ticket.alerts and (info := read_summary(result.folder)):
        alerts = alerts_of(ticket, workspace)
        alerts.log = Journal(result.folder, info).log
        alerts.ended(info)
    return result is not None


def perform(
    ticket: Ticket, workspace: Workspace, launch: Launch, progress: "Report" = None
) -> "Result | None":
    """Run a ticket in this process. None if it was stopped before it began. Raises Busy."""
    from windrow.api.jobs import setup
    from windrow.api.nested import run_nested
    from windrow.engine.graph.build import build_graph
    from windrow.engine.rerun.reruns import rerun
    from windrow.engine.runtime.stages.base import Settings
    from windrow.jobs.runner import run_file

    broker = read_config(workspace).broker or None
    due = datetime.fromisoformat(ticket.due) if ticket.due else None
    around = setup(workspace, Settings(broker=broker, full=ticket.full, run_file=run_nested), due)
    params, base = ticket.params, None
    if ticket.action != "run":
        id = ticket.base or ticket.id
        if (base := find_run(flow_folders(workspace), id)) is None:
            raise WindrowError(tr(f"Run {id} is no longer kept.", f"运行 {id} 的记录已不再保留。"))
        params = record.params if (record := base.record()) else {}
    source = around.load(workspace.folder / ticket.flow, params)
    if any(file.exists() for file in launch.stop_files):
        return None
    if base and ticket.action != "resume":
        graph = build_graph(source, params, workspace)
        return rerun(graph, base, ticket.action, around.settings, progress, launch)
    return run_file(source, params, around, resume=base is not None, progress=progress, launch=launch)


def _log_output(ticket: Ticket, workspace: Workspace) -> None:
    """Copy the end of what the run's scripts printed into its log."""
    sys.stdout.flush()
    if (run := ticket.run(workspace)) and (info := run.info()):
        with open(sys.stdout.fileno(), "rb", closefd=False) as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _LOGGED_OUTPUT))
            if text := file.read().decode("utf-8", "replace").strip():
                Journal(run.folder, info).log(text)


if __name__ == "__main__":
    start_quickly()
    main(Workspace(Path(sys.argv[1])), sys.argv[2])
