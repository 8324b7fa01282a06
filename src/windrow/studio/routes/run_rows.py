"""What a run in the history has left: its rows, its failed rows and its files."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from windrow.api import history, reruns
from windrow.api.export import export, failure_batches
from windrow.api.waiting import waiting_rows
from windrow.engine.history.result import Result
from windrow.engine.history.states import ACTIVE
from windrow.flow.document import Flow
from windrow.language import tr
from windrow.studio.cells import failed_row
from windrow.studio.models import Cell, Conflict, FailedRow, Missing, Origin
from windrow.studio.results import BrowsedTable, Window, first_rows
from windrow.studio.rewording import reworded
from windrow.studio.run_origins import graph_of, origin_in_run
from windrow.studio.runs import BegunRun, Run, delivered_file
from windrow.studio.state import Current, Studio
from windrow.tables import frames

router = APIRouter(prefix="/history/{id}")
_SHOWN_FAILURES = 500


def _flow_result(studio: Current, run: Run) -> Result:
    if run.state in ACTIVE or run.kind == "job":
        raise Conflict(tr("Only a flow's run that has ended has rows.", "只有已结束的流程运行才有数据。"))
    return history.result_of(run.id, workspace=studio.workspace.folder)


Ended = Annotated[Result, Depends(_flow_result)]


def _table(
    studio: Current, result: Ended, failed: bool = False, search: str = "", sql: str = ""
) -> BrowsedTable:
    read = partial(failure_batches, result) if failed else result.traced_batches
    return studio.results.table((result.folder, result.seconds, failed), read, search, sql)


Table = Annotated[BrowsedTable, Depends(_table)]


@router.get("/rows", response_class=FileResponse)
def download_rows(
    studio: Current,
    run: Run,
    result: Ended,
    format: Literal["jsonl", "json", "csv", "xlsx", "parquet"] = "jsonl",
    failed: bool = False,
) -> FileResponse:
    """The rows that left the last step, or the failed ones."""
    rows = failure_batches(result) if failed else result.batches()
    return _download(studio, f"{run.id}.{format}", partial(export, rows))


@router.get("/waiting", response_class=FileResponse)
def download_waiting_rows(
    studio: Current,
    run: Run,
    step: str | None = None,
    format: Literal["jsonl", "json", "csv", "xlsx", "parquet"] = "jsonl",
) -> FileResponse:
    """The rows that wait for a sink, named by its id or target. Also while the run is going."""
    studio.runnable(run.flow)
    rows = waiting_rows(run.id, step, workspace=studio.workspace.folder)
    return _download(studio, f"{run.id}.{format}", partial(export, rows))


@router.get("/failures")
def list_failures(found: BegunRun) -> list[FailedRow]:
    """The first 500 failed rows, also while the run is going."""
    rows = [failed_row(failure, found.info.id) for failure in found.run.failures(_SHOWN_FAILURES)]
    for row in rows:
        row.cause = reworded(row.cause, found.info.language)
    return rows


@router.get("/first-rows")
def read_first_rows(found: BegunRun) -> Window:
    """The first rows of a run that is still going."""
    return first_rows(found.run)


@router.get("/table")
def read_table(
    table: Table, start: Annotated[int, Query(ge=0)] = 0, count: Annotated[int, Query(ge=1, le=1000)] = 200
) -> Window:
    """A stretch of the rows for a grid, after `sql` and `search`. Long values are cut short."""
    return table.window(start, count)


@router.get("/table/cell")
def read_cell(table: Table, row: Annotated[int, Query(ge=0)], column: str) -> Cell:
    """One value of that table, in full."""
    return next((each.get(column) for each in table.rows(row, 1).to_dicts()), None)


@router.get("/table/origin")
def read_origin(
    studio: Current,
    found: BegunRun,
    table: Table,
    row: Annotated[int, Query(ge=0)],
    column: str,
    sql: str = "",
) -> Origin | None:
    """The page that a value of that table was read from. A query's values have none."""
    cells = table.traced_row(row)
    if sql.strip() or column not in cells or not frames.page_columns(cells):
        return None
    path = studio.runnable(found.info.flow).path
    # Checking a flow opens its files and databases, and a stranger's workspace may have brought the run.
    if not studio.served and studio.library.approvals.pending(Flow(found.run.require_record().source, path)):
        return None
    return origin_in_run(found.run, graph_of(found.run, path, studio.workspace), cells, column)


@router.get("/table/export", response_class=FileResponse)
def export_table(studio: Current, table: Table, format: Literal["xlsx", "csv", "json"]) -> FileResponse:
    """That whole table as a file."""
    if not table.height:
        raise Missing(tr("There are no rows to export.", "没有可导出的行。"))
    return _download(studio, f"rows.{format}", partial(export, table))


@router.get("/file", response_class=FileResponse)
def download_file(studio: Current, found: BegunRun, result: Ended, target: str) -> FileResponse:
    """The file that one of the run's `deliveries` went to, as it is now."""
    studio.runnable(found.info.flow)  # a run that came with a stranger's workspace could name any file
    for each in result.deliveries:
        if each.target == target and (path := delivered_file(found, each)):
            return FileResponse(path, filename=path.name)
    raise Missing(tr("The file is no longer there.", "该文件已不存在。"))


@router.get("/export", response_class=FileResponse)
def export_run(studio: Current, run: Run) -> FileResponse:
    """The flow, log, failed rows and pages, without credentials, for `windrow replay`."""
    pack = partial(reruns.export_run, run.id, workspace=studio.workspace.folder)
    return _download(studio, f"{run.id}.zip", pack)


def _download(studio: Studio, name: str, write: Callable[[Path], object]) -> FileResponse:
    path = Path(tempfile.mkdtemp(dir=studio.scratch), name)
    write(path)
    path.touch()
    return FileResponse(path, filename=name, background=BackgroundTask(shutil.rmtree, path.parent))
