"""Schedules, and the alerts that they send. An alert's address goes in, and never comes out."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from fastapi import APIRouter

from windrow.api import schedules
from windrow.engine.graph.entries import Place
from windrow.engine.history.summary import shown_params
from windrow.errors import WindrowError
from windrow.flow.params import Variables
from windrow.jobs.document import Job
from windrow.language import tr
from windrow.messaging import messengers
from windrow.scheduling.alerts import read_alerts
from windrow.scheduling.durations import as_length
from windrow.scheduling.queue import WrittenAlert
from windrow.scheduling.schedules import Schedule
from windrow.studio.models import Conflict, Model
from windrow.studio.runs import RunLine, line_of
from windrow.studio.state import Current, Studio

router = APIRouter()


class Timing(Model):
    cron: str | None = None
    every: str | None = None
    zone: str | None = None


class NewAlert(Model):
    to: str
    secret: str | None = None  # the key to sign with


class KeptAlert(Model):
    kept: int  # its place among the alerts of the schedule that is edited


class NewSchedule(Timing):
    flow: str
    name: str | None = None
    params: dict[str, str] = {}
    alerts: list[str | NewAlert | KeptAlert] = []
    missed: Literal["once", "skip"] = "once"
    # The schedule of that name stays on or off, and keeps the parameters that come back masked.
    edit: bool = False


class AlertTest(Model):
    alert: NewAlert | KeptAlert
    schedule: str | None = None


class ScheduleLine(Model):
    name: str
    flow: str
    when: str
    cron: str | None
    every: str | None
    zone: str
    next: list[str]
    params: dict[str, str]
    alerts: list[str]
    missed: Literal["once", "skip"]
    enabled: bool
    last: str
    last_run: RunLine | None
    awaits_approval: bool
    reviewed: bool  # or else it runs its file whatever that has become


@router.get("/schedules")
def list_schedules(studio: Current) -> list[ScheduleLine]:
    return [_line(studio, each) for each in schedules.schedules(workspace=studio.workspace.folder)]


@router.put("/schedules")
def save_schedule(studio: Current, new: NewSchedule) -> ScheduleLine:
    flow = studio.runnable(new.flow)
    old = schedules.named(new.name or Path(new.flow).stem, studio.workspace) if new.edit else None
    made = schedules.timing(new.cron, new.every, new.zone)
    made.name, made.missed, made.reviewed = new.name or "", new.missed, not studio.served
    made.alerts = [_written(each, old) for each in new.alerts]
    stored = old.params if old else {}
    shown = shown_params(stored)
    params = {name: stored[name] if shown.get(name) == value else value for name, value in new.params.items()}
    return _line(studio, schedules.put(made, flow.path, params, studio.workspace.folder, edit=new.edit))


@router.delete("/schedules")
def remove_schedule(studio: Current, name: str) -> None:
    schedules.remove_schedule(name, workspace=studio.workspace.folder)


@router.post("/schedules/switch")
def switch_schedule(studio: Current, name: str, enabled: bool) -> ScheduleLine:
    if enabled:
        studio.runnable(schedules.named(name, studio.workspace).flow)
    return _line(studio, schedules.switch_schedule(name, enabled, workspace=studio.workspace.folder))


@router.post("/schedules/times")
def next_times(timing: Timing) -> list[str]:
    return schedules.timing(**timing.model_dump()).shown(time.time()).next


@router.post("/alerts/test")
def test_alert(studio: Current, test: AlertTest) -> None:
    """Sends one message, once. A refusal comes with the service's own reason."""
    schedule = schedules.named(test.schedule, studio.workspace) if test.schedule else None
    variables = Variables(schedule.params if schedule else {}, studio.workspace)
    _send_test([_written(test.alert, schedule)], variables)


@router.post("/jobs/test-alerts")
def test_job_alerts(studio: Current, path: str) -> None:
    job = Job(studio.runnable(path))
    defaults = {name: value or "" for name, value in job.params.items()}
    _send_test(job.top.get("alerts"), Variables(defaults, studio.workspace))


def _send_test(alerts: object, variables: Variables) -> None:
    title = tr("Windrow · test", "Windrow · 测试")
    text = tr("This is a test. Alerts will arrive here.", "这是一条测试消息。今后的通知会发到这里。")
    if not (recipients := read_alerts(alerts, variables, Place("", 0))):
        raise WindrowError(tr("There is no alert to test.", "没有可测试的通知。"))
    faults = []
    for each in recipients:
        try:
            messengers.deliver(each.to, each.secret, title, text, {})
        except WindrowError as cause:
            where = messengers.shown(each.to)
            faults.append(tr(f"Not sent to {where}: {cause}", f"未能发送到 {where}：{cause}"))
    if faults:
        raise WindrowError(variables.redact("\n".join(faults)))


def _written(alert: str | NewAlert | KeptAlert, schedule: Schedule | None) -> WrittenAlert:
    if isinstance(alert, str):
        return alert
    if isinstance(alert, NewAlert):
        return alert.model_dump() if alert.secret else alert.to
    if schedule and 0 <= alert.kept < len(schedule.alerts):
        return schedule.alerts[alert.kept]
    raise Conflict(
        tr("The schedule was changed elsewhere. Open it again.", "计划已在别处被修改，请重新打开。")
    )


def _line(studio: Studio, schedule: Schedule) -> ScheduleLine:
    shown, run = schedule.shown(time.time()), schedules.last_run(schedule, studio.workspace)
    shown.alerts = [_whom(*pair) for pair in zip(schedule.alerts, shown.alerts, strict=True)]
    return ScheduleLine(
        **vars(shown),
        cron=schedule.cron,
        every=as_length(schedule.every) if schedule.every else None,
        last_run=line_of(run) if run else None,
        reviewed=schedule.reviewed and not studio.served,
        awaits_approval=studio.holds(schedule),
    )


def _whom(alert: WrittenAlert, shown: str) -> str:
    """Mail is known by its recipients."""
    if isinstance(alert, str) and alert.startswith("mailto"):
        with suppress(WindrowError):
            return messengers.recipients(alert)
    return shown
