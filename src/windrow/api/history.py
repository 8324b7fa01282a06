"""Listing a workspace's runs, queueing them, and stopping them.

A run is named by its id or, for a flow's latest, by the flow's file.
"""

import os
import re
import shutil
import signal
import time
from collections.abc import Mapping
from contextlib import closing, nullcontext, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from windrow.engine.history.folders import LEDGER_FILE, STORED_FOLDER, History, place_of, read_record, trim
from windrow.engine.history.summary import (
    CANCEL,
    FINISHED,
    LOG_FILE,
    STATES,
    STOP_FILE,
    RunInfo,
    read_summary,
    short_id,
)
from windrow.errors import FlowError, WindrowError
from windrow.flow.document import Flow
from windrow.flow.values import from_wire
from windrow.flow.workspace import Workspace, open_workspace, write_atomically
from windrow.language import tr
from windrow.scheduling.queue import Action, Ticket, dispatch, retire, turns
from windrow.scheduling.schedules import Schedule
from windrow.scheduling.store import transaction

if TYPE_CHECKING:
    from windrow.engine.history.result import Result
    from windrow.engine.runtime.ledger import Failure

Folder = str | Path | None
Named = str | Path | Flow
_ID = re.compile(r"(?:\d+-\d{8}-)?[0-9a-f]{8}")
_POLL_SECONDS = 0.1


class NoSuchRun(FlowError):
    pass


class Located(NamedTuple):
    workspace: Workspace
    folder: Path
    info: RunInfo

    @property
    def flow(self) -> Path:
        return self.workspace.folder / self.info.flow


def runs(flow: Named | None = None, *, workspace: Folder = None) -> list[RunInfo]:
    """The runs of a flow or job, or of the whole workspace, queued ones included. Newest first."""
    space = workspace_of(flow, workspace)
    place = flow and place_of(Path(flow), space)
    # Tickets first: one that becomes a run meanwhile is then found among the runs.
    with transaction(space) as store:
        queued = [
            each.info(space, waits) for each, waits in turns(store, space) if place in (None, each.flow)
        ]
    folders = History(Flow("", Path(flow)), space).runs() if flow else space.state.glob("runs/*/[0-9]*")
    found = {info.id: info for info in (*map(read_summary, folders), *queued) if info}
    return sorted(found.values(), key=lambda info: datetime.fromisoformat(info.started), reverse=True)


def run_info(run: Named, *, workspace: Folder = None) -> RunInfo:
    """For a flow, the run that is under way, or else the latest."""
    space = workspace_of(run, workspace)
    name = run if is_id(run) else place_of(Path(run), space)
    with transaction(space) as store:
        found = [
            each.info(space, waits) for each, waits in turns(store, space) if name in (each.id, each.flow)
        ]
    try:
        found.append(locate(run, workspace).info)
    except NoSuchRun:
        if not found:
            raise
    if found[0].id == found[-1].id:
        return found[0]
    return max(found, key=lambda info: (info.state == "running", datetime.fromisoformat(info.started)))


def locate(run: Named, workspace: Folder = None, *, finished: bool = False) -> Located:
    """A run that has begun. With `finished`, a flow's unfinished reruns are passed over."""
    space = workspace_of(run, workspace)
    if is_id(run):
        folders = list(space.state.glob(f"runs/*/*-{short_id(str(run))}"))
    else:
        folders = History(Flow("", Path(run)), space).runs()[::-1]
    for folder in folders:
        info = read_summary(folder)
        if info and not (finished and info.origin and info.state not in FINISHED and not is_id(run)):
            return Located(space, folder, info)
    name = os.fspath(run)
    raise NoSuchRun(
        tr(f'{space.folder} has no run of "{name}".', f"{space.folder} 中没有“{name}”的运行记录。")
    )


def result_of(run: Named, *, workspace: Folder = None) -> "Result":
    """An ended run's counts for each step, rows and failed rows."""
    from windrow.engine.history.result import Result
    from windrow.jobs.result import JobResult

    _, folder, info = locate(run, workspace)
    record = read_record(folder) or {}
    if "result" not in record or record["status"] == "running":
        state = STATES[info.state]
        raise WindrowError(
            tr(f"Run {info.id} has no result: it is {state}.", f"运行 {info.id} 没有结果：{state}。")
        )
    return (JobResult if info.kind == "job" else Result).from_json(record["result"], folder)


def failures_of(run: Named, *, limit: int = -1, workspace: Folder = None) -> "list[Failure]":
    """A run's failed rows so far, whether or not it has ended."""
    from windrow.engine.runtime.ledger import Ledger

    with closing(Ledger(locate(run, workspace).folder / LEDGER_FILE)) as ledger:
        return list(ledger.failures(limit))


def run_log(run: Named, *, workspace: Folder = None) -> str:
    return (locate(run, workspace).folder / LOG_FILE).read_text("utf-8", errors="replace")


def run_source(run: Named, *, workspace: Folder = None) -> str:
    """The text of the flow or job as the run had it."""
    return str((read_record(locate(run, workspace).folder) or {}).get("flow", ""))


def given_params(folder: Path) -> dict[str, str]:
    return dict(from_wire((read_record(folder) or {}).get("given", {})))


def submit(
    flow: Named,
    params: Mapping[str, Any] | None = None,
    *,
    full: bool = False,
    by: str = "",
    workspace: Folder = None,
) -> RunInfo:
    """Queue a run of a flow or job, and return at once. It goes on after this process has ended."""
    space = workspace_of(flow, workspace)
    (flow if isinstance(flow, Flow) else Flow.load(flow)).require_saved()
    return _queue(Ticket(place_of(Path(flow), space), as_texts(params), by=by, full=full), space)


def submit_again(run: Named, action: Action, *, by: str = "", workspace: Folder = None) -> RunInfo:
    """Queue a run's resumption or retry, or the loading of its replay."""
    space, info = workspace_of(run, workspace), run_info(run, workspace=workspace)
    if action != "resume":
        if info.state not in FINISHED or info.kind == "job":
            raise _refusal(
                info, tr("Only a finished run of a flow can be done again.", "只有已结束的流程运行才能重做。")
            )
        return _queue(Ticket(info.flow, action=action, base=info.id, by=by), space)
    if info.state in (*FINISHED, "running", "queued") and not (
        info.kind == "job" and info.state == "incomplete"
    ):
        raise _refusal(info, tr("There is nothing to resume.", "没有可继续的内容。"))
    with transaction(space) as store:
        ticket, timed = store.get(Ticket, info.id), store.get(Schedule, info.by.removeprefix("schedule "))
    if ticket is None or ticket.run_folder(space):
        if (latest := locate(space.folder / info.flow, space.folder).info.id) != info.id:
            raise _refusal(info, tr(f"Run {latest} has taken its place.", f"它已被运行 {latest} 取代。"))
        ticket = Ticket(
            info.flow, action="resume", by=info.by, id=info.id, alerts=timed.alerts if timed else []
        )
    ticket.state, ticket.problem = "queued", ""
    return _queue(ticket, space)


def resume(run: Named, *, workspace: Folder = None) -> RunInfo:
    """Queue a paused, cancelled, interrupted or failed run again. It goes on from where it was."""
    return submit_again(run, "resume", workspace=workspace)


def pause(run: Named, *, workspace: Folder = None) -> None:
    """Stop a queued or running run, which takes a few seconds. Schedules of its flow wait for it."""
    _stop(run, workspace, "")


def cancel(run: Named, *, force: bool = False, workspace: Folder = None) -> None:
    """Stop a run and let the next take its place. What it did is kept. `force` kills its process."""
    info = _stop(run, workspace, CANCEL)
    if force and info.state == "running" and info.process and not info.by.startswith("job "):
        with suppress(OSError):  # it may just have ended
            os.kill(info.process, getattr(signal, "SIGKILL", signal.SIGTERM))
    dispatch(workspace_of(run, workspace))


def wait(run: Named, *, seconds: float | None = None, workspace: Folder = None) -> RunInfo:
    """Until the run is neither queued nor running, or for that long at most."""
    space, begun = workspace_of(run, workspace), time.monotonic()
    info = run_info(run, workspace=workspace)
    while info.state in ("queued", "running") and (seconds is None or time.monotonic() < begun + seconds):
        time.sleep(_POLL_SECONDS)
        if info.state == "queued":
            dispatch(space)
        info = run_info(info.id, workspace=space.folder)
    return info


def remove_run(run: Named, *, workspace: Folder = None) -> None:
    """Take a run out of the history, with its pages and all that it staged."""
    from windrow.engine.history.lifecycle import supersede
    from windrow.engine.rerun.append_guard import WROTE_FILE

    space, info = workspace_of(run, workspace), run_info(run, workspace=workspace)
    if info.state == "running":
        raise _refusal(info, tr("Cancel it first.", "请先取消它。"))
    with transaction(space) as store:
        if ticket := store.get(Ticket, info.id):
            retire(store, ticket, space)
    history = History(Flow("", space.folder / info.flow), space)
    for folder in history.folder.glob(f"*-{info.id}"):
        with history.exclusive() if folder == history.runs()[-1] else nullcontext():
            if info.kind == "flow" and folder == history.runs()[-1]:
                supersede(history)
            # Without the note of what a rerun appended, another would append it again.
            if info.origin and (folder / STORED_FOLDER / WROTE_FILE).exists():
                for path, other in history.summaries():
                    if info.origin in (other.id, other.origin) and path < folder:
                        trim(path)
            shutil.rmtree(folder)


def as_texts(params: Mapping[str, Any] | None) -> dict[str, str]:
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in (params or {}).items()
    }


def _queue(ticket: Ticket, space: Workspace) -> RunInfo:
    with transaction(space, create=True) as store:
        ticket.file(space, "stop").unlink(missing_ok=True)
        ticket.stamp = space.stamp
        store.put(ticket.id, ticket)
    dispatch(space)
    return run_info(ticket.id, workspace=space.folder)


def _stop(run: Named, workspace: Folder, text: str) -> RunInfo:
    space, info = workspace_of(run, workspace), run_info(run, workspace=workspace)
    if info.state in (*FINISHED, "failed"):
        raise _refusal(info, tr("There is nothing to stop.", "无需停止。"))
    with transaction(space) as store:
        ticket = store.get(Ticket, info.id)
        if ticket and ticket.state == "taken":
            write_atomically(ticket.file(space, "stop"), text)
        elif ticket and ticket.run_folder(space):
            store.drop(Ticket, ticket.id)
        elif ticket:
            ticket.state = "cancelled" if text else "paused"
            store.put(ticket.id, ticket)
    for folder in space.state.glob(f"runs/*/*-{info.id}"):
        write_atomically(folder / STOP_FILE, text)
    return info


def _refusal(info: RunInfo, why: str) -> WindrowError:
    state = STATES[info.state]
    return WindrowError(tr(f"Run {info.id} is {state}. {why}", f"运行 {info.id} 的状态是“{state}”。{why}"))


def is_id(run: Named | None) -> bool:
    return isinstance(run, str) and _ID.fullmatch(run) is not None


def workspace_of(run: Named | None, workspace: Folder) -> Workspace:
    return open_workspace(workspace, Path() if run is None or is_id(run) else Path(run).resolve().parent)
