"""Schedules."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from fastapi import APIRouter

from windrow.api import schedules
from windrow.engine.history.summary import shown_params
from windrow.errors import WindrowError
from windrow.flow.params import Variables
from windrow.scheduling.durations import as_length
from windrow.scheduling.schedules import Schedule
from windrow.studio.alert_forms import AlertForm, KeptAlert, NewAlert, form_of, written
from windrow.studio.called import missing_files
from windrow.studio.models import Model
from windrow.studio.routes.alerts import list_job_alerts
from windrow.studio.runs import RunLine, line_of
from windrow.studio.state import Current, Studio

router = APIRouter()


class Timing(Model):
    cron: str | None = None
    every: str | None = None
    zone: str | None = None


class NewSchedule(Timing):
    flow: str
    name: str | None = None
    params: dict[str, str] = {}
    alerts: list[str | NewAlert | KeptAlert] = []
    missed: Literal["once", "skip"] = "once"
    # The schedule of that name stays on or off, and keeps the parameters that come back masked.
    edit: bool = False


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
    alert_forms: list[AlertForm]
    job_alerts: list[str] = []  # those in its job's file, which are sent as well
    missing_files: list[str] = []  # that it would run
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
    stored = old.params if old else {}
    variables = Variables(stored, studio.workspace)
    made.alerts = [written(each, old.alerts if old else [], variables) for each in new.alerts]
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


def _line(studio: Studio, schedule: Schedule) -> ScheduleLine:
    shown, run = schedule.shown(time.time()), schedules.last_run(schedule, studio.workspace)
    forms = [form_of(each, Variables(schedule.params, studio.workspace)) for each in schedule.alerts]
    shown.alerts = [each.shown for each in forms]
    line = ScheduleLine(
        **vars(shown),
        alert_forms=forms,
        cron=schedule.cron,
        every=as_length(schedule.every) if schedule.every else None,
        last_run=line_of(run) if run else None,
        reviewed=schedule.reviewed and not studio.served,
        awaits_approval=studio.holds(schedule),
    )
    if not (studio.workspace.folder / schedule.flow).exists():
        line.missing_files = [schedule.flow]
    with suppress(WindrowError):  # a file outside the workspace, or one whose run will say what is wrong
        line.missing_files = missing_files(flow := studio.library.load(schedule.flow))
        if flow.is_job:
            line.job_alerts = [each.shown for each in list_job_alerts(studio, schedule.flow)]
    return line
