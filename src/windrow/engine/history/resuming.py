"""Whether a flow's last run is the one that `--resume` asks for."""

from collections.abc import Iterator
from datetime import datetime

from windrow.engine.graph.build import Graph
from windrow.engine.graph.signature import changed_inputs, changes, fingerprint_for, sign
from windrow.engine.history.record import Record
from windrow.engine.history.stored_run import StoredRun
from windrow.errors import FlowError, Problem
from windrow.flow.document import Flow
from windrow.language import readers_time, tr
from windrow.steps.base import Sink

_MOST_LISTED = 10


def require_unchanged(graph: Graph, run: StoredRun, record: Record) -> None:
    """Raises FlowError if going on with the run would not give what the flow as it is now asks for."""
    found = list(dict.fromkeys(_changes(graph, run, record)))
    if found and record.finished:
        raise nothing_to_resume(graph.flow, run, found)
    if listed := "; ".join(found[:_MOST_LISTED]):
        message = tr(
            f"The last run cannot be resumed: {listed}. Undo that, or run without --resume to start over.",
            f"无法继续上一次运行：{listed}。请撤销改动，或不带 --resume 重新运行。",
        )
        raise FlowError(Problem(message, str(graph.flow.path)))


def nothing_to_resume(flow: Flow, finished: StoredRun, found: list[str]) -> FlowError:
    listed, run = "; ".join(found[:_MOST_LISTED]), _named(finished)
    message = tr(
        f"There is nothing to resume: {run} had finished, and since then {listed}. Run without --resume.",
        f"没有可继续的运行：{run}早已结束，此后{listed}。请不带 --resume 重新运行。",
    )
    return FlowError(Problem(message, str(flow.path)))


def nothing_done(finished: StoredRun) -> str:
    run = _named(finished)
    return tr(
        f"Nothing was done: {run} had finished. For a new one, leave out --resume.",
        f"{run}早已结束，本次未做任何事。如需重新运行，请去掉 --resume。",
    )


def older_run_continued(unfinished: StoredRun) -> str:
    run = _named(unfinished)
    return tr(
        f"A later start ended before it began, so {run} was continued.",
        f"后来的一次启动尚未开始就已结束，因此继续的是{run}。",
    )


def _named(run: StoredRun) -> str:
    info = run.info()
    when = f"{readers_time(datetime.fromisoformat(info.started)):%Y-%m-%d %H:%M}" if info else "?"
    return tr(f"run {run.id} of {when}", f"运行 {run.id}（{when}）")


def _changes(graph: Graph, run: StoredRun, record: Record) -> Iterator[str]:
    old, new = record.signature, sign(graph)
    yield from changes(old, new)
    with run.ledger() as ledger:
        all_read, late = ledger.checkpoint().all_read(), list(ledger.late_inputs())
    versions = [(old.inputs, new.inputs)]
    if old.steps == new.steps:
        versions += [(then, fingerprint_for(graph.nodes[step], cells)) for step, cells, then in late]
    written = {
        target
        for node in graph.nodes.values()
        if isinstance(node.step, Sink)
        for target in node.step.targets(node.site)
    }
    folder = graph.flow.path.resolve().parent
    for then, now in versions:
        if all_read:
            # Publishing moves and replaces the run's own inputs, and new files are the next run's.
            names = now if record.finished else now.keys() & then
            now = then | {name: now[name] for name in names if str((folder / name).resolve()) not in written}
        yield from changed_inputs(then, now)
