"""What it takes to start a file; backfills, workers, plugins, settings and metrics."""

import time
from contextlib import suppress
from dataclasses import asdict
from datetime import date

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse

from windrow.api import backfills, plugins
from windrow.engine.config import MEANINGS, read_config, write_config
from windrow.errors import FlowError, WindrowError
from windrow.flow.document import Flow
from windrow.flow.params import Variables
from windrow.flow.plugins import is_allowed
from windrow.flow.yaml_tree import read_tree
from windrow.studio.approval import Power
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


class Review(Model):
    path: str
    version: str
    powers: list[Power]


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
    silent: dict[str, float] = {}  # by name, when each worker that is gone was last heard
    problem: str | None = None  # why the broker cannot be asked


class Plugins(Model):
    allowed: bool
    plugins: list[plugins.PluginInfo]


def declared(flow: Flow) -> dict[str, str]:
    """Its parameters, with their defaults."""
    with suppress(FlowError, AttributeError, LookupError, TypeError):  # it has no map of parameters
        written = read_tree(flow.text, str(flow.path))["params"]
        return {name: value or "" for name, value in written.items() if isinstance(value, str | None)}
    return {}


@router.get("/runnable")
def read_runnable(studio: Current, path: str) -> Runnable:
    """A flow or a job, with what it takes to start it."""
    flow = studio.library.load(path)
    return Runnable(
        path=path,
        is_job=flow.is_job,
        text=flow.text,
        version=version_of(flow.text),
        params=declared(flow),
        unapproved=[] if studio.served else studio.library.approvals.pending(flow),
    )


@router.post("/runnable/approve")
def approve_runnable(studio: Current, review: Review) -> None:
    studio.library.approve(review.path, review.version, review.powers)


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
    now, live = time.time(), {each.name for each in found}
    studio.workers_seen |= dict.fromkeys(live, now)
    silent = {name: heard for name, heard in studio.workers_seen.items() if name not in live}
    return Machines(settings=settings, workers=found, silent=silent)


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
