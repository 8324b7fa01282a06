"""Listing a workspace's runs, queueing them, and stopping them.

A run is named by its id or, for a flow's latest, by the flow's file.
"""

import os
import re
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import nullcontext, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from windrow.api.queued import dispatch
from windrow.engine.history import listing
from windrow.engine.history.folders import History, place_of
from windrow.engine.history.record import Record
from windrow.engine.history.states import ACTIVE, FINISHED, RESUMABLE, STATES, Action
from windrow.engine.history.stopping import Stop, request_stop
from windrow.engine.history.stored_run import StoredRun, short_id
from windrow.engine.history.summary import RunInfo
from windrow.engine.runtime.ledger import Failure
from windrow.errors import FlowError, WindrowError
from windrow.flow.credentials import hide_passwords
from windrow.flow.document import Flow
from windrow.flow.held_files import delete_folder
from windrow.flow.workspace import Workspace, open_workspace
from windrow.jobs.record import JobRecord
from windrow.language import tr
from windrow.scheduling.queue import Ticket, retire, turns
from windrow.scheduling.schedules import Schedule
from windrow.scheduling.store import transaction

if TYPE_CHECKING:
    from windrow.engine.history.result import Result

Folder = str | Path | None
Named = str | Path | Flow
_ID = re.compile(r"(?:\d+-\d{8}-)?[0-9a-f]{8}")
_POLL_SECONDS = 0.1


class NoSuchRun(FlowError):
    pass


class Located(NamedTuple):
    workspace: Workspace
    run: StoredRun
    info: RunInfo

    @property
    def flow(self) -> Path:
        return self.workspace.folder / self.info.flow

    def record(self) -> Record | None:
        return self.run.record_as(JobRecord if self.info.kind == "job" else Record)

    def params(self) -> dict[str, str]:
        """As the run was given them, credentials included."""
        return record.params if (record := self.record()) else {}


def runs(flow: Named | None = None, *, limit: int | None = None, workspace: Folder = None) -> list[RunInfo]:
    """The runs of a flow or job, or of the whole workspace, queued ones included. Newest first.

    With `limit`, only that many are read, however long the history is.
    """
    space = workspace_of(flow, workspace)
    # Tickets first: one that becomes a run meanwhile is then found among the runs.
    queued = _ticket_lines(space, flow)
    ids = {info.id for info in queued}
    stored = (info for info in listing.newest_first(_histories(space, flow)) if info.id not in ids)
    queued.sort(key=listing.start_time, reverse=True)
    return list(islice(listing.newest_first([queued, stored]), limit))


def latest_runs(flow: Named | None = None, *, workspace: Folder = None) -> list[RunInfo]:
    """For each flow and job, or for that one, the run that is under way, or else the latest. Newest first."""
    space = workspace_of(flow, workspace)
    queued = _ticket_lines(space, flow)
    stored = [info for history in _histories(space, flow) for info in islice(history, 1)]
    lines = {info.id: info for info in (*stored, *queued)}.values()
    ranked = sorted(lines, key=lambda info: (info.state == "running", listing.start_time(info)))
    return sorted({info.flow: info for info in ranked}.values(), key=listing.start_time, reverse=True)


def run_info(run: Named, *, workspace: Folder = None) -> RunInfo:
    """A run by its id. For a flow, the run that is under way, or else the latest."""
    found = (
        _ticket_lines(workspace_of(run, workspace), run)
        if is_id(run)
        else latest_runs(run, workspace=workspace)
    )
    return found[0] if found else locate(run, workspace).info


def _ticket_lines(space: Workspace, run: Named | None) -> list[RunInfo]:
    """What the queue holds of that run or flow, or of all."""
    name = run and (short_id(str(run)) if is_id(run) else place_of(Path(run), space))
    with transaction(space) as store:
        return [
            each.info(space, waits)
            for each, waits in turns(store, space)
            if name in (None, each.id, each.flow)
        ]


def _histories(space: Workspace, flow: Named | None) -> list[Iterator[RunInfo]]:
    if flow:
        return [(info for _, info in History.at(Path(flow), space).summaries())]
    return [listing.summaries_in(folder) for folder in listing.flow_folders(space)]


def locate(run: Named, workspace: Folder = None, *, finished: bool = False) -> Located:
    """Find a run that has begun. With `finished`, a flow's unfinished reruns are passed over."""
    space = workspace_of(run, workspace)
    if not is_id(run):
        for stored, info in History.at(Path(run), space).summaries():
            if not (finished and info.origin and info.state not in FINISHED):
                return Located(space, stored, info)
    elif (found := listing.find_run(listing.flow_folders(space), str(run))) and (line := found.info()):
        return Located(space, found, line)
    name = os.fspath(run)
    raise NoSuchRun(
        tr(f'{space.folder} has no run of "{name}".', f"{space.folder} 中没有“{name}”的运行记录。")
    )


def result_of(run: Named, *, workspace: Folder = None) -> "Result":
    """An ended run's counts for each step, rows and failed rows."""
    from windrow.engine.history.result import Result
    from windrow.jobs.result import JobResult

    found = locate(run, workspace)
    record, info = found.record(), found.info
    if not (record and record.result):
        state = STATES[info.state]
        raise WindrowError(
            tr(f"Run {info.id} has no result: it is {state}.", f"运行 {info.id} 没有结果：{state}。")
        )
    return (JobResult if info.kind == "job" else Result).of(record.result, found.run.folder)


def failures_of(run: Named, *, limit: int = -1, workspace: Folder = None) -> list[Failure]:
    """A run's failed rows so far, whether or not it has ended."""
    return locate(run, workspace).run.failures(limit)


def run_log(run: Named, *, workspace: Folder = None) -> str:
    return locate(run, workspace).run.log()


def run_source(run: Named, *, workspace: Folder = None) -> str:
    """The text of the flow or job as the run had it, with *** for a password in a URL."""
    record = locate(run, workspace).record()
    return hide_passwords(record.source) if record else ""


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
    if info.state not in RESUMABLE and not (info.kind == "job" and info.state == "incomplete"):
        raise _refusal(info, tr("There is nothing to resume.", "没有可继续的内容。"))
    with transaction(space) as store:
        ticket, timed = store.get(Ticket, info.id), store.get(Schedule, info.by.removeprefix("schedule "))
    if ticket is None or ticket.run(space):
        _require_work_left(info, space)
        ticket = Ticket(
            info.flow, action="resume", by=info.by, id=info.id, alerts=timed.alerts if timed else []
        )
    ticket.state, ticket.problem = "queued", ""
    return _queue(ticket, space)


def _require_work_left(info: RunInfo, space: Workspace) -> None:
    found = locate(space.folder / info.flow, space.folder)
    if (latest := found.info.id) != info.id:
        raise _refusal(info, tr(f"Run {latest} has taken its place.", f"它已被运行 {latest} 取代。"))
    if isinstance(record := found.record(), JobRecord) and record.result and not record.pending:
        message = tr(
            "The job followed its paths to their end, so there is nothing to resume. Run it again.",
            "作业已沿连线走到终点，没有可继续的内容。请重新运行。",
        )
        raise _refusal(info, message)


def resume(run: Named, *, workspace: Folder = None) -> RunInfo:
    """Queue a paused, cancelled, interrupted or failed run again. It goes on from where it was."""
    return submit_again(run, "resume", workspace=workspace)


def pause(run: Named, *, workspace: Folder = None) -> None:
    """Stop a queued or running run, which takes a few seconds. Schedules of its flow wait for it."""
    _stop(run, workspace, "paused")


def cancel(run: Named, *, force: bool = False, workspace: Folder = None) -> None:
    """Stop a run and let the next take its place. What it did is kept. `force` kills its process."""
    info = _stop(run, workspace, "cancelled")
    if force and info.state == "running" and info.process and not info.by.startswith("job "):
        with suppress(OSError):  # it may just have ended
            os.kill(info.process, getattr(signal, "SIGKILL", signal.SIGTERM))
    dispatch(workspace_of(run, workspace))


def wait(run: Named, *, seconds: float | None = None, workspace: Folder = None) -> RunInfo:
    """Wait until the run is neither queued nor running, or for that long at most."""
    space, begun = workspace_of(run, workspace), time.monotonic()
    info = run_info(run, workspace=workspace)
    while info.state in ACTIVE and (seconds is None or time.monotonic() < begun + seconds):
        time.sleep(_POLL_SECONDS)
        if info.state == "queued" or not info.process:  # a process that never comes up is started again
            dispatch(space)
        info = run_info(info.id, workspace=space.folder)
    return info


def remove_run(run: Named, *, workspace: Folder = None) -> None:
    """Take a run out of the history, with its pages and all that it staged."""
    from windrow.engine.history.settling import drop_waiting, supersede

    space, info = workspace_of(run, workspace), run_info(run, workspace=workspace)
    if info.state == "running":
        raise _refusal(info, tr("Cancel it first.", "请先取消它。"))
    with transaction(space) as store:
        if ticket := store.get(Ticket, info.id):
            retire(store, ticket, space)
    history = History.at(space.folder / info.flow, space)
    if (stored := history.find(info.id)) is None:
        return
    is_newest = stored == history.newest()
    with history.exclusive() if is_newest else nullcontext():
        if info.kind == "flow" and is_newest:
            supersede(history)
            drop_waiting(history)
        # Without the note of what a rerun appended, another would append it again.
        if info.origin and stored.has_appended:
            for earlier, other in history.summaries():
                if info.origin in (other.id, other.origin) and earlier < stored:
                    earlier.trim()
        delete_folder(stored.folder)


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


def _stop(run: Named, workspace: Folder, stop: Stop) -> RunInfo:
    space, info = workspace_of(run, workspace), run_info(run, workspace=workspace)
    if info.state in (*FINISHED, "failed"):
        raise _refusal(info, tr("There is nothing to stop.", "无需停止。"))
    with transaction(space) as store:
        ticket = store.get(Ticket, info.id)
        if ticket and ticket.taken:
            request_stop(ticket.file(space, "stop"), stop)
        elif ticket and ticket.run(space):
            store.drop(Ticket, ticket.id)
        elif ticket:
            ticket.state = stop
            store.put(ticket.id, ticket)
    if stored := listing.find_run(listing.flow_folders(space), info.id):
        request_stop(stored.stop_file, stop)
    return info


def _refusal(info: RunInfo, why: str) -> WindrowError:
    state = STATES[info.state]
    return WindrowError(tr(f"Run {info.id} is {state}. {why}", f"运行 {info.id} 的状态是“{state}”。{why}"))


def is_id(run: Named | None) -> bool:
    return isinstance(run, str) and _ID.fullmatch(run) is not None


def workspace_of(run: Named | None, workspace: Folder) -> Workspace:
    return open_workspace(workspace, Path() if run is None or is_id(run) else Path(run).resolve().parent)
