"""Jobs, schedules, workers, plugins, settings and metrics."""

import time
from contextlib import suppress
from dataclasses import asdict
from datetime import date
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse

from windrow.api import backfills, plugins, schedules
from windrow.api.checking import check
from windrow.engine.config import MEANINGS, read_config, write_config
from windrow.errors import FlowError, WindrowError
from windrow.flow.params import Variables
from windrow.flow.plugins import is_allowed
from windrow.flow.yaml_tree import read_tree
from windrow.scheduling.schedules import ShownSchedule
from windrow.studio.approval import Power, powers
from windrow.studio.library import version_of
from windrow.studio.metrics import metrics
from windrow.studio.models import Model
from windrow.studio.state import Current

router = APIRouter()


class Runnable(Model):
    path: str
    is_job: bool
    text: str
    version: str
    params: dict[str, str]
    unapproved: list[Power]
    problems: list[str] = []


class JobText(Model):
    path: str  # for a new job, its title
    text: str
    version: str | None = None  # None for a new job


class Review(Model):
    path: str
    version: str
    powers: list[Power]


class Timing(Model):
    cron: str | None = None
    every: str | None = None
    zone: str | None = None


class NewSchedule(Timing):
    flow: str
    name: str | None = None
    params: dict[str, str] = {}
    alerts: list[str] = []
    missed: Literal["once", "skip"] = "once"


class NewBackfill(Model):
    flow: str
    first: date
    last: date
    zone: str | None = None
    params: dict[str, str] = {}
    again: bool = False


class WorkerLine(Model):
    name: str
    version: str
    processes: int
    connections: int
    started: float
    runs: int
    units: int


class Setting(Model):
    name: str
    value: str
    meaning: str = ""


class Machines(Model):
    settings: list[Setting]
    workers: list[WorkerLine] = []
    problem: str | None = None  # why the broker cannot be asked


class Plugins(Model):
    allowed: bool
    plugins: list[plugins.PluginInfo]


@router.get("/jobs")
def list_jobs(studio: Current) -> list[str]:
    return sorted(map(studio.library.name_of, studio.library.paths(jobs=True)))


@router.put("/jobs")
def save_job(studio: Current, job: JobText) -> Runnable:
    library = studio.library
    flow = library.current(job.path, job.version) if job.version else library.create(job.path, job.text)
    foreign = bool(job.version and library.approvals.pending(flow))
    flow.text = job.text
    flow.save()
    if not foreign:
        library.approvals.approve(flow, powers(flow, nested=False))
    saved = read_runnable(studio, library.name_of(flow.path))
    saved.problems = [str(each) for each in check(flow, saved.params, workspace=library.folder)]
    return saved


@router.get("/runnable")
def read_runnable(studio: Current, path: str) -> Runnable:
    """A flow or a job, with what it takes to start it."""
    flow, declared = studio.library.load(path), {}
    with suppress(FlowError, AttributeError, LookupError, TypeError):  # it has no map of parameters
        declared = {
            name: value or ""
            for name, value in read_tree(flow.text, path)["params"].items()
            if isinstance(value, str | None)
        }
    return Runnable(
        path=path,
        is_job=flow.is_job,
        text=flow.text,
        version=version_of(flow.text),
        params=declared,
        unapproved=[] if studio.served else studio.library.approvals.pending(flow),
    )


@router.post("/runnable/approve")
def approve_runnable(studio: Current, review: Review) -> None:
    studio.library.approve(review.path, review.version, review.powers)


@router.get("/schedules")
def list_schedules(studio: Current) -> list[ShownSchedule]:
    return [each.shown(time.time()) for each in schedules.schedules(workspace=studio.workspace.folder)]


@router.put("/schedules")
def save_schedule(studio: Current, new: NewSchedule) -> ShownSchedule:
    flow, options = studio.runnable(new.flow), new.model_dump(exclude={"flow"})
    return schedules.schedule(flow.path, workspace=studio.workspace.folder, **options).shown(time.time())


@router.delete("/schedules")
def remove_schedule(studio: Current, name: str) -> None:
    schedules.remove_schedule(name, workspace=studio.workspace.folder)


@router.post("/schedules/switch")
def switch_schedule(studio: Current, name: str, enabled: bool) -> ShownSchedule:
    for each in schedules.schedules(workspace=studio.workspace.folder):
        if enabled and each.name == name:
            studio.runnable(each.flow)
    return schedules.switch_schedule(name, enabled, workspace=studio.workspace.folder).shown(time.time())


@router.post("/schedules/times")
def next_times(timing: Timing) -> list[str]:
    return schedules.timing(**timing.model_dump()).shown(time.time()).next


@router.get("/backfills")
def list_backfills(studio: Current) -> list[backfills.Backfilled]:
    return backfills.backfills(workspace=studio.workspace.folder)


@router.post("/backfills")
def start_backfill(studio: Current, new: NewBackfill) -> backfills.Backfilled:
    flow, options = studio.runnable(new.flow), new.model_dump(exclude={"flow"})
    return backfills.backfill(flow.path, queue=True, workspace=studio.workspace.folder, **options)


@router.post("/backfills/continue")
def continue_backfill(studio: Current, key: str, skip: bool = False) -> backfills.Backfilled:
    for each in list_backfills(studio):
        if each.key == key:
            studio.runnable(each.flow)
    return backfills.continue_backfill(key, skip=skip, workspace=studio.workspace.folder)


@router.get("/workers")
def list_workers(studio: Current) -> Machines:
    config, redact = read_config(studio.workspace), Variables({}, studio.workspace).redact
    settings = [
        Setting(name=name, value=redact(str(value)), meaning=str(MEANINGS[name]))
        for name, value in asdict(config).items()
    ]
    if not config.broker:
        return Machines(settings=settings)
    from windrow.engine.workers.cluster.heartbeats import live_workers

    try:
        found = [
            WorkerLine.model_validate(each, from_attributes=True) for each in live_workers(config.broker)
        ]
    except WindrowError as error:
        return Machines(settings=settings, problem=redact(str(error)))
    return Machines(settings=settings, workers=found)


@router.put("/settings")
def save_setting(studio: Current, setting: Setting) -> None:
    """An empty value restores the default."""
    write_config(studio.workspace, setting.name, setting.value.strip() or None)


@router.get("/plugins")
def list_plugins(studio: Current) -> Plugins:
    return Plugins(
        allowed=is_allowed(studio.workspace), plugins=plugins.plugins(workspace=studio.workspace.folder)
    )


@router.post("/plugins")
def allow_plugins(studio: Current, allow: bool) -> None:
    plugins.plugins(allow=allow, workspace=studio.workspace.folder)


@router.get("/metrics", response_class=PlainTextResponse)
def read_metrics(studio: Current) -> PlainTextResponse:
    """For Prometheus."""
    return PlainTextResponse(metrics(studio.workspace), media_type="text/plain; version=0.0.4")
