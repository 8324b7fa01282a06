"""Starting, resuming and settling a flow's runs."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from windrow.engine.check import check_graph
from windrow.engine.coordinator import Progress
from windrow.engine.execution import execute, new_record, open_plan
from windrow.engine.graph import Graph, build_graph
from windrow.engine.history import STOP_FILE, History, Launch
from windrow.engine.plan import Plan
from windrow.engine.result import Result
from windrow.engine.signature import changes, sign
from windrow.engine.stages.base import Settings
from windrow.engine.summary import FINISHED
from windrow.errors import FlowError, Problem, WindrowError
from windrow.flow.document import Flow
from windrow.flow.values import from_wire
from windrow.language import tr
from windrow.steps.runtime import Delivery

Report = Callable[[Progress], None] | None


def run_graph(
    graph: Graph, settings: Settings, *, resume: bool, progress: Report, launch: Launch | None = None
) -> Result:
    launch = launch or Launch()
    history = History(graph.flow, graph.variables.workspace)
    if not (resume and history.runs()):
        check_graph(graph)  # first, so that a bad flow leaves nothing behind
    with history.exclusive():
        latest = history.latest(launch.id) if resume else None
        if latest and latest[1]["status"] in FINISHED:
            return Result.from_json(latest[1]["result"], latest[0])
        if resume and history.runs():
            check_graph(graph)
        if latest:
            folder, record = latest
            _require_unchanged(graph, record)
            (folder / STOP_FILE).unlink(missing_ok=True)
        else:
            record = new_record(graph, settings) | {"signature": sign(graph)}
            _supersede(history)
            folder = history.create(launch.id)
        journal = history.journal(folder, graph.params, launch)

        def report(now: Progress) -> None:
            journal.advance(now)
            launch.pass_stop(folder)
            if progress:
                progress(now)

        with journal.alive(resumed=bool(latest)):
            result = execute(graph, folder, record, settings, report)
            journal.end(result)
        history.prune()
        return result


def run_aside(graph: Graph, settings: Settings, progress: Report) -> Result:
    """A run of a checked graph that enters no history: a preview, or a plan."""
    folder = Path(tempfile.mkdtemp(prefix="windrow-"))
    try:
        result = execute(graph, folder, new_record(graph, settings), settings, progress)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    result.own_folder()
    return result


def last_result(history: History) -> Result | None:
    if history.flow.is_job:
        history.flow.tree()  # says that a flow is wanted
    latest = history.latest()
    return Result.from_json(latest[1]["result"], latest[0]) if latest and "result" in latest[1] else None


def accept_waiting(history: History) -> list[Delivery]:
    with history.exclusive():
        latest = history.latest()
        if not (
            latest and any(each["waiting"] for each in latest[1].get("result", {}).get("deliveries", ()))
        ):
            raise WindrowError(tr("The last run left no result waiting.", "上一次运行没有等待确认的结果。"))
        folder, record = latest
        accepted = []
        with _reopened(history, folder, record) as plan:
            for stage in plan.writers():
                if any(each.waiting for each in stage.deliveries or ()):
                    placed = stage.writer.accept()
                    accepted += placed
                    stage.deliver([each for each in stage.deliveries or () if not each.waiting] + placed)
            record["result"]["deliveries"] = [
                each for stage in plan.writers() for each in stage.state["deliveries"]
            ]
            plan.save()
            plan.run.ledger.put("run", record)
            plan.run.ledger.commit()
        return accepted


def _require_unchanged(graph: Graph, record: dict[str, Any]) -> None:
    if found := list(changes(record["signature"], sign(graph))):
        listed = "; ".join(found[:10])
        message = tr(
            f"The last run cannot be resumed: {listed}. Undo that, or run without --resume to start over.",
            f"无法继续上一次运行：{listed}。请撤销改动，或不带 --resume 重新运行。",
        )
        raise FlowError(Problem(message, str(graph.flow.path)))


@contextmanager
def _reopened(history: History, folder: Path, record: dict[str, Any]) -> Iterator[Plan]:
    """A past run's plan, from the flow as it then was."""
    graph = build_graph(
        Flow(record["flow"], history.flow.path), from_wire(record["given"]), history.workspace
    )
    with suppress(FlowError):  # its input may be gone, but only its sinks are needed
        check_graph(graph)
    with open_plan(graph, folder, record, Settings()) as plan:
        yield plan


def _supersede(history: History) -> None:
    """Give up the last run if it is unfinished, and remove what it staged. It stays in the history."""
    latest = history.latest()
    if not latest or latest[1]["status"] in FINISHED:
        return
    folder, record = latest
    # Its database may be gone by now, which must not keep the flow from running.
    with suppress(WindrowError), _reopened(history, folder, record) as plan:
        for stage in (stage for stage in plan.writers() if stage.begun and stage.deliveries is None):
            stage.writer.discard()
        plan.run.ledger.forget_work()
    shutil.rmtree(folder / "steps", ignore_errors=True)
