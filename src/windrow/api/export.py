"""Writing a finished run's rows to a file, through the same step as a flow would."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import SkipValidation

from windrow.engine.graph.build import build_graph
from windrow.engine.graph.check import check_graph
from windrow.engine.history import lifecycle
from windrow.engine.history.result import Result, RunError
from windrow.engine.runtime.stages.base import Settings
from windrow.flow.document import Flow
from windrow.flow.workspace import Workspace
from windrow.steps.base import Predictable, Source
from windrow.steps.options import Columns
from windrow.steps.runtime import Chunk, Context, Delivery, Site
from windrow.tables import frames


class _Given(Source, Predictable):
    batches: SkipValidation[Any]

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return Columns(open=True)

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        return (Chunk(rows, None) for rows in self.batches)


def export(batches: Iterable[pl.DataFrame], path: Path) -> list[Delivery]:
    steps: list[dict[str, Any]] = [{"rows": [{"given": ""}]}, {"write_file": "${path}"}]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        flow = Flow.build(steps, params={"path": None}, folder=folder)
        graph = build_graph(flow, {"path": path.absolute()}, Workspace(Path(folder)))
        graph.nodes["rows"].step = _Given(batches=batches)
        check_graph(graph)
        result = lifecycle.run_aside(graph, Settings(keep_rows=False), None)
    if result.status != "complete":
        raise RunError(result)
    return result.deliveries


def failure_batches(result: Result) -> Iterator[pl.DataFrame]:
    """Failed rows as a table: where and why, then the row's own columns."""
    rows = [
        {
            "failed_step": each.step,
            **({"failed_file": each.file} if each.file_row else {}),
            "failed_row": each.file_row or each.row,
            "failed_because": each.cause,
            **each.input,
        }
        for each in result.failures()
    ]
    yield frames.from_dicts(rows)
