"""Working on a run until it ends or is stopped: from its ledger to its result."""

import dataclasses
import math
import secrets
import shutil
import signal
import sqlite3
import threading
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from itertools import tee
from pathlib import Path

from msgspec.structs import replace
from polars.exceptions import PanicException

from windrow.engine.audit.drift import DriftCheck
from windrow.engine.audit.site_drift import SiteDrift
from windrow.engine.audit.site_reports import site_reports
from windrow.engine.audit.vanishing import rows_set_aside
from windrow.engine.audit.verdict import Finding, verdict_of
from windrow.engine.graph.build import Graph, Node
from windrow.engine.history.record import Doubt, Record, StoredResult
from windrow.engine.history.result import Result
from windrow.engine.history.states import Status
from windrow.engine.history.stored_run import PAGES_FOLDER, ROWS_FILE, SCRATCH_FOLDER, StoredRun
from windrow.engine.history.summary import RunInfo
from windrow.engine.requests.shared_pace import stop_sharing_pace
from windrow.engine.rerun.append_guard import GATE
from windrow.engine.rerun.seams import has_seams
from windrow.engine.runtime.checkpoint import RESULT_STEP
from windrow.engine.runtime.coordinator import Coordinator, Stopped, explain
from windrow.engine.runtime.plan import Plan
from windrow.engine.runtime.progress import Report
from windrow.engine.runtime.remembering import remember_keys
from windrow.engine.runtime.result_rows import KeepResultRows, drop_refused_rows
from windrow.engine.runtime.result_types import keep_types
from windrow.engine.runtime.stages.base import Run, Settings
from windrow.engine.runtime.stages.held import HeldStage
from windrow.errors import Refusal, WindrowError
from windrow.flow.full_disk import is_full_disk
from windrow.flow.held_files import delete
from windrow.flow.values import to_wire
from windrow.language import tr
from windrow.steps.base import Sink
from windrow.steps.runtime import Delivery
from windrow.tables.progress import listening
from windrow.web.pages import PageStore

# A flow that has sinks keeps its rows as well, as long as they are no more than this.
KEPT_ROW_BYTES = 32_000_000


def new_record(graph: Graph, settings: Settings) -> Record:
    return Record(
        source=graph.flow.text,
        wired_params=to_wire(graph.params),
        started=datetime.now().astimezone().isoformat(),
        due_at=graph.variables.due.isoformat(),
        seed=secrets.randbits(32),
        keep_rows=settings.keep_rows,
        full=settings.full,
    )


@contextmanager
def open_plan(graph: Graph, stored: StoredRun, record: Record, settings: Settings) -> Iterator[Plan]:
    """A run's stages as of its last checkpoint. What is not committed inside the block is dropped."""
    _add_result_step(graph, record.keep_rows)
    with ExitStack() as stack:
        ledger = stack.enter_context(
            stored.ledger(durable=settings.preview_rows is None and not settings.dry)
        )
        checkpoint = ledger.checkpoint()
        rerun = record.rerun
        if rerun and (
            record.publishing or checkpoint.all_read()
        ):  # its pages are not needed, and may be gone
            rerun = replace(rerun, pages_from=None)
        run = Run(
            stored.folder.name,
            stored.folder,
            graph,
            ledger,
            dataclasses.replace(settings, full=settings.full or record.full),
            datetime.fromisoformat(record.started),
            record.seed,
            PageStore(stored.folder / PAGES_FOLDER, *checkpoint.pages),
            checkpoint.warnings,
            rerun=rerun,
            sequel=record.sequel,
        )
        stack.callback(run.locks.close)
        stack.callback(_release, run)
        yield stack.enter_context(closing(Plan(run)))


def _release(run: Run) -> None:
    run.rerun_context.close()
    stop_sharing_pace(run)
    for pool in run.pools.values():
        pool.close()
    with suppress(OSError):  # on a full disk, pages past the checkpoint cannot be flushed
        run.pages.close()


def _add_result_step(graph: Graph, keep_rows: bool | None) -> None:
    assert graph.result
    last = graph.nodes[graph.result.node]
    has_sink = any(isinstance(node.step, Sink) for node in graph.nodes.values())
    most = math.inf if keep_rows or not has_sink else KEPT_ROW_BYTES if keep_rows is None else -1
    step = KeepResultRows(most_bytes=most)
    graph.nodes[RESULT_STEP] = Node(
        RESULT_STEP, RESULT_STEP, step, last.place, last.site, [graph.result], given=[last.columns]
    )


class _AuditingCoordinator(Coordinator):
    """Adds the audit's doubts to the findings."""

    drift: SiteDrift | None = None

    def findings(self) -> list[Finding]:
        doubts = self.drift.doubts() if self.drift else []
        return [*super().findings(), *rows_set_aside(self.plan), *map(_finding, doubts)]


def _finding(doubt: Doubt) -> Finding:
    if doubt.site and doubt.column is None:  # it says nothing against the rows of the other sites
        return Finding("missing", doubt.message, (doubt.step,))
    return Finding("wrong", doubt.message)


def execute(
    graph: Graph,
    stored: StoredRun,
    record: Record,
    settings: Settings,
    progress: Report = None,
    earlier: Iterable[tuple[StoredRun, RunInfo]] | None = None,
    info: RunInfo | None = None,
) -> Result:
    """Drive a run from its last checkpoint, publish its rows, and record how it ended.

    It is compared with the `earlier` runs, newest first, and its own measures go into `info`.
    """
    assert graph.result
    begun = time.monotonic()
    with open_plan(graph, stored, record, settings) as plan:
        ledger = plan.run.ledger
        coordinator = _AuditingCoordinator(plan, record, progress)
        if earlier is not None and not record.cut_short:
            of_run, of_sites = tee(earlier)
            coordinator.drift = SiteDrift(DriftCheck(plan, record.signature, of_run), of_sites)
        drift = coordinator.drift
        doubts: list[Doubt] = []
        findings: list[Finding] | None = None
        status: Status
        refused = False
        try:
            record.status, record.result = "running", None
            ledger.put_record(record)
            ledger.commit()
            with _stop_on_interrupt(plan.run), listening(coordinator.pulse):
                coordinator.drive()
                coordinator.publish(coordinator.due_sinks(), last=True)
                coordinator.publisher.inbox.remember()
                drop_refused_rows(plan, coordinator.commit)
                coordinator.leave_queues()
                if not (settings.dry or plan.run.preview):
                    remember_keys(plan, record, complete=not (coordinator.findings() or has_seams(ledger)))
            findings = coordinator.findings()
            problems = [each.message for each in findings] + [
                str(each) for each in _deliveries(plan) if each.waiting
            ]
            problems += [graph.variables.redact(each.problem) for each in _deliveries(plan) if each.problem]
            problems += [] if record.accepted else record.objections
            record.publishing = False
            if drift and info:
                doubts, info.measures = drift.doubts(), drift.whole.measures()
            status = "incomplete" if problems else "complete"
        except (Stopped, KeyboardInterrupt):
            status, problems = "interrupted", [tr("The run was stopped.", "运行已停止。")]
        except (Exception, PanicException) as error:  # a panic in Polars is no Exception
            status, problems = "failed", [graph.variables.redact(explain(error, coordinator.current))]
            refused = isinstance(error, Refusal)
            if not (
                isinstance(error, WindrowError | OSError | sqlite3.OperationalError) or is_full_disk(error)
            ):
                _log_fault(stored.folder, graph.variables.redact(traceback.format_exc()), problems)
        record.seconds += time.monotonic() - begun
        ledger.rollback()
        result = _result(plan, status, problems, record.seconds)
        result.refused = refused
        result.verdict = "failed" if findings is None else verdict_of(findings)
        if findings is None:
            _unpublished(plan, result)
        else:
            result.warnings = result.warnings + coordinator.left_out()
        if drift and doubts:
            result.doubts, result.repairs = doubts, drift.whole.repairs(doubts)
            problems += map(str, result.repairs)
        result.sites = site_reports(plan, result)
        if findings is not None:
            with suppress(OSError):
                keep_types(plan, result)
        record.status, record.result = status, result
        with suppress(sqlite3.OperationalError):  # the disk may be full; the run then counts as interrupted
            if drift and record.finished:
                drift.save(result.sites)
            ledger.put_record(record)
            ledger.commit()
            if record.finished:
                _tidy(plan, result)
        return Result.of(result, stored.folder)


def _unpublished(plan: Plan, result: StoredResult) -> None:
    """Add to an unfinished run's result what waits in it, or how far its publishing came."""
    held = plan.run.ledger.checkpoint().held()
    for stage in plan.writers():
        if isinstance(stage, HeldStage) and stage.deliveries is None:
            state = held.get(stage.account.node.id)
            if state and state.begun:
                target = stage.waiting(0).target
                result.problems.append(
                    tr(
                        f"{target} may have some of the rows. A resume or the next run adds the rest, once.",
                        f"{target} 可能已有一部分行。继续运行或下一次运行会补上其余的行，不会重复。",
                    )
                )
            elif state and state.rows:
                waiting = stage.waiting(state.rows).because(tr("the run did not finish", "运行没有完成"))
                result.deliveries.append(waiting)
                result.problems.append(str(waiting))


def _deliveries(plan: Plan) -> list[Delivery]:
    return [each for stage in plan.writers() for each in stage.deliveries or ()]


def _result(plan: Plan, status: Status, problems: list[str], seconds: float) -> StoredResult:
    """The counts come from the ledger: what followed the last checkpoint of a failed run did not happen."""
    run = plan.run
    assert run.graph.result
    checkpoint = run.ledger.checkpoint()
    steps = {
        id: checkpoint.counts(id) for id in run.graph.nodes if id != RESULT_STEP and not id.startswith(GATE)
    }
    rows = checkpoint.result_rows()
    return StoredResult(
        run_id=run.id,
        status=status,
        seconds=seconds,
        pages=checkpoint.pages.stored,
        rows=steps[run.graph.result.node].emitted,
        failed=sum(counts.unhandled for counts in steps.values()),
        steps=steps,
        deliveries=_deliveries(plan),
        warnings=run.warnings + checkpoint.notices(),
        problems=problems,
        columns=list(run.graph.nodes[run.graph.result.node].columns.names),
        kept_bytes=rows.size if rows.whole else None,
        coverage=run.ledger.listings.coverage(),
        reused=run.ledger.count_reused_pages() if run.rerun else 0,
    )


def _tidy(plan: Plan, result: StoredResult) -> None:
    """Delete what a finished run no longer needs."""
    if all(stage.done for stage in plan.stages):
        plan.run.ledger.forget_work()
    if result.kept_bytes is None:
        delete(plan.run.folder / ROWS_FILE)
    if not any(each.waiting for each in result.deliveries):
        shutil.rmtree(plan.run.folder / SCRATCH_FOLDER, ignore_errors=True)


def _log_fault(folder: Path, details: str, problems: list[str]) -> None:
    path = folder / "error.txt"
    with suppress(OSError):
        path.write_text(details, encoding="utf-8")
        problems.append(
            tr(f"This is a fault in Windrow. Details: {path}", f"这是 Windrow 自身的错误。详情见 {path}")
        )


@contextmanager
def _stop_on_interrupt(run: Run) -> Iterator[None]:
    """The first Ctrl-C lets the work in flight land; a second does not wait."""

    def stop(number: int, frame: object) -> None:
        if run.stopping:
            raise KeyboardInterrupt
        run.stopping = True
        run.inbox.put(None)

    in_main = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM) if in_main}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
