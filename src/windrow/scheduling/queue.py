"""Runs that wait their turn. Each gets a process of its own, which outlives whatever started it."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from windrow.engine.config import read_config
from windrow.engine.history.folders import History, new_id
from windrow.engine.history.summary import RunInfo, is_held, read_summary, shown_params
from windrow.flow.document import Flow
from windrow.flow.workspace import Workspace
from windrow.language import language, tr
from windrow.scheduling.store import Store, transaction

Action = Literal["run", "resume", "retry", "replay"]
_START_SECONDS = 30.0  # after which a process that has not taken its ticket is given up on
_KEPT_TICKETS = 100  # of those that ended before they became runs
DETACHED: dict[str, Any] = (
    {"creationflags": 0x08000200}  # CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP
    if sys.platform == "win32"
    else {"start_new_session": True}
)
_children: list[subprocess.Popen[bytes]] = []


@dataclass
class Ticket:
    """Its id is that of the run that it will be, or will continue."""

    flow: str
    params: dict[str, str] = field(default_factory=dict)
    action: Action = "run"
    base: str | None = None  # the run to retry or replay
    by: str = ""
    full: bool = False  # incremental steps skip nothing
    alerts: list[str] = field(default_factory=list)
    id: str = field(default_factory=new_id)
    state: Literal["queued", "launched", "taken", "paused", "cancelled", "failed"] = "queued"
    created: str = field(default_factory=lambda: datetime.now().astimezone().isoformat())
    language: str = field(default_factory=language.get)
    launched: float = 0.0
    process: int = 0
    problem: str = ""
    stamp: str = ""  # of the workspace in which it was queued

    @property
    def under_way(self) -> bool:
        return self.state in ("launched", "taken")

    def history(self, workspace: Workspace) -> History:
        return History(Flow("", workspace.folder / self.flow), workspace)

    def run_folder(self, workspace: Workspace) -> Path | None:
        return next(self.history(workspace).folder.glob(f"*-{self.id}"), None)

    def file(self, workspace: Workspace, suffix: str) -> Path:
        return workspace.state / "queue" / f"{self.id}.{suffix}"

    def info(self, workspace: Workspace, waiting_for: str | None = None) -> RunInfo:
        """As a line of the history."""
        folder = self.run_folder(workspace)
        info = folder and read_summary(folder)
        if info and self.state == "taken" and info.process == self.process:
            return info
        action = "run" if self.action == "resume" else self.action
        params = shown_params(self.params)
        info = info or RunInfo(
            self.id, self.flow, "queued", self.created, action=action, by=self.by, params=params
        )
        if self.state == "taken" and not is_held(self.file(workspace, "lock")):
            info.state, info.problems = "interrupted", [_never_began()]
            return info
        info.state = "running" if self.state in ("launched", "taken") else self.state
        info.process = self.process if self.state == "taken" else 0  # never that of an earlier sitting
        info.problems = [self.problem] if self.problem else []
        info.waiting_for = tr("its process to start", "进程启动") if self.under_way else waiting_for
        return info


def turns(store: Store, workspace: Workspace) -> Iterator[tuple[Ticket, str | None]]:
    """Each ticket with what it waits for. A queued one that waits for nothing may start."""
    tickets = store.all(Ticket)
    busy = {each.flow: each.id for each in tickets if each.under_way}
    taken, limit = sum(each.under_way for each in tickets), read_config(workspace).concurrency
    latest: dict[str, RunInfo | None] = {}
    for ticket in tickets:
        if ticket.state != "queued":
            yield ticket, None
            continue
        if ticket.flow not in latest:
            latest[ticket.flow] = next((info for _, info in ticket.history(workspace).summaries()), None)
        last = latest[ticket.flow]
        if ticket.stamp != workspace.stamp:
            yield (
                ticket,
                tr("windrow serve, as it was queued in another copy", " windrow serve（它来自工作区的副本）"),
            )
        elif other := busy.get(ticket.flow) or (last and last.state == "running" and last.id):
            yield ticket, tr(f"run {other} of the same flow", f"同一流程的运行 {other}")
        elif last and last.state == "paused" and ticket.by.startswith("schedule"):  # it would be given up
            yield (
                ticket,
                tr(f"paused run {last.id} to be resumed or cancelled", f"已暂停的运行 {last.id} 继续或取消"),
            )
        elif taken >= limit:
            yield ticket, tr(f"a free place (concurrency is {limit})", f"空位（并发上限为 {limit}）")
        else:
            busy[ticket.flow], taken = ticket.id, taken + 1
            yield ticket, None


def dispatch(workspace: Workspace) -> None:
    """Start what may start. Whoever adds or ends a run calls this, so the queue moves with no server."""
    _children[:] = [child for child in _children if child.poll() is None]
    with transaction(workspace) as store:
        dead = list(_sweep(store, workspace))
        due = [ticket for ticket, waits in turns(store, workspace) if ticket.state == "queued" and not waits]
        for ticket in due:
            ticket.state, ticket.launched = "launched", time.time()
            store.put(ticket.id, ticket)
    for ticket in due:
        _launch(ticket, workspace)
    for ticket, info in dead:
        from windrow.scheduling.alerts import alerts_of

        alerts_of(ticket.flow, ticket.params, ticket.alerts, workspace, also_own=True).ended(info)


def retire(store: Store, ticket: Ticket, workspace: Workspace, problem: str = "") -> None:
    """The history takes over. A ticket stays only to tell why it never ran."""
    if problem:
        ticket.state, ticket.problem = "failed", problem
        store.put(ticket.id, ticket)
    else:
        store.drop(Ticket, ticket.id)
    for suffix in ("stop", "out", "lock"):
        with suppress(OSError):
            ticket.file(workspace, suffix).unlink()


def _sweep(store: Store, workspace: Workspace) -> Iterator[tuple[Ticket, RunInfo]]:
    """Clear up after processes that died, and yield their runs."""
    tickets = store.all(Ticket)
    for ticket in tickets:
        if ticket.state == "launched" and abs(time.time() - ticket.launched) > _START_SECONDS:
            ticket.state = "queued"  # should both processes come up, only one can take it
            store.put(ticket.id, ticket)
        elif ticket.state == "taken" and not is_held(ticket.file(workspace, "lock")):
            info = ticket.info(workspace)
            retire(store, ticket, workspace, "" if ticket.run_folder(workspace) else _never_began())
            if info.state == "interrupted":
                yield ticket, info
    for ticket in [each for each in tickets if each.state in ("failed", "cancelled")][:-_KEPT_TICKETS]:
        store.drop(Ticket, ticket.id)


def _never_began() -> str:
    return tr("The run's process ended before the run began.", "运行的进程在开始之前已退出。")


def _launch(ticket: Ticket, workspace: Workspace) -> None:
    output = ticket.file(workspace, "out")
    output.parent.mkdir(exist_ok=True)
    with output.open("wb") as file:
        command = [sys.executable, "-P", "-m", "windrow.api.queued", str(workspace.folder), ticket.id]
        environment = {**os.environ, "WINDROW_LANG": ticket.language, "PYTHONIOENCODING": "utf-8"}
        _children.append(
            subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                cwd=workspace.folder,
                env=environment,
                **DETACHED,
            )
        )
