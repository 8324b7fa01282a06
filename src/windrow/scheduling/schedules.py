"""When flows and jobs are due, and what is done about a time that was missed or came too soon."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count, islice
from typing import ClassVar, Literal
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from windrow.engine.history.summary import shown_params
from windrow.errors import FlowError, did_you_mean
from windrow.flow.workspace import Workspace
from windrow.language import Text, language, speaking, tr
from windrow.messaging.messengers import shown
from windrow.scheduling.durations import as_length
from windrow.scheduling.queue import Ticket, WrittenAlert
from windrow.scheduling.store import Store, transaction

LATE_SECONDS = 120  # past which a time counts as missed
Outcome = Literal["run", "late", "overlap", "missed", "paused", "unapproved"]
_OUTCOMES: dict[Outcome, Text] = {
    "run": Text("run {run}", "运行 {run}"),
    "late": Text("run {run}, made up for late", "运行 {run}（补跑）"),
    "overlap": Text("skipped, as run {run} had not ended", "运行 {run} 尚未结束，已跳过"),
    "missed": Text("missed, and skipped", "已错过，未补跑"),
    "paused": Text("held up, as run {run} was paused", "运行 {run} 已暂停，计划因此停住"),
    "unapproved": Text(
        "not run, as the file was changed outside the studio", "文件在工作台之外被修改，因此没有运行"
    ),
}
# For those outcomes that last until the user acts.
_ADVICE: dict[Outcome | None, Text] = {
    "paused": Text("Resume or cancel that run.", "请继续或取消该运行。"),
    "unapproved": Text("Open the file in the studio, and allow it.", "请在工作台中打开并允许它。"),
}
_ENDED = ("failed", "cancelled")


@dataclass
class ShownSchedule:
    name: str
    flow: str
    when: str
    zone: str
    next: list[str]  # such as "2027-01-04 09:00 Asia/Shanghai (UTC+08:00)"; none if it is switched off
    params: dict[str, str]
    alerts: list[str]
    missed: Literal["once", "skip"]
    enabled: bool
    last: str


@dataclass
class Schedule:
    tag: ClassVar[str] = "Schedule"

    name: str
    flow: str
    cron: str | None
    every: float | None  # seconds
    zone: str
    params: dict[str, str] = field(default_factory=dict)
    alerts: list[WrittenAlert] = field(default_factory=list)
    missed: Literal["once", "skip"] = "once"
    enabled: bool = True
    due: float | None = None  # seconds since the epoch; an interval counts from here
    last: str = ""  # what became of the last time
    stamp: str = ""  # of the workspace in which it was switched on
    language: str = field(default_factory=language.get)
    reviewed: bool = False  # it was set in the studio, for the file as the user had allowed it
    last_time: float | None = None  # these three say what `last` does, in no language
    outcome: Outcome | None = None
    last_run: str = ""

    def last_line(self) -> str:
        """For the current reader."""
        if not (self.outcome and self.last_time):
            return self.last
        when = f"{datetime.fromtimestamp(self.last_time, zone_named(self.zone)):%Y-%m-%d %H:%M}"
        return when + tr(": ", "：") + str(_OUTCOMES[self.outcome]).format(run=self.last_run)

    def times(self, after: float) -> Iterator[datetime]:
        """Raises FlowError."""
        zone = zone_named(self.zone)
        if self.every:
            start = self.due or after
            first = math.floor((after - start) / self.every) + 1
            return (
                datetime.fromtimestamp(start + self.every * number, zone) for number in count(max(first, 0))
            )
        try:
            if len((self.cron or "").split()) != 5:
                raise CronSimError(tr("it needs five fields", "须有五个字段"))
            return CronSim(self.cron or "", datetime.fromtimestamp(after, zone))
        except CronSimError as error:
            raise FlowError(
                tr(
                    f'"{self.cron}" is no cron expression: {error}. The fields are minute, hour, day, month '
                    'and weekday, so "0 9 * * 1-5" is 09:00 from Monday to Friday.',
                    f"“{self.cron}”不是有效的 cron 表达式：{error}。五个字段依次为分、时、日、月、星期，"
                    "如“0 9 * * 1-5”表示周一至周五的 09:00。",
                )
            ) from None

    def next_times(self, after: float, many: int = 3) -> list[datetime]:
        return list(islice(self.times(after), many))

    def shown(self, now: float) -> ShownSchedule:
        """Without credentials."""
        exact = ":%S" if self.every and self.every % 60 else ""
        times = self.next_times(now) if self.enabled else []
        length = as_length(self.every or 0)
        return ShownSchedule(
            self.name,
            self.flow,
            self.cron or tr(f"every {length}", f"每 {length}"),
            self.zone,
            [f"{each:%Y-%m-%d %H:%M{exact}} {self.zone} (UTC{each.isoformat()[-6:]})" for each in times],
            shown_params(self.params),
            [shown_alert(each) for each in self.alerts],
            self.missed,
            self.enabled,
            self.last,
        )

    def last_due(self, now: float) -> datetime:
        """The latest of the times that have come."""
        assert self.due
        zone = zone_named(self.zone)
        if self.every:
            return datetime.fromtimestamp(now - (now - self.due) % self.every, zone)
        return next(CronSim(self.cron or "", datetime.fromtimestamp(int(now) + 1, zone), reverse=True))

    def advance(self, now: float) -> None:
        self.due = next((each.timestamp() for each in self.times(now)), None)


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        # Users know the country's time by its capital, which has no entry of its own.
        near = did_you_mean("Asia/Shanghai" if "beijing" in name.lower() else name, available_timezones())
        raise FlowError(tr(f'There is no time zone "{name}".', f"没有名为“{name}”的时区。") + near) from None


def shown_alert(alert: WrittenAlert) -> str:
    address = alert if isinstance(alert, str) else str(alert["to"])
    signed = isinstance(alert, dict) and alert.get("secret")
    return (address if address.startswith("${") else shown(address)) + (
        tr(" (signed)", "（加签）") if signed else ""
    )


def tick(
    workspace: Workspace, now: float, holds: Callable[[Schedule], bool] = lambda schedule: False
) -> None:
    """Queue what is due. The ticket and the next time are saved together, so no time is taken twice.

    `holds` tells whether a schedule's file awaits the user's approval. Its run then fails before it begins.
    """
    stalled = []
    with transaction(workspace) as store:
        for schedule in store.all(Schedule):
            is_on = schedule.enabled and schedule.stamp == workspace.stamp
            if is_on and schedule.due and schedule.due <= now:
                before = schedule.outcome
                with speaking(schedule.language, schedule.zone):
                    ticket = _fire(schedule, store, workspace, now, holds)
                    schedule.last = schedule.last_line()
                    if schedule.outcome in _ADVICE and schedule.outcome != before:
                        stalled.append((ticket, f"{schedule.last}\n{_ADVICE[schedule.outcome]}"))
                schedule.advance(now)
                store.put(schedule.name, schedule)
    for ticket, why in stalled:
        _tell_of_stall(ticket, why, workspace)


def _fire(
    schedule: Schedule, store: Store, workspace: Workspace, now: float, holds: Callable[[Schedule], bool]
) -> Ticket:
    """Note what becomes of the time that is due, and queue its ticket unless the time is skipped."""
    ticket = Ticket(schedule.flow, schedule.params, by=f"schedule {schedule.name}", alerts=schedule.alerts)
    ticket.stamp, ticket.due = schedule.stamp, schedule.last_due(now).isoformat()
    unfinished = [each for each in store.all(Ticket) if each.by == ticket.by and each.state not in _ENDED]
    on_time = next(schedule.times(now - LATE_SECONDS)).timestamp() <= now
    schedule.last_time = schedule.due
    if unfinished:
        schedule.outcome, schedule.last_run = "overlap", unfinished[0].id
    elif schedule.missed == "skip" and not on_time:
        schedule.outcome, schedule.last_run = "missed", ""
        return ticket
    else:
        schedule.outcome, schedule.last_run = "run" if on_time else "late", ticket.id
        if holds(schedule):
            schedule.outcome = "unapproved"
            ticket.state, ticket.problem = "failed", f"{schedule.last_line()}\n{_ADVICE['unapproved']}"
        store.put(ticket.id, ticket)
    latest = [info for _, info in islice(ticket.history(workspace).summaries(), 1)]
    paused = [each.id for each in unfinished if each.state == "paused"]
    paused += [info.id for info in latest if info.state == "paused"]
    if paused and ticket.state != "failed":
        schedule.outcome, schedule.last_run = "paused", paused[0]
    return ticket


def _tell_of_stall(ticket: Ticket, why: str, workspace: Workspace) -> None:
    """No run will begin, so none would send the schedule's alerts."""
    from windrow.scheduling.alerts import alerts_of

    with speaking(ticket.language, ticket.zone):
        alerts = alerts_of(ticket, workspace)
        title = tr(f"Windrow · {alerts.name}: not run", f"Windrow · {alerts.name}：未运行")
        alerts.say(None, title, why)
