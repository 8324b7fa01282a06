"""Running a flow or job for each day of a range, oldest first, and remembering which days are done."""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import ClassVar

from windrow.engine.history.folders import History
from windrow.engine.history.states import RESUMABLE
from windrow.engine.history.summary import RunInfo
from windrow.flow.workspace import Workspace
from windrow.scheduling.queue import Ticket
from windrow.scheduling.schedules import zone_named
from windrow.scheduling.store import Store


@dataclass
class Backfill:
    """One for each file and set of parameters, so that ranges which overlap repeat no day."""

    tag: ClassVar[str] = "Backfill"

    flow: str
    params: dict[str, str]
    zone: str
    first: date
    last: date
    done: list[date] = field(default_factory=list)  # complete, in this range or an earlier one
    skipped: list[date] = field(default_factory=list)  # passed over in this range, at the user's word
    begun: dict[date, str] = field(default_factory=dict)  # the first run of each day that is not done
    at_work: str = ""  # the id of the latest ticket
    in_queue: bool = False  # each day's run queues the next

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps([self.flow, self.params], sort_keys=True).encode()).hexdigest()[:16]

    @property
    def days(self) -> list[date]:
        return [self.first + timedelta(number) for number in range((self.last - self.first).days + 1)]

    @property
    def left(self) -> list[date]:
        settled = {*self.done, *self.skipped}
        return [day for day in self.days if day not in settled]

    def due(self, day: date) -> datetime:
        return datetime.combine(day, time(), zone_named(self.zone))

    def run_of(self, day: date, workspace: Workspace) -> RunInfo | None:
        """The latest of that day's run and its retries."""
        if day not in self.begun:
            return None
        runs = (info for _, info in self._history(workspace).summaries())
        return next((info for info in runs if self.begun[day] in (info.id, info.origin)), None)

    def take_over(self, earlier: "Backfill", workspace: Workspace, *, again: bool) -> None:
        """Know what an earlier range has done. With `again`, only outside this one."""
        earlier.settle(workspace)
        forgotten = set(self.days if again else ())
        self.done = [day for day in earlier.done if day not in forgotten]
        self.begun = {day: id for day, id in earlier.begun.items() if day not in forgotten}
        if (earlier.first, earlier.last) == (self.first, self.last) and earlier.left and not again:
            self.skipped = earlier.skipped

    def settle(self, workspace: Workspace) -> None:
        """Note the days whose runs have become complete, by whatever way."""
        for day in list(self.begun):
            if (info := self.run_of(day, workspace)) and info.state == "complete":
                self.done.append(day)
                del self.begun[day]

    def next_ticket(self, workspace: Workspace) -> Ticket | None:
        """What takes the first open day further without storing a row twice. Save the backfill after it."""
        self.settle(workspace)
        if not self.left:
            return None
        day = self.left[0]
        ticket = Ticket(self.flow, self.params, by=f"backfill {day}", due=self.due(day).isoformat())
        ticket.stamp = workspace.stamp
        info = self.run_of(day, workspace)
        if info and self._may_resume(info, workspace):
            ticket.action, ticket.id = "resume", info.id
        elif info and info.kind == "flow" and (info.origin or info.state == "incomplete"):
            ticket.action, ticket.base = "retry", info.id if info.state == "incomplete" else info.origin
        else:
            self.begun[day] = ticket.id
        self.at_work = ticket.id
        return ticket

    def ticket_in(self, store: Store) -> Ticket | None:
        return store.get(Ticket, self.at_work)

    def _history(self, workspace: Workspace) -> History:
        return History.at(workspace.folder / self.flow, workspace)

    def _may_resume(self, info: RunInfo, workspace: Workspace) -> bool:
        run = self._history(workspace).newest()
        if run is None or run.id != info.id:
            return False
        if info.kind == "job" or info.state == "running":
            return True
        # What failed is likely to have been mended since, and a changed flow or input cannot be resumed.
        has_stored = run.has_appended or run.began_publishing()
        return info.state in RESUMABLE and (info.state != "failed" or has_stored)


def queue_next_day(backfill: Backfill, store: Store, workspace: Workspace) -> None:
    if ticket := backfill.next_ticket(workspace):
        ticket.file(workspace, "stop").unlink(missing_ok=True)
        store.put(ticket.id, ticket)
    store.put(backfill.key, backfill)


def go_on_after(ended: Ticket, store: Store, workspace: Workspace) -> None:
    """If this ticket's run has completed a day of a backfill that works in the queue, queue the next."""
    for backfill in (each for each in store.all(Backfill) if each.in_queue and each.flow == ended.flow):
        info = backfill.run_of(backfill.left[0], workspace) if backfill.left else None
        if info and (info.id, info.state) == (ended.id, "complete"):
            queue_next_day(backfill, store, workspace)
