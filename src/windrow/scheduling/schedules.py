"""When flows and jobs are due, and what is done about a time that was missed or came too soon."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count, islice
from typing import ClassVar, Literal
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from windrow.engine.history.summary import shown_params
from windrow.errors import FlowError, did_you_mean
from windrow.flow.workspace import Workspace
from windrow.language import language, tr
from windrow.messaging.messengers import shown
from windrow.scheduling.durations import as_length
from windrow.scheduling.queue import Ticket
from windrow.scheduling.store import transaction

LATE_SECONDS = 120  # past which a time counts as missed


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
    alerts: list[str] = field(default_factory=list)
    missed: Literal["once", "skip"] = "once"
    enabled: bool = True
    due: float | None = None  # seconds since the epoch; an interval counts from here
    last: str = ""  # what became of the last time
    stamp: str = ""  # of the workspace in which it was switched on
    language: str = field(default_factory=language.get)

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
            [each if each.startswith("${") else shown(each) for each in self.alerts],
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


def tick(workspace: Workspace, now: float) -> None:
    """Queue what is due. The ticket and the next time are saved together, so no time is taken twice."""
    with transaction(workspace) as store:
        for schedule in store.all(Schedule):
            if not (
                schedule.enabled
                and schedule.stamp == workspace.stamp
                and schedule.due
                and schedule.due <= now
            ):
                continue
            by = f"schedule {schedule.name}"
            when = f"{datetime.fromtimestamp(schedule.due, zone_named(schedule.zone)):%Y-%m-%d %H:%M}"
            unfinished = [
                each.id
                for each in store.all(Ticket)
                if each.by == by and each.state not in ("failed", "cancelled")
            ]
            on_time = next(schedule.times(now - LATE_SECONDS)).timestamp() <= now
            if unfinished:
                schedule.last = tr(
                    f"{when}: skipped, as run {unfinished[0]} had not ended",
                    f"{when}：运行 {unfinished[0]} 尚未结束，已跳过",
                )
            elif schedule.missed == "skip" and not on_time:
                schedule.last = tr(f"{when}: missed, and skipped", f"{when}：已错过，未补跑")
            else:
                ticket = Ticket(
                    schedule.flow, schedule.params, by=by, alerts=schedule.alerts, language=schedule.language
                )
                ticket.stamp, ticket.due = schedule.stamp, schedule.last_due(now).isoformat()
                store.put(ticket.id, ticket)
                late = "" if on_time else tr(", made up for late", "（补跑）")
                schedule.last = tr(f"{when}: run {ticket.id}{late}", f"{when}：运行 {ticket.id}{late}")
            schedule.advance(now)
            store.put(schedule.name, schedule)
