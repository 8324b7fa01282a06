"""A run as the HTTP API shows it: a line of the history, or in full."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import Depends
from fastapi import Path as InPath

from windrow.api import history
from windrow.engine.history.listing import start_time
from windrow.engine.history.record import Doubt, Repair, SiteReport, StoredResult
from windrow.engine.history.states import ACTIVE, FINISHED, RESUMABLE, Action, State
from windrow.engine.history.stored_run import CHANGES_FOLDER, PAGES_FOLDER, ROWS_FILE
from windrow.engine.history.summary import RunInfo
from windrow.engine.runtime.checkpoint import RESULT_STEP, Checkpoint
from windrow.errors import WindrowError
from windrow.flow.credentials import hide_passwords
from windrow.jobs.names import names_by_id
from windrow.jobs.record import EntryRun, JobRecord, StoredJobResult
from windrow.language import readers_time, tr
from windrow.steps.delivery import Delivery
from windrow.studio.cells import step_counts
from windrow.studio.models import Conflict, Missing, Model, StepCounts
from windrow.studio.outline import entry_outline
from windrow.studio.rewording import reworded
from windrow.studio.state import Current, Studio

_LOG_CHARACTERS = 50_000


class RunLine(Model):
    id: str
    flow: str
    kind: Literal["flow", "job"]
    state: State
    started: str
    action: Action
    origin: str
    by: str
    version: str
    params: dict[str, str]
    seconds: float
    pages: int
    rows: int
    failed: int
    waiting_for: str | None
    problems: list[str]
    held: bool
    accepted: bool
    resumable: bool = False  # it stopped with work left, and no later run has taken its place


class Delivered(Model):
    target: str
    rows: int
    waiting: str | None
    reason: str  # why they wait
    is_message: bool
    problem: str
    name: str  # the target, relative to the flow if it is a file beside or below it
    downloadable: bool


class RunDetail(RunLine):
    doubts: list[Doubt]
    repairs: list[Repair]
    folder: str | None = None  # its name on disk; None until the run has begun
    stopping: bool = False  # it is running, and has been asked to stop
    warnings: list[str] = []
    coverage: list[str] = []  # for each step that has a pager, its records beside the site's count
    sites: list[SiteReport] = []  # if the flow visits several; those in trouble first
    short_lists: int = 0  # that gave fewer, and which a retry reads again
    steps: dict[str, StepCounts] = {}  # until it has ended, as of its last checkpoint
    entries: list[EntryRun] = []  # until it has ended, those that are done
    entry_at_work: str | None = None
    entry_names: dict[str, str] = {}  # by id
    has_pages: bool = False  # they are still kept
    deliveries: list[Delivered] = []
    has_rows: bool = False
    has_changes: bool = False  # it added, changed or removed rows by key
    waiting_sinks: list[str] = []  # the ids of those whose rows wait in the run
    log: str = ""
    source: str = ""


def _named_run(studio: Current, id: Annotated[str, InPath(pattern=r"^[0-9a-f]{8}$")]) -> RunInfo:
    try:
        return history.run_info(id, workspace=studio.workspace.folder)
    except history.NoSuchRun as error:
        raise Missing(str(error)) from None


Run = Annotated[RunInfo, Depends(_named_run)]


def _begun_run(studio: Current, run: Run) -> history.Located:
    try:
        return history.locate(run.id, studio.workspace.folder)
    except history.NoSuchRun:
        raise Conflict(tr("The run has not begun.", "运行尚未开始。")) from None


BegunRun = Annotated[history.Located, Depends(_begun_run)]


def is_active(studio: Studio, flow: str) -> bool:
    """Whether a run of the flow is queued or running."""
    folder = studio.workspace.folder
    return any(each.state in ACTIVE for each in history.latest_runs(folder / flow, workspace=folder))


def lines_of(runs: list[RunInfo], workspace: Path) -> list[RunLine]:
    """For runs that need not be their flows' latest."""
    latest_of = cache(partial(_latest_begun, workspace=workspace))
    lines = list(map(line_of, runs))
    for line, info in zip(lines, runs, strict=True):
        line.resumable = line.resumable and not _is_superseded(info, latest_of(info.flow))
    return lines


def _latest_begun(flow: str, workspace: Path) -> RunInfo | None:
    with suppress(history.NoSuchRun):
        return history.locate(workspace / flow, workspace).info
    return None


def _is_superseded(info: RunInfo, latest: RunInfo | None) -> bool:
    return latest is not None and latest.id != info.id and start_time(latest) >= start_time(info)


def line_of(info: RunInfo) -> RunLine:
    line = RunLine.model_validate(vars(info) | {"resumable": info.state in RESUMABLE})
    line.problems = [reworded(info.with_names(each), info.language) for each in line.problems]
    line.waiting_for = line.waiting_for and reworded(line.waiting_for, info.language)
    return line


def detail_of(info: RunInfo, workspace: Path) -> RunDetail:
    """As much as there is: a queued run has no folder, and an old one may be pruned while it is read."""
    detail = RunDetail.model_validate(vars(info) | vars(line_of(info)))
    with suppress(WindrowError, FileNotFoundError):
        found = history.locate(info.id, workspace)
        detail.folder = found.run.folder.name
        detail.stopping = info.state == "running" and found.run.stop_file.exists()
        detail.log = _readers_log(found.run.log()[-_LOG_CHARACTERS:], info)
        if record := found.record():
            detail.source = hide_passwords(record.source)
            detail.waiting_sinks = list(found.run.waiting_sizes()) if info.kind == "flow" else []
            detail.has_pages = info.pages > 0 and (found.run.folder / PAGES_FOLDER).is_dir()
            if isinstance(record, JobRecord):
                _add_entries(detail, record)
                if not info.entry_names:  # the summaries of earlier releases have none
                    named = replace(info, entry_names=detail.entry_names)
                    detail.problems = line_of(named).problems
            if record.result and info.state not in ACTIVE:
                _add_result(detail, record.result, found)
            elif info.kind == "flow":
                _add_checkpoint(detail, found.run.checkpoint())
    detail.resumable = detail.resumable and not _is_superseded(info, _latest_begun(info.flow, workspace))
    _reword(detail, partial(reworded, written_in=info.language))
    return detail


def _readers_log(log: str, info: RunInfo) -> str:
    """Its times were written by the clock of the machine that ran it."""
    started = datetime.fromisoformat(info.started)
    written_in = None if started.utcoffset() == started.astimezone().utcoffset() else started.tzinfo

    def line(found: re.Match[str]) -> str:
        time = found[1] and readers_time(datetime.fromisoformat(found[1].strip()).replace(tzinfo=written_in))
        return (f"{time:%Y-%m-%d %H:%M:%S} " if time else "") + reworded(found[2], info.language)

    return re.sub(r"(?m)^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d )?(.+)", line, log)


def _reword(detail: RunDetail, said: Callable[[str], str]) -> None:
    detail.warnings = list(map(said, detail.warnings))
    detail.doubts = [replace(each, message=said(each.message)) for each in detail.doubts]
    detail.entries = [replace(each, message=said(each.message)) for each in detail.entries]
    detail.sites = [
        replace(each, cause=said(each.cause), doubts=list(map(said, each.doubts))) for each in detail.sites
    ]
    for delivery in detail.deliveries:
        delivery.reason, delivery.problem = said(delivery.reason), said(delivery.problem)
    for counts in detail.steps.values():
        counts.counters = {said(label): amount for label, amount in counts.counters.items()}


def delivered_file(run: history.Located, delivery: Delivery) -> Path | None:
    """The file that holds a delivery's rows, if it went to one."""
    path = run.flow.parent / (delivery.waiting or delivery.target)
    return path if os.path.isfile(path) else None  # noqa: PTH113 (a database's name may be no valid path)


def _add_result(detail: RunDetail, result: StoredResult, found: history.Located) -> None:
    detail.steps = {id: step_counts(counts) for id, counts in result.steps.items()}
    detail.warnings, detail.coverage = result.warnings, result.counts_of_sites()
    detail.sites = result.sites_by_trouble()
    detail.short_lists = sum(each.short for each in result.coverage.values())
    if isinstance(result, StoredJobResult):
        detail.resumable = result.resumable
    detail.has_rows = bool(result.kept_bytes) and (found.run.folder / ROWS_FILE).exists()
    detail.has_changes = result.status in FINISHED and (found.run.folder / CHANGES_FOLDER).exists()
    detail.deliveries = [
        Delivered(
            **asdict(each),
            name=each.target.removeprefix(f"{found.flow.parent}{os.sep}"),
            downloadable=delivered_file(found, each) is not None,
        )
        for each in result.deliveries
    ]


def _add_entries(detail: RunDetail, record: JobRecord) -> None:
    detail.entries = record.entries
    detail.entry_at_work = record.pending[-1] if record.pending and detail.state == "running" else None
    detail.entry_names = names = names_by_id(entry_outline(record.source))
    leading = re.compile(rf"(?m)^([-\d]+ [:\d]+ )?({'|'.join(map(re.escape, names))})(?=: | \(\w{{8}}\): )")
    detail.log = leading.sub(lambda found: (found[1] or "") + names[found[2]], detail.log)
    at, (inner, _, _) = detail.entry_at_work, (detail.waiting_for or "").rpartition(" (")
    if at and detail.waiting_for:
        detail.waiting_for = f"{inner} ({names.get(at, at)})" if detail.waiting_for != at and inner else None


def _add_checkpoint(detail: RunDetail, checkpoint: Checkpoint) -> None:
    """Its totals replace the summary's, so that they agree with the steps' counts."""
    counts = checkpoint.flow_counts()
    detail.steps = {id: step_counts(each) for id, each in counts.items()}
    detail.warnings = checkpoint.warnings
    detail.pages, detail.rows = checkpoint.pages.stored, checkpoint.counts(RESULT_STEP).rows_in
    detail.failed = sum(each.unhandled for each in counts.values())
