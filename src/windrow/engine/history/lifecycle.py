"""Starting, resuming and settling a flow's runs."""

import dataclasses
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from windrow.engine.graph.build import Graph, build_graph
from windrow.engine.graph.check import check_graph
from windrow.engine.graph.signature import sign
from windrow.engine.history import resuming
from windrow.engine.history.folders import History, Launch
from windrow.engine.history.record import Record
from windrow.engine.history.result import Result
from windrow.engine.history.states import FINISHED
from windrow.engine.history.stopping import request_stop
from windrow.engine.history.stored_run import SCRATCH_FOLDER, StoredRun
from windrow.engine.history.summary import Journal, write_summary
from windrow.engine.runtime.execution import execute, new_record, open_plan
from windrow.engine.runtime.plan import Plan
from windrow.engine.runtime.progress import Progress, Report
from windrow.engine.runtime.stages.base import Settings
from windrow.errors import FlowError, WindrowError
from windrow.flow.document import Flow
from windrow.flow.held_files import delete
from windrow.language import tr
from windrow.steps.runtime import Delivery


def run_graph(
    graph: Graph, settings: Settings, *, resume: bool, progress: Report, launch: Launch | None = None
) -> Result:
    """Run a flow and enter it in its history. With `resume`, its last run is continued if it has one."""
    launch = launch or Launch()
    history = History(graph.flow, graph.variables.workspace)
    if not (resume or launch.id):
        history.asked.note()
    may_resume = resume and history.newest() is not None
    if not may_resume:
        check_graph(graph)  # first, so that a bad flow leaves nothing behind
    with history.exclusive():
        latest = history.to_resume(launch.id) if resume else None
        if latest and latest.record.finished and latest.record.result:
            if not launch.id:
                resuming.require_unchanged(graph, *latest)
                if settings.full and not latest.record.full:
                    found = [tr("--full was added", "加上了 --full")]
                    raise resuming.nothing_to_resume(graph.flow, latest.run, found)
            return _already_finished(latest.run, Result.of(latest.record.result, latest.run.folder))
        if may_resume:
            check_graph(graph)
        if latest:
            resuming.require_unchanged(graph, *latest)
            notes = [resuming.older_run_continued(latest.run)] if history.asked.is_noted() else []
            history.asked.clear()
            settings = dataclasses.replace(settings, full=settings.full or latest.record.full)
            result = work_on(history, graph, *latest, settings, progress, launch)
            result.warnings += notes
            return result
        record = new_record(graph, settings)
        record.signature = sign(graph)
        supersede(history)
        return work_on(history, graph, history.create(launch.id), record, settings, progress, launch)


def _already_finished(run: StoredRun, result: Result) -> Result:
    if (info := run.info()) and info.state not in FINISHED:  # killed at the very end
        Journal(run.folder, info).end(result)
    result.warnings.append(resuming.nothing_done(run))
    return result


def work_on(
    history: History,
    graph: Graph,
    run: StoredRun,
    record: Record,
    settings: Settings,
    progress: Report,
    launch: Launch,
) -> Result:
    """Work on a new or an unfinished run until it ends or stops. The caller has the flow's lock."""
    resumed = run.info() is not None
    delete(run.stop_file)
    launch.pass_stop(run)
    journal = history.journal(run, record, launch)

    def report(now: Progress) -> None:
        journal.advance(now)
        launch.pass_stop(run)
        if progress:
            progress(now)

    earlier = ((other, info) for other, info in history.summaries() if other != run)
    with journal.alive(resumed=resumed):
        result = execute(graph, run, record, settings, report, earlier, journal.info)
        journal.end(result)
    if result.status in FINISHED or not record.rerun:  # an unfinished retry needs the run before it
        history.prune()
    return result


def run_aside(graph: Graph, settings: Settings, progress: Report, record: Record | None = None) -> Result:
    """Run a checked graph in a temporary folder, outside any history: a preview, a plan or a replay."""
    run = StoredRun(Path(tempfile.mkdtemp(prefix="windrow-")))
    record = record or new_record(graph, settings)
    try:
        result = execute(graph, run, record, settings, progress)
    except BaseException:
        shutil.rmtree(run.folder, ignore_errors=True)
        raise
    result.own_folder()
    if result.status not in FINISHED and not (settings.dry or settings.preview_rows):
        # Nothing will resume it, so what its sinks staged must go now.
        with suppress(WindrowError), open_plan(graph, run, record, settings) as plan:
            for stage in plan.writers():
                stage.writer.discard()
    return result


def last_result(history: History) -> Result | None:
    if history.flow.is_job:
        history.flow.tree()  # says that a flow is wanted
    latest = history.latest()
    return Result.of(latest.record.result, latest.run.folder) if latest and latest.record.result else None


def accept_waiting(history: History) -> list[Delivery]:
    """Publish what the last run held back, and let later runs be compared with it despite its doubts."""
    with history.exclusive():
        latest = history.latest()
        info = latest.run.info() if latest else None
        if not (
            latest and latest.record.result and info and (info.held or (info.doubts and not info.accepted))
        ):
            raise WindrowError(tr("The last run left no result waiting.", "上一次运行没有等待确认的结果。"))
        run, record = latest
        accepted = []
        with _reopened(history, run, record) as plan:
            for stage in plan.writers():
                if any(each.waiting for each in stage.deliveries or ()):
                    placed = stage.writer.accept()
                    accepted += placed
                    stage.deliver([each for each in stage.deliveries or () if not each.waiting] + placed)
            latest.record.result.deliveries = [
                each for stage in plan.writers() for each in stage.deliveries or ()
            ]
            plan.save()
            plan.run.ledger.put_record(record)
            plan.run.ledger.commit()
        info.held, info.accepted = False, True
        write_summary(run.folder, info)
        Journal(run.folder, info).log(tr("Accepted.", "已确认。"))
        return accepted


@contextmanager
def _reopened(history: History, run: StoredRun, record: Record) -> Iterator[Plan]:
    """An earlier run's plan, built from the flow as it then was, for publishing or discarding its rows."""
    graph = build_graph(Flow(record.source, history.flow.path), record.params, history.workspace)
    with suppress(FlowError):  # its input may be gone, but only its sinks are needed
        check_graph(graph)
    if record.rerun:  # nor are the pages needed that it went back to
        record = replace(record, rerun=replace(record.rerun, pages_from=None))
    with open_plan(graph, run, record, Settings()) as plan:
        yield plan


def supersede(history: History) -> None:
    """Give up the last run if it is unfinished, and remove what it staged. It stays in the history."""
    latest = history.latest()
    if not latest or latest.record.finished:
        return
    run, record = latest
    if run.stop_file.exists():
        request_stop(run.stop_file, "cancelled")  # it is paused no longer
    # Its database may be gone by now, which must not keep the flow from running.
    with suppress(WindrowError), _reopened(history, run, record) as plan:
        for stage in (stage for stage in plan.writers() if stage.begun and stage.deliveries is None):
            stage.writer.discard()
        plan.run.ledger.forget_work()
    shutil.rmtree(run.folder / SCRATCH_FOLDER, ignore_errors=True)
