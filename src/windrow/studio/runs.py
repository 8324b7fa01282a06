"""Runs as the studio sees them: queued processes that outlive it, watched through their ledgers."""

import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import Literal

from windrow.api import history
from windrow.engine.history.folders import History
from windrow.engine.history.record import Record
from windrow.engine.history.result import Result
from windrow.engine.history.states import FINISHED
from windrow.engine.history.stored_run import StoredRun
from windrow.engine.history.summary import RunInfo
from windrow.engine.runtime.checkpoint import RESULT_STEP
from windrow.flow.document import Flow
from windrow.flow.workspace import Workspace
from windrow.language import tr
from windrow.studio.cells import step_counts
from windrow.studio.models import Conflict, Missing, Model, StepCounts

State = Literal[
    "starting",
    "running",
    "stopping",
    "paused",
    "cancelled",
    "interrupted",
    "complete",
    "incomplete",
    "failed",
]


class Delivered(Model):
    target: str
    rows: int
    waiting: bool
    downloadable: bool


class RunStatus(Model):
    flow: str
    id: str | None = None  # None until the run has a folder
    entry: str | None = None  # its id in the history
    state: State
    started: str | None = None
    seconds: float = 0
    pages: int = 0
    rows: int = 0
    failed: int = 0
    steps: dict[str, StepCounts] = {}
    deliveries: list[Delivered] = []
    problems: list[str] = []
    warnings: list[str] = []
    has_rows: bool = False  # to browse


class Runner:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._lock = threading.Lock()

    def start(self, flow: Flow, params: dict[str, str], *, resume: bool, full: bool) -> None:
        with self._lock:
            info = self._info(flow)
            if info and info.state in ("queued", "running"):
                raise Conflict(tr("This flow is already running.", "此流程正在运行。"))
            if resume and info:
                history.resume(info.id, workspace=self.workspace.folder)
            else:
                history.submit(flow.path, params, full=full, workspace=self.workspace.folder)

    def stop(self, flow: Flow, *, cancel: bool) -> None:
        if (info := self._info(flow)) and info.state not in (*FINISHED, "failed"):
            (history.cancel if cancel else history.pause)(info.id, workspace=self.workspace.folder)

    def status(self, flow: Flow, name: str) -> RunStatus | None:
        """Of the flow's latest run."""
        info = self._info(flow)
        if info is None:
            return None
        latest = History(flow, self.workspace).latest(info.id)
        if info.state == "queued":
            waits = tr(f"Waiting for {info.waiting_for}", f"正在等待{info.waiting_for}")
            return RunStatus(flow=name, state="starting", warnings=[waits] if info.waiting_for else [])
        if info.state == "running" and not (latest and latest.record.status in ("running", *FINISHED)):
            return RunStatus(flow=name, state="starting")
        state: State = info.state
        if latest is None:
            return RunStatus(flow=name, state=state, problems=info.problems)
        status = _status(flow, name, *latest, state)
        status.problems, status.entry = info.problems, info.id
        return status

    def folder(self, flow: Flow, id: str) -> Path:
        if run := History(flow, self.workspace).find(id):
            return run.folder
        raise Missing(tr("This run is no longer kept.", "该次运行的记录已不再保留。"))

    def result(self, flow: Flow, id: str) -> Result:
        folder = self.folder(flow, id)
        record = StoredRun(folder).require_record()
        if not record.result:
            raise Conflict(tr("The run has not ended.", "运行尚未结束。"))
        return Result.of(record.result, folder)

    def _info(self, flow: Flow) -> RunInfo | None:
        with suppress(history.NoSuchRun):
            return history.run_info(flow.path, workspace=self.workspace.folder)
        return None


def shown_target(flow: Flow, target: str) -> str:
    return target.removeprefix(f"{flow.path.parent}{os.sep}")


def delivered_file(flow: Flow, target: str) -> Path | None:
    path = flow.path.parent / target
    return path if os.path.isfile(path) else None  # noqa: PTH113 (a database's name may be no valid path)


def _status(flow: Flow, name: str, run: StoredRun, record: Record, state: State) -> RunStatus:
    if state == "running" and run.stop_file.exists():
        state = "stopping"
    folder, saved = run.folder, run.checkpoint()
    counts = saved.flow_counts()
    status = RunStatus(
        flow=name,
        id=folder.name,
        state=state,
        started=record.started,
        seconds=record.seconds,
        pages=saved.pages.stored,
        rows=saved.counts(RESULT_STEP).rows_in,
        failed=sum(each.failed - each.routed for each in counts.values()),
        steps={id: step_counts(each) for id, each in counts.items() if not id.startswith("/")},
        warnings=saved.warnings,
    )
    if record.result:
        result = Result.of(record.result, folder)
        status.warnings, status.has_rows = result.warnings, bool(result.kept_bytes)
        status.deliveries = [
            Delivered(
                target=shown_target(flow, each.target),
                rows=each.rows,
                waiting=bool(each.waiting),
                downloadable=delivered_file(flow, each.waiting or each.target) is not None,
            )
            for each in result.deliveries
        ]
    return status
