"""The history and the queue. This is also the HTTP API by which other programs start runs and get rows."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query
from fastapi import Path as InPath
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from windrow.api import history, reruns
from windrow.api.export import export, failure_batches
from windrow.api.run import accept, check
from windrow.engine.history.record import Doubt, Repair
from windrow.engine.history.states import State
from windrow.engine.history.stored_run import ROWS_FILE
from windrow.engine.history.summary import RunInfo
from windrow.errors import FlowError, WindrowError
from windrow.jobs.record import EntryRun
from windrow.language import tr
from windrow.steps.runtime import Delivery
from windrow.studio.cells import step_counts
from windrow.studio.models import Cell, Conflict, Missing, Model, StepCounts
from windrow.studio.state import Current, Studio

router = APIRouter(prefix="/history")
_ID = r"^[0-9a-f]{8}$"
_LOG_CHARACTERS = 50_000
_SHOWN_ROWS = 200


class RunLine(Model):
    id: str
    flow: str
    kind: Literal["flow", "job"]
    state: State
    started: str
    action: str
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


class RunDetail(RunLine):
    doubts: list[Doubt]
    repairs: list[Repair]
    folder: str | None = None  # its name for /api/runs
    steps: dict[str, StepCounts] = {}
    entries: list[EntryRun] = []
    deliveries: list[Delivery] = []
    has_rows: bool = False
    log: str = ""
    source: str = ""


class Submission(Model):
    flow: str
    params: dict[str, str | int | float | bool] = {}


class RowDifference(Model):
    same: int
    changed: int
    added: int
    removed: int
    problems: list[str]
    changes: list[dict[str, Cell]]
    added_rows: list[dict[str, Cell]]
    removed_rows: list[dict[str, Cell]]


def _run(studio: Current, id: Annotated[str, InPath(pattern=_ID)]) -> RunInfo:
    try:
        return history.run_info(id, workspace=studio.workspace.folder)
    except history.NoSuchRun as error:
        raise Missing(str(error)) from None


Run = Annotated[RunInfo, Depends(_run)]


def _line(info: RunInfo) -> RunLine:
    return RunLine.model_validate(asdict(info))


@router.get("")
def list_history(
    studio: Current, flow: str | None = None, limit: Annotated[int, Query(ge=1)] = 200
) -> list[RunLine]:
    """Newest first, queued runs included."""
    folder = studio.workspace.folder
    return [_line(info) for info in history.runs(flow and folder / flow, workspace=folder)[:limit]]


@router.post("", status_code=202)
def submit_run(studio: Current, request: Submission) -> RunLine:
    """Queue a run of a flow or a job."""
    flow, folder = studio.runnable(request.flow), studio.workspace.folder
    if problems := check(flow, request.params, workspace=folder):
        raise FlowError(*map(str, problems))
    return _line(history.submit(flow.path, request.params, by="api", workspace=folder))


@router.get("/{id}")
def read_run(studio: Current, run: Run, wait: Annotated[float, Query(ge=0, le=30)] = 0) -> RunDetail:
    """With `wait`, the answer comes once the run has ended, or after that many seconds."""
    folder = studio.workspace.folder
    detail = RunDetail.model_validate(asdict(history.wait(run.id, seconds=wait, workspace=folder)))
    with suppress(WindrowError, FileNotFoundError):
        detail.folder = history.locate(run.id, folder).run.folder.name
        detail.log = history.run_log(run.id, workspace=folder)[-_LOG_CHARACTERS:]
        detail.source = history.run_source(run.id, workspace=folder)
        result = history.result_of(run.id, workspace=folder)
        detail.steps = {id: step_counts(counts) for id, counts in result.steps.items()}
        detail.entries, detail.deliveries = getattr(result, "entries", []), result.deliveries
        detail.has_rows = bool(result.kept_bytes) and (result.folder / ROWS_FILE).exists()
    return detail


@router.delete("/{id}")
def remove_run(studio: Current, run: Run) -> None:
    history.remove_run(run.id, workspace=studio.workspace.folder)


@router.get("/{id}/rows", response_class=FileResponse)
def download_rows(
    studio: Current,
    run: Run,
    format: Literal["jsonl", "json", "csv", "xlsx", "parquet"] = "jsonl",
    failed: bool = False,
) -> FileResponse:
    """The rows that left the last step, or the failed ones."""
    if run.state in ("queued", "running") or run.kind == "job":
        raise Conflict(tr("Only a flow's run that has ended has rows.", "只有已结束的流程运行才有数据。"))
    result = history.result_of(run.id, workspace=studio.workspace.folder)
    rows = failure_batches(result) if failed else result.batches()
    return _download(studio, f"{run.id}.{format}", lambda path: export(rows, path))


@router.get("/{id}/export", response_class=FileResponse)
def export_run(studio: Current, run: Run) -> FileResponse:
    """The flow, log, failed rows and pages, without credentials, for `windrow replay`."""
    return _download(
        studio,
        f"{run.id}.zip",
        lambda path: reruns.export_run(run.id, path, workspace=studio.workspace.folder),
    )


@router.post("/{id}/replay")
def replay_run(studio: Current, run: Run) -> RowDifference:
    """What the flow as it is now makes of the run's pages. Nothing is requested or written."""
    studio.runnable(run.flow)
    replayed = reruns.replay(run.id, workspace=studio.workspace.folder)
    found = replayed.difference
    return RowDifference(
        same=found.same,
        changed=found.changed,
        added=found.added.height,
        removed=found.removed.height,
        problems=replayed.result.problems + [each.cause for each in replayed.result.failures(3)],
        changes=found.changes.head(_SHOWN_ROWS).cast({"row": str}).to_dicts(),
        added_rows=found.added.head(_SHOWN_ROWS).to_dicts(),
        removed_rows=found.removed.head(_SHOWN_ROWS).to_dicts(),
    )


@router.post("/{id}/{action}")
def act_on_run(
    studio: Current,
    run: Run,
    action: Literal["pause", "cancel", "resume", "retry", "load", "accept", "repair"],
) -> RunLine:
    """`retry` and `load`, which loads a replay, answer with the new run."""
    folder = studio.workspace.folder
    if action in ("pause", "cancel"):
        (history.pause if action == "pause" else history.cancel)(run.id, workspace=folder)
        return _line(history.run_info(run.id, workspace=folder))
    flow = studio.runnable(run.flow)
    if action == "repair":
        reruns.repair(run.id, workspace=folder)
    elif action == "accept":
        if history.locate(flow.path, folder).info.id != run.id:
            raise Conflict(tr("A later run has taken its place.", "它已被之后的运行取代。"))
        accept(flow, workspace=folder)
    else:
        return _line(
            history.submit_again(run.id, "replay" if action == "load" else action, by="api", workspace=folder)
        )
    return _line(history.run_info(run.id, workspace=folder))


def _download(studio: Studio, name: str, write: Callable[[Path], Any]) -> FileResponse:
    path = Path(tempfile.mkdtemp(dir=studio.scratch), name)
    write(path)
    path.touch()
    return FileResponse(path, filename=name, background=BackgroundTask(shutil.rmtree, path.parent))
