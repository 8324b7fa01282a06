"""Starting and stopping runs, and what they leave."""

import shutil
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from windrow.api.export import export, failure_batches
from windrow.api.run import accept, check
from windrow.engine.history.stored_run import LEDGER_FILE
from windrow.engine.runtime.ledger import Ledger
from windrow.errors import FlowError
from windrow.language import tr
from windrow.studio.cells import failed_row
from windrow.studio.models import Cell, FailedRow, Missing, Model
from windrow.studio.results import Stored, Window, first_rows
from windrow.studio.runs import RunStatus, delivered_file, shown_target
from windrow.studio.state import Current

router = APIRouter(prefix="/runs")
_SHOWN_FAILURES = 500


class RunRequest(Model):
    flow: str
    params: dict[str, str] = {}
    resume: bool = False
    full: bool = False  # incremental steps skip nothing


def _table(
    studio: Current, flow: str, run: str, failed: bool = False, search: str = "", sql: str = ""
) -> Stored:
    result = studio.runner.result(studio.library.load(flow), run)
    read = partial(failure_batches, result) if failed else partial(result.batches, nested=True)
    return studio.results.table((result.folder, result.seconds, failed), read, search, sql)


Rows = Annotated[Stored, Depends(_table)]


@router.get("")
def list_runs(studio: Current) -> list[RunStatus]:
    """The latest run of each flow."""
    found = (latest_run(studio, file.path) for file in studio.library.files())
    return [status for status in found if status]


@router.post("")
def start_run(studio: Current, request: RunRequest) -> RunStatus | None:
    flow = studio.library.approved(request.flow)
    if not request.resume and (problems := check(flow, request.params, workspace=studio.workspace.folder)):
        raise FlowError(*(f"{each.step}: {each.message}" if each.step else each for each in problems))
    studio.runner.start(flow, request.params, resume=request.resume, full=request.full)
    return studio.runner.status(flow, request.flow)


@router.get("/latest")
def latest_run(studio: Current, flow: str) -> RunStatus | None:
    return studio.runner.status(studio.library.load(flow), flow)


@router.post("/stop")
def stop_run(studio: Current, flow: str, cancel: bool = False) -> None:
    studio.runner.stop(studio.library.load(flow), cancel=cancel)


@router.post("/accept")
def accept_result(studio: Current, flow: str) -> None:
    accept(studio.library.approved(flow), workspace=studio.workspace.folder)


@router.get("/failures")
def list_failures(studio: Current, flow: str, run: str) -> list[FailedRow]:
    with closing(Ledger(studio.runner.folder(studio.library.load(flow), run) / LEDGER_FILE)) as ledger:
        return [failed_row(failure, run) for failure in ledger.failures(_SHOWN_FAILURES)]


@router.get("/rows")
def read_rows(
    table: Rows, start: Annotated[int, Query(ge=0)] = 0, count: Annotated[int, Query(ge=1, le=1000)] = 200
) -> Window:
    return table.window(start, count)


@router.get("/first-rows")
def read_first_rows(studio: Current, flow: str, run: str) -> Window:
    return first_rows(studio.runner.folder(studio.library.load(flow), run))


@router.get("/cell")
def read_cell(table: Rows, row: Annotated[int, Query(ge=0)], column: str) -> Cell:
    return next((each.get(column) for each in table.rows(row, 1).to_dicts()), None)


@router.get("/export", response_class=FileResponse)
def export_rows(studio: Current, table: Rows, format: Literal["xlsx", "csv", "json"]) -> FileResponse:
    path = Path(tempfile.mkdtemp(dir=studio.scratch), f"rows.{format}")
    export(table, path)
    if not path.exists():
        raise Missing(tr("There are no rows to export.", "没有可导出的行。"))
    return FileResponse(path, filename=path.name, background=BackgroundTask(shutil.rmtree, path.parent))


@router.get("/file", response_class=FileResponse)
def download_file(studio: Current, flow: str, run: str, target: str) -> FileResponse:
    """Only a file that the run wrote."""
    loaded = studio.library.approved(flow)
    for each in studio.runner.result(loaded, run).deliveries:
        path = delivered_file(loaded, each.waiting or each.target)
        if path and shown_target(loaded, each.target) == target:
            return FileResponse(path, filename=path.name)
    raise Missing(tr("The file is no longer there.", "该文件已不存在。"))
