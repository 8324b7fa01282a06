"""Running a flow or job for each day of a range."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

import tzlocal

from windrow.api.callers import called_files
from windrow.api.history import Folder, Named, as_texts
from windrow.api.opening import open_flow
from windrow.api.queued import dispatch, perform
from windrow.engine.graph.build import build_graph
from windrow.engine.history.folders import Launch, place_of
from windrow.engine.history.result import Result
from windrow.engine.history.states import ACTIVE, State
from windrow.engine.runtime.progress import Report
from windrow.errors import FlowError
from windrow.flow.dates import mentions_date
from windrow.flow.document import Flow
from windrow.flow.workspace import Workspace, open_workspace
from windrow.language import tr
from windrow.scheduling.backfills import Backfill, queue_next_day
from windrow.scheduling.queue import Ticket
from windrow.scheduling.store import Store, transaction
from windrow.steps.base import Sink
from windrow.steps.options import Columns

MOST_DAYS = 10_000


@dataclass
class Backfilled:
    """How far a range of days has come."""

    key: str
    flow: str
    first: date
    last: date
    done: list[date]
    skipped: list[date]
    left: list[date]
    run: str | None  # of the first day that is left, if it has begun
    state: State  # of that run; "complete" if no day is left


def backfill(
    flow: Named,
    params: Mapping[str, Any] | None = None,
    *,
    first: date | str,
    last: date | str,
    zone: str | None = None,
    skip: bool = False,
    again: bool = False,
    queue: bool = False,
    workspace: Folder = None,
    progress: Report = None,
    each_day: Callable[[date, Result], None] | None = None,
) -> Backfilled:
    """Run a flow or job as if it were due on each day from `first` to `last`, oldest first.

    It stops at a day that is not complete, and the same call goes on from there. `skip` passes over that day,
    and `again` repeats the days that are done. With `queue` it returns at once, and works in the background.
    """
    if isinstance(flow, Flow):
        flow.require_saved()
    source, space = open_flow(flow, workspace, params)
    zone = zone or tzlocal.get_localzone_name() or "UTC"
    plan = Backfill(
        place_of(Path(flow), space), as_texts(params), zone, _day(first), _day(last), in_queue=queue
    )
    _require_sensible(plan, source, space)
    dispatch(space)  # clears the tickets of processes that died
    with transaction(space, create=True) as store:
        if earlier := store.get(Backfill, plan.key):
            _require_idle(earlier, store)
            plan.take_over(earlier, space, again=again)
        if skip and plan.left and plan.left[0] in plan.begun:
            plan.skipped.append(plan.left[0])
        store.put(plan.key, plan)
        if queue:
            queue_next_day(plan, store, space)
    if queue:
        dispatch(space)
    while not queue and (ticket := _next_ticket(plan.key, space)):
        result = perform(ticket, space, Launch(ticket.id, ticket.by), progress)
        assert result and ticket.due
        if each_day:
            each_day(datetime.fromisoformat(ticket.due).date(), result)
        if result.status != "complete":
            break
    return next(each for each in backfills(workspace=space.folder) if each.key == plan.key)


def backfills(*, workspace: Folder = None) -> list[Backfilled]:
    """The latest range of each file and set of parameters."""
    space = open_workspace(workspace)
    with transaction(space) as store:
        return [_shown(each, store, space) for each in store.all(Backfill)]


def continue_backfill(key: str, *, skip: bool = False, workspace: Folder = None) -> Backfilled:
    """Queue the rest of a range that `backfills` lists."""
    space = open_workspace(workspace)
    with transaction(space) as store:
        plan = store.get(Backfill, key)
    if plan is None:
        raise FlowError(tr("There is no such backfill.", "没有这次补数。"))
    days: dict[str, Any] = {"first": plan.first, "last": plan.last, "zone": plan.zone}
    return backfill(
        space.folder / plan.flow, plan.params, skip=skip, queue=True, workspace=space.folder, **days
    )


def _next_ticket(key: str, space: Workspace) -> Ticket | None:
    with transaction(space) as store:
        plan = store.get(Backfill, key)
        assert plan
        ticket = plan.next_ticket(space)
        store.put(key, plan)
    return ticket


def _shown(plan: Backfill, store: Store, space: Workspace) -> Backfilled:
    plan.settle(space)
    left = plan.left
    ticket = plan.ticket_in(store) if left else None
    info = ticket.info(space) if ticket else plan.run_of(left[0], space) if left else None
    state: State = info.state if info else "interrupted" if left else "complete"
    if ticket and ticket.state == "running":
        state = "running"  # also when its run has ended, and the next day is not queued yet
    done = sorted(set(plan.done).intersection(plan.days))
    run = info.id if info else None
    return Backfilled(plan.key, plan.flow, plan.first, plan.last, done, plan.skipped, left, run, state)


def _day(given: date | str) -> date:
    try:
        return date(*given.timetuple()[:3]) if isinstance(given, date) else date.fromisoformat(given.strip())
    except ValueError:
        raise FlowError(
            tr(
                f'"{given}" is no day. Write it like 2026-03-01.',
                f"“{given}”不是有效的日期。请写成 2026-03-01 的样子。",
            )
        ) from None


def _require_idle(plan: Backfill, store: Store) -> None:
    if (ticket := plan.ticket_in(store)) and ticket.state in ACTIVE:
        raise FlowError(
            tr(
                f"A backfill of {plan.flow} is under way. Wait for it, or cancel run {ticket.id}.",
                f"{plan.flow} 正在补数（运行 {ticket.id}）。请等它结束，或取消该运行。",
            )
        )


def _require_sensible(plan: Backfill, source: Flow, space: Workspace) -> None:
    """Refuse what would store the same rows for each day, or keep only the last day's."""
    if not 0 <= (plan.last - plan.first).days < MOST_DAYS:
        raise FlowError(
            tr(
                f"The last day must not be before the first, nor {MOST_DAYS:,} days or more after it.",
                f"结束日期不能早于开始日期，相隔也须少于 {MOST_DAYS:,} 天。",
            )
        )
    start, end = plan.due(plan.first), plan.due(plan.last)
    texts = [*plan.params.values(), *(each.text for each in called_files(source))]
    if not any(map(mentions_date, texts)):
        raise FlowError(
            tr(
                f"{plan.flow} uses no date, so each day would give the same rows. "
                "Write ${date.today} in it, or give that as a parameter's value.",
                f"{plan.flow} 没有用到日期，每一天的结果都会相同。"
                "请在其中写上 ${date.today}，或把它作为参数的值。",
            )
        )
    if source.is_job or start == end:
        return
    replaced = _only_replaced(source, plan.params, space, start)
    if replaced and replaced == _only_replaced(source, plan.params, space, end):
        names = ", ".join(replaced)
        raise FlowError(
            tr(
                f"Each day would replace {names}, and only the last would be left. "
                "Append or upsert, or put ${date.today} in the name.",
                f"每一天都会替换 {names}，最后只剩最后一天的数据。"
                "请改为追加或按键更新，或在名称中加上 ${date.today}。",
            )
        )


def _only_replaced(source: Flow, params: Mapping[str, str], space: Workspace, due: datetime) -> list[str]:
    """The flow's targets, if it replaces them all."""
    nodes = build_graph(source, params, space, due).nodes.values()
    sinks = [(node.step, node.site) for node in nodes if isinstance(node.step, Sink)]
    if any(sink.target_effect([Columns(open=True)]) != "replace" for sink, _ in sinks):
        return []
    return [sink.destination(site) for sink, site in sinks]
