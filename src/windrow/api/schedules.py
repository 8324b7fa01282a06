"""A workspace's schedules. They fire while `windrow serve` or the studio is running."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import tzlocal

from windrow.api.history import Folder, Named, as_texts, runs
from windrow.engine.history.folders import place_of
from windrow.engine.history.states import STATES
from windrow.engine.history.summary import RunInfo
from windrow.errors import FlowError, did_you_mean
from windrow.flow.document import Flow
from windrow.flow.workspace import Workspace, open_workspace
from windrow.language import tr
from windrow.scheduling.durations import seconds
from windrow.scheduling.queue import WrittenAlert
from windrow.scheduling.schedules import Schedule
from windrow.scheduling.store import Store, transaction

_SEARCHED_RUNS = 20


def schedules(*, workspace: Folder = None) -> list[Schedule]:
    """Those that came with a copy of a workspace count as switched off.

    `last` tells how its last run ended, or that its file is gone.
    """
    space = open_workspace(workspace)
    with transaction(space) as store:
        found = store.all(Schedule)
    for each in found:
        each.enabled &= each.stamp == space.stamp
        each.last = each.last_line()
        if each.last and (run := last_run(each, space)):
            which = "" if run.id in each.last else tr(f"run {run.id}: ", f"运行 {run.id}：")
            each.last += f" · {which}{STATES[run.state]}"
        if not (space.folder / each.flow).is_file():
            each.last = tr(
                f'Its file is gone. If it was renamed: windrow rename "{each.flow}" NEW',
                f'文件已不存在。若是改了名，请运行：windrow rename "{each.flow}" 新名称',
            )
    return found


def last_run(schedule: Schedule, space: Workspace) -> RunInfo | None:
    """The latest that it queued, whatever times were skipped since."""
    lately = runs(space.folder / schedule.flow, limit=_SEARCHED_RUNS, workspace=space.folder)
    own = (each for each in lately if each.by == f"schedule {schedule.name}" or each.id == schedule.last_run)
    return next(own, None)


def named(name: str, space: Workspace) -> Schedule:
    with transaction(space) as store:
        return _find(store, name)


def timing(cron: str | None = None, every: str | float | None = None, zone: str | None = None) -> Schedule:
    """A schedule of nothing, to show its next times. Raises FlowError."""
    if bool(cron) == bool(every):
        raise FlowError(
            tr("Give either a cron expression or an interval.", "请在 cron 表达式和时间间隔中给出一个。")
        )
    try:
        interval = seconds(every) if every else None
    except ValueError as error:
        raise FlowError(str(error)) from None
    if interval is not None and interval < 1:
        raise FlowError(tr("The interval must be a second or more.", "时间间隔至少为 1 秒。"))
    made = Schedule(
        "", "", _as_cron(cron) if cron else None, interval, zone or tzlocal.get_localzone_name() or "UTC"
    )
    made.advance(time.time())
    if made.due is None:
        raise FlowError(tr(f'"{cron}" never comes.', f"“{cron}”所指的时间永远不会到来。"))
    return made


def schedule(
    flow: Named,
    params: Mapping[str, Any] | None = None,
    *,
    cron: str | None = None,
    every: str | float | None = None,
    zone: str | None = None,
    name: str | None = None,
    missed: Literal["once", "skip"] = "once",
    alerts: Sequence[WrittenAlert] = (),
    workspace: Folder = None,
) -> Schedule:
    """Add a schedule for a flow or job, or replace the one of that name, by default the file's.

    `cron` has five fields, or is a time of day such as "09:00". `zone` is by default this machine's.
    An alert is an address, or a map of the options that a job's alerts have.
    """
    made = timing(cron, every, zone)
    made.name, made.missed, made.alerts = name or "", missed, list(alerts)
    return put(made, flow, params, workspace)


def put(
    made: Schedule, flow: Named, params: Mapping[str, Any] | None, workspace: Folder, *, edit: bool = False
) -> Schedule:
    """Check and store it. An `edit` leaves the schedule on or off, and its times alone unless they change."""
    from windrow.api.opening import open_flow
    from windrow.engine.graph.build import build_graph
    from windrow.engine.graph.entries import Place
    from windrow.flow.params import Variables
    from windrow.scheduling.alerts import read_alerts

    if isinstance(flow, Flow):
        flow.require_saved()
    source, space = open_flow(flow, workspace, params)
    made.name = made.name or Path(flow).stem
    made.flow, made.params = place_of(Path(flow), space), as_texts(params)
    # Its input may not be there yet, so columns are not checked.
    if source.is_job:
        from windrow.api.jobs import check_job

        check_job(source, made.params, space)
    else:
        build_graph(source, made.params, space)
    read_alerts(made.alerts, Variables(made.params, space), Place("", 0))
    with transaction(space, create=True) as store:
        if (other := store.get(Schedule, made.name)) and other.flow != made.flow:
            raise FlowError(
                tr(
                    f'The schedule "{made.name}" is for {other.flow}. Give this one another name.',
                    f"计划“{made.name}”已用于 {other.flow}。请另起一个名称。",
                )
            )
        made.stamp = space.stamp
        if edit and other:
            made.enabled = other.enabled and other.stamp == space.stamp
            made.last, made.last_time = other.last, other.last_time
            made.outcome, made.last_run = other.outcome, other.last_run
            if (made.cron, made.every, made.zone) == (other.cron, other.every, other.zone):
                made.due = other.due
        store.put(made.name, made)
    return made


def switch_schedule(name: str, enabled: bool, *, workspace: Folder = None) -> Schedule:
    """Times that pass while it is off are not made up for."""
    space = open_workspace(workspace)
    with transaction(space) as store:
        found = _find(store, name)
        if enabled and not (found.enabled and found.stamp == space.stamp):
            found.advance(time.time())
        found.enabled, found.stamp = enabled, space.stamp
        store.put(name, found)
    return found


def remove_schedule(name: str, *, workspace: Folder = None) -> None:
    with transaction(open_workspace(workspace)) as store:
        store.drop(Schedule, _find(store, name).name)


def _find(store: Store, name: str) -> Schedule:
    found = store.get(Schedule, name)
    if found is None:
        message = tr(f'There is no schedule "{name}".', f"没有名为“{name}”的计划。")
        raise FlowError(message + did_you_mean(name, (each.name for each in store.all(Schedule))))
    return found


def _as_cron(text: str) -> str:
    hour, colon, minute = text.strip().replace("：", ":").partition(":")
    return (
        f"{int(minute)} {int(hour)} * * *"
        if colon and hour.isdecimal() and minute.isdecimal()
        else text.strip()
    )
