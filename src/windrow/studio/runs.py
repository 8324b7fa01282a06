"""Runs as the studio sees them: `windrow run` processes that outlive it, watched through their ledgers."""

import os
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from windrow.engine.accounts import Counts
from windrow.engine.history import LEDGER_FILE, STOP_FILE, History, read_record
from windrow.engine.keeper import KEEPER
from windrow.engine.ledger import Ledger
from windrow.engine.result import Result
from windrow.flow.document import Flow
from windrow.flow.workspace import Workspace
from windrow.language import language, tr
from windrow.studio.cells import step_counts
from windrow.studio.models import Conflict, Missing, Model, StepCounts

_CANCELLED_FILE = "cancelled"
_LOG_FILE = "studio.log"
_DETACHED: dict[str, Any] = (
    {"creationflags": 0x08000200}  # CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP
    if sys.platform == "win32"
    else {"start_new_session": True}
)

State = Literal["starting", "running", "stopping", "paused", "cancelled", "complete", "incomplete", "failed"]


class Delivered(Model):
    target: str
    rows: int
    waiting: bool
    downloadable: bool


class RunStatus(Model):
    flow: str
    id: str | None = None  # None until the run has a folder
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
        # Each flow's latest process, with the run that was the latest before it and that run's record.
        self._started: dict[Path, tuple[subprocess.Popen[bytes], Any]] = {}
        self._lock = threading.RLock()

    def start(self, flow: Flow, params: dict[str, str], *, resume: bool) -> None:
        history = History(flow, self.workspace)
        with self._lock:
            if self._alive(history):
                raise Conflict(tr("This flow is already running.", "此流程正在运行。"))
            self.workspace.prepare()
            history.folder.mkdir(parents=True, exist_ok=True)
            before = history.latest()
            if resume and before:
                params = before[1]["params"]
            command = [sys.executable, "-P", "-m", "windrow", "run", str(flow.path)]
            command += ["--workspace", str(self.workspace.folder), *(["--resume"] if resume else [])]
            command += [f"--param={name}={value}" for name, value in params.items()]
            with (history.folder / _LOG_FILE).open("wb") as log:
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=log,
                    env={**os.environ, "WINDROW_LANG": language.get()},
                    **_DETACHED,
                )
            self._started[flow.path] = process, before

    def stop(self, flow: Flow, *, cancel: bool) -> None:
        """A run that is only paused can be resumed."""
        history = History(flow, self.workspace)
        with self._lock:
            if self._starting(history, history.latest()):
                process = self._started.pop(flow.path)[0]
                process.kill()
                process.wait()
            elif runs := history.runs():
                (runs[-1] / STOP_FILE).touch()
                if cancel:
                    (runs[-1] / _CANCELLED_FILE).touch()

    def status(self, flow: Flow, name: str) -> RunStatus | None:
        """Of the flow's latest run."""
        history = History(flow, self.workspace)
        with self._lock:
            alive, latest = self._alive(history), history.latest()
            if self._starting(history, latest):
                return RunStatus(flow=name, state="starting")
            process, before = self._started.get(flow.path, (None, None))
        if process and process.returncode in (1, 2) and latest == before:
            log = (history.folder / _LOG_FILE).read_text("utf-8", errors="replace")
            return RunStatus(flow=name, state="failed", problems=log.strip().splitlines()[-20:])
        return latest and _status(flow, name, *latest, alive=alive)

    def folder(self, flow: Flow, id: str) -> Path:
        for folder in History(flow, self.workspace).runs():
            if folder.name == id:
                return folder
        raise Missing(tr("This run is no longer kept.", "该次运行的记录已不再保留。"))

    def result(self, flow: Flow, id: str) -> Result:
        folder = self.folder(flow, id)
        record = read_record(folder) or {}
        if "result" not in record:
            raise Conflict(tr("The run has not ended.", "运行尚未结束。"))
        return Result.from_json(record["result"], folder)

    def _starting(self, history: History, latest: Any) -> bool:
        process, before = self._started.get(history.flow.path, (None, None))
        return process is not None and process.poll() is None and latest in (before, None)

    def _alive(self, history: History) -> bool:
        """Our own process is asked first: trying the lock while it starts could turn it away."""
        process, _ = self._started.get(history.flow.path, (None, None))
        if process and process.poll() is None:
            return True
        latest = history.latest()
        if not latest or latest[1]["status"] != "running":
            return False
        try:
            with FileLock(history.folder / "lock", blocking=False):
                return False
        except Timeout:
            return True


def delivered_file(flow: Flow, target: str) -> Path | None:
    path = flow.path.parent / target
    return path if os.path.isfile(path) else None  # noqa: PTH113 (a database's name may be no valid path)


def _status(flow: Flow, name: str, folder: Path, record: dict[str, Any], *, alive: bool) -> RunStatus:
    state = record["status"]
    if state == "running" and alive:
        state = "stopping" if (folder / STOP_FILE).exists() else "running"
    elif state in ("running", "interrupted"):
        state = "cancelled" if (folder / _CANCELLED_FILE).exists() else "paused"
    with closing(Ledger(folder / LEDGER_FILE)) as ledger:
        saved = ledger.get("checkpoint") or {"accounts": {}, "pages": [0, 0], "warnings": []}
    counts = {id: Counts(**account["counts"]) for id, account in saved["accounts"].items()}
    status = RunStatus(
        flow=name,
        id=folder.name,
        state=state,
        started=record["started"],
        seconds=record["seconds"],
        pages=saved["pages"][1],
        rows=counts.pop(KEEPER, Counts()).rows_in,
        failed=sum(each.failed - each.routed for each in counts.values()),
        steps={id: step_counts(each) for id, each in counts.items()},
        warnings=saved["warnings"],
    )
    if "result" in record and record["status"] != "running":
        result = Result.from_json(record["result"], folder)
        status.problems = [] if record["status"] == "interrupted" else result.problems
        status.warnings, status.has_rows = result.warnings, bool(result.kept_bytes)
        status.deliveries = [
            Delivered(
                target=each.target,
                rows=each.rows,
                waiting=bool(each.waiting),
                downloadable=delivered_file(flow, each.waiting or each.target) is not None,
            )
            for each in result.deliveries
        ]
    return status
