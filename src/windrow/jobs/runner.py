"""Runs a job's entries one at a time, depth first. Where it stands is saved before each."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from windrow.engine.graph.build import build_graph
from windrow.engine.history import lifecycle, resuming
from windrow.engine.history.folders import History, Launch, new_id
from windrow.engine.history.result import Result
from windrow.engine.history.states import STATES, Status
from windrow.engine.history.stored_run import SCRATCH_FOLDER, StoredRun
from windrow.engine.history.summary import Journal, shown_params
from windrow.engine.runtime.coordinator import Stopped
from windrow.engine.runtime.ledger import Ledger
from windrow.engine.runtime.progress import Progress, Report
from windrow.errors import FlowError, WindrowError
from windrow.flow.document import Flow
from windrow.flow.held_files import delete
from windrow.flow.values import as_value, from_wire, masked, to_wire
from windrow.jobs.check import CheckedJob, check_job
from windrow.jobs.context import JobContext
from windrow.jobs.document import Job, WrittenEntry, declared_params
from windrow.jobs.entry import EntryOutcome
from windrow.jobs.names import names_by_id
from windrow.jobs.record import EntryRun, Gathered, JobRecord, Round, StoredJobResult
from windrow.jobs.result import JobResult
from windrow.jobs.setup import Setup
from windrow.jobs.variables import as_variable
from windrow.jobs.watcher import alert_if_killed
from windrow.language import tr
from windrow.steps.handover import Handover
from windrow.tables.frames import dump_json

_SHOWN_CELLS = 2
_CELL_LENGTH = 60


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
        graph = build_graph(source, params, setup.workspace, setup.due)
        return lifecycle.run_graph(graph, setup.settings, resume=resume, progress=progress, launch=launch)
    given = {name: value if isinstance(value, str) else as_variable(value) for name, value in params.items()}
    job = check_job(Job(source), given, setup)
    history = History(source, setup.workspace)
    with history.exclusive():
        latest = history.to_resume(launch.id) if resume else None
        record = latest.run.record_as(JobRecord) if latest else None
        if latest and record and record.result and not record.pending:
            if not launch.id and (record.params != given or record.source != source.text):
                what = tr("the job or its parameters changed", "作业或其参数有改动")
                raise resuming.nothing_to_resume(source, latest.run, [what])
            result = JobResult.of(record.result, latest.run.folder)
            result.warnings.append(resuming.nothing_done(latest.run))
            return result
        run, record = latest.run if latest else history.create(launch.id), record or _new_record(job, given)
        _require_resumable(job, record, given)
        history.asked.clear()
        delete(run.stop_file)
        journal = history.journal(run, record, launch)
        names = names_by_id(list(job.document.entries.values()))
        journal.info.entry_names = {id: name for id, name in names.items() if name != id}
        # The queue reports its own dead, also after a power cut.
        queued = bool(launch.id) and not setup.callers
        with (
            nullcontext() if queued else alert_if_killed(run.folder, job.alerts),
            run.ledger() as ledger,
            journal.alive(resumed=bool(latest)),
        ):
            result = _JobRun(job, record, ledger, journal, launch, progress).run()
        history.prune()
        return result


def _new_record(job: CheckedJob, given: dict[str, str]) -> JobRecord:
    return JobRecord(
        source=job.document.source.text,
        wired_params=to_wire(given),
        due_at=job.scope.due.isoformat(),
        wired_variables=to_wire(job.scope.params),
        pending=[next(iter(job.document.entries))],
        child=new_id(),
    )


def _require_resumable(job: CheckedJob, record: JobRecord, given: dict[str, str]) -> None:
    if record.params != given or not set(record.pending) <= set(job.document.entries):
        raise FlowError(
            tr(
                "The last run cannot be resumed: it had other parameters, or its next entry is gone.",
                "无法继续上一次运行：它的参数不同，或接下来的作业项已不存在。",
            )
        )


class _JobRun:
    """One stretch of a job's run, from its start or a resume until it ends or is stopped."""

    def __init__(
        self,
        job: CheckedJob,
        record: JobRecord,
        ledger: Ledger,
        journal: Journal,
        launch: Launch,
        progress: Report,
    ) -> None:
        self.job, self.record, self.ledger, self.journal = job, record, ledger, journal
        self.launch, self.progress, self.folder = launch, progress, journal.folder
        self.stored, self.begun = StoredRun(self.folder), time.monotonic()
        self.earlier_seconds = record.totals.seconds
        job.scope.due = record.due
        self.variables = job.scope.params
        self.variables.update(from_wire(record.wired_variables))
        self.handover = job.setup.settings.handover or Handover.within(self.folder)
        job.alerts.log = self._log

    def run(self) -> JobResult:
        pending, faults = self.record.pending, self.record.faults
        self.record.status, self.record.result = "running", None
        stopped = False
        try:
            while pending and self._advance(self.job.document.entries[pending[-1]]):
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

    def _advance(self, item: WrittenEntry) -> bool:
        """Run an entry and follow its path. False if it has none: the job ends, and resumes from here."""
        record, kind = self.record, item.kind
        done, no_error = self._run_entry(item) if item.wiring.enabled else (EntryOutcome(), True)
        success = done.status == "complete"
        has_path = item.wiring.on_failure is not None and not kind.failure_ends_job
        record.faults.pop(item.id, None)
        if not success and not (kind.is_condition and no_error and has_path):
            record.faults[item.id] = done.status, done.message
        if not (success or has_path):
            return False
        if kind.clears_failures and item.wiring.enabled:
            record.faults.clear()
        record.pending[-1:] = reversed(item.next_ids(success=success))
        record.round, record.gathered, record.child = 0, Gathered(), new_id()
        return True

    def _run_entry(self, item: WrittenEntry) -> tuple[EntryOutcome, bool]:
        """What came of the entry, and whether it ran without an error."""
        record, done, no_error = self.record, EntryOutcome(), True
        keep_rows = self.job.document.reads_rows_of(item.id)
        gathered, round = record.gathered, None
        try:
            for round in self._rounds(item):
                done = self._run_round(item, round, keep_rows)
                gathered = self._gather(item, done, keep_rows)
                if done.status != "complete":
                    break
                if round:
                    record.round, record.gathered, record.child = round.number, gathered, new_id()
            if item.wiring.for_each and not round:  # the rows of an earlier visit must not stay
                self._gather(item, done, keep_rows)
        except (WindrowError, OSError) as error:
            done, no_error = EntryOutcome("failed", self.job.scope.redact(str(error))), False
            self._record_outcome(item, round, done, 0.0)
        facts = {"status": done.status, "error": "" if done.status == "complete" else done.message}
        facts |= {"pages": str(gathered.pages), "rows": str(gathered.rows), "failed": str(gathered.failed)}
        facts |= {"rows_file": str(self._rows_file(item.id))} if keep_rows else {}
        self.variables.update({f"{item.id}.{name}": value for name, value in facts.items()})
        return done, no_error

    def _gather(self, item: WrittenEntry, done: EntryOutcome, keep_rows: bool) -> Gathered:
        """A round's counts and rows, added to those of the rounds that are done."""
        before, own, size = self.record.gathered, done.result or Gathered(), 0
        if keep_rows:
            with self._rows_file(item.id).open("ab") as file:
                file.truncate(before.size)  # this round may have been tried before
                size = before.size + sum(file.write(f"{dump_json(row)}\n".encode()) for row in done.rows())
        return Gathered(before.pages + own.pages, before.rows + own.rows, before.failed + own.failed, size)

    def _rounds(self, item: WrittenEntry) -> Iterator[Round | None]:
        """Yields once, or once for each row of `for_each` that is not done, with its columns as variables."""
        if item.wiring.for_each is None:
            yield None
            return
        path = self._rows_file(item.wiring.for_each)
        if not path.exists():
            id = item.wiring.for_each
            raise WindrowError(tr(f'"{id}" has given no rows yet.', f"“{id}”还没有给出任何行。"))
        with path.open(encoding="utf-8") as file:
            for number, line in islice(enumerate(file, 1), self.record.round, None):
                row = {name: as_variable(value) for name, value in json.loads(line, parse_float=str).items()}
                self.variables.update(row)
                first = shown_params(dict(islice(row.items(), _SHOWN_CELLS)))
                cells = {name: self.job.scope.redact(value)[:_CELL_LENGTH] for name, value in first.items()}
                yield Round(number, cells, self.record.gathered.rows)

    def _run_round(self, item: WrittenEntry, round: Round | None, keep_rows: bool) -> EntryOutcome:
        job, begun = self.job, time.monotonic()
        stop_files = (*self.launch.stop_files, self.stored.stop_file)
        context = JobContext(
            folder=job.document.folder,
            scope=job.scope,
            written=item.options,
            handover=self.handover,
            loop_rows=Handover.within(self.folder / "taken"),
            alerts=job.alerts,
            launch=Launch(self.record.child, f"job {self.journal.info.id}", stop_files),
            report=self._report,
            start_file=partial(self._run_called, keep_rows),
        )
        self._save()
        context.sleep(0)  # a stop takes effect before the entry begins
        shared = self.handover.variables()
        done = item.validated(job.scope).run(context)
        self.variables.update(self.handover.variables().items() - shared.items())
        if done.status == "interrupted":
            raise Stopped
        done.message = job.scope.redact(done.message)
        self.variables.update(done.variables)
        self._record_outcome(item, round, done, time.monotonic() - begun)
        return done

    def _run_called(
        self, job_wants_rows: bool, path: Path, params: Mapping[str, str], launch: Launch, keep_rows: bool
    ) -> Result:
        """Run a file for an entry. Besides `params`, it gets those of the variables that it declares."""
        setup, variables = self.job.setup, self.variables
        source = setup.load_called(path, variables | dict(params))
        given = {name: as_value(variables[name]) for name in declared_params(source) if name in variables}
        handover = replace(self.handover, inherited=variables)
        settings = replace(setup.settings, keep_rows=job_wants_rows or keep_rows or None, handover=handover)
        setup = replace(setup, settings=settings, due=self.record.due)
        return run_file(source, {**given, **params}, setup, resume=True, progress=self._report, launch=launch)

    def _record_outcome(
        self, item: WrittenEntry, round: Round | None, done: EntryOutcome, seconds: float
    ) -> None:
        """Add a round to the job's list of entries, its totals and its log."""
        result = done.result
        entry = EntryRun(item.id, done.status, seconds, done.message, round=round)
        if result and (info := StoredRun(result.folder).info()):
            entry.run, entry.rows = info.id, result.rows
            self.record.add_child_run(result)
        self.record.add_entry(entry)
        own = f" ({entry.run})" if entry.run else ""
        self._log(f"{item.id}{own}: {STATES[done.status]}" + (done.message and f": {done.message}"))

    def _log(self, message: str) -> None:
        self.journal.log(self.job.scope.redact(message))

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
        self.record.totals.seconds = self.earlier_seconds + time.monotonic() - self.begun
        self.record.wired_variables = to_wire(self.variables)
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
            variables={name: masked(value) for name, value in self.variables.items()},
        )
