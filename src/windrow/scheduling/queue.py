"""Runs that wait their turn. Each gets a process of its own, which outlives whatever started it."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar

from windrow.engine.config import read_config
from windrow.engine.history.folders import History, new_id
from windrow.engine.history.states import Action, State
from windrow.engine.history.stored_run import StoredRun
from windrow.engine.history.summary import RunInfo, is_held, shown_params
from windrow.flow.workspace import Workspace
from windrow.language import language, speaking, tr, zone
from windrow.scheduling.store import Store

WrittenAlert = str | dict[str, Any]  # an address, or a map of an alert's options

_START_SECONDS = 30.0  # after which a process that has not taken its ticket is given up on
_KEPT_TICKETS = 100  # of those that ended before they became runs
DETACHED: dict[str, Any] = (
    {"creationflags": 0x08000200}  # CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP
    if sys.platform == "win32"
    else {"start_new_session": True}
)


@dataclass
class Ticket:
    """A place in the queue. Its id is that of the run that it will be, or will continue."""

    tag: ClassVar[str] = "Ticket"

    flow: str
    params: dict[str, str] = field(default_factory=dict)
    action: Action = "run"
    base: str | None = None  # the run to retry or replay
    by: str = ""
    full: bool = False  # incremental steps skip nothing
    alerts: list[WrittenAlert] = field(default_factory=list)
    due: str = ""  # in ISO form: the time that a schedule or a backfill meant it for
    id: str = field(default_factory=new_id)
    state: State = "queued"  # "running" from the moment that a process is started for it
    created: str = field(default_factory=lambda: datetime.now().astimezone().isoformat())
    language: str = field(default_factory=language.get)
    zone: str = field(default_factory=zone.get)
    launched: float = 0.0  # when that was
    process: int = 0  # set by the process itself
    problem: str = ""
    stamp: str = ""  # of the workspace in which it was queued

    @property
    def taken(self) -> bool:
        """Whether a process has come up and begun to work on it."""
        return self.state == "running" and bool(self.process)

    def history(self, workspace: Workspace) -> History:
        return History.at(workspace.folder / self.flow, workspace)

    def run(self, workspace: Workspace) -> StoredRun | None:
        return self.history(workspace).find(self.id)

    def file(self, workspace: Workspace, suffix: str) -> Path:
        return workspace.state / "queue" / f"{self.id}.{suffix}"

    def info(self, workspace: Workspace, waiting_for: str | None = None) -> RunInfo:
        """The ticket as a line of the history. Once its process has begun the run, it is that run's line."""
        run = self.run(workspace)
        info = run.info() if run else None
        if info and self.taken and info.process == self.process:
            return info
        action = "run" if self.action == "resume" else self.action
        params = shown_params(self.params)
        info = info or RunInfo(
            self.id, self.flow, "queued", self.created, action=action, by=self.by, params=params
        )
        if self.taken and not is_held(self.file(workspace, "lock")):
            info.state, info.problems = "interrupted", [_never_began()]
            return info
        info.state = self.state
        info.process = self.process if self.taken else 0  # never one that worked on the run earlier
        info.problems = [self.problem] if self.problem else []
        info.waiting_for = tr("its process to start", "进程启动") if self.state == "running" else waiting_for
        return info


def turns(store: Store, workspace: Workspace) -> Iterator[tuple[Ticket, str | None]]:
    """Each ticket with what it waits for. A queued one that waits for nothing may start."""
    tickets = store.all(Ticket)
    busy = {each.flow: each.id for each in tickets if each.state == "running"}
    running, limit = sum(each.state == "running" for each in tickets), read_config(workspace).concurrency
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
        elif running >= limit:
            yield ticket, tr(f"a free place (concurrency is {limit})", f"空位（并发上限为 {limit}）")
        else:
            busy[ticket.flow], running = ticket.id, running + 1
            yield ticket, None


def claim_due(store: Store, workspace: Workspace) -> list[Ticket]:
    """Mark the tickets whose turn it is as running. The caller starts a process for each."""
    due = [ticket for ticket, waits in turns(store, workspace) if ticket.state == "queued" and not waits]
    for ticket in due:
        ticket.state, ticket.process, ticket.launched = "running", 0, time.time()
        store.put(ticket.id, ticket)
    return due


def retire(store: Store, ticket: Ticket, workspace: Workspace, problem: str = "") -> None:
    """Take a ticket out of the queue. With a `problem` it stays, as failed, to tell why it never ran."""
    if problem:
        ticket.state, ticket.problem = "failed", problem
        store.put(ticket.id, ticket)
    else:
        store.drop(Ticket, ticket.id)
    for suffix in ("stop", "lock"):
        with suppress(OSError):
            ticket.file(workspace, suffix).unlink()


def sweep(store: Store, workspace: Workspace) -> Iterator[tuple[Ticket, RunInfo]]:
    """Clear up after processes that died, and yield their runs."""
    tickets = store.all(Ticket)
    for ticket in tickets:
        if (
            ticket.state == "running"
            and not ticket.taken
            and abs(time.time() - ticket.launched) > _START_SECONDS
        ):
            ticket.state = "queued"  # should both processes come up, only one can take it
            store.put(ticket.id, ticket)
        elif ticket.taken and not is_held(ticket.file(workspace, "lock")):
            with speaking(ticket.language, ticket.zone):
                info = ticket.info(workspace)
                retire(store, ticket, workspace, "" if ticket.run(workspace) else _never_began())
            if info.state == "interrupted":
                yield ticket, info
    for ticket in [each for each in tickets if each.state in ("failed", "cancelled")][:-_KEPT_TICKETS]:
        store.drop(Ticket, ticket.id)


def _never_began() -> str:
    return tr("The run's process ended before the run began.", "运行的进程在开始之前已退出。")
