"""Starting, resuming and settling a flow's runs."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from windrow.engine.graph.build import Graph
from windrow.engine.graph.check import check_graph
from windrow.engine.graph.mirroring import changes_are_read
from windrow.engine.graph.signature import sign
from windrow.engine.history import copies, resuming, settling
from windrow.engine.history.folders import History, Launch
from windrow.engine.history.record import Record
from windrow.engine.history.result import Result, RunError
from windrow.engine.history.states import FINISHED
from windrow.engine.history.stored_run import StoredRun
from windrow.engine.history.summary import Journal
from windrow.engine.runtime.execution import execute, new_record, open_plan
from windrow.engine.runtime.progress import Progress, Report
from windrow.engine.runtime.stages.base import Settings
from windrow.errors import FlowError, WindrowError
from windrow.flow.held_files import delete
from windrow.language import tr
from windrow.steps.base import Sink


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
        if latest:
            graph = graph.as_of(latest.record.due)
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
            result = work_on(history, graph, *latest, settings, progress, launch)
            result.warnings += notes
            return result
        record = new_record(graph, settings)
        record.signature = sign(graph)
        make_way(history, record, settings, progress)
        record.sequel = settling.sequel_of(history, graph, record)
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
    copies.require_own(graph, run, record)
    record.home = str(history.workspace.folder)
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
                stage.discard()
    return result


def last_result(history: History) -> Result | None:
    if history.flow.is_job:
        history.flow.tree()  # says that a flow is wanted
    latest = history.latest()
    return Result.of(latest.record.result, latest.run.folder) if latest and latest.record.result else None


def make_way(history: History, new: Record, settings: Settings, progress: Report) -> None:
    """Settle an unfinished last run before a new one: finish what it began to publish, and drop the rest."""
    latest = history.latest()
    if latest and latest.run.began_publishing() and not settling.is_foreign(history, *latest):
        _finish_publishing(history, *latest, new, settings, progress)
    settling.supersede(history)


def _finish_publishing(
    history: History, run: StoredRun, record: Record, new: Record, settings: Settings, progress: Report
) -> None:
    record.finished_late = True
    run.put_record(record)
    try:
        graph = settling.graph_as_it_was(history, record)
    except FlowError:
        return
    strict = any(isinstance(node.step, Sink) and node.on_error == "stop" for node in graph.nodes.values())
    begun = (graph.nodes[id] for id, held in run.checkpoint().held().items() if held.begun)
    try:
        # Changes that have been made cannot be found again, so the steps that read them must get them now.
        if record.publishing or any(changes_are_read(graph, sink) for sink in begun):
            result = work_on(history, graph, run, record, settings, progress, Launch())
            if result.status not in FINISHED:
                raise RunError(result)
        else:
            settling.finish_early_publishing(history, run, record)
    except WindrowError as error:
        stopped = isinstance(error, RunError) and error.result.status == "interrupted"
        # An edit, or new rows in place of one that stops a sink, may be just what mends it.
        if stopped or (record.signature.steps == new.signature.steps and not strict):
            remove = f"windrow runs {run.id} --remove"
            raise WindrowError(
                tr(
                    f"Run {run.id} had begun to publish, and must finish first. {error}\n"
                    f"To give it up: {remove}",
                    f"运行 {run.id} 已开始写入，须先完成。{error}\n如要放弃它：{remove}",
                )
            ) from None
