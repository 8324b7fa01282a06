"""Runs a job's entries one at a time, depth first. Where it stands is saved before each."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from windrow.engine.graph.build import build_graph
from windrow.engine.history import lifecycle
from windrow.engine.history.folders import History, Launch, new_id
from windrow.engine.history.result import Result
from windrow.engine.history.states import FINISHED, STATES, Status
from windrow.engine.history.stored_run import SCRATCH_FOLDER, StoredRun
from windrow.engine.history.summary import Journal
from windrow.engine.runtime.coordinator import Stopped
from windrow.engine.runtime.ledger import Ledger
from windrow.engine.runtime.progress import Progress, Report
from windrow.errors import FlowError, WindrowError
from windrow.flow.document import Flow
from windrow.flow.values import from_wire, masked, to_wire
from windrow.jobs.check import check_job
from windrow.jobs.context import Setup, Surroundings
from windrow.jobs.document import Item, Job
from windrow.jobs.entries._running import as_variable
from windrow.jobs.entry import Done, entry_class
from windrow.jobs.record import EntryRun, JobRecord, StoredJobResult, Totals
from windrow.jobs.result import JobResult
from windrow.jobs.watcher import watched
from windrow.language import tr
from windrow.steps.handover import Handover
from windrow.tables.frames import dump_json

# The log has all of them.
_LISTED_ENTRIES = 500


def run_file(
    source: Flow,
    params: Mapping[str, Any],
    setup: Setup,
    *,
    resume: bool,
    progress: Report,
    launch: Launch,
) -> Result:
    """Run a flow or a job."""
    if not source.is_job:
        graph = build_graph(source, params, setup.workspace)
        return lifecycle.run_graph(graph, setup.settings, resume=resume, progress=progress, launch=launch)
    given = {name: value if isinstance(value, str) else as_variable(value) for name, value in params.items()}
    job = check_job(Job(source), given, setup)
    history = History(source, setup.workspace)
    with history.exclusive():
        latest = history.latest(launch.id) if resume else None
        record = latest.run.record_as(JobRecord) if latest else None
        if latest and record and record.result and not record.pending:
            return JobResult.of(record.result, latest.run.folder)
        run, record = latest.run if latest else history.create(launch.id), record or _new_record(job, given)
        _require_resumable(job, record, given)
        run.stop_file.unlink(missing_ok=True)
        journal = history.journal(run, record, launch)
        # The queue reports its own dead, also after a power cut.
        queued = bool(launch.id) and not setup.callers
        with (
            nullcontext() if queued else watched(run.folder, job.alerts),
            run.ledger() as ledger,
            journal.alive(resumed=bool(latest)),
        ):
            result = _JobRun(job, record, ledger, journal, launch, progress).run()
        history.prune()
        return result


def _new_record(job: Surroundings, given: dict[str, str]) -> JobRecord:
    return JobRecord(
        source=job.job.source.text,
        wired_params=to_wire(given),
        wired_variables=to_wire(job.variables),
        pending=[next(iter(job.job.items))],
        child=new_id(),
    )


def _require_resumable(job: Surroundings, record: JobRecord, given: dict[str, str]) -> None:
    if record.params != given or not set(record.pending) <= set(job.job.items):
        raise FlowError(
            tr(
                "The last run cannot be resumed: it had other parameters, or its next entry is gone.",
                "无法继续上一次运行：它的参数不同，或接下来的作业项已不存在。",
            )
        )


class _JobRun:
    def __init__(
        self,
        job: Surroundings,
        record: JobRecord,
        ledger: Ledger,
        journal: Journal,
        launch: Launch,
        progress: Report,
    ) -> None:
        self.job, self.record, self.ledger, self.journal = job, record, ledger, journal
        self.launch, self.progress, self.folder = launch, progress, journal.folder
        self.stored, self.earlier, self.begun = (
            StoredRun(self.folder),
            record.totals.seconds,
            time.monotonic(),
        )
        job.variables.update(from_wire(record.wired_variables))
        job.report, job.log = self._report, lambda message: journal.log(job.scope.redact(message))
        job.alerts.log = job.log
        job.handover = job.setup.settings.handover or Handover.within(self.folder)
        job.taken = Handover.within(self.folder / "taken")

    def run(self) -> JobResult:
        pending, faults = self.record.pending, self.record.faults
        self.record.status, self.record.result = "running", None
        stopped = False
        try:
            while pending and self._visit(self.job.job.items[pending[-1]]):
                pass
        except (Stopped, KeyboardInterrupt):
            stopped = True
            self.launch.pass_stop(self.stored)
        states = {status for status, _ in faults.values()}
        status: Status = "failed" if "failed" in states else "incomplete" if states else "complete"
        problems = [f"{id}: {message}" for id, (_, message) in faults.items()]
        if stopped:
            status, problems = "interrupted", [tr("The run was stopped.", "运行已停止。")]
        self.record.result, self.record.status = self._result(status, problems), status
        self._save()
        result = JobResult.of(self.record.result, self.folder)
        self.journal.end(result)
        result.warnings += self.job.alerts.ended(self.folder)
        return result

    def _visit(self, item: Item) -> bool:
        """Whether the job goes on. If not, it stays at this entry, which is where a resumed run begins."""
        record, kind = self.record, entry_class(item.name)
        done, answered = self._attempt(item) if item.paths.enabled else (Done(), True)
        success = done.status == "complete"
        has_path = item.paths.on_failure is not None and kind.effect != "end"
        record.faults.pop(item.id, None)
        if not success and not (kind.is_condition and answered and has_path):
            record.faults[item.id] = done.status, done.message
        if not (success or has_path):
            return False
        if kind.effect == "forgive" and item.paths.enabled:
            record.faults.clear()
        record.pending[-1:] = reversed(item.next(success=success))
        record.round, record.child = 0, new_id()
        return True

    def _attempt(self, item: Item) -> tuple[Done, bool]:
        """What came of the entry, and whether it ran without an error."""
        job, done, answered = self.job, Done(), True
        job.keep_rows = job.job.wants_rows(item.id)
        try:
            for _ in self._rounds(item):
                done = self._once(item)
                if done.status != "complete":
                    break
            if job.keep_rows:
                with self._rows_file(item.id).open("w", encoding="utf-8") as file:
                    file.writelines(dump_json(row) + "\n" for row in done.rows())
        except (WindrowError, OSError) as error:
            done, answered = Done("failed", job.scope.redact(str(error))), False
            self._note(item, done, 0.0)
        result = done.result
        facts = {"status": done.status, "error": "" if done.status == "complete" else done.message}
        facts |= {name: str(getattr(result, name, 0)) for name in ("pages", "rows", "failed")}
        facts |= {"rows_file": str(self._rows_file(item.id))} if job.keep_rows else {}
        job.variables.update({f"{item.id}.{name}": value for name, value in facts.items()})
        return done, answered

    def _rounds(self, item: Item) -> Iterator[None]:
        if item.paths.for_each is None:
            yield
            return
        path = self._rows_file(item.paths.for_each)
        if not path.exists():
            id = item.paths.for_each
            raise WindrowError(tr(f'"{id}" has given no rows yet.', f"“{id}”还没有给出任何行。"))
        with path.open(encoding="utf-8") as file:
            for number, line in enumerate(file):
                if number >= self.record.round:
                    row = json.loads(line, parse_float=str)
                    self.job.variables.update({name: as_variable(value) for name, value in row.items()})
                    yield
                    self.record.round, self.record.child = number + 1, new_id()

    def _once(self, item: Item) -> Done:
        job, begun = self.job, time.monotonic()
        stop_files = (*self.launch.stop_files, self.stored.stop_file)
        job.launch = Launch(self.record.child, f"job {self.journal.info.id}", stop_files)
        job.written = item.written
        self._save()
        job.sleep(0)
        shared = job.handover.variables()
        done = item.entry(job.scope).run(job)
        job.variables.update(job.handover.variables().items() - shared.items())
        if done.status == "interrupted":
            raise Stopped
        done.message = job.scope.redact(done.message)
        job.variables.update(done.variables)
        self._note(item, done, time.monotonic() - begun)
        return done

    def _note(self, item: Item, done: Done, seconds: float) -> None:
        result = done.result
        entry = EntryRun(item.id, done.status, seconds, done.message)
        record, totals = self.record, self.record.totals
        if result and (info := StoredRun(result.folder).info()):
            entry.run, entry.rows = info.id, result.rows
            # A run that is taken up again reports its whole count again.
            before = record.counted
            counted = before[1] if before[0] == record.child else Totals()
            totals.pages += result.pages - counted.pages
            totals.rows += result.rows - counted.rows
            totals.failed += result.failed - counted.failed
            record.counted = record.child, Totals(pages=result.pages, rows=result.rows, failed=result.failed)
            if result.status in FINISHED and record.counted != before:
                placed = [each for each in result.deliveries if not each.waiting]
                record.deliveries = [*record.deliveries, *placed][-_LISTED_ENTRIES:]
        record.entries = [*record.entries, entry][-_LISTED_ENTRIES:]
        own = f" ({entry.run})" if entry.run else ""
        self.job.log(f"{item.id}{own}: {STATES[done.status]}" + (done.message and f": {done.message}"))

    def _rows_file(self, id: str) -> Path:
        (self.folder / SCRATCH_FOLDER).mkdir(exist_ok=True)
        return self.folder / SCRATCH_FOLDER / f"{hashlib.sha256(id.encode()).hexdigest()[:16]}.jsonl"

    def _report(self, inner: Progress) -> None:
        totals, at = self.record.totals, self.record.pending[-1]
        progress = Progress(
            time.monotonic() - self.begun,
            totals.pages + inner.pages,
            totals.rows + inner.rows,
            inner.rate,
            totals.failed + inner.failed,
            f"{inner.waiting_for} ({at})" if inner.waiting_for else at,
        )
        self.journal.advance(progress)
        self.job.alerts.advanced(self.journal.info)
        if self.progress:
            self.progress(progress)

    def _save(self) -> None:
        self.record.totals.seconds = self.earlier + time.monotonic() - self.begun
        self.record.wired_variables = to_wire(self.job.variables)
        self.ledger.put_record(self.record)
        self.ledger.commit()

    def _result(self, status: Status, problems: list[str]) -> StoredJobResult:
        self._save()
        return StoredJobResult(
            run_id=self.folder.name,
            status=status,
            **vars(self.record.totals),
            steps={},
            deliveries=self.record.deliveries,
            warnings=[],
            problems=problems,
            columns=[],
            kept_bytes=0,
            entries=self.record.entries,
            resumable=bool(self.record.pending),
            variables={name: masked(value) for name, value in self.job.variables.items()},
        )
