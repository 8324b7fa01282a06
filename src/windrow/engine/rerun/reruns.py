"""Retry and replay: the flow is run again from its start, with an earlier run's pages in place of requests.

So order, numbering, dedupe and whole-table steps come out as if nothing had failed.
"""

from collections.abc import Iterator

from windrow.engine.graph.build import Graph, Node
from windrow.engine.graph.check import check_graph
from windrow.engine.graph.cut import LIMIT, cut_down
from windrow.engine.graph.signature import sign
from windrow.engine.history import lifecycle, resuming
from windrow.engine.history.folders import History, Launch
from windrow.engine.history.record import Record, Rerun, Signature
from windrow.engine.history.result import Result
from windrow.engine.history.states import FINISHED, Action
from windrow.engine.history.stored_run import StoredRun
from windrow.engine.rerun import append_guard
from windrow.engine.rerun.responses import RecordedResponses
from windrow.engine.runtime.execution import new_record
from windrow.engine.runtime.progress import Report
from windrow.engine.runtime.stages.base import Settings
from windrow.errors import FlowError
from windrow.language import tr
from windrow.steps.base import Sink
from windrow.steps.queue_source import QueueSource


def rerun(
    graph: Graph,
    base: StoredRun,
    action: Action,
    settings: Settings,
    progress: Report,
    launch: Launch,
    *,
    confirmed: bool = False,
) -> Result:
    """Retry or replay the run in `base`, and write to the sinks. An unfinished attempt is continued."""
    history = History(graph.flow, graph.variables.workspace)
    graph = graph.as_of(base.require_record().due)
    _require_replayable(graph)
    check_graph(graph)
    with history.exclusive():
        latest = history.latest()
        if latest and (unfinished := latest.record.rerun) and not latest.record.finished:
            if latest.run.has_appended or latest.run.began_publishing():
                if (unfinished.action, unfinished.pages_from) != (action, base.folder.name):
                    raise _unfinished(latest.run.id)
                resuming.require_unchanged(graph, *latest)
                return lifecycle.work_on(history, graph, *latest, settings, progress, launch)
        elif action == "retry" and history.newest() != base:
            _require_latest(history, base)
        record = _record_after(base, graph, settings)
        record.signature = sign(graph)
        record.rerun = _redo(graph, record.signature, action, history, base)
        record.rerun.confirmed = confirmed
        lifecycle.make_way(history, record, settings, progress)
        run = history.create(launch.id)
        with base.ledger() as old, run.ledger() as new:
            new.put("hosts", old.get("hosts"))  # the session's cookies
            new.commit()
        return lifecycle.work_on(history, graph, run, record, settings, progress, launch)


def rebuild(
    graph: Graph, base: StoredRun, progress: Report, *, step: str | None = None, rows: int | None = None
) -> Result:
    """The rows that a flow, or one step, makes of the pages in `base`. Requests and writes nothing."""
    graph = graph.as_of(base.require_record().due)
    _require_replayable(graph)
    cut_down(graph, step, rows, {})
    check_graph(graph)
    settings = Settings(dry=True, keep_rows=True)
    record = _record_after(base, graph, settings)
    record.rerun = Rerun(action="replay", pages_from=str(base.folder.absolute()))
    result = lifecycle.run_aside(graph, settings, progress, record)
    del result.steps[LIMIT]
    return result


def require_loadable(graph: Graph, base: StoredRun, differing: int) -> None:
    """Raises FlowError if a replay is sure to be refused. `differing` of the run's rows now change or go."""
    history, graph = History(graph.flow, graph.variables.workspace), graph.as_of(base.require_record().due)
    check_graph(graph)
    plan = _redo(graph, sign(graph), "replay", history, base)
    last = graph.nodes[graph.result.node] if graph.result else None
    if not (differing and last and last.id in plan.gated and plan.appended_from == base.folder.name):
        return
    if isinstance(last.step, Sink) and last.step.identifying_columns() is None:
        raise FlowError(
            tr(
                f"{differing:,} of the rows that this run appended now come out differently, or not at all, "
                "so loading could store them twice. Use upsert or replace, or remove them and run anew.",
                f"这次运行追加的行中，有 {differing:,} 行现在的结果不同或没有出现，写入可能造成重复。"
                "请改用“新增或更新”或“替换”，或删除那些行后重新运行。",
            )
        )


def _record_after(base: StoredRun, graph: Graph, settings: Settings) -> Record:
    """A new record with the clock and the seed of `base`. Raises if that run's pages are gone."""
    RecordedResponses(base.folder).close()
    earlier, record = base.require_record(), new_record(graph, settings)
    record.started, record.seed, record.full = earlier.started, earlier.seed, earlier.full
    return record


def _require_replayable(graph: Graph) -> None:
    for node in graph.nodes.values():
        if isinstance(node.step, QueueSource):
            message = tr(
                "Its rows come off a queue and cannot be read again. Put the failed ones back instead.",
                "它的行取自队列，无法再次读取。请改为把失败的行放回队列。",
            )
            raise FlowError(node.place.problem(message))
    if graph.never_ends():
        message = tr("A flow that never ends cannot be redone.", "永不结束的流程无法重做。")
        raise FlowError(message)


def _require_latest(history: History, base: StoredRun) -> None:
    origin = _origin(base)
    for run, info in history.summaries():
        if run == base:
            return
        if info.state in FINISHED or info.origin != origin:
            raise FlowError(
                tr(
                    f"Only a flow's latest run can be retried, and run {info.id} came after this one.",
                    f"只能重试流程最近的一次运行，而此后还有运行 {info.id}。",
                )
            )


def _origin(run: StoredRun) -> str:
    info = run.info()
    return (info and info.origin) or run.id


def _redo(graph: Graph, signature: Signature, action: Action, history: History, base: StoredRun) -> Rerun:
    origin = _origin(base)
    last = _last_written(graph, history, origin)
    emptied = list(_emptied(graph, last))
    appending = [
        node for node in graph.nodes.values() if append_guard.appends(node) and node.id not in emptied
    ]
    gated = [node for node in appending if append_guard.digests_file(last.folder, graph, node).exists()]
    redone = set(_affected(graph, signature, last, emptied, all_data=action == "replay"))
    for node in gated:
        for other in _awaited(graph, node):
            if other.id in redone and append_guard.effect_of(other) in ("replace", "conclude"):
                message = tr(
                    f'"{other.id}" would run again, and might remove the rows that this step appended. '
                    "Run the flow anew.",
                    f"“{other.id}”会再次执行，可能删除此步骤已追加的行。请重新运行流程。",
                )
                raise FlowError(node.place.problem(message))
    return Rerun(
        action=action,
        origin=origin,
        pages_from=base.folder.name,
        appended_from=last.folder.name,
        gated=[node.id for node in gated if not node.step.stops_early()],
        emptied=emptied,
        left_out=[
            node.id
            for node in graph.nodes.values()
            if isinstance(node.step, Sink) and not append_guard.appends(node) and node.id not in redone
        ],
        readers=[node.id for node in graph.nodes.values() if node.step.reads_pages],
    )


def _last_written(graph: Graph, history: History, origin: str) -> StoredRun:
    """The latest among a run and its reruns, whose digests cover all that they have appended."""
    family = [(run, info) for run, info in history.summaries() if origin in (info.origin, info.id)]
    for run, info in family:
        if run.trimmed:
            raise FlowError(
                tr(
                    f"What run {info.id} stored is no longer known. Run the flow anew.",
                    f"已无法得知运行 {info.id} 写入了哪些行。请重新运行流程。",
                )
            )
        if info.state in FINISHED:
            return run
        if run.has_appended or run.began_publishing() or not info.origin:
            break
    raise _unfinished(info.id)


def _unfinished(id: str) -> FlowError:
    return FlowError(
        tr(
            f"Run {id} did not finish. Continue it first: windrow resume {id}",
            f"运行 {id} 没有完成。请先继续它：windrow resume {id}",
        )
    )


def _emptied(graph: Graph, last: StoredRun) -> Iterator[str]:
    """The sinks that have stored rows in this chain of runs, and whose targets now have none."""
    checkpoint = last.checkpoint()
    earlier = last.require_record().rerun
    for node in graph.nodes.values():
        if not isinstance(node.step, Sink):
            continue
        if append_guard.appends(node):
            has_stored = append_guard.digests_file(last.folder, graph, node).exists()
        else:
            has_stored = bool(checkpoint.counts(node.id).passed)
        was_emptied = earlier is not None and node.id in earlier.emptied
        if (has_stored or was_emptied) and node.step.is_empty(node.site):
            yield node.id


def _affected(
    graph: Graph, signature: Signature, last: StoredRun, emptied: list[str], *, all_data: bool
) -> Iterator[str]:
    """The steps whose work may now come out differently. A sink that prepares is never among them."""
    checkpoint, earlier = last.checkpoint(), last.require_record()
    old, coverage, affected = earlier.signature, earlier.result.coverage if earlier.result else {}, set()
    for node in graph.nodes.values():
        effect = append_guard.effect_of(node)
        if effect == "prepare":
            if any(link.node in affected for link in node.inputs):
                affected.add(node.id)
            continue
        deliveries = checkpoint.deliveries(node.id) if isinstance(node.step, Sink) else []
        if (
            checkpoint.counts(node.id).failed
            or node.id in emptied
            or (node.id in coverage and coverage[node.id].short)
            or any(each.waiting for each in deliveries)
            or (node.id in checkpoint.stages and not checkpoint.stages[node.id].done)
            or (isinstance(node.step, Sink) and earlier.cut_short)
            or old.steps.get(node.id) != signature.steps[node.id]
            or (effect != "conclude" and (all_data or old.inputs != signature.inputs))
            or affected.intersection([*node.after, *(link.node for link in node.inputs)])
        ):
            affected.add(node.id)
            yield node.id


def _awaited(graph: Graph, node: Node) -> list[Node]:
    """The steps that have finished by the time that a step starts."""
    ids = {id for each in (node, *graph.ancestors(node)) for id in each.after}
    return [each for id in ids for each in (graph.nodes[id], *graph.ancestors(graph.nodes[id]))]
