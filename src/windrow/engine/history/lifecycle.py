"""Starting, resuming and settling a flow's runs."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from windrow.engine.graph.build import Graph, build_graph
from windrow.engine.graph.check import check_graph
from windrow.engine.graph.signature import changes, sign
from windrow.engine.history.folders import STOP_FILE, History, Launch
from windrow.engine.history.result import Result
from windrow.engine.history.summary import (
    CANCEL,
    FINISHED,
    SUMMARY_FILE,
    Journal,
    read_summary,
    write_summary,
)
from windrow.engine.runtime.coordinator import Progress
from windrow.engine.runtime.execution import execute, new_record, open_plan
from windrow.engine.runtime.plan import Plan
from windrow.engine.runtime.stages.base import Settings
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
            result = Result.from_json(latest[1]["result"], latest[0])
            if (info := read_summary(latest[0])) and info.state not in FINISHED:  # killed at the very end
                Journal(latest[0], info).end(result)
            result.warnings.append(
                tr("Nothing was done: that run had finished.", "该次运行早已结束，本次未做任何事。")
            )
            return result
        if resume and history.runs():
            check_graph(graph)
        if latest:
            require_unchanged(graph, latest[1])
            return sit(history, graph, *latest, settings, progress, launch)
        record = new_record(graph, settings) | {"signature": sign(graph)}
        supersede(history)
        return sit(history, graph, history.create(launch.id), record, settings, progress, launch)


def sit(
    history: History,
    graph: Graph,
    folder: Path,
    record: dict[str, Any],
    settings: Settings,
    progress: Report,
    launch: Launch,
) -> Result:
    """Work on a new or an unfinished run until it ends or stops. The caller has the flow's lock."""
    redo, resumed = record.get("redo", {}), (folder / SUMMARY_FILE).exists()
    (folder / STOP_FILE).unlink(missing_ok=True)
    launch.pass_stop(folder)
    more = {name: redo[name] for name in ("action", "origin") if redo}
    journal = history.journal(folder, graph.params, launch, **more)

    def report(now: Progress) -> None:
        journal.advance(now)
        launch.pass_stop(folder)
        if progress:
            progress(now)

    earlier = (each for each in history.summaries() if each[0] != folder)
    with journal.alive(resumed=resumed):
        result = execute(graph, folder, record, settings, report, earlier, journal.info)
        journal.end(result)
    if result.status in FINISHED or not redo:  # an unfinished retry needs the run before it
        history.prune()
    return result


def run_aside(
    graph: Graph, settings: Settings, progress: Report, more: dict[str, Any] | None = None
) -> Result:
    """A run of a checked graph that enters no history: a preview, or a plan. `more` goes into its record."""
    folder = Path(tempfile.mkdtemp(prefix="windrow-"))
    record = new_record(graph, settings) | (more or {})
    try:
        result = execute(graph, folder, record, settings, progress)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    result.own_folder()
    if result.status not in FINISHED and not (settings.dry or settings.preview_rows):
        # Nothing will resume it, so what its sinks staged must go now.
        with suppress(WindrowError), open_plan(graph, folder, record, settings) as plan:
            for stage in plan.writers():
                stage.writer.discard()
    return result


def last_result(history: History) -> Result | None:
    if history.flow.is_job:
        history.flow.tree()  # says that a flow is wanted
    latest = history.latest()
    return Result.from_json(latest[1]["result"], latest[0]) if latest and "result" in latest[1] else None


def accept_waiting(history: History) -> list[Delivery]:
    """Also makes a doubted run the measure for later ones."""
    with history.exclusive():
        latest = history.latest()
        info = latest and read_summary(latest[0])
        if not (latest and info and (info.held or (info.doubts and not info.accepted))):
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
        info.held, info.accepted = False, True
        write_summary(folder, info)
        Journal(folder, info).log(tr("Accepted.", "已确认。"))
        return accepted


def require_unchanged(graph: Graph, record: dict[str, Any]) -> None:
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
    if "redo" in record:  # nor are the earlier run's pages needed
        record = record | {"redo": {key: value for key, value in record["redo"].items() if key != "pages"}}
    with open_plan(graph, folder, record, Settings()) as plan:
        yield plan


def supersede(history: History) -> None:
    """Give up the last run if it is unfinished, and remove what it staged. It stays in the history."""
    latest = history.latest()
    if not latest or latest[1]["status"] in FINISHED:
        return
    folder, record = latest
    if (folder / STOP_FILE).exists():
        (folder / STOP_FILE).write_text(CANCEL, encoding="utf-8")  # it is paused no longer
    # Its database may be gone by now, which must not keep the flow from running.
    with suppress(WindrowError), _reopened(history, folder, record) as plan:
        for stage in (stage for stage in plan.writers() if stage.begun and stage.deliveries is None):
            stage.writer.discard()
        plan.run.ledger.forget_work()
    shutil.rmtree(folder / "steps", ignore_errors=True)
